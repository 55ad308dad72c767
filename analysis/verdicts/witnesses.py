"""How far warming may have shifted the resonances, according to something else that feels temperature."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from .baseline import TAIL
from .curves import Reals

Range = tuple[float, float]

# A baseline whose resonances moved this far (about 4 K on concrete or metal) has shown what warming does.
_SPANNING_SHIFT = 1e-3
# A patch warms sooner than the structure beneath it. A spanning baseline has measured that lag.
_LAG_SHIFT, _SPANNED_LAG_SHIFT = 5e-4, 2e-4
# Temperature coefficients are not constants.
RATIO_DOUBT = 1.4


def student_margin(spare: int) -> float:
    """How many standard deviations to allow. The cap keeps three sweeps from allowing everything."""
    return min(float(stdtrit(spare, 1 - TAIL)), 8.0)


@dataclass(frozen=True)
class Expectation:
    """The range of shifts that a witness bears out, and how far outside it a healthy sweep may lie."""

    low: float
    high: float
    tolerance: float

    def nearest(self, shift: float) -> float:
        return min(max(shift, self.low), self.high)


class Witness:
    """A reading that was taken with each baseline sweep: the patch's capacitance, or a thermometer.

    `ratios` is the range of shift per unit of reading among common materials, for use where the baseline
    does not show it. `slack` is how far a reading may be off.
    """

    def __init__(self, readings: Reals, shifts: Reals, ratios: Range, slack: float = 0.0) -> None:
        self.centre, self._ratios, self._slack = float(readings.mean()), ratios, slack
        self._known = float(readings.min()), float(readings.max())
        readings, shifts, spare = readings - self.centre, shifts - shifts.mean(), max(len(readings) - 2, 1)
        self._spread_sq = float(readings @ readings)
        self._slope = float(readings @ shifts / self._spread_sq) if self._spread_sq > 1e-24 else 0.0
        error = np.linalg.norm(shifts - self._slope * readings) / np.sqrt(spare)
        self.is_calibrated = bool(
            np.ptp(shifts) > _SPANNING_SHIFT and error < 0.15 * abs(self._slope) * np.sqrt(self._spread_sq)
        )
        if not self.is_calibrated:
            error = np.linalg.norm(shifts - np.clip(self._slope, *ratios) * readings) / np.sqrt(spare)
        self._scatter = float(student_margin(spare) * error)
        self._count = len(readings)

    @property
    def ratio(self) -> float | None:
        return self._slope if self.is_calibrated else None

    def expect(self, reading: float, origin: float | None = None, ratios: Range | None = None) -> Expectation:
        """The shift since the baseline's mean, or since the reading `origin`."""
        variances = 1 + 1 / self._count if origin is None else 2.0
        start = self.centre if origin is None else origin
        change = reading - start
        if self.is_calibrated:
            inside = min(max(reading, self._known[0]), self._known[1]) - min(
                max(start, self._known[0]), self._known[1]
            )
            doubt = abs(self._slope) * ((RATIO_DOUBT - 1) * abs(change - inside) + self._slack)
            scatter = self._scatter * (variances + change**2 / self._spread_sq) ** 0.5
            shift = self._slope * change
            return Expectation(shift - doubt, shift + doubt, float(np.hypot(scatter, _SPANNED_LAG_SHIFT)))
        ends = [
            ratio * (change + off) for ratio in ratios or self._ratios for off in (-self._slack, self._slack)
        ]
        return Expectation(min(ends), max(ends), float(np.hypot(self._scatter * variances**0.5, _LAG_SHIFT)))
