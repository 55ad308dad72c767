"""Whether the verdicts point at the right patch: on the demo's test, and for a uniform shift at one patch."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from loadstep.acquisition import extend_run
from loadstep.analysis.verdicts import Judge
from loadstep.sim import PAPER_LOADS_KN, FrpBeam

from .figures import Figure
from .verdict_specimens import FIRST_SEED, PAPER_GRID_HZ, add_sweep, beam_test

SEEDS = range(FIRST_SEED, FIRST_SEED + 20)


def demo_tests(scratch: Path) -> Iterator[Figure]:
    leaders, errors_m, early, suspects = [], [], 0, 0
    for seed in SEEDS:
        beam = FrpBeam(seed=seed)
        steps = [
            (load_kn, [beam.ambient_c(step, repeat) for repeat in range(1 if step else 10)])
            for step, load_kn in enumerate(PAPER_LOADS_KN)
        ]
        run = beam_test(scratch / f"demo{seed}.h5", beam, steps)
        verdicts = list(Judge().update(run).steps.values())
        run.path.unlink()
        leaders.append(verdicts[-2].ranking[0].sensor)
        errors_m.append(abs(verdicts[-2].position_m - beam.debond_origin_m))
        early += not verdicts[1].alarm and verdicts[2].alarm
        suspects += sum(rank.patch != "sound" for step in verdicts[:-1] for rank in step.ranking)
    near = sum(sensor in ("3", "4", "5") for sensor in leaders)
    yield Figure(
        "sensor 4 or a neighbour first before the last load, of 20", near, "specimens", "at least 19"
    )
    yield Figure("sensor 4 itself", leaders.count("4"), "specimens")
    yield Figure("median distance from the origin of debonding", float(np.median(errors_m)), "m")
    yield Figure("first alarm at the load of the first crack, of 20", early, "specimens")
    yield Figure("sound patches called faulty before the last load", suspects, "sweeps")


def uniform_shifts(scratch: Path) -> Iterator[Figure]:
    """The hardest case: a baseline at one temperature, and the shift comes with the first step after it."""
    by_step = by_sweep = 0
    for seed in SEEDS:
        rng, beam, shifted = np.random.default_rng(seed), FrpBeam(seed=seed), seed % 9
        run = beam_test(scratch / f"uniform{seed}.h5", beam, [(0, [rng.uniform(12, 28)] * 10)])
        beam, ambient_c = beam.altered(shifted, shift_percent=0.3, uneven=False), rng.uniform(12, 28)
        with extend_run(run.path, simulated=True) as writer:
            writer.begin_step("1")
            for patch in range(9):
                ohm = beam.measure(patch, PAPER_GRID_HZ, 0, ambient_c, rng)
                add_sweep(writer, str(patch + 1), "1", 0, PAPER_GRID_HZ, ohm)
        run.refresh()
        verdicts = Judge().update(run)
        run.path.unlink()
        step = verdicts.steps["1"]
        by_step += step.alarm and [rank.sensor for rank in step.ranking if rank.alarm] == [str(shifted + 1)]
        by_sweep += list(verdicts.sweeps.values())[shifted - 9].alarm
    yield Figure(
        "uniform 0.3 % at one patch: step alarms at that patch alone, of 20", by_step, "specimens", "all"
    )
    yield Figure("uniform 0.3 % at one patch: its own sweep alarms at once, of 20", by_sweep, "specimens")


def measure(scratch: Path) -> Iterator[Figure]:
    yield from demo_tests(scratch)
    yield from uniform_shifts(scratch)
