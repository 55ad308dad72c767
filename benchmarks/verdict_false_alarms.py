"""Undamaged tests of the paper's size, from a baseline at one temperature."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .figures import Figure
from .verdict_trials import MODELS, PATCHES, STEPS, imposed_trial, percent, seeds

FEW_PATCHES, FEW_PATCH_TESTS = (1, 2, 3), 100


def with_few_patches(scratch: Path, model: str) -> Iterator[Figure]:
    """Too few to learn the common drift from."""
    for count in FEW_PATCHES:
        damage = np.zeros((STEPS, count))
        tests = [imposed_trial(model, seed, damage).judge(scratch) for seed in seeds(FEW_PATCH_TESTS)]
        alarms = [(test.status == "changed").any() for test in tests]
        yield Figure(f"{model}, {count} alone: of {len(tests)} tests, alarms", percent(alarms), "%", "<= 5 %")


def measure(scratch: Path) -> Iterator[Figure]:
    for model in MODELS:
        tests = [imposed_trial(model, seed, np.zeros((STEPS, PATCHES))).judge(scratch) for seed in seeds(40)]
        status = np.ravel([test.status for test in tests])
        alarms = [any(step.alarm for step in test.verdicts.steps.values()) for test in tests]
        yield Figure(
            f"{model}: of {len(tests)} healthy tests, those that alarm", percent(alarms), "%", "<= 5 %"
        )
        sweeps = f"{model}: of {status.size} healthy sweeps"
        yield Figure(f"{sweeps}, changed", percent(status == "changed"), "%", "<= 1 %")
        yield Figure(f"{sweeps}, unconfirmed", percent(status == "unconfirmed"), "%")
        yield Figure(f"{sweeps}, not fully judged", percent(np.isin(status, ("partial", "no_verdict"))), "%")
        yield from with_few_patches(scratch, model)
