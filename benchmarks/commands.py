"""Every command and the Python interface, on a small run, the demo, and ten demos. Not for Windows."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from loadstep.acquisition import plan_template

from .figures import Figure

LOADSTEP = [sys.executable, "-P", "-m", "loadstep.cli"]
READ_ALL = """
from loadstep.acquisition import open_run
run = open_run("run.h5")
for sensor in run.sensors:
    run.spectra([sweep for sweep in run.sweeps if sweep.sensor == sensor.name])
for recording in run.recordings:
    run.samples(recording)
"""
JOBS = {
    "check": [*LOADSTEP, "check", "plan.toml", "--simulate"],
    "run": [*LOADSTEP, "run", "plan.toml", "--out", "run.h5", "--simulate", "--yes"],
    "analyze": [*LOADSTEP, "analyze", "run.h5"],
    "analyze again": [*LOADSTEP, "analyze", "run.h5", "--json"],
    "report": [*LOADSTEP, "report", "run.h5"],
    "classify": [*LOADSTEP, "classify", "run.h5"],
    "export to CSV": [*LOADSTEP, "export", "run.h5", "data.csv"],
    "export to MATLAB": [*LOADSTEP, "export", "run.h5", "data.mat"],
    "import that CSV": [*LOADSTEP, "import", "data.csv", "--out", "again.h5"],
    "amend": [*LOADSTEP, "amend", "run.h5", "--note", "timed"],
    "Python: open and load everything": [sys.executable, "-P", "-c", READ_ALL],
}


def timed(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    started_s = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - started_s, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def plans() -> dict[str, str]:
    demo = plan_template(vibration=True, seed=11)
    # The states give `classify` something to learn.
    demo = re.sub(
        r"\nload_kn = (.*)", lambda m: f'{m[0]}\nstate = "{"sound" if float(m[1]) < 10 else "cracked"}"', demo
    )
    head, _, rest = demo.partition("[[steps]]")
    tail = rest[rest.index("[simulation]") :]
    small = demo[: demo.index('[[steps]]\nname = "25.6kN"')].replace("step_hz = 12.5", "points = 801") + tail
    steps = "".join(
        f'[[steps]]\nname = "s{n}"\nload_kn = {94 * n / 250}\nstate = "{"sound" if n < 30 else "cracked"}"\n'
        for n in range(251)
    )
    return {
        "small": small.replace("baseline_repeats = 10", "baseline_repeats = 3"),
        "demo": demo,
        "ten demos": head + steps + tail,
    }


def measure(scratch: Path) -> Iterator[Figure]:
    yield Figure("--help", min(timed([*LOADSTEP, "--help"], scratch)[0] for _ in range(5)), "s", "0.3 s")
    yield Figure("init", timed([*LOADSTEP, "init", "plan.toml"], scratch)[0], "s")
    started_s = time.perf_counter()
    with subprocess.Popen(JOBS["run"], cwd=scratch, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout or () if line.startswith("saved"))
        yield Figure("run, to its first sweep saved", time.perf_counter() - started_s, "s", "1.5 s")
        process.kill()
    seconds, megabytes = timed([*LOADSTEP, "demo", "--headless"], scratch)
    yield Figure("demo --headless", seconds, f"s, {megabytes:.0f} MB", "60 s, 1500 MB")
    for size, text in plans().items():
        (folder := scratch / size).mkdir()
        (folder / "plan.toml").write_text(text, "utf-8")
        for name, command in JOBS.items():
            seconds, megabytes = timed(command, folder)
            yield Figure(f"{name}, {size}", seconds, f"s, {megabytes:.0f} MB")
