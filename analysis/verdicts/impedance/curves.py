"""A sweep as a curve over log frequency: interpolation, noise, and averaging into bins."""

from functools import cached_property, lru_cache
from math import comb
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

Reals = NDArray[np.float64]
# Complex for a sweep of R and X, real for a sweep of one quantity.
Values = NDArray[Any]
Rows = NDArray[np.intp]

FEWEST_POINTS = 16
_MOST_BINS = 2500
# A stretch without points is a gap if it is this many times the spacing around it.
_GAP_RATIO = 5
# Differences of this order pass noise, but not a resonance with a few points on it.
_ROUGHNESS_ORDER = 8


def signature(frequency_hz: Reals, values: Values, quantity: str) -> Values:
    """Takes out the capacitor's own trend, which leaves a level with the resonances on it.

    Complex values are impedances, and become the apparent capacitance Y / jω. In that form the patch's
    dielectric and the structure add up, so warming the one leaves the other alone.
    """
    omega = 2 * np.pi * frequency_hz
    with np.errstate(all="ignore"):
        if np.iscomplexobj(values):
            return 1 / (1j * omega * values)
        return values / omega if quantity.endswith("_s") else values * omega


def from_signature(frequency_hz: Reals, values: Values, quantity: str) -> Values:
    if np.iscomplexobj(values):
        return signature(frequency_hz, values, quantity)
    omega = 2 * np.pi * frequency_hz
    return values * omega if quantity.endswith("_s") else values / omega


def power(values: Values) -> Reals:
    return np.real(values) ** 2 + np.imag(values) ** 2 if np.iscomplexobj(values) else values**2


