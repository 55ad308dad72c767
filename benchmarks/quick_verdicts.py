"""Verdicts on quick looks beside those on whole sweeps of the very same tests, on grids of the paper's size.

Every look has a short baseline. Half of the baselines are at one temperature, and half span the weather.
LOADSTEP_BENCH_TESTS sets the number of tests on each specimen; each more takes about 20 CPU seconds.
"""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from loadstep.sim.specimen import BeamPatch, Rod

from .figures import Figure
from .quick_trials import chosen_marks, even_marks, looked
from .verdict_rivals import RIVALS
from .verdict_sensitivity import at_equal_false_alarms, random_damage_percent, smallest_caught_percent
from .verdict_trials import FIRST_SEED, PATCHES, STEPS, SWING_K, SweepTrial, imposed_trial, percent

TESTS = int(os.environ.get("LOADSTEP_BENCH_TESTS", "6"))
POINTS = 7201
MODELS = {
    "beam": partial(BeamPatch, frequency_hz=np.linspace(10e3, 100e3, POINTS)),
    "rod": partial(Rod, frequency_hz=np.linspace(20e3, 150e3, POINTS)),
}
_TWO_WHOLE = {"whole_repeats": (0, 9)}
LOOKS: dict[str, Callable[[SweepTrial], SweepTrial]] = {
    "4192A, a tenth": lambda trial: looked(trial, chosen_marks(trial, "4192A", 0.1)),
    "4294A, a tenth": lambda trial: looked(trial, chosen_marks(trial, "4294A", 0.1), **_TWO_WHOLE),
    "4192A, a twentieth": lambda trial: looked(trial, chosen_marks(trial, "4192A", 0.05)),
    "evenly spaced tenth": lambda trial: looked(trial, even_marks(trial, 0.1)),
    "4294A, whole sweeps after a short baseline": lambda trial: looked(
        trial, chosen_marks(trial, "4294A", 0.1), whole_steps=tuple(range(STEPS + 1)), **_TWO_WHOLE
    ),
}


def rmsd_scores(model: str, seed: int, trial: SweepTrial) -> np.ndarray:
    """[variant, step, patch] on an even tenth, over each patch's healthy score, which no user has."""
    rng, hz, scores = np.random.default_rng([seed, 3]), trial.frequency_hz[::10], []
    rivals = [rival for (name, _), rival in RIVALS.items() if name == "shifted RMSD"]
    for index in range(PATCHES):
        patch = MODELS[model](seed, patch=index)
        healthy = [patch.measure(rng, k, elapsed_h=48) for k in np.linspace(-SWING_K, SWING_K, 7)]
        sweeps = np.vstack([trial.later_ohm[:, index], healthy])[:, ::10]
        found = np.array([rival(hz, trial.baseline_ohm[:, index, ::10], sweeps) for rival in rivals])
        # The largest but one, because any one of them may suffer interference.
        scores.append(found[:, :STEPS] / np.sort(found[:, STEPS:], axis=1)[:, -2:-1])
    return np.stack(scores, axis=-1)


def beside_whole(damage: np.ndarray, whole: np.ndarray, status: np.ndarray) -> Iterator[Figure]:
    yield Figure("same status", percent(np.ravel(status == whole)), "%", ">= 95 %")
    yield Figure("false alarms", np.sum(status[damage == 0] == "changed"), "", "no more")
    smallest, ours = (smallest_caught_percent(damage, each == "changed") for each in (whole, status))
    yield Figure(
        "smallest damage caught in 95 %, over that of whole sweeps", ours / smallest, "×", "<= 1.5 ×"
    )


def case(scratch: Path, model: str) -> Iterator[Figure]:
    rows = []
    for seed in range(FIRST_SEED + 900, FIRST_SEED + 900 + TESTS):
        trial = imposed_trial(MODELS[model], seed, damage := random_damage_percent(seed), bool(seed % 2))
        found = [each.judge(scratch).status for each in (trial, *(look(trial) for look in LOOKS.values()))]
        rows.append((damage, rmsd_scores(model, seed, trial), *found))
    damage, rmsd, whole, *statuses = map(np.array, zip(*rows, strict=True))
    healthy = whole[damage == 0]
    yield Figure(f"whole sweeps: false alarms in {healthy.size}", np.sum(healthy == "changed"), "")
    smallest = smallest_caught_percent(damage, whole == "changed")
    yield Figure("whole sweeps: smallest damage caught in 95 %", smallest, "%")
    for name, status in zip(LOOKS, statuses, strict=True):
        for figure in beside_whole(damage, whole, status):
            yield Figure(f"{name}: {figure.name}", figure.value, figure.unit, figure.target)
    best = min(at_equal_false_alarms(damage, scores, 0.01) for scores in rmsd.swapaxes(0, 1))
    yield Figure(
        "shifted RMSD on an evenly spaced tenth, at 1 % false alarms: the same", best / smallest, "×"
    )


def measure(scratch: Path) -> Iterator[Figure]:
    for model in MODELS:
        for figure in case(scratch, model):
            yield Figure(f"{model}, {figure.name}", figure.value, figure.unit, figure.target)
