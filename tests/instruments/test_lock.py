import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from loadstep.instruments import InstrumentError, claim

AS_TWO_ACCOUNTS = """
import fcntl, os, sys, tempfile
from loadstep.instruments import InstrumentError, claim

def attempt(account):
    os.seteuid(0)
    os.seteuid(account)
    return claim("GPIB0::9::INSTR")

tempfile.tempdir = sys.argv[1]
os.umask(0o077)
with attempt(65534):
    try:
        attempt(65533).__enter__()
    except InstrumentError:
        print("refused")
with attempt(65533):
    print("free")
"""


def test_a_bench_is_held_by_one_program_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for _ in range(2):
        with (
            claim("GPIB0::9::INSTR"),
            claim("GPIB0::9::INSTR", "COM3"),
            pytest.raises(InstrumentError, match="Another Loadstep is using gpib0::9"),
            claim("gpib0::9::instr"),
        ):
            pass


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="only root can change accounts")
def test_a_second_account_gets_the_bench_once_the_first_has_finished():
    with tempfile.TemporaryDirectory() as shared:
        Path(shared).chmod(0o1777)
        output = subprocess.check_output([sys.executable, "-c", AS_TWO_ACCOUNTS, shared], text=True)
    assert output.split() == ["refused", "free"]
