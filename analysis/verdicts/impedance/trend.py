"""Whether a change jumped since the step before, and how fast it grows. Sizes are in percent."""

from dataclasses import astuple, dataclass
from math import hypot, sqrt

import numpy as np
from scipy.special import stdtrit

from ..evidence import Estimate
from .changes import Changes
from .curves import Reals
from .track import RECENT_STEPS

# The changes of so many steps foretell the next.
_FORETELLING_STEPS = 3
# A steady rise is a sign of change at this many standard deviations of healthy drift.
_RISE_DRIFTS = 2.5


@dataclass(frozen=True)
class Progress:
    # Against the last sweep of the step before.
    score: float
    size: float
    jump_score: float
    # None straight after a jump.
    growth: Estimate | None
    # Over which the growth is fitted.
    step_count: float = 0.0

    def rise_score(self, drift_variance: float) -> float:
        """Above 1 the growth is sure and adds up to more than drift, even if no sweep shows a change."""
        if not (self.growth and self.step_count and self.growth.value > 0):
            return 0.0
        slope = self.growth.value
        beyond_drift = slope * self.step_count / (_RISE_DRIFTS * sqrt(drift_variance))
        return min(slope / (slope - self.growth.low), beyond_drift)


def find_progress(changes: Changes, score: float) -> Progress:
    """`score` is that of the newest sweep against the step before."""
    track, limits = changes.track, changes.track.baseline.limits
    ends = track.step_ends()[-RECENT_STEPS:]
    jumps = [at for at, row in enumerate(ends[:-1]) if track.samples[row].has_jumped]
    rows = ends[jumps[-1] if jumps else 0 :]
    estimates = np.array([astuple(found) for found, _ in changes.sizes(rows)])
    sizes, _, highs = estimates.T * (rows >= track.baseline_count)
    size = float(sizes[-1]) if ends[-2] < track.baseline_count else changes.size_since_row(ends[-2])
    steps = track.course.step_numbers[rows]
    rise, elapsed = float(sizes[-1] - sizes[-2]), float(steps[-1] - steps[-2])

    earlier = [track.samples[row].change_since_step for row in ends[-1 - _FORETELLING_STEPS : -1]]
    foretold = float(np.mean(earlier)) * elapsed
    is_returning = rise < -size / 2
    jump_score = 0.0 if is_returning else min(score, size / max(limits.jump_ratio * foretold, 1e-9))
    if jump_score > 1:
        return Progress(score, size, jump_score, None)
    if score > 1 and abs(rise) > size / 4:
        # This step's change stands out by itself.
        rate = rise / elapsed
        return Progress(
            score, size, jump_score, Estimate(rate, rate - abs(rate) / score, rate + abs(rate) / score)
        )
    error = hypot(limits.drift_percent, float(np.median(highs - sizes)))
    # A step that holds most of the rise was a jump, which weather hid at the time.
    rises = np.diff(sizes)
    start = int(np.argmax(rises)) + 1 if 0 < rises.sum() < rises.max() * 3 / 2 else 0
    start = min(start, sizes.size - 2)
    growth = _growth(steps[start:], sizes[start:], error)
    return Progress(score, size, jump_score, growth, float(steps[-1] - steps[start]))


def _growth(steps: Reals, sizes: Reals, size_error: float) -> Estimate:
    """The slope of the sizes. Its interval also holds the slope that is left without any one step."""
    centred, span = steps - steps.mean(), np.ptp(steps)
    slope, reach = centred @ sizes / (centred @ centred), size_error / span
    if steps.size > 2:
        misses = sizes - sizes.mean() - slope * centred
        error = sqrt(misses @ misses / (steps.size - 2) / (centred @ centred))
        reach = hypot(reach, stdtrit(steps.size - 2, 0.975) * error)
    rises = np.diff(sizes)
    least = (rises.sum() - max(rises.max(), 0) - size_error / 2) / span
    most = (rises.sum() - min(rises.min(), 0) + size_error / 2) / span
    return Estimate(float(slope), float(min(slope - reach, least)), float(max(slope + reach, most)))
