import random
import re
import signal
import subprocess
import sys

import pytest

from harness.crashes import Trial, fill_until_finished, kill_until_finished, small_disk
from loadstep.acquisition import InputError, open_run
from loadstep.acquisition.running import Site, run_plan
from loadstep.cli.terminal import Terminal
from loadstep.experiments.laboratory import SimulatedSite
from loadstep.sim import FrpBeam, SimulatedBench
from tests.lab import actions, loadstep, write_plan


def test_a_piped_operator_runs_a_test_and_sees_verdicts(tmp_path):
    typed = [
        *["", "21,5", ""],  # start: temperature, notes
        *["good"],  # baseline
        *["", "note", "=1+1 µ", "1", "nineteen", "19", "", ""],  # a stray Enter, a note, a typing mistake
        *["stop"],
    ]
    result = loadstep(
        "run", write_plan(tmp_path), "--out", tmp_path / "run.h5", "--simulate", typed="\n".join(typed) + "\n"
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert len(re.findall(r"^saved step=\S+ sensor=\d repeat=\d$", result.stdout, re.MULTILINE)) == 12
    assert all(
        words in result.stdout
        for words in ("SIMULATED", "Sensor 3: 3 sweeps", "20kN, sensor 2: ", "not a number")
    )
    run = open_run(tmp_path / "run.h5")
    assert [(step.temperature_c, step.reached_load_kn) for step in run.steps] == [(21.5, None), (None, 19)]
    assert (run.state, run.log[actions(run).index("note")].text) == ("incomplete", "Note: =1+1 µ")


def test_yes_never_confirms_a_load_on_instruments_that_it_does_not_play_itself(tmp_path):
    with SimulatedBench(FrpBeam(), channels={101: 0, 102: 1, 103: 2}) as bench:
        plan = write_plan(
            tmp_path,
            analyzer={"resource": bench.analyzer_resource},
            switch={"resource": bench.switch_resource},
        )
        with pytest.raises(InputError, match=r"(?s)Load to 20 kN.*needs an operator"):
            run_plan(plan, tmp_path / "run.h5", Terminal(has_window=False, lines=[]), Site(), assume_yes=True)
        assert not bench.closed_channels
    run = open_run(tmp_path / "run.h5")
    assert ({sweep.step for sweep in run.sweeps}, run.simulated) == ({"baseline"}, True)


def test_yes_never_confirms_a_lead_move_on_such_instruments(tmp_path):
    with SimulatedBench(FrpBeam(), channels={}) as bench:
        plan = write_plan(tmp_path, analyzer={"resource": bench.analyzer_resource}, switch=None)
        with pytest.raises(InputError, match="leads to sensor 1"):
            run_plan(plan, tmp_path / "run.h5", Terminal(has_window=False, lines=[]), Site(), assume_yes=True)
    assert open_run(tmp_path / "run.h5").sweeps == []


def test_a_run_imports_neither_torch_nor_qt(tmp_path):
    command = [sys.executable, "-P", "-X", "importtime", "-m", "loadstep.cli", "run", write_plan(tmp_path)]
    result = subprocess.run(
        [*command, "--out", tmp_path / "run.h5", "--simulate", "--yes"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = set(re.findall(r"\| +(\w+)$", result.stderr, re.MULTILINE))
    assert "h5py" in imported
    assert not imported & {"torch", "PyQt6", "sklearn", "pandas", "apprise"}


@pytest.mark.skipif(sys.platform == "win32", reason="a child there cannot be sent Ctrl-C alone")
def test_ctrl_c_stops_cleanly_and_the_next_run_goes_on(tmp_path):
    process = (trial := Trial(tmp_path, tmp_path, step_hz=450, steps=6)).start()
    next(line for line in process.stdout if line.startswith("saved"))
    process.send_signal(signal.SIGINT)
    output = process.stdout.read()
    process.communicate()
    assert (process.returncode, "Traceback" in output) == (130, False)
    assert actions(open_run(trial.out))[-1] == "stopped"
    assert run_plan(trial.plan, trial.out, site=SimulatedSite(), assume_yes=True) == "finished"
    trial.check_complete()


READING_AT_EXIT = """
import threading, h5py, numpy
from loadstep.cli import main

def read():
    while True:
        with h5py.File("any.h5") as file:
            has_begun.set()
            file["zeros"][:]

with h5py.File("any.h5", "w") as file:
    file["zeros"] = numpy.zeros(1_000_000)
has_begun = threading.Event()
threading.Thread(target=read, daemon=True).start()
has_begun.wait()
main()
"""


def test_a_command_ends_while_a_thread_is_still_reading(tmp_path):
    """As the judge and the notifier may be, after a second Ctrl-C."""
    command = [sys.executable, "-c", READING_AT_EXIT, "--help"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60, check=False).returncode == 0


def test_kills_at_random_moments_lose_nothing(tmp_path):
    assert (
        kill_until_finished(Trial(tmp_path, tmp_path, step_hz=450, steps=4), random.Random(2), 50).total() > 0
    )


def test_a_disk_that_fills_loses_nothing(tmp_path):
    try:
        disk = small_disk(tmp_path / "disk", 8)
        folder = disk.__enter__()
    except OSError:
        pytest.skip("mounting a small disk needs Linux and root")
    try:
        assert (
            fill_until_finished(Trial(tmp_path, folder, step_hz=450, steps=4), random.Random(2), 500_000) > 0
        )
    finally:
        disk.__exit__(None, None, None)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "none.toml", "--out", "run.h5"], "no plan at none.toml"),
        (["run", "plan.toml", "--out", ".", "--simulate"], "is a folder"),
        (["init", "plan.toml"], "left as it is"),
        (["amend", "none.h5", "--note", "x"], "no run at none.h5"),
    ],
)
def test_bad_input_is_named_without_a_traceback(tmp_path, arguments, words):
    write_plan(tmp_path)
    result = loadstep(*arguments, folder=tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert words in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["plan.toml"]
