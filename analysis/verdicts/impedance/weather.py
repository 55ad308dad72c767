"""A sensor's response to weather as plain arrays, for taking the weather out of sweeps one by one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....acquisition import Spectra
from ..limits import Limits
from .baseline import valid_points
from .curves import Curve, Reals, Values, from_signature, power, running_mean, spaced_points
from .template import Reading, Template, smooth_shapes
from .track import Track

_THERMAL_STEPS = 41
# Damage shifts resonances as weather does, but in another pattern. So in fitting a sweep's weather, the
# common shift counts this much against the pattern, and decides only where the pattern is faint.
_SHIFT_WEIGHT = 0.1
_LEFTOVER_PATTERNS = 3
# A resonance or two on each side.
_LOOK_POINTS_AROUND = 10


@dataclass(frozen=True, eq=False)
class WeatherModel:
    """Stored in saved models. Curves are signatures (Y / jω for impedances) divided by `scale`."""

    # The baseline's grid and quantity.
    frequency_hz: Reals
    quantity: str
    scale: float
    has_gain: bool
    # The baseline's mean curve at its valid points, and one sweep's variance there.
    log_hz: Reals
    reference: Values
    noise: Reals
    # [thermal shift, knot]: what weather leaves besides that common shift of the reference.
    thermal_percent: Reals
    knots: Reals
    responses: Values
    # The thermal shift of the baseline's mean condition.
    mean_thermal_percent: float
    # The size of what a healthy sweep may have left, at 95 %, on the most unusual day so far.
    leftover_percent: float

    def remove(self, spectra: Spectra) -> Spectra:
        """Each sweep as it would be in the baseline's mean weather, on the baseline's grid.

        NaN where a sweep has a gap or interference, and throughout where it cannot be laid over the baseline.
        """
        is_complex = np.iscomplexobj(self.reference)
        rows = spectra.impedance_ohm if is_complex else spectra.values
        if rows is None or spectra.quantity != self.quantity:
            raise ValueError("These sweeps hold another quantity than their baseline.")
        return self._as_spectra([self._deviation(spectra.frequency_hz, values) for values in rows])

    def leftovers(self) -> Spectra:
        """Made-up healthy sweeps, as far from the baseline as `remove` and drift may leave them."""
        template, slope = self._template, Curve(self.knots, self._template.values).slope()
        places = np.linspace(self.knots[0], self.knots[-1], int(2 * template.resonance_count) + 2)
        deviations = []
        for shifts in np.random.default_rng(0).standard_normal((_LEFTOVER_PATTERNS, places.size)):
            pattern = slope * np.interp(self.knots, places, shifts)
            pattern *= self.leftover_percent / np.sqrt(template.weights @ power(pattern) + 1e-300)
            deviations += [sign * Curve(self.knots, pattern).at(self.log_hz) for sign in (1, -1)]
        return self._as_spectra(deviations)

    @cached_property
    def _template(self) -> Template:
        return Template(Curve(self.log_hz, self.reference), self.noise, self.has_gain, Limits(), self.knots)

    def _deviation(self, frequency_hz: Reals, values: Values) -> Values:
        """What the sweep has beyond the reference and its weather, at the reference's points."""
        template = self._template
        log_hz, values = valid_points(frequency_hz, values, self.quantity, self.scale)
        kept = spaced_points(log_hz)
        reading = template.read(log_hz[kept], values[kept])
        if reading is None:
            return np.full_like(self.reference, np.nan)
        thermal, response = self._fit(reading)
        moved, gain = log_hz[kept] - thermal / 100, np.exp(reading.level_percent / 100)
        reference = template.look_reference.curve if reading.is_sparse else template.curve
        curve = Curve(moved, values[kept] / gain - reference.at(moved))
        deviation = curve.at(self.log_hz) - response
        is_clean = reading.is_measured | (template.weights == 0)
        is_known = curve.covers(self.log_hz) & (np.interp(self.log_hz, self.knots, is_clean) > 0.99)
        is_known &= template.curve.covers(self.log_hz + (thermal - reading.shift_percent) / 100)
        shapes = self._shapes[:, is_known].copy().view(np.float64)
        smooth = (
            np.linalg.lstsq(shapes @ shapes.T, shapes @ deviation[is_known].view(np.float64))[0]
            @ self._shapes
        )
        deviation = deviation - smooth
        if reading.is_sparse:
            # Drawn through so few points, noise would look like resonances. So its energy is taken off.
            reach = _LOOK_POINTS_AROUND * self.log_hz.size // moved.size
            energy = running_mean(power(deviation) * is_known, reach) / (
                running_mean(1.0 * is_known, reach) + 1e-9
            )
            deviation *= np.sqrt(np.maximum(1 - self.noise / (energy + 1e-30), 0))
        # No weather changes a capacitance as much as a broken patch does.
        usual = Limits().broken_capacitance_percent
        fault = np.expm1((reading.level_percent - np.clip(reading.level_percent, -usual, usual)) / 100)
        return np.where(is_known, deviation + fault * self.reference, np.nan)

    @cached_property
    def _shapes(self) -> Values:
        return smooth_shapes(self.log_hz, self.reference, self.knots.size)

    def _fit(self, reading: Reading) -> tuple[float, Values]:
        """The weather that is nearest to the sweep: its shift, and the rest at the reference's points."""
        scale = np.sqrt(self._template.weights_for(reading))
        misses = np.c_[
            ((self.responses - reading.residual) * scale).view(np.float64),
            np.sqrt(_SHIFT_WEIGHT) * (self.thermal_percent - reading.shift_percent),
        ]
        strides = np.diff(misses, axis=0)
        shares = np.clip(-np.sum(misses[:-1] * strides, axis=1) / (np.sum(strides**2, axis=1) + 1e-30), 0, 1)
        row = int(np.argmin(np.sum((misses[:-1] + shares[:, None] * strides) ** 2, axis=1)))
        mix = np.array([1 - shares[row], shares[row]])
        return float(mix @ self.thermal_percent[row : row + 2]), self._unbinned(
            mix @ self.responses[row : row + 2]
        )

    def _unbinned(self, binned: Values) -> Values:
        """Undoes the bins' blur, to first order."""
        sharpened = binned.copy()
        is_wide = np.diff(np.searchsorted(self.log_hz, self.knots))[1:] > 1
        sharpened[1:-1] -= is_wide * np.diff(binned, 2) / 12
        return Curve(self.knots, sharpened).at(self.log_hz)

    def _as_spectra(self, deviations: list[Values]) -> Spectra:
        grid = np.log(np.maximum(self.frequency_hz, 1e-300))
        curve = self._template.curve
        mean = curve.at(self.log_hz - self.mean_thermal_percent / 100)
        rows = np.array([np.interp(grid, self.log_hz, mean + deviation) for deviation in deviations])
        rows = np.where(curve.covers(grid), rows.reshape(-1, grid.size), np.nan)
        values = from_signature(self.frequency_hz, rows * self.scale, self.quantity)
        return Spectra(
            self.frequency_hz, values if np.iscomplexobj(values) else None, np.real(values), self.quantity
        )


