"""Fills a template's bins from the few points of a quick look, as the whole sweep would have filled them."""

import numpy as np
import scipy
from numpy.typing import NDArray

from .curves import Bins, Curve, Reals, Values, power, running_mean

# Each pass leaves two thirds of the blur in the finest ripple that bins can hold.
_SHARPENINGS = 8
# A bin is measured where the points give a shift's effect to within this share of its energy.
_MOST_MISFIT = 0.1
# What triangular bins share with their two neighbours, with their own variance as 1.
_TRIANGLE_OVERLAP = 1.5


class LookReference:
    """What looks are held against: the template's `curve`, whose points have the variance `noise`.

    `faint_slope_sq` is, by knot, the square of a slope that is too faint to matter.
    """

    def __init__(self, curve: Curve, noise: Reals, knots: Reals, faint_slope_sq: Reals) -> None:
        grid, self.knots, self.bins = curve.log_hz, knots, Bins(knots, curve.log_hz)
        binned = sharp = self.bins.mean(curve.values)
        for _ in range(_SHARPENINGS):
            sharp = sharp + binned - self.bins.mean(Curve(knots, sharp).at(grid))
        smooth = Curve(knots, sharp)
        # A look meets other points of the curve at each shift, so the curve's own noise would not cancel.
        ripple = curve.values - smooth.at(grid)
        noise_share = np.minimum(noise / (running_mean(power(ripple), 8) + 1e-30), 1)
        self.curve = Curve(grid, curve.values - noise_share * ripple)
        self.slope = Curve(knots, smooth.slope())
        self.binned_slope = self.bins.mean(self.slope.at(grid))
        self.tolerance = _MOST_MISFIT * (running_mean(power(self.binned_slope), 2) + faint_slope_sq)


class Bridge:
    """Stands in for `Bins`: the bins' means of a cubic through a look's points, which lie at `log_hz`."""

    def __init__(self, reference: LookReference, log_hz: Reals) -> None:
        self._matrix = scipy.sparse.csr_array(
            reference.bins.matrix() @ _cubic(log_hz, reference.curve.log_hz)
        )
        misfit = power(self.mean(reference.slope.at(log_hz)) - reference.binned_slope)
        is_within = (reference.knots >= log_hz[0]) & (reference.knots <= log_hz[-1])
        self.is_measured: NDArray[np.bool_] = is_within & (running_mean(misfit, 2) < reference.tolerance)

    def mean(self, values: Values) -> Values:
        return self._matrix @ values

    def variance(self, of_points: Reals) -> Reals:
        """The variance of each mean, where the points have independent noise."""
        return self._matrix.power(2) @ of_points

    def noise_span(self, of_points: Reals) -> Reals:
        """How many times more bins share each bin's noise than in a whole sweep."""
        covariances = self._matrix @ (of_points * self._matrix.sum(axis=0))
        return np.maximum(covariances / (_TRIANGLE_OVERLAP * self.variance(of_points) + 1e-300), 1)


def _cubic(known: Reals, wanted: Reals) -> "scipy.sparse.csr_array":
    """[wanted, known]: Hermite's, with chords across both neighbours as slopes, so that gaps add no noise."""
    place = np.interp(wanted, known, np.arange(known.size))
    left = np.minimum(place.astype(np.intp), known.size - 2)
    points = np.clip(left[:, None] + np.arange(-1, 3), 0, known.size - 1)
    x, t = known[points].T, place - left
    rise = t**2 * (3 - 2 * t)
    leaving = t * (1 - t) ** 2 * (x[2] - x[1]) / (x[2] - x[0])
    arriving = -(t**2) * (1 - t) * (x[2] - x[1]) / (x[3] - x[1])
    shares = np.column_stack([-leaving, 1 - rise - arriving, rise + leaving, arriving])
    starts = np.arange(0, points.size + 1, 4)
    return scipy.sparse.csr_array((shares.ravel(), points.ravel(), starts), (wanted.size, known.size))
