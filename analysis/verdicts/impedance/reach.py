"""What size of change a baseline can show, and what more repeats would gain."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import ndtri

from .baseline import Baseline
from .changes import Changes
from .track import Occasion
from .warmth import extend_track, start_track

# A smaller gain is within the error of the estimate.
_WORTHWHILE_GAIN = 0.1


@dataclass(frozen=True)
class BaselineReach:
    """Shifts of resonances in percent, in weather like the baseline's: now, and with repeats without end."""

    percent: float
    best_percent: float
    is_good: bool
    spans_weather: bool

    @property
    def text(self) -> str:
        quality = "good" if self.is_good else "poor: try more precision or another band"
        gains = []
        if self.best_percent < (1 - _WORTHWHILE_GAIN) * self.percent:
            gains.append(f"could lower that to {self.best_percent:.2g} %")
        if not self.spans_weather:
            gains.append("at a warmer or cooler hour would help to hold it on other days")
        more = ", and ".join(gains) or "would gain little"
        return f"It can show a change of {self.percent:.2g} %, which is {quality}. More repeats {more}."


def baseline_reach(baseline: Baseline) -> BaselineReach:
    """Weighs a baseline sweep again as though it were new, for its limit. A quick look, if there is one."""
    limits, count = baseline.limits, len(baseline.readings)
    track = start_track(baseline, [Occasion()] * (count + len(baseline.flaws)))
    reading = max(reversed(baseline.readings.values()), key=lambda each: each.is_sparse)
    changes = Changes(extend_track(track, reading, Occasion(step_number=1)), track)
    chance = changes.chance(changes.since_baseline(np.array([-1])))
    usual_sq = float(changes.limits_sq(chance, chance.drift, limits.false_sign_rate)[0][0])
    # Repeats average out the baseline's share of the scatter, but neither a later sweep's own nor drift.
    drift_sq = float(ndtri(limits.false_sign_rate) ** 2 * chance.drift[0])
    best_sq = drift_sq + (usual_sq - drift_sq) * count / (count + 1)
    return BaselineReach(
        sqrt(usual_sq),
        sqrt(best_sq),
        is_good=sqrt(usual_sq) <= limits.weather_percent / 2,
        spans_weather=bool(np.ptp(track.course.warmth) > limits.weather_percent / 2),
    )
