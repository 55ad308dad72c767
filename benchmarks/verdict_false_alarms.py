"""Whole tests of the paper's size on an undamaged beam, with the ambient anywhere within 8 K at each step."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from loadstep.analysis.verdicts import Judge
from loadstep.sim import PAPER_LOADS_KN, FrpBeam

from .figures import Figure
from .verdict_specimens import FIRST_SEED, beam_test

TESTS = 100


def measure(scratch: Path) -> Iterator[Figure]:
    step_alarms, sweep_scores = 0, []
    for seed in range(FIRST_SEED, FIRST_SEED + TESTS):
        rng = np.random.default_rng(seed)
        # Every other baseline spans the range; the rest are taken at one temperature.
        baseline_c = np.resize(rng.uniform(12, 28, 10 if seed % 2 else 1), 10).tolist()
        steps = [(0, baseline_c)] + [(0, [rng.uniform(12, 28)]) for _ in PAPER_LOADS_KN[1:]]
        run = beam_test(scratch / f"{seed}.h5", FrpBeam(seed=seed), steps)
        verdicts = Judge().update(run)
        run.path.unlink()
        step_alarms += bool(verdicts.alarm)
        sweep_scores += [sweep.score for sweep in verdicts.sweeps.values() if sweep.step != "0"]
    yield Figure(f"undamaged tests with a step alarm, of {TESTS}", step_alarms, "tests", "at most 5")
    yield Figure(
        f"their {len(sweep_scores)} sweeps that alarm",
        100 * np.mean(np.array(sweep_scores) > 1),
        "%",
        "at most 1 %",
    )
    yield Figure("their highest score", max(sweep_scores), "")