def running_mean(values: Reals, reach: int) -> Reals:
    """The mean of the values within `reach` places."""
    # A running total would lose the noise beside a peak. So windows join sums of 1, 2, 4 ... values.
    sums, width = np.concatenate([np.zeros(reach), values, np.zeros(reach)]), 2 * reach + 1
    totals = sums[: values.size].copy()
    for length in (2**bit for bit in range(1, width.bit_length())):
        sums = sums[: -length // 2] + sums[length // 2 :]
        if width & length:
            totals += sums[width % length :][: values.size]
    return totals / _counts_within(values.size, reach)


@lru_cache(64)
def _counts_within(size: int, reach: int) -> Reals:
    places = np.arange(size, dtype=float)
    return np.minimum(places, reach) + np.minimum(places[::-1], reach) + 1


def roughness(values: Values, order: int = _ROUGHNESS_ORDER) -> Reals:
    """The variance from point to point: noise, quantisation, and peaks too narrow for the grid."""
    inner = power(np.diff(values, order)) / comb(2 * order, order)
    return np.concatenate([inner[: order // 2], inner, inner[-order // 2 :]])


def spaced_points(log_hz: Reals) -> NDArray[np.intp]:
    """Leaves out points so close to the one before that a curve through both would be wild."""
    points = np.arange(log_hz.size)
    for _ in range(2):
        if points.size >= FEWEST_POINTS:
            spacing = np.diff(log_hz[points])
            points = points[np.r_[True, spacing > 0.4 * np.minimum(*_spacing_on_each_side(spacing))]]
    return points


def _spacing_on_each_side(spacing: Reals) -> tuple[Reals, Reals]:
    means = np.convolve(np.pad(spacing, 5, mode="reflect"), np.full(5, 0.2), "valid")
    return means[:-6], means[6:]


class Curve:
    """Piecewise cubic through points on any ascending grid."""

    def __init__(self, log_hz: Reals, values: Values) -> None:
        self.log_hz, self.values = log_hz, values
        self._places = np.arange(log_hz.size, dtype=float)
        self._differences = [values]
        for order in (1, 2, 3):
            self._differences.append(
                np.diff(self._differences[-1]) * (1 / (log_hz[order:] - log_hz[:-order]))
            )

    @cached_property
    def _is_gap(self) -> NDArray[np.bool_]:
        spacing = np.diff(self.log_hz)
        return np.r_[spacing > _GAP_RATIO * np.maximum(*_spacing_on_each_side(spacing)), False]

    def place(self, log_hz: Reals) -> Reals:
        """The fractional index of each frequency."""
        return np.interp(log_hz, self.log_hz, self._places)

    def at(self, log_hz: Reals, place: Reals | None = None) -> Values:
        """Level past either end."""
        place = self.place(log_hz) if place is None else place
        log_hz = log_hz.clip(self.log_hz[0], self.log_hz[-1])
        first = (place - 1).clip(0, self.log_hz.size - 4).astype(np.intp)
        values = self._differences[3].take(first)
        for order in (2, 1, 0):
            values *= log_hz - self.log_hz[order:].take(first)
            values += self._differences[order].take(first)
        return values

    def covers(self, log_hz: Reals, place: Reals | None = None) -> NDArray[np.bool_]:
        """False past either end, and in the gap between two bands."""
        place = self.place(log_hz) if place is None else place
        index = place.astype(np.intp)
        is_within = (log_hz >= self.log_hz[0]) & (log_hz <= self.log_hz[-1])
        return is_within & ~(self._is_gap[index] & (place > index))

    def slope(self) -> Values:
        """The derivative by log frequency at the curve's own points."""
        step = 1e-7
        inner = np.clip(self.log_hz, self.log_hz[0] + step, self.log_hz[-1] - step)
        return (self.at(inner + step) - self.at(inner - step)) / (2 * step)


class Bins:
    """Means of points around each knot, weighted by a triangle that reaches to the next knots.

    Both `knots` and the points' `log_hz` rise.
    """

    def __init__(self, knots: Reals, log_hz: Reals) -> None:
        # By interval between two knots. The first and the last also take the points beyond them.
        bounds = log_hz.searchsorted(knots)
        bounds[0], bounds[-1] = 0, log_hz.size
        self._counts = bounds[1:] - bounds[:-1]
        self._filled = self._counts.nonzero()[0]
        self._starts = bounds[self._filled]
        lower, width = knots[:-1].repeat(self._counts), (knots[1:] - knots[:-1]).repeat(self._counts)
        self._upper_share = ((log_hz - lower) / width).clip(0, 1)
        counts = self._sum(1 - self._upper_share, self._upper_share)
        self.is_measured, self._scale = counts > 0.25, 1 / np.maximum(counts, 1e-9)

    def mean(self, values: Values) -> Values:
        upper = values * self._upper_share
        return self._sum(values - upper, upper) * self._scale

    def variance(self, of_points: Reals) -> Reals:
        """The variance of each mean, where the points have independent noise."""
        upper = self._upper_share
        return self._sum(of_points * (1 - upper) ** 2, of_points * upper**2) * self._scale**2

    def matrix(self) -> "scipy.sparse.csr_array":
        """[bin, point]: what `mean` multiplies by."""
        lower = np.arange(self._counts.size).repeat(self._counts)
        bins = np.column_stack([lower, lower + 1]).ravel()
        shares = np.column_stack([1 - self._upper_share, self._upper_share]).ravel() * self._scale[bins]
        starts = np.arange(0, bins.size + 1, 2)
        return scipy.sparse.csc_array((shares, bins, starts), (self._scale.size, lower.size)).tocsr()

    def _sum(self, lower: Values, upper: Values) -> Values:
        sums = np.zeros(self._counts.size + 1, upper.dtype)
        sums[self._filled] = np.add.reduceat(lower, self._starts)
        sums[self._filled + 1] += np.add.reduceat(upper, self._starts)
        return sums


def choose_knots(curve: Curve, noise: Reals) -> Reals:
    """Wider bins hold less noise but blur the resonances. This finds the width that shows them best."""
    log_hz = curve.log_hz

    def knots_of(count: float) -> Reals:
        cells = np.floor((log_hz - log_hz[0]) / (np.ptp(log_hz) / count))
        return log_hz[np.r_[True, cells[1:-1] != cells[:-2], True]]

    def sharpness(knots: Reals) -> float:
        bins, spacing = Bins(knots, log_hz), np.diff(knots)
        before, after = 1 / spacing[:-1], 1 / spacing[1:]
        bends = np.diff(np.diff(bins.mean(curve.values)) / spacing)[1:-1]
        bend_noise = (bins.variance(noise)[1:-1] * (before**2 + after**2 + (before + after) ** 2))[1:-1]
        return np.sum((power(bends) - 2 * bend_noise) / (spacing[1:-2] + spacing[2:-1])) / knots.size**0.5

    candidates = [knots_of(count) for count in np.geomspace(120, 15360, 15)]
    return max(candidates[:1] + [knots for knots in candidates if knots.size <= _MOST_BINS], key=sharpness)