def weather_model(track: Track) -> WeatherModel:
    baseline, template, fit, course = track.baseline, track.baseline.template, track.fit, track.course
    reach = 2 * baseline.limits.weather_percent
    warmth = np.linspace(course.warmth.min() - reach, course.warmth.max() + reach, _THERMAL_STEPS)
    if not track.samples[-1].is_witnessed:
        warmth = np.linspace(-2, 2, _THERMAL_STEPS) * track.returned_warmth
    # The baseline's own level, with its weather taken out, is part of every healthy sweep's residual.
    level = (
        fit.reference
        - fit.reference[: course.baseline_count] @ fit.response(course.warmth[: course.baseline_count], 0)[0]
    )
    contrasts = fit.response(warmth, 0)[0] + level
    return WeatherModel(
        frequency_hz=baseline.frequency_hz,
        quantity=baseline.quantity,
        scale=baseline.scale,
        has_gain=template.has_gain,
        log_hz=template.curve.log_hz,
        reference=template.curve.values,
        noise=template.point_noise,
        thermal_percent=contrasts @ track.shifts + track.centre[0],
        knots=template.knots,
        responses=contrasts @ track.residuals,
        mean_thermal_percent=track.centre[0],
        leftover_percent=_leftover_percent(track),
    )


def _leftover_percent(track: Track) -> float:
    """On the days before any change; with the baseline alone, on an ordinary day that is yet to come."""
    fit, limits = track.fit, track.baseline.limits
    warmth = track.course.warmth[[not (s.has_changed or s.has_jumped) for s in track.samples]]
    if not track.samples[-1].is_witnessed:
        warmth = np.clip(warmth, -2 * track.returned_warmth, 2 * track.returned_warmth)
    elif len(track.samples) == track.baseline_count:
        warmth = np.r_[warmth, -limits.weather_percent, limits.weather_percent]
    contrasts, covariance = fit.response(warmth, 0)
    # The response is made of sweeps, and brings their white noise along.
    unknown = np.diag(covariance) + contrasts**2 @ track.course.noise
    unknown += min(fit.misfit_sq, limits.weather_misfit**2) * warmth**2
    return 2 * float(np.sqrt(unknown.max() + limits.drift_percent**2))
