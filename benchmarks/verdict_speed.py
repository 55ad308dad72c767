"""How long a saved sweep takes to be read, judged and placed on its map, early and late in a test."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from loadstep.acquisition import open_run
from loadstep.acquisition.storage import open_writer
from loadstep.analysis import study_run
from loadstep.analysis.verdicts import Judge
from loadstep.sim import PAPER_LOADS_KN, FrpBeam

from .figures import Figure
from .verdict_trials import (
    BASELINE_REPEATS,
    FIRST_SEED,
    IS_QUICK,
    SweepTrial,
    add_sweep,
    loaded_trial,
    percent,
)

MONITORED_PATCHES, MONITORED_POINTS, EVERY_H = 4, 801, 0.5


def monitoring(step_count: int) -> SweepTrial:
    """A sound beam through days and nights of 4 K either way."""
    beam, rng = FrpBeam(FIRST_SEED, temperature_swing_k=4), np.random.default_rng(FIRST_SEED)
    frequency_hz = np.linspace(10e3, 100e3, MONITORED_POINTS)
    hours = EVERY_H * np.maximum(np.arange(1 - BASELINE_REPEATS, step_count + 1), 0)
    ohm = np.array(
        [
            [
                beam.measure(p, frequency_hz, 0, beam.daily_ambient_c(h), rng, 0, h)
                for p in range(MONITORED_PATCHES)
            ]
            for h in hours
        ]
    )
    return SweepTrial(frequency_hz, ohm[:BASELINE_REPEATS], ohm[BASELINE_REPEATS:], hours[BASELINE_REPEATS:])


def live(path: Path, trial: SweepTrial, is_sound: bool = False) -> Iterator[Figure]:
    """All but the last step is there already; that one's sweeps are then saved one by one."""
    step, (patches, points) = len(trial.later_h), trial.later_ohm.shape[1:]
    name = f"{patches} patches of {points} points, step {step}"
    run = SweepTrial(trial.frequency_hz, trial.baseline_ohm, trial.later_ohm[:-1], trial.later_h[:-1]).write(
        path
    )
    judge, start_s = Judge(), time.process_time()
    verdicts = judge.update(run)
    yield Figure(f"{name}: replay", 1e3 * (time.process_time() - start_s) / len(run.sweeps), "ms a sweep")
    if is_sound:
        for status in ("changed", "unconfirmed"):
            flags = [found.status == status for found in verdicts.steps.values()]
            yield Figure(f"{name}: sound steps that are {status}", percent(flags), "%")
    maps, times_s = study_run(run).maps, []
    with open_writer(path, simulated=True) as writer:
        run = open_run(path)
        writer.begin_step(str(step))
        judge.update(run)
        for patch, ohm in enumerate(trial.later_ohm[-1]):
            add_sweep(writer, patch, step, 0, trial.later_h[-1], trial.frequency_hz, ohm)
            start_s = time.perf_counter()
            run.refresh()
            judge.update(run)
            maps[run.sweeps[-1].series].place(run.spectra(run.sweeps[-1:]))
            times_s.append(time.perf_counter() - start_s)
    yield Figure(f"{name}: a new sweep, median", 1e3 * float(np.median(times_s)), "ms")
    yield Figure(f"{name}: a new sweep, slowest", 1e3 * max(times_s), "ms", "<= 200 ms")


def measure(scratch: Path) -> Iterator[Figure]:
    yield from live(scratch / "demo.h5", loaded_trial(FrpBeam(FIRST_SEED), PAPER_LOADS_KN[1:11], 7201))
    for step_count in (10, 300 if IS_QUICK else 2000):
        yield from live(scratch / f"{step_count}.h5", monitoring(step_count), is_sound=True)
