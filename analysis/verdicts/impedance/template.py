"""Slides a reference curve under a sweep, and measures what differs in units of a shift of resonances."""

from dataclasses import dataclass
from functools import cached_property, partial
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from ..limits import Limits
from .bridging import Bridge, LookReference
from .curves import FEWEST_POINTS, Bins, Curve, Reals, Values, choose_knots, power, roughness, running_mean
from .descent import Alignment, descend
from .interference import find_interference

# The widest search for a shift: curing concrete reaches 5 %.
_FURTHEST_SHIFT = 0.15
# A curve without resonances still gets a finite scale: a ripple of 0.01 % that is 1 % wide.
_FAINTEST_SLOPE = 0.01
# Of the polynomial for smooth changes in level.
_SMOOTH_DEGREE = 5
# A quick look has at most this share of its grid's points.
SPARSE_SHARE = 0.5
# The level is read from points that a shift of 1 % moves by under this share, as most on real wide peaks are.
_QUIET_SENSITIVITY = 0.05
# A look fits clearly better elsewhere if its points miss the template by under this share of what they did.
_BETTER_MISS_SHARE = 0.6


@dataclass(frozen=True)
class Reading:
    """A sweep against a template. Arrays are by bin, in the template's own frequencies."""

    # The common shift of the resonances and the change in level, as 100 times their logarithms.
    shift_percent: float
    level_percent: float
    # Free of the common shift and of smooth changes in level. Zero where not measured.
    residual: Values
    is_measured: NDArray[np.bool_]
    # The variance of the residual that white noise explains, and that peaks between the points may.
    noise: Reals
    aliasing: Reals
    # It has a small share of the template's points, as a quick look does.
    is_sparse: bool = False
    # How many times more bins share each bin's noise than in a whole sweep.
    noise_span: Reals | float = 1.0


