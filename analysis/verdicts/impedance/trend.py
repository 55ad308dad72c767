"""Whether a change jumped since the step before, and how fast it grows. Sizes are in percent."""

from dataclasses import dataclass
from math import hypot, sqrt

import numpy as np
from scipy.special import stdtrit

from ..evidence import Estimate
from .changes import Changes
from .curves import Reals
from .drift import Drift
from .track import RECENT_STEPS

# The changes of so many steps foretell the next.
_FORETELLING_STEPS = 3
# A steady rise is a sign of change at this many standard deviations of healthy drift.
_RISE_DRIFTS = 2.3


@dataclass(frozen=True)
class Progress:
    # Against the last sweep of the step before.
    score: float
    size: float
    jump_score: float
    # None straight after a jump.
    growth: Estimate | None
    # Above 1 the growth is sure and adds up to more than drift, even if no sweep shows a change.
    rise_score: float = 0.0


def find_progress(changes: Changes, drift: Drift, score: float) -> Progress:
    """`score` is that of the newest sweep against the step before."""
    track, limits, recent = changes.track, changes.track.baseline.limits, drift.own
    ends = track.step_ends()[-RECENT_STEPS:]
    jumps = [at for at, row in enumerate(ends[:-1]) if track.samples[row].has_jumped]
    rows = ends[jumps[-1] if jumps else 0 :]
    steps = track.course.step_numbers[rows]
    # [step, recent sweep]: each step's last sweep, without the common drift but with any steady growth.
    ramp = np.maximum(track.course.step_numbers[recent.rows] - steps[0], 0)
    shapes = np.array([recent.rows >= 0, recent.rows >= rows[0], ramp / ramp.max()], float)
    plain = 1.0 * np.equal.outer(rows, recent.rows)
    weights = plain @ drift.remover(shapes)
    estimates = changes.sizes(rows, (plain - weights) @ recent.differences.contrasts)
    sizes, lows, highs = np.array([(found.value, found.low, found.high) for found, _ in estimates]).T * (
        rows >= track.baseline_count
    )
    size = float(sizes[-1]) if ends[-2] < track.baseline_count else changes.size_since_row(ends[-2])
    rise, elapsed = float(sizes[-1] - sizes[-2]), float(steps[-1] - steps[-2])
    # The two sizes may be told apart though the two sweeps are not, if their days were far apart.
    reach = float(sizes[-1] - lows[-1] + highs[-2] - sizes[-2])
    score = max(score, rise / hypot(reach, 3 * limits.drift_percent) * (ends[-2] >= track.baseline_count))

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
    # A step that holds most of the rise was a jump, which weather hid at the time.
    rises = np.diff(sizes)
    start = int(np.argmax(rises)) + 1 if 0 < rises.sum() < rises.max() * 3 / 2 else 0
    start = min(start, sizes.size - 2)
    drift_error = _drift_error(drift, steps[start:], weights[start:], plain[start:])
    growth = _growth(steps[start:], sizes[start:], hypot(drift_error, float(np.median(highs - sizes))))
    beyond_drift = growth.value * (steps[-1] - steps[start]) / (_RISE_DRIFTS * drift_error)
    rise_score = min(growth.value / (growth.value - growth.low), beyond_drift)
    return Progress(score, size, jump_score, growth, max(float(rise_score), 0))


def _drift_error(drift: Drift, steps: Reals, weights: Reals, plain: Reals) -> float:
    """The standard deviation of the rise that drift gives a straight line through these steps."""
    centred, least = steps - steps.mean(), drift.own.changes.track.baseline.limits.drift_percent**2 / 2
    weights, plain = (centred / (centred @ centred) * np.ptp(steps) @ part for part in (weights, plain))
    shown = drift.products[1:] @ weights @ weights
    variance = drift.allowance(weights[None], plain[None], shown[:, None]).for_confirming[0]
    # A trend raises no alarm, so the typical patch may stand for the others.
    return sqrt(max(min(variance, np.median(shown)) if drift.is_witnessed else variance, least))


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
