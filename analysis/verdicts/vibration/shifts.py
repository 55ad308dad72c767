"""Shifts of natural frequencies, against what weather, excitation and chance do to them.

shift of a mode = its response × the common shift + its own wander + the error of identification
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import scipy

from ...modal import Mode
from ...modal.mode import Flags, Floats
from .settings import SETTINGS

# Weather is taken to explain a common shift of up to this many of its standard deviations.
_WEATHER_REACH = 3
# Only modes whose shifts are at least this unlikely add up to a sign.
_UNLIKELY = 0.02


@dataclass(frozen=True)
class Shifts:
    # For each mode of the baseline, the log ratio of frequencies and the variance of its identification.
    # NaN where the mode is lost.
    values: Floats
    variances: Floats
    temperature_c: float | None = None
    # The log ratio of the amplitude to the baseline's.
    level: float = 0.0

    def __sub__(self, other: "Shifts") -> "Shifts":
        return replace(self, values=self.values - other.values, variances=self.variances + other.variances)

    @property
    def conditions(self) -> Floats:
        return np.array([np.nan if self.temperature_c is None else self.temperature_c, self.level])


def shifts_between(known: Sequence[Mode], followed: Sequence[Mode | None]) -> Shifts:
    rows = [
        (np.log(new.frequency_hz / old.frequency_hz), relative_error(new) ** 2) if new else (np.nan, np.nan)
        for old, new in zip(known, followed, strict=True)
    ]
    values, variances = np.array(rows).reshape(-1, 2).T
    return Shifts(values, variances)


def relative_error(mode: Mode) -> float:
    return mode.frequency_error_hz / mode.frequency_hz


@dataclass(frozen=True)
class ShiftTest:
    # The shift of all modes together, and the part of it that weather could be.
    common: float
    weather: float
    common_error: float
    # The chance that a healthy structure shows as large a common shift, and as uneven shifts.
    common_chance: float
    uneven_chance: float
    # The same for the common shift, if conditions beyond those seen did the most that they can.
    chance_in_conditions: float
    # For each mode, its shift less what the conditions foretell, and the variance without weather.
    values: Floats
    variances: Floats
    weather_variance: float


@dataclass(frozen=True)
class ShiftModel:
    """What healthy shifts look like. NaN in `own_variances` marks a mode that gives no evidence."""

    responses: Floats
    response_variances: Floats
    own_variances: Floats
    weather_variance: float
    # Real errors of identification over those of random excitation, squared. Blows give smaller ones.
    variance_scale: float
    # Temperature and level: the baseline's, the lowest and highest seen, and the common shift for a unit.
    usual_conditions: Floats
    seen_conditions: Floats
    slopes: Floats

    def test(self, shifts: Shifts, against: Shifts | None = None) -> ShiftTest | None:
        """None if no mode that counts was followed. `against` is an earlier step, or else the baseline."""
        expected = self._expected(shifts) - (self._expected(against) if against else 0)
        change = shifts - against if against else shifts
        values = change.values - expected * self.responses
        variances = self.variance_scale * change.variances + self.own_variances
        is_used = np.isfinite(values + variances)
        if not is_used.any():
            return None
        responses = self.responses[is_used]
        common, common_variance = common_shift(values[is_used], variances[is_used], responses)
        reach = _WEATHER_REACH * np.sqrt(self.weather_variance)
        weather = float(np.clip(common, -reach, reach))
        variances = variances + weather**2 * self.response_variances
        spread = np.sqrt(self.weather_variance + common_variance)
        excusable = np.maximum(-np.sign(common) * self.beyond_seen(shifts), 0) @ _MOST_SLOPES
        return ShiftTest(
            common=common + expected,
            weather=weather + expected,
            common_error=float(spread),
            common_chance=normal_chance(common / spread),
            uneven_chance=_uneven_chance(
                (values[is_used] - common * responses) / np.sqrt(variances[is_used])
            ),
            chance_in_conditions=normal_chance(max(abs(common) - excusable, 0) / spread),
            values=values,
            variances=variances,
            weather_variance=self.weather_variance,
        )

    def beyond_seen(self, shifts: Shifts) -> Floats:
        """How far temperature and level lie outside those seen. An unbelievable one counts as seen."""
        beyond = np.nan_to_num(shifts.conditions - np.clip(shifts.conditions, *self.seen_conditions))
        beyond[0] *= abs(beyond[0]) <= SETTINGS.believable_k
        return beyond

    def is_believable(self, shifts: Shifts) -> bool:
        lowest_c, highest_c = self.seen_conditions[:, 0]
        temperature_c, margin_k = shifts.conditions[0], SETTINGS.believable_k
        return not (temperature_c < lowest_c - margin_k or temperature_c > highest_c + margin_k)

    def _expected(self, shifts: Shifts) -> float:
        offsets = np.clip(shifts.conditions, *self.seen_conditions) - self.usual_conditions
        offsets[0] *= self.is_believable(shifts)
        return float(np.nan_to_num(offsets) @ self.slopes)


_MOST_SLOPES = np.array([SETTINGS.shift_per_k, SETTINGS.shift_per_e_fold])


def normal_chance(deviations: float) -> float:
    return float(2 * scipy.special.ndtr(-abs(deviations)))


def common_shift(values: Floats, variances: Floats, responses: Floats) -> tuple[float, float]:
    """The estimate and its variance. Student's weights keep a few moved modes from dragging it along."""
    shifts, weights = values / responses, responses**2 / variances
    common = float(np.quantile(shifts, 0.5, weights=weights, method="inverted_cdf"))
    for _ in range(10):
        tempered = weights / (SETTINGS.tail_degrees + weights * (shifts - common) ** 2)
        common = float(tempered @ shifts / tempered.sum())
    return common, float(1 / weights.sum())


