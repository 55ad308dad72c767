"""Lay a sweep over a reference curve, and split what differs by whether temperature could have done it."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from .curves import BLENDED_NOISE, FEWEST_BINS, Bins, Curve, Reals, Values, power, running_mean

# Wider than any laboratory's temperature would need.
_FURTHEST_SHIFT = 0.03
# A curve without resonances still gets a finite scale: a ripple of 0.01 % that is 1 % wide.
_FAINTEST_SLOPE = 0.01
_LEAST_COVERAGE = 0.25
_MOST_ATTEMPTS = 8


@dataclass(frozen=True)
class Overlay:
    """A sweep slid onto a template. `residual` is NaN where either has no value."""

    shift: float
    aligned: Values
    # Free of the common shift and of smooth changes in level.
    residual: Values


class Template:
    """A reference curve. Sizes are given as the fractional shift of resonances that would be as large.

    Bins are weighted so that strong and weak resonances count alike, as far as `doubt` (the variance of
    each bin, over the square of the smallest shift worth seeing) allows.
    """

    def __init__(self, bins: Bins, values: Values, doubt: Reals | float = 0.0) -> None:
        self.bins, self.values = bins, values
        self._valid = np.isfinite(values)
        filled = np.where(self._valid, values, 0)
        ramp = np.interp(bins.log_hz, bins.log_hz[[0, -1]], [-1, 1])
        levels = np.polynomial.chebyshev.chebvander(ramp, min(5, int(self._valid.sum()) // 20)).T
        known = levels * self._valid
        pattern = values - np.linalg.lstsq(known @ known.T, known @ filled)[0] @ levels
        self._slope = np.nan_to_num(bins.slope(values))
        self._pattern = np.nan_to_num(pattern)

        # A smooth trend says nothing of a shift, and neither do the ripples of a polynomial that misfits it.
        telling = np.minimum(power(self._slope), power(np.nan_to_num(bins.slope(pattern))))
        self._telling = telling + _FAINTEST_SLOPE**2
        self.weights = self.weigh(doubt)
        self.pattern_size = float(np.sqrt(self.energy(self._pattern)))
        bend = np.nan_to_num(bins.slope(self._slope))
        # About the half-width of a typical resonance.
        self.width = float(1 / np.sqrt(self.energy(bend) + _FURTHEST_SHIFT**-2))

        # Shapes that warming gives to all resonances at once: height, damping, and a shift that varies
        # along the sweep, about the frequency where the resonances say most.
        ramp -= self.weights @ (self._telling * ramp)
        shapes = [self._pattern, self._slope * ramp]
        if np.iscomplexobj(values):
            shapes += [1j * self._pattern, 1j * self._slope, 1j * self._slope * ramp]
            lead_resistance = 1j * np.exp(bins.log_hz - bins.log_hz[-1]) * filled**2
            levels = np.vstack([levels, 1j * levels, lead_resistance])
        else:
            shapes += [bend]
        self._columns = np.vstack([self._slope, levels, shapes])
        self._first_shape = 1 + len(levels)
        self._flat = self._columns.view(np.float64)
        self._parts = self._flat.shape[1] // values.size
        self._weighted = self._flat * np.repeat(self.weights, self._parts)
        self._normal = self._weighted @ self._flat.T
        # The columns differ in scale by orders of magnitude, and coincide on a curve without resonances.
        self._normal += np.diag(1e-10 * np.diag(self._normal) + 1e-30)

    def weigh(self, doubt: Reals | float) -> Reals:
        activity = running_mean(self._telling, 8)
        weights = self._valid / (activity + 0.1 * activity.mean() + doubt)
        return weights / (weights @ self._telling)

    def mismatch(self, overlay: Overlay) -> float:
        """The residual over the width of a resonance. Near 1, the spectrum is another one altogether."""
        return self.energy(overlay.residual) ** 0.5 / self.width

    def energy(self, values: Values) -> float:
        """The square of the size of a difference, over the bins that it has."""
        return self.total(power(values))

    def total(self, variance: Reals) -> float:
        valid = np.isfinite(variance)
        return float(self.weights[valid] @ variance[valid])

    def coverage(self, values: Values) -> float:
        """The share of the resonances that lies in the valid bins of `values`."""
        return self.total(np.where(np.isfinite(values), self._telling, np.nan))

    def overlay(self, curve: Curve, slide: bool = True) -> Overlay | None:
        """None where the curve shares too few bins with the template."""
        shift = self._rough_shift(self.bins.average(curve)) if slide else 0.0
        for attempt in count(1):
            aligned = self.bins.average(curve, shift)
            difference = aligned - self.values
            if np.isfinite(difference).sum() < FEWEST_BINS or self.coverage(difference) < _LEAST_COVERAGE:
                break
            amounts = self._fit(difference)
            # A rise in frequency moves the curve to the right, which subtracts its slope.
            step = float(np.clip(-amounts[0], -self.width, self.width)) if slide else 0.0
            shift += step
            if abs(step) < 0.01 * self.width or attempt == _MOST_ATTEMPTS:
                smooth = amounts[: self._first_shape] @ self._columns[: self._first_shape]
                return Overlay(shift, aligned, difference - smooth)
        return None

    def shift_error(self, variance: Reals) -> float:
        """The standard error of a fitted shift, for noise that leaves `variance` in each bin."""
        influence = np.linalg.solve(self._normal, self._weighted)[0]
        return float(influence**2 @ np.repeat(variance / self._parts, self._parts) / BLENDED_NOISE) ** 0.5

    def uneven_part(self, residual: Values) -> Values:
        """What remains of a residual once the shapes common to all resonances are taken out too."""
        return residual - self._fit(residual) @ self._columns

    def _fit(self, difference: Values) -> Values:
        flat = np.repeat(np.isfinite(difference), self._parts)
        normal = self._normal - self._weighted[:, ~flat] @ self._flat[:, ~flat].T
        return np.linalg.solve(normal, self._weighted @ np.where(flat, difference.view(np.float64), 0))

    def _rough_shift(self, values: Values) -> float:
        """Where the slopes correlate best. From there the fit cannot slip to another resonance."""
        log_hz = self.bins.log_hz
        even, step = np.linspace(log_hz[0], log_hz[-1], 2 * log_hz.size, retstep=True)
        reach = int(min(_FURTHEST_SHIFT / step, even.size / 8))
        slope = np.nan_to_num(np.gradient(values, log_hz))
        ours, theirs = (
            np.interp(even, log_hz, part * np.sqrt(self.weights)) for part in (self._slope, slope)
        )
        match = np.real(np.correlate(np.pad(theirs, reach), ours))
        return float((np.argmax(match) - reach) * step) if match.max() > 0 else 0.0
