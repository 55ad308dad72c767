"""How far warming may have shifted the resonances, according to something else that feels temperature."""

from dataclasses import dataclass
from math import hypot, sqrt

import numpy as np
from scipy.special import stdtrit

from .curves import Reals
from .scatter import TAIL

Range = tuple[float, float]

# A baseline whose resonances moved this far (about 4 K on concrete or metal) has shown what warming does.
_SPANNING_SHIFT = 1e-3
_CREEP_SHIFT = 5e-5
# A patch warms sooner than the structure beneath it. A spanning baseline has measured most of that lag.
LAG_SHIFT, _SPANNED_LAG_SHIFT = 5e-4, 2e-4
# Temperature coefficients are not constants.
RATIO_DOUBT = 1.3


def clamp(value: float, limits: Range) -> float:
    return min(max(value, limits[0]), limits[1])


def student_margin(spare: int) -> float:
    """How many standard deviations to allow. The cap keeps three sweeps from allowing everything."""
    return min(float(stdtrit(spare, 1 - TAIL)), 8.0)


@dataclass(frozen=True)
class Expectation:
    """The range of shifts that a witness bears out, and how far outside it a healthy sweep may lie."""

    low: float
    high: float
    tolerance: float
    likely: float | None

    def nearest(self, shift: float) -> float:
        return clamp(shift, (self.low, self.high))

    def excess(self, shift: float, blur: float) -> float:
        """1 at the limit, for a shift that was measured no better than to `blur`."""
        return abs(shift - self.nearest(shift)) / max(self.tolerance, blur)


class Witness:
    """A reading that was taken with each baseline sweep: the patch's capacitance, or a thermometer.

    `usual_ratios` is the range of shift per unit of reading among common materials, for use where the
    baseline does not show it. `slack` is how far a reading may be off.
    """

    def __init__(self, readings: Reals, shifts: Reals, usual_ratios: Range, slack: float) -> None:
        self.centre, self.known = float(readings.mean()), (float(readings.min()), float(readings.max()))
        self._usual_ratios, self._slack = usual_ratios, slack
        # The usual range is stretched by plastics; metals and concrete lie towards its flat end.
        self._likely_ratio = usual_ratios[0] / 4
        readings, shifts, spare = readings - self.centre, shifts - shifts.mean(), len(readings) - 2
        self._spread_sq = float(readings @ readings)
        self._slope = float(readings @ shifts / self._spread_sq) if self._spread_sq > 1e-24 else 0.0
        error = np.linalg.norm(shifts - self._slope * readings) / sqrt(spare)
        is_clear = error < 0.15 * abs(self._slope) * sqrt(self._spread_sq)
        self.is_calibrated = bool(is_clear and spare > 1 and np.ptp(shifts) > _SPANNING_SHIFT)
        if is_clear and np.ptp(shifts) > _CREEP_SHIFT:
            # Slight creep hints at the ratio. It may be a patch cooling from a touch, so it proves little.
            steepest, flattest = usual_ratios
            self._usual_ratios = clamp(2 * self._slope, (2 * steepest, steepest / 2)), flattest
            self._likely_ratio = clamp(self._slope, self._usual_ratios)
        if not self.is_calibrated:
            error = np.linalg.norm(shifts - clamp(self._slope, self._usual_ratios) * readings) / sqrt(spare)
        self._scatter = student_margin(spare) * float(error)

    @property
    def ratios(self) -> Range | None:
        """Steepest and flattest, where the baseline has shown them."""
        return (self._slope * RATIO_DOUBT, self._slope / RATIO_DOUBT) if self.is_calibrated else None

    def expect(
        self, start: float, change: float, variances: float, ratios: Range | None = None
    ) -> Expectation:
        """The shift that goes with a change of the reading. `ratios` replaces the usual ones."""
        if self.is_calibrated:
            inside = clamp(start + change, self.known) - clamp(start, self.known)
            doubt = abs(self._slope) * ((RATIO_DOUBT - 1) * abs(change - inside) + self._slack)
            scatter = self._scatter * sqrt(variances + change**2 / self._spread_sq)
            shift = self._slope * change
            return Expectation(shift - doubt, shift + doubt, hypot(scatter, _SPANNED_LAG_SHIFT), shift)
        ends = [
            r * (change + off) for r in ratios or self._usual_ratios for off in (-self._slack, self._slack)
        ]
        likely = change * (sum(ratios) / 2 if ratios else self._likely_ratio)
        return Expectation(min(ends), max(ends), hypot(self._scatter * sqrt(variances), LAG_SHIFT), likely)