def _uneven_chance(deviations: Floats) -> float:
    """Berk and Jones's test: one mode far out and several a little out both count."""
    chances = np.sort(2 * scipy.special.stdtr(SETTINGS.tail_degrees, -np.abs(deviations)))
    ranks = np.arange(1, len(chances) + 1)
    as_many = scipy.special.betainc(ranks, len(chances) - ranks + 1, chances)[chances < _UNLIKELY]
    return float(min(as_many.min(initial=1) * (1 + np.log(len(chances))), 1))


def learn_shifts(repeats: Sequence[Shifts], quiet_steps: Sequence[Shifts], is_steady: Flags) -> ShiftModel:
    """From the baseline's recordings, and from the steps that showed no change.

    Steps count by their differences, so that slow damage teaches nothing.
    """
    count, mode_count = len(repeats), len(is_steady)
    conditions = np.array([each.conditions for each in (*repeats, *quiet_steps)])
    usual = _mean_of_known(conditions[:count])
    seen = np.array([np.fmin.reduce(conditions), np.fmax.reduce(conditions)])

    # Each row is one draw of a healthy recording's scatter.
    rows = [
        (each.values * np.sqrt(count / (count - 1)), each.variances, each.conditions - usual)
        for each in (repeats if count > 1 else ())
    ]
    rows += [
        (
            (new - old).values / np.sqrt(2),
            (new - old).variances / 2,
            (new.conditions - old.conditions) / np.sqrt(2),
        )
        for old, new in pairwise(quiet_steps)
    ]
    rows = [row for row in rows if np.isfinite(row[0][is_steady]).any()]
    values, variances = (
        np.where(is_steady, np.array([row[part] for row in rows]).reshape(len(rows), mode_count), np.nan)
        for part in (0, 1)
    )
    offsets = np.nan_to_num(np.array([row[2] for row in rows]).reshape(-1, 2))
    commons, common_variances = _common_shifts(values, variances + SETTINGS.own_shift**2)

    precisions = np.nan_to_num(1 / (variances + SETTINGS.own_shift**2))
    # The part of each common shift that is no error of identification.
    signal = np.maximum(commons**2 - common_variances, 0)
    response_variances = 1 / (SETTINGS.response_spread**-2 + signal @ precisions)
    departures = np.nan_to_num(values - commons[:, None]) * precisions
    responses = 1 + response_variances * ((np.sign(commons) * np.sqrt(signal)) @ departures)
    responses = np.maximum(responses, SETTINGS.response_spread)

    ridge = np.diag((2 * SETTINGS.weather_shift / _MOST_SLOPES) ** 2)
    slopes = np.linalg.solve(offsets.T @ offsets + ridge, offsets.T @ commons)
    unexplained = (commons - offsets @ slopes) ** 2 - common_variances
    weather_variance = max(SETTINGS.weather_shift**2, unexplained.sum() / max(len(rows), 1) * (1 + 1 / count))

    scale, excess = _own_scatter(values - np.outer(commons, responses), variances, is_steady)
    own_variances = np.where(is_steady, np.maximum(SETTINGS.own_shift**2, excess * (1 + 1 / count)), np.nan)
    return ShiftModel(
        responses, response_variances, own_variances, weather_variance, scale, usual, seen, slopes
    )


def _common_shifts(values: Floats, variances: Floats) -> Floats:
    """[2, row]: each row's common shift and its variance."""
    estimates = [
        common_shift(row[is_known], variance[is_known], np.ones(is_known.sum()))
        for row, variance, is_known in zip(values, variances, np.isfinite(values), strict=True)
    ]
    return np.array(estimates).reshape(-1, 2).T


def _own_scatter(residuals: Floats, variances: Floats, is_steady: Flags) -> tuple[float, Floats]:
    """The scale of the errors of identification, and each mode's variance beyond them."""
    counts = np.isfinite(residuals).sum(axis=1, keepdims=True)
    # Fitting the common shift took one degree of freedom from each row.
    squares = np.where(counts > 1, residuals**2 * counts / np.maximum(counts - 1, 1), np.nan)
    ratios = (squares / variances)[np.isfinite(squares)]
    scale = min((SETTINGS.tail_degrees + ratios.sum()) / (SETTINGS.tail_degrees + len(ratios)), 1)
    excess = np.nan_to_num(_mean_of_known(squares - scale * variances))
    return float(scale), np.maximum(excess, np.median(excess[is_steady]) if is_steady.any() else 0)


def _mean_of_known(rows: Floats) -> Floats:
    counts = np.isfinite(rows).sum(axis=0)
    return np.nansum(rows, axis=0) / np.where(counts, counts, np.nan)
