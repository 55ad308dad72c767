"""The size of a change, and whether it grows, from the shifts at a series' steps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from ..evidence import Estimate
from .shifts import Shifts, ShiftTest

_INTERVAL = 1.96
# Growth is the slope over at most this many steps.
_GROWTH_STEPS = 8


@dataclass(frozen=True)
class StepRecord:
    """What later steps need of a judged one."""

    step: str
    shifts: Shifts
    # Over the limit for a sign, and over that for a confirmed change.
    score: float
    lone_confirmed_score: float
    has_jumped: bool


def leading_mode(test: ShiftTest) -> int:
    """The mode that has most surely moved furthest."""
    return int(np.nanargmax(np.abs(test.values) - _INTERVAL * np.sqrt(test.variances)))


def change_size(test: ShiftTest | None, least_percent: float) -> Estimate | None:
    """The leading mode's shift, or `least_percent` if peaks that were not followed have moved further."""
    if test is None:
        return None
    mode = leading_mode(test)
    size, margin = abs(test.values[mode]), _INTERVAL * np.sqrt(test.variances[mode] + test.weather_variance)
    logs = np.sign(test.values[mode]) * np.array([size, max(size - margin, 0), size + margin])
    value, low, high = (100 * np.abs(np.expm1(logs))).tolist()
    excess = max(least_percent - value, 0)
    return Estimate(value + excess, low, high + excess)


def since_last_jump(records: Sequence[StepRecord]) -> Sequence[StepRecord]:
    records = records[-_GROWTH_STEPS:]
    return records[max((index for index, record in enumerate(records) if record.has_jumped), default=0) :]


def slopes_per_step(shifts: Sequence[Shifts]) -> np.ndarray:
    """For each mode, from its first and last shift. Zero where either is missing."""
    return np.nan_to_num(shifts[-1].values - shifts[0].values) / max(len(shifts) - 1, 1)


def growth(shifts: Sequence[Shifts], test: ShiftTest) -> Estimate | None:
    """The slope of the leading mode's shift, positive away from the baseline. The last of `shifts` is now."""
    mode = leading_mode(test)
    values = np.array([each.values[mode] for each in shifts]) * np.sign(test.values[mode])
    steps = np.flatnonzero(np.isfinite(values))
    if len(steps) < 3:
        return None
    offsets, values = steps - steps.mean(), values[steps]
    slope = offsets @ values / (offsets @ offsets)
    scatter = np.sum((values - values.mean() - slope * offsets) ** 2) / (len(steps) - 2)
    # A few steps may line up by chance, so the usual variance counts as two more of them.
    variance = (scatter * (len(steps) - 2) + 2 * test.variances[mode]) / len(steps)
    margin = scipy.special.stdtrit(len(steps), 0.975) * np.sqrt(variance / (offsets @ offsets))
    return Estimate(100 * float(slope), 100 * float(slope - margin), 100 * float(slope + margin))


def persistent_score(records: Sequence[StepRecord], score: float, lone_confirmed_score: float) -> float:
    """A sign that lasts k steps counts √(2k / (k + 1)) times: half of its noise is taken to last too."""
    best = weakest = lone_confirmed_score
    for count, record in enumerate(reversed(records), 2):
        if min(score, record.score) <= 1:
            break
        weakest = min(weakest, record.lone_confirmed_score)
        best = max(best, weakest * np.sqrt(2 * count / (count + 1)))
    return float(best)
