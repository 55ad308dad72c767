"""What a verdict costs: for one new sweep, and for a long monitoring run."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

from loadstep.acquisition import extend_run, open_run
from loadstep.analysis.verdicts import Baseline, Judge, Scorer
from loadstep.sim import PAPER_LOADS_KN, FrpBeam

from .figures import Figure, best_seconds
from .verdict_specimens import FIRST_SEED, PAPER_GRID_HZ, BeamPatch, Rod, add_sweep, beam_test


def one_sweep(scratch: Path) -> Iterator[Figure]:
    rng, patch = np.random.default_rng(0), BeamPatch(FIRST_SEED)
    spectra = np.array([patch.measure(rng, warming_k) for warming_k in np.linspace(-8, 8, 11)])
    yield Figure(
        "learn a baseline of ten sweeps",
        1e3 * best_seconds(lambda: Baseline(PAPER_GRID_HZ, spectra[1:])),
        "ms",
    )
    scorer = Scorer(Baseline(PAPER_GRID_HZ, spectra[1:]))
    yield Figure(
        "score a sweep of 7201 points",
        1e3 * best_seconds(lambda: scorer.score(spectra[0]), 20),
        "ms",
        "at most 10 ms",
    )

    beam = FrpBeam(seed=FIRST_SEED)
    steps = [
        (load_kn, [beam.ambient_c(step, 0)] * (1 if step else 10))
        for step, load_kn in enumerate(PAPER_LOADS_KN[:-1])
    ]
    run = beam_test(scratch / "demo.h5", beam, steps)
    yield Figure(f"replay a test of {len(run.sweeps)} sweeps", best_seconds(lambda: Judge().update(run)), "s")
    judge, times_s = Judge(), []
    judge.update(run)
    for patch_index in range(9):
        with extend_run(run.path, simulated=True) as writer:
            ohm = beam.measure(patch_index, PAPER_GRID_HZ, PAPER_LOADS_KN[-2], 21, rng)
            add_sweep(writer, str(patch_index + 1), "last", 0, PAPER_GRID_HZ, ohm)
        run.refresh()
        times_s.append(best_seconds(lambda: judge.update(run), 1))
    yield Figure(
        "live: read a new sweep, compare it twice, and judge its step",
        1e3 * median(times_s),
        "ms",
        "at most 10 ms",
    )


def monitoring(path: Path, step_count: int) -> tuple[float, int]:
    """CPU seconds for each sweep of ten sensors through daily swings of 8 K, and the steps that alarm."""
    rng, frequency_hz = np.random.default_rng(1), np.linspace(20e3, 80e3, 801)
    with extend_run(path, simulated=True) as writer:
        for step in range(step_count):
            writer.begin_step(str(step))
            for repeat in range(1 if step else 10):
                for sensor in range(10):
                    ohm = Rod(FIRST_SEED + sensor, frequency_hz).measure(rng, 8 * np.sin(step / 23))
                    add_sweep(writer, str(sensor), str(step), repeat, frequency_hz, ohm)
    run, start_s = open_run(path), time.process_time()
    alarms = sum(bool(step.alarm) for step in Judge().update(run).steps.values())
    return (time.process_time() - start_s) / len(run.sweeps), alarms


def measure(scratch: Path) -> Iterator[Figure]:
    yield from one_sweep(scratch)
    for step_count in (200, 2000):
        sweep_s, alarms = monitoring(scratch / f"{step_count}.h5", step_count)
        yield Figure(f"replay {10 * step_count} sweeps of 801 points", 1e3 * sweep_s, "ms a sweep")
        yield Figure(f"false step alarms in those {step_count} steps", alarms, "steps")
