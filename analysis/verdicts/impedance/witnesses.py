"""What else than the sweep itself says how warm it was.

Warmth is counted by its effect on the sweep, as the size of the change in percent, positive for warmer.
Each witness follows it as reading = gain × warmth + error. The errors have heavy tails, so that one witness
can be outvoted, and two that disagree leave room for either.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ..limits import Limits
from .curves import Reals

# The patch's capacitance, the median capacitance and shift of the other patches, and the temperature.
CAPACITANCE, OTHERS_CAPACITANCE, OTHERS_SHIFT, THERMOMETER = range(4)
# Degrees of freedom of Student's t.
WITNESS_TAIL, WEATHER_TAIL = 4, 20
# At this many standard errors a reading is taken for a step in capacitance or a slip of the pen.
OUTLIER_ERRORS = 4
_THERMOMETER_ERROR_K = 0.5
# How far off a typical gain may be, as a share of it.
_TYPICAL_GAIN_ERROR = 0.6
# Warmth is typically as uneven as its common shift is large.
TYPICAL_WARMTH_PER_SHIFT = 2**0.5
_GRID = np.array([-30, -12, -7, -5, -4, -3, -2, -1.3, -0.6, 0, 0.6, 1.3, 2, 3, 4, 5, 7, 12, 30])


@dataclass(frozen=True)
class Opinions:
    """Estimates of one warming, NaN for none."""

    values: Reals
    # Standard errors: a fixed part, and the gain's as a share.
    errors: Reals
    gain_errors: Reals
    # Degrees of freedom.
    tails: Reals

    def plus(self, value: float, error: float, tail: float) -> "Opinions":
        return Opinions(*np.concatenate([[*vars(self).values()], [[value], [error], [0], [tail]]], axis=1))

    def is_outlier(self, warming: float) -> NDArray[np.bool_]:
        """Some patches' capacitance follows warmth ten times as fast as is typical, which is no outlier."""
        scale = np.minimum(np.abs(self.values), 10 * abs(warming))
        return np.abs(self.values - warming) > OUTLIER_ERRORS * np.hypot(
            self.errors, self.gain_errors * scale
        )

    def pool(self, rate: float) -> tuple[float, float, float]:
        """The median of their joint likelihood, and the ends of what they allow at this rate of errors."""
        values, errors, gain_errors, tails = np.array([*vars(self).values()])[
            :, np.isfinite(self.values), None
        ]
        grid = np.sort((values + np.hypot(errors, gain_errors * values) * _GRID).ravel())
        # No error of the gain turns a reading into none, so it counts ever less towards no warming.
        sizes = np.abs(values)
        scales_sq = sizes * np.minimum(sizes, np.maximum(grid * np.sign(values), errors))
        misses_sq = (grid - values) ** 2 / (errors**2 + gain_errors**2 * scales_sq)
        cost = (tails[:, 0] + 1) / 2 @ np.log1p(misses_sq / tails)
        cost -= cost.min()
        likelihood = np.exp(-cost)
        shares = np.concatenate([[0], ((likelihood[1:] + likelihood[:-1]) * (grid[1:] - grid[:-1])).cumsum()])
        allowed = grid[cost < ndtri(rate) ** 2 / 2]
        return float(np.interp(shares[-1] / 2, shares, grid)), float(allowed[0]), float(allowed[-1])


@dataclass(frozen=True)
class Calibration:
    gains: Reals
    # As a share of the gain.
    gain_errors: Reals
    # Of the change in a reading from one sweep to the next.
    step_errors: Reals

    def errors(self, sweeps: float, days: float, limits: Limits) -> Reals:
        """Of the warming since so many sweeps and days ago, if the gains are right."""
        # A steady drift adds up in step with the sweeps, and must not reach the outliers' margin.
        drifting = sweeps + (sweeps / OUTLIER_ERRORS) ** 2
        growth = np.array([drifting, drifting, sweeps, 1])
        return np.sqrt(_least_errors(days, limits) ** 2 + growth * self.step_errors**2) / np.abs(self.gains)

    def opinions(self, changes: Reals, errors: Reals) -> Opinions:
        return Opinions(changes / self.gains, errors, self.gain_errors, np.full(4, WITNESS_TAIL))


def typical_calibration(limits: Limits) -> Calibration:
    gains = (
        np.array([1 / limits.shift_per_capacitance] * 2 + [-1, 1 / limits.shift_percent_per_k])
        / TYPICAL_WARMTH_PER_SHIFT
    )
    return Calibration(gains, np.full(4, _TYPICAL_GAIN_ERROR), np.zeros(4))


def calibrate(warmth: Reals, readings: Reals, limits: Limits) -> Calibration:
    """Robust regression of the changes in [sweep, witness] readings on those in warmth."""
    typical = typical_calibration(limits)
    if warmth.size < 2:
        return typical
    is_read = np.isfinite(np.diff(readings, axis=0))
    changes, warmings = np.nan_to_num(np.diff(readings, axis=0)), np.diff(warmth)[:, None] * is_read
    least, counts, weights = _least_errors(0, limits), is_read.sum(axis=0), is_read * 1.0
    # The typical gain counts as one small warming, which is unsure itself, and for less beside many.
    prior = (2 * limits.drift_percent / _effective_count(warmings**2)) ** 2
    middle = np.minimum(len(changes) - counts + counts // 2, len(changes) - 1), range(4)
    gains, errors, leverage = typical.gains, typical.step_errors, np.zeros(4)
    for _ in range(3):
        leverage = np.sum(weights * warmings**2, axis=0)
        gains = (np.sum(weights * warmings * changes, axis=0) + prior * typical.gains) / (leverage + prior)
        misses = np.abs(changes - gains * warmings)
        # 1.48 times the median is the standard deviation of a normal variable.
        errors = 1.48 * np.sort(misses, axis=0)[middle] * (counts > 2)
        weights = is_read / (1 + (misses / (2 * np.hypot(errors, least) + np.abs(gains * warmings) / 2)) ** 2)

    gains = np.where(np.abs(gains) > 1e-6, gains, typical.gains)
    # One change of weather may have come with damage or a step in capacitance; several will not all have.
    days = _effective_count(weights * warmings**2)
    unproven = _TYPICAL_GAIN_ERROR * np.maximum(prior / (leverage + prior), 0.5 / days**2)
    measured = np.minimum(
        np.hypot(errors, least) / np.abs(gains) / np.sqrt(leverage + 1e-12), _TYPICAL_GAIN_ERROR
    )
    # The others' shift also holds their damage.
    lasting = limits.weather_misfit * np.array([0.5, 0.5, 2, 0.5])
    return Calibration(gains, np.maximum(np.hypot(unproven, lasting), measured), errors)


def _effective_count(shares: Reals) -> Reals:
    """By column, how many equal shares would be as evenly spread."""
    return (shares.sum(axis=0) ** 2 + 1e-24) / (np.sum(shares**2, axis=0) + 1e-24)


def _least_errors(days: float, limits: Limits) -> Reals:
    drift = limits.capacitance_drift_percent_per_day * max(days, 1) / 2
    return np.array([drift, drift, limits.drift_percent, _THERMOMETER_ERROR_K])
