"""Three simulated beams of different strength compared, and a week of eight readings at 1 Hz drawn."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from loadstep.acquisition import extend_run, open_run
from loadstep.analysis.report import figures
from loadstep.analysis.timeline import TimelineBuilder
from loadstep.sim import FrpBeam

from .figures import Figure, best_seconds
from .readings import CHANNELS, DAY_S, DAYS, LOADING_S, NAMES

# Out of order, so that the order of the arguments cannot pass for the result.
STRENGTHS_KN = (94, 50, 160)
LOADS_KN = (0, 5, 10, 15, 20, 25, 32, 40, 48, 60, 70, 80, 90, 105, 120, 135, 150)
FREQUENCY_HZ = np.linspace(10e3, 100e3, 801)


def _save_beam(path: Path, seed: int, failure_kn: float) -> Path:
    beam, rng = FrpBeam(seed=seed, failure_load_kn=failure_kn), np.random.default_rng(seed)
    with extend_run(path, simulated=True) as writer:
        for patch, position_m in enumerate(beam.positions_m):
            writer.describe_sensor(str(patch + 1), position_m)
        for load_kn in (kn for kn in LOADS_KN if kn < failure_kn):
            writer.begin_step(f"{load_kn}kN", reached_load_kn=load_kn)
            for repeat, patch in np.ndindex(2 if load_kn else 6, len(beam.positions_m)):
                ohm = beam.measure(patch, FREQUENCY_HZ, load_kn, 20, rng)
                values = {"resistance_ohm": ohm.real, "reactance_ohm": ohm.imag}
                writer.add_sweep(str(patch + 1), f"{load_kn}kN", repeat, FREQUENCY_HZ, values)
        writer.set_failure_load(failure_kn)
    return path


def _compare(*arguments: object) -> str:
    command = [sys.executable, "-m", "loadstep.cli", "compare", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def _series(scratch: Path) -> Iterator[Figure]:
    paths = [_save_beam(scratch / f"{kn}.h5", seed, kn) for seed, kn in enumerate(STRENGTHS_KN)]
    runs = sorted(json.loads(_compare(*paths, "--json"))["runs"], key=lambda run: run["failure_load_kn"])
    yield Figure("Three analysed beams compared", best_seconds(lambda: _compare(*paths)), "s", "3 s")
    seconds = best_seconds(lambda: _compare(*paths, "--out", scratch / "series.html"))
    yield Figure("The same with the report", seconds, "s", "3 s")
    first_kn = np.array([run["first_change_load_kn"] for run in runs], float)
    for run, load_kn in zip(runs, first_kn, strict=True):
        yield Figure(f"First change of the {run['failure_load_kn']:g} kN beam", load_kn, "kN")
    yield Figure("Neighbours in the right order", int(np.sum(np.diff(first_kn) > 0)), "of 2", "2")


def _week(path: Path) -> Iterator[Figure]:
    rng, seconds = np.random.default_rng(0), np.arange(DAY_S, dtype=float)
    share = np.maximum(1 - abs(seconds - DAY_S / 2) / (LOADING_S / 2), 0)
    with extend_run(path, simulated=True) as writer:
        for channel in CHANNELS:
            writer.describe_reading(channel)
        for day in range(DAYS):
            step, peak = f"day {day + 1}", 10.0 * (day + 1)
            writer.begin_step(step)
            writer.add_readings(
                step, day * DAY_S + seconds, {n: rng.normal(peak * share, 0.02) for n in NAMES}
            )
            writer.set_step_readings(step, {}, dict.fromkeys(NAMES, peak))

    def draw() -> None:
        figure = figures.load_deflection_figure(TimelineBuilder().update(open_run(path), None, None))
        if not (figure and any(line.get_label() == "log" for line in figure.axes[0].lines)):
            raise AssertionError("The log was not drawn")
        figures.figure_svg(figure, True)

    yield Figure(f"{DAYS} days of eight readings opened, and drawn as SVG", best_seconds(draw), "s", "1 s")


def measure(scratch: Path) -> Iterator[Figure]:
    yield from _series(scratch)
    yield from _week(scratch / "week.h5")
