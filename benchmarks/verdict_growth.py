"""Slow growth, and a shift that is as even as a sweep can show, from a baseline at one temperature."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .figures import Figure
from .verdict_trials import MODELS, PATCHES, STEPS, imposed_trial, percent, seeds

GROWTH_PERCENT_PER_STEP = 0.01
# For each of three patches: the steps that pass before its damage starts to grow.
QUIET_STEPS = (0, 3, 6)


def growth(scratch: Path, model: str) -> Iterator[Figure]:
    damage = np.zeros((STEPS, PATCHES))
    damage[:, :3] = GROWTH_PERCENT_PER_STEP * np.maximum(np.arange(1, STEPS + 1)[:, None] - QUIET_STEPS, 0)
    is_growing = np.array([imposed_trial(model, seed, damage).judge(scratch).trend for seed in seeds(10, 2)])
    is_growing = is_growing == "growing"
    in_time = np.ravel(
        [is_growing[:, quiet : quiet + 10, patch].any(1) for patch, quiet in enumerate(QUIET_STEPS)]
    )
    name = f"{model}: of {in_time.size} patches growing by {GROWTH_PERCENT_PER_STEP} % a step"
    yield Figure(f"{name}, called growing within ten steps", percent(in_time), "%", "all")
    yield Figure(f"{name}, called growing by the last step", percent(is_growing[..., :3].any(1).ravel()), "%")
    yield Figure(f"{model}: healthy sweeps called growing", percent(is_growing[..., 3:].ravel()), "%")


def uniform_shift(scratch: Path, model: str) -> Iterator[Figure]:
    """It comes with the first step, before anything is known of the weather."""
    damage = np.zeros((4, PATCHES))
    damage[:, 0] = 0.3
    status = np.array(
        [imposed_trial(model, s, damage, kind="uniform").judge(scratch).status for s in seeds(8, 3)]
    )
    for step in (1, 4):
        name = f"{model}: an even 0.3 % at one patch of {len(status)} tests, changed at step {step}"
        yield Figure(name, percent(status[:, step - 1, 0] == "changed"), "%")


def measure(scratch: Path) -> Iterator[Figure]:
    for model in MODELS:
        yield from growth(scratch, model)
        yield from uniform_shift(scratch, model)
