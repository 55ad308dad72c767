"""A three-day creep test with no messages, and with a web server and a mail server that never answer."""

import contextlib
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import psutil

from loadstep.analysis.messages import MessageSettings, parse_limit, save_settings, settings_path

from .figures import Figure

ROUNDS = 3
PLAN = """
title = "Creep"
analyzer = {model = "4294A", resource = "GPIB0::17::INSTR"}
switch = {model = "34970A", resource = "GPIB0::9::INSTR"}
sweep = {start_hz = 10000, stop_hz = 100000, points = 401, baseline_repeats = 5}
sensors = [{name = "1", channel = 101}, {name = "2", channel = 102}, {name = "3", channel = 103}]
meters = [{name = "m", model = "34970A"}]
readings = [{name = "Sag", unit = "mm", meter = "m", channel = 201, sensor = "voltage", scale = 10}]
steps = [{name = "baseline"}, {name = "creep", load_kn = 62, unload = false, every_min = 60, count = 73}]
"""


@contextlib.contextmanager
def _hung_servers() -> Iterator[None]:
    """They take the call and say nothing."""
    with socket.create_server(("127.0.0.1", 0)) as web, socket.create_server(("127.0.0.1", 0)) as mail:
        addresses = (
            f"json://127.0.0.1:{web.getsockname()[1]}/token",
            f"mailto://127.0.0.1:{mail.getsockname()[1]}?from=lab@example.org&to=home@example.org",
        )
        limits = (parse_limit("Sag above 5 mm"), parse_limit("Sag above 0.05 mm per hour"))
        save_settings(MessageSettings(addresses, limits, simulated=True))
        try:
            yield
        finally:
            settings_path().unlink()
            # The courier ends once it finds no address.
            time.sleep(0.5)
        for server in (web, mail):
            server.settimeout(0)
            # Raises if nobody had called.
            server.accept()[0].close()


def _run(folder: Path) -> tuple[float, float, float]:
    """Seconds from the first saved sweep to the last, from then to the exit, and the runner's CPU seconds."""
    folder.mkdir()
    (folder / "plan.toml").write_text(PLAN)
    command = [sys.executable, "-P", "-m", "loadstep.cli", "run", "plan.toml", "--out", "run.h5"]
    saved_s, cpu_s = [], 0.0
    with psutil.Popen([*command, "--simulate", "--yes"], cwd=folder, stdout=subprocess.PIPE) as runner:
        for line in runner.stdout:
            if line.startswith(b"saved"):
                saved_s.append(time.perf_counter())
                cpu_s = sum(runner.cpu_times()[:2])
    return saved_s[-1] - saved_s[0], time.perf_counter() - saved_s[-1], cpu_s


def measure(scratch: Path) -> Iterator[Figure]:
    times_s: dict[str, list[tuple[float, float, float]]] = {"no messages": [], "both servers hung": []}
    with mock.patch.dict(os.environ, LOADSTEP_SETTINGS=str(scratch / "settings")):
        for number in range(ROUNDS):
            times_s["no messages"].append(_run(scratch / f"quiet {number}"))
            with _hung_servers():
                times_s["both servers hung"].append(_run(scratch / f"hung {number}"))
    for case, rounds in times_s.items():
        measuring_s, leaving_s, cpu_s = map(statistics.median, zip(*rounds, strict=True))
        yield Figure(f"Three days of creep, {case}: first sweep to last", measuring_s, "s", "the same")
        yield Figure(f"Three days of creep, {case}: the runner's CPU time", cpu_s, "s", "the same")
        yield Figure(f"Three days of creep, {case}: last sweep to exit", leaving_s, "s")
