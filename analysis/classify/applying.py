"""Applies a trained state classifier to a run."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...acquisition import InputError, Run
from .classifier import NO_VERDICT, StateClassifier
from .features import BATCH_VALUES
from .windows import Take, WindowLayout, list_takes


@dataclass(frozen=True)
class Diagnosis:
    """One recording: what most of its windows above the noise floor were called."""

    step: str
    repeat: int
    verdict: str
    windows: dict[str, int]
    # Why there is no verdict.
    reason: str | None


def diagnose_run(run: Run, classifier: StateClassifier) -> list[Diagnosis]:
    """What a fitted `classifier` makes of each recording in the `run`. A misfit has no verdict."""
    layout = classifier.layout_
    if layout is None:
        raise InputError(
            "This model was trained on arrays, so its channels and rate are not known. "
            "Train one with `loadstep classify RUN.h5 --save MODEL`."
        )
    takes = list_takes(run)
    reasons = [take.mismatch(layout, classifier.needs_same_units) for take in takes]
    if all(reasons):
        raise InputError(
            f"The model needs {layout}, but {takes[0]} {reasons[0]}, and no other recording fits. "
            "Train a model on recordings like these."
        )
    return [
        Diagnosis(take.step, take.repeat, NO_VERDICT, {}, f"It {reason}.")
        if reason
        else _diagnose(run, take, layout, classifier)
        for take, reason in zip(takes, reasons, strict=True)
    ]


def _diagnose(run: Run, take: Take, layout: WindowLayout, classifier: StateClassifier) -> Diagnosis:
    counts: Counter[str] = Counter()
    starts, batch = take.starts(layout), max(BATCH_VALUES // (layout.length * len(layout.channels)), 1)
    for first in range(0, len(starts), batch):
        if windows := list(take.windows(run, layout, starts[first : first + batch])):
            counts.update(map(str, classifier.diagnose(np.array(windows))))
    ranked = [(verdict, count) for verdict, count in counts.most_common() if verdict != NO_VERDICT]
    if not ranked:
        reason = "A channel is at the noise floor." if counts else "Every window has a gap."
    elif len(ranked) > 1 and ranked[0][1] == ranked[1][1]:
        reason = "Its windows disagree."
    else:
        return Diagnosis(take.step, take.repeat, ranked[0][0], dict(counts), None)
    return Diagnosis(take.step, take.repeat, NO_VERDICT, dict(counts), reason)
