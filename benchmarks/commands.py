"""Every command and the Python interface, on a small run, the demo, and ten demos."""

import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from loadstep.acquisition import plan_template

from .figures import Figure, median_time
from .processes import LOADSTEP, Cost, run_python, start_python

DEMO_TURNS = 5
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
    "analyze with no cache": [*LOADSTEP, "analyze", "copy.h5"],
    "compare": [*LOADSTEP, "compare", "run.h5", "copy.h5"],
    "report": [*LOADSTEP, "report", "run.h5"],
    "classify": [*LOADSTEP, "classify", "run.h5"],
    "export to CSV": [*LOADSTEP, "export", "run.h5", "data.csv"],
    "export to MATLAB": [*LOADSTEP, "export", "run.h5", "data.mat"],
    "import that CSV": [*LOADSTEP, "import", "data.csv", "--out", "again.h5"],
    "amend": [*LOADSTEP, "amend", "run.h5", "--note", "timed"],
    "Python: open and load everything": ["-c", READ_ALL],
}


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


def _demo(scratch: Path) -> Iterator[Figure]:
    demos, analyses = [], {"as it leaves it": [], "with no cache": []}
    for turn in range(DEMO_TURNS):
        folder = scratch / f"demo-{turn}"
        demos.append(run_python(*LOADSTEP, "demo", "--headless", "--out", folder))
        run = folder / "run.h5"
        for costs, path in zip(analyses.values(), (run, shutil.copy(run, folder / "alone.h5")), strict=True):
            costs.append(run_python(*LOADSTEP, "analyze", path))
    yield median_time("demo --headless", [cost.wall_s for cost in demos], "25 s")
    yield Figure("  its most memory", max(cost.peak_mb for cost in demos), "MB", "1000 MB")
    for state, costs in analyses.items():
        findings_s = [cost.seconds_to("Status:") for cost in costs]
        yield median_time(f"First analyze of the demo, {state}: finding", findings_s, "2 s")
        yield median_time("  to its end", [cost.wall_s for cost in costs], "6 s")


def measure(scratch: Path) -> Iterator[Figure]:
    yield Figure("--help", min(run_python(*LOADSTEP, "--help").wall_s for _ in range(5)), "s", "0.3 s")
    yield run_python(*LOADSTEP, "init", "plan.toml", folder=scratch).figure("init")
    started_s = time.perf_counter()
    with start_python(*JOBS["run"], folder=scratch) as process:
        next(line for line in process.stdout or () if line.startswith("saved"))
        yield Figure("run, to its first sweep saved", time.perf_counter() - started_s, "s", "1.5 s")
        process.kill()
    yield from _demo(scratch)
    costs: dict[tuple[str, str], Cost] = {}
    for size, text in plans().items():
        (folder := scratch / size).mkdir()
        (folder / "plan.toml").write_text(text, "utf-8")
        for name, arguments in JOBS.items():
            costs[name, size] = run_python(*arguments, folder=folder)
            yield costs[name, size].figure(f"{name}, {size}")
            if name == "run":
                shutil.copy(folder / "run.h5", folder / "copy.h5")
    ratios = {name: costs[name, "ten demos"].wall_s / costs[name, "demo"].wall_s for name in JOBS}
    worst = max(ratios, key=ratios.__getitem__)
    yield Figure(f"Ten demos over one, at worst ({worst})", ratios[worst], "x", "at most 12")