class Template:
    """A reference curve, with `noise` the variance of one sweep at each of its points.

    `weights` make the energy of a residual the square of the shift, in percent, that would be as large.
    Strong and weak resonances count alike, as far as the noise lets a small change show in them.
    """

    def __init__(
        self,
        curve: Curve,
        noise: Reals,
        has_gain: bool,
        limits: Limits,
        knots: Reals | None = None,
    ) -> None:
        self.curve, self.point_noise, self.has_gain = curve, noise, has_gain
        self.knots = choose_knots(curve, noise) if knots is None else knots
        bins = Bins(self.knots, curve.log_hz)
        self.values, self.noise = bins.mean(curve.values), bins.variance(noise)
        self._aliasing = np.maximum(running_mean(roughness(curve.values), 4) - 2 * noise, 0)
        self._slope = Curve(self.knots, self.values).slope()
        levels = smooth_shapes(self.knots, self.values, self.knots.size)
        self._columns = np.vstack([-self._slope, levels]).view(np.float64)
        self._parts = self._columns.shape[1] // self.knots.size

        flat_levels = levels.view(np.float64)
        pattern = self.values - np.linalg.lstsq(flat_levels.T, self.values.view(np.float64))[0] @ levels
        self.has_resonances = bool(power(pattern).mean() > 4 * self.noise.mean() + 1e-8)
        aliasing = bins.mean(self._aliasing)
        self.aliased_share = float(aliasing.sum() / max(power(pattern).sum(), 1e-30))

        # A smooth trend says nothing of a shift, and neither do the ripples of a polynomial that misfits it.
        pattern_slope = Curve(self.knots, pattern).slope()
        self.sensitivity = 1e-4 * (np.minimum(power(self._slope), power(pattern_slope)) + _FAINTEST_SLOPE**2)
        activity = running_mean(self.sensitivity, 8)
        self._doubt_per_noise = 1 / (3 * limits.drift_percent) ** 2
        self._evened = activity + 0.1 * activity.mean() + (self.noise + aliasing) * self._doubt_per_noise
        weights = activity / self._evened**2
        weights[[0, 1, -2, -1]] = 0
        self.weights = weights / (weights @ self.sensitivity)
        restless = np.interp(curve.log_hz, self.knots, activity / (power(self.values) + 1e-30))
        self._quietness = 1 / (restless + _QUIET_SENSITIVITY**2)

        bend_energy = 1e-8 * self.weights @ power(Curve(self.knots, self._slope).slope())
        # About the half-width of a typical resonance.
        self.width_percent = float(1 / sqrt(bend_energy + (100 * _FURTHEST_SHIFT) ** -2))
        shares = running_mean(self.weights * self.sensitivity, 2)
        extent_percent = 100 / np.sum(shares**2 / np.gradient(self.knots))
        self.resonance_count = float(max(extent_percent / (2 * np.pi * self.width_percent), 1))
        self._pattern = pattern

    def coverage(self, is_measured: NDArray[np.bool_]) -> float:
        """The share of the resonances that lies in some bins."""
        return float((self.weights * self.sensitivity) @ is_measured)

    def weights_for(self, reading: Reading) -> Reals:
        return self.weights * reading.is_measured / self.coverage(reading.is_measured)

    def weight_kept(self, noise: Reals) -> Reals:
        """The share of its weight that each bin would have, had the template's sweeps been this noisy."""
        more = np.maximum(noise - self.noise, 0) * self._doubt_per_noise
        return (self._evened / (self._evened + more)) ** 2

    def size_percent(self, energies: Reals) -> Reals:
        """The uneven shifts that leave these energies, which grow ever less once peaks no longer overlap."""
        roots = np.sqrt(np.maximum(energies, 0))
        return roots * np.interp(roots, *self._saturation)

    def read(self, log_hz: Reals, values: Values, hint_percent: float = 0.0) -> Reading | None:
        """Takes valid points only, on any grid. None where too few of them lie on the template."""
        if log_hz.size < FEWEST_POINTS:
            return None
        found = self._align(log_hz, values, hint_percent / 100)
        if found is None:
            return None
        noise = self._noise_of(found)
        if (is_disturbed := find_interference(found.expected, found.difference, noise)).any():
            kept = found.points[~is_disturbed]
            if cleaned := self._descend(log_hz[kept], values[kept], found.shift):
                found, noise = cleaned, self._noise_of(cleaned)
        # A point meets most of it half way between two of the template's. Single precision is far quicker.
        below = found.place.astype(np.intp)
        aliasing = self._aliasing[below] * np.sin(np.pi * (found.place - below), dtype=np.float32) ** 2
        return Reading(
            shift_percent=100 * found.shift + float(np.clip(100 * found.step, -1, 1)),
            level_percent=100 * np.log(found.gain),
            residual=found.residual,
            is_measured=found.is_measured,
            noise=found.bins.variance(noise) * found.is_measured,
            aliasing=found.bins.variance(aliasing) * found.is_measured,
            is_sparse=isinstance(found.bins, Bridge),
            noise_span=found.bins.noise_span(noise) if isinstance(found.bins, Bridge) else 1.0,
        )

    def fit_shift(self, binned: Values, is_measured: NDArray[np.bool_]) -> tuple[float, Values]:
        """The small shift that best explains these bins, and all that it and smooth shapes explain."""
        amounts = self._amounts(binned.view(np.float64), self.weights * is_measured)
        return float(amounts[0]) * self.has_resonances, (amounts @ self._columns).view(binned.dtype)

    def refit(self, residuals: Values, weights: Reals) -> tuple[Reals, Values]:
        """[sweep, bin] residuals freed of their shift and smooth changes anew, under other weights."""
        amounts = self._amounts(residuals.view(np.float64).T, weights).T
        amounts[:, 0] *= self.has_resonances
        return 100 * amounts[:, 0], residuals - (amounts @ self._columns).view(residuals.dtype)

    def _amounts(self, flat: Reals, weights: Reals) -> Values:
        weighted = self._columns * weights.repeat(self._parts)
        normal = weighted @ self._columns.T
        # The columns differ in scale by orders of magnitude, and coincide on a curve without resonances.
        np.fill_diagonal(normal, (1 + 1e-9) * normal.diagonal() + 1e-30)
        return np.linalg.solve(normal, weighted @ flat)

    def _align(self, log_hz: Reals, values: Values, hint: float) -> Alignment | None:
        """Stays near the last sweep's shift, unless the sweep fits clearly better elsewhere."""
        if not self.has_resonances:
            return self._try(log_hz, values, 0.0)
        near = self._descend(log_hz, values, hint)
        if near and near.energy < (0.3 * self.width_percent) ** 2:
            return near
        start, prominence = self._correlate(log_hz, values / (near.gain if near else 1))
        if near and 100 * abs(start - near.shift) < 0.5 * self.width_percent:
            return near
        far = self._descend(log_hz, values, start)
        if far is None or near is None:
            return far or near
        if isinstance(near.bins, Bridge):
            # A look's bins differ from shift to shift, so only its points compare.
            near_miss, far_miss = (np.abs(each.difference).mean() for each in (near, far))
            return far if far_miss < _BETTER_MISS_SHARE * near_miss else near
        # Among many shifts, one always fits somewhat better by chance.
        return far if far.energy < near.energy * (0.9 if prominence > 4 else 0.3) else near

    def _descend(self, log_hz: Reals, values: Values, shift: float) -> Alignment | None:
        return descend(partial(self._try, log_hz, values), shift, self.width_percent / 100)

    def _try(self, log_hz: Reals, values: Values, shift: float) -> Alignment | None:
        moved = log_hz - shift
        place = self.curve.place(moved)
        points = self.curve.covers(moved, place).nonzero()[0]
        moved, place, values = moved[points], place[points], values[points]
        if moved.size < FEWEST_POINTS:
            return None
        if log_hz.size < SPARSE_SHARE * self.curve.log_hz.size:
            bins, curve = Bridge(self.look_reference, moved), self.look_reference.curve
        else:
            bins, curve = Bins(self.knots, moved), self.curve
        is_measured = bins.is_measured & (self.weights > 0)
        coverage = self.coverage(is_measured)
        if 2 * np.count_nonzero(is_measured) < FEWEST_POINTS or coverage < 0.02:
            return None
        expected = curve.at(moved, place)
        gain = self._gain(values, expected, place) if self.has_gain else 1.0
        difference = values * (1 / gain) - expected
        binned = bins.mean(difference) * is_measured
        step, fitted = self.fit_shift(binned, is_measured)
        residual = (binned - fitted) * is_measured
        energy = self.weights @ power(residual) / coverage
        return Alignment(
            shift, gain, points, place, expected, difference, bins, is_measured, residual, step, energy
        )

    def _gain(self, values: Values, expected: Values, place: Reals) -> float:
        """The mean of the middle half of the ratios, each counted by how little a shift would move it."""
        some = slice(None, None, 1 + values.size // 1000)
        values, expected, place = values[some], expected[some], place[some]
        ratios = np.real(np.divide(values, expected, out=np.ones_like(values), where=expected != 0))
        # A point of a look stands for those up to its nearer neighbour.
        gaps = np.concatenate([[np.inf], place[1:] - place[:-1], [np.inf]])
        counts = np.minimum(gaps[:-1], gaps[1:]) * self._quietness[place.astype(np.intp)]
        order = ratios.argsort()
        ranks = np.concatenate([[0], counts[order].cumsum() / counts.sum()]).clip(0.25, 0.75)
        return min(max(float(2 * (ranks[1:] - ranks[:-1]) @ ratios[order]), 0.01), 100)

    def _noise_of(self, trial: Alignment) -> Reals:
        """The variance of each point."""
        usual = self.point_noise[trial.place.astype(np.intp)]
        # Damage to peaks that are narrow for these points is rough too, but no more than twice the peaks.
        own, peaks = (running_mean(roughness(part), 6) for part in (trial.difference, trial.expected))
        noise = usual * max(float(np.median((own - 2 * peaks) / usual)), 1)
        # The usual noise may rest on one whole sweep, with any interference that it had.
        return np.minimum(noise, 2 * running_mean(own, 12)) if isinstance(trial.bins, Bridge) else noise

    def _correlate(self, log_hz: Reals, values: Values) -> tuple[float, float]:
        """Where the slopes correlate best, and by how many standard deviations of all shifts."""
        even, step = self._even_grid()
        reach = int(min(_FURTHEST_SHIFT / step, even.size / 4))
        is_sparse = log_hz.size <= 2 * self.knots.size
        is_within = (even > log_hz[0]) & (even < log_hz[-1])
        dense = np.interp(even, log_hz, values) if is_sparse else Curve(log_hz, values).at(even)
        size = 2 * even.size
        match = np.fft.ifft(np.fft.fft(_evened_slope(dense) * is_within, size) * self._slope_spectrum).real
        within = np.roll(match, reach)[: 2 * reach + 1]
        chance = np.std(np.roll(match, even.size // 4)[: even.size // 2])
        return float((np.argmax(within) - reach) * step), float(within.max() / (chance + 1e-300))

    def _even_grid(self) -> tuple[Reals, float]:
        even, step = np.linspace(self.knots[0], self.knots[-1], 2 * self.knots.size, retstep=True)
        return even, float(step)

    @cached_property
    def knot_places(self) -> Reals:
        """The index of each knot among the curve's points."""
        return self.curve.place(self.knots)

    @cached_property
    def look_reference(self) -> LookReference:
        return LookReference(self.curve, self.point_noise, self.knots, 0.1 * self._evened / 1e-4)

    @cached_property
    def _slope_spectrum(self) -> Values:
        even, _ = self._even_grid()
        return np.fft.fft(_evened_slope(self.curve.at(even)), 2 * even.size).conj()

    @cached_property
    def _saturation(self) -> tuple[Reals, Reals]:
        """Root energies that shifts of rising size leave, and how many times larger those shifts are."""
        shifts = self.width_percent * np.geomspace(0.03, 8, 14)
        moved = self.knots + np.outer(shifts, [-1.35, -0.42, 0.42, 1.35])[..., None] / 100
        pattern = Curve(self.knots, self._pattern)
        energies = [np.mean(power(pattern.at(spread) - pattern.values) @ self.weights) for spread in moved]
        roots = np.sqrt(energies) + 1e-9 * shifts
        # At most the square, so that noise on a saturated energy is not blown up without end.
        rises = np.clip(np.diff(np.log(roots)), np.diff(np.log(shifts)) / 2.5, np.diff(np.log(shifts)))
        roots = shifts[0] * np.exp(np.r_[0, np.cumsum(rises)])
        return roots, shifts / roots


def smooth_shapes(log_hz: Reals, values: Values, bin_count: int) -> Values:
    """What leads, contacts and the dielectric add to a curve: polynomials, and a series resistance."""
    ramp = np.interp(log_hz, log_hz[[0, -1]], [-1, 1])
    shapes = np.polynomial.chebyshev.chebvander(ramp, min(_SMOOTH_DEGREE, bin_count // 20)).T
    rising = np.exp(log_hz - log_hz[-1])
    if np.iscomplexobj(values):
        return np.ascontiguousarray(np.vstack([shapes, 1j * shapes, 1j * rising * values**2]))
    return np.ascontiguousarray(np.vstack([shapes, rising]))


def _evened_slope(values: Values) -> Values:
    """So that one strong resonance does not decide a correlation."""
    slope = np.gradient(np.convolve(values, [1, 2, 3, 2, 1], "same"))
    slope[:4] = slope[-4:] = 0
    activity = running_mean(power(slope), 16)
    return slope / np.sqrt(activity + 0.3 * activity.mean() + 1e-30)
