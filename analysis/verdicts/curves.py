"""A sweep as a smooth curve over log frequency, which can be slid along that axis and averaged into bins."""

from functools import cached_property
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
# Complex for a sweep of R and X, real for a sweep of one quantity.
Values = NDArray[Any]

FEWEST_BINS = 16
# What is left of the variance of white noise after `Bins.average` has blended neighbouring bins.
BLENDED_NOISE = 3 / 8
_MOST_BINS = 4000
_WIDEST_BRIDGE = 4


def signature(frequency_hz: Reals, values: Values, quantity: str) -> Values:
    """Take out the capacitor's own trend, which leaves a level with the resonances on it.

    Complex values are impedances, and become the apparent capacitance Y / jω. In that form the patch's
    dielectric and the structure add up, so warming the one leaves the other alone.
    """
    omega = 2 * np.pi * frequency_hz
    with np.errstate(all="ignore"):
        if np.iscomplexobj(values):
            return 1 / (1j * omega * values)
        return values / omega if quantity.endswith("_s") else values * omega


def usable_points(frequency_hz: Reals) -> NDArray[np.intp]:
    """Leaves out 0 Hz, and points so close to the one before that a curve through both would be wild."""
    points = np.flatnonzero(frequency_hz > 0)
    if points.size < FEWEST_BINS:
        return points[:0]
    for _ in range(2):
        spacing = np.diff(np.log(frequency_hz[points]))
        points = points[np.r_[True, spacing > 0.4 * _usual_spacing(spacing, np.minimum)]]
    return points


def _usual_spacing(spacing: Reals, of_sides: np.ufunc) -> Reals:
    """The lesser or the greater of the mean spacings to either side."""
    means = np.convolve(np.pad(spacing, 5, mode="reflect"), np.full(5, 0.2), "valid")
    return of_sides(means[:-6], means[6:])


def power(values: Values) -> Reals:
    return np.real(values * values.conj())


def running_mean(values: Reals, reach: int) -> Reals:
    """The mean of the valid values within `reach` places; zero where there is none."""
    valid = np.isfinite(values)
    kernel = np.ones(2 * reach + 1)
    total, count = (np.convolve(part, kernel)[reach:-reach] for part in (np.where(valid, values, 0), valid))
    return total / np.maximum(count, 1)


class Curve:
    """Piecewise cubic through the valid points of a sweep, on any ascending grid."""

    def __init__(self, log_hz: Reals, values: Values) -> None:
        self.log_hz = log_hz
        self.valid = np.isfinite(values)
        self._nodes = log_hz[self.valid]
        self._differences = [values[self.valid]]
        for order in (1, 2, 3):
            span = self._nodes[order:] - self._nodes[:-order]
            self._differences.append(np.diff(self._differences[-1]) * (1 / span))

    def at(self, shift: float) -> Values:
        """The curve on its own grid, with a rise of all frequencies by the fraction `shift` undone."""
        target = self.log_hz + shift
        place = np.interp(target, self._nodes, np.arange(self._nodes.size))
        first = np.clip(place.astype(np.intp) - 1, 0, self._nodes.size - 4)
        values = self._differences[3][first]
        for order in (2, 1, 0):
            values = values * (target - self._nodes[first + order]) + self._differences[order][first]
        return values

    def covers(self, shift: float) -> Reals:
        """1 where `at` rests on measured points, 0 where it bridges a few, NaN in a gap or past an end."""
        return np.interp(self.log_hz + shift, self.log_hz, self._support, left=np.nan, right=np.nan)

    @cached_property
    def filled(self) -> Values:
        """The measured points, with short gaps bridged and wide ones NaN."""
        return (self._differences[0] if self.valid.all() else self.at(0)) + 0 * self._support

    @cached_property
    def _support(self) -> Reals:
        places = np.flatnonzero(self.valid)
        gaps = np.concatenate([[np.inf], np.diff(places) - 1, [np.inf]])[np.cumsum(self.valid)]
        support = np.where(self.valid, 1.0, np.where(gaps > _WIDEST_BRIDGE, np.nan, 0.0))
        # A sweep of several bands has gaps in its grid.
        spacing = np.diff(self.log_hz)
        for jump in np.flatnonzero(spacing > (_WIDEST_BRIDGE + 1) * _usual_spacing(spacing, np.maximum)):
            support[jump : jump + 2] = np.nan
        return support

    @cached_property
    def roughness(self) -> Reals:
        """Variance from point to point: noise, quantisation, and peaks too narrow for the grid."""
        # Fewer points leave more noise in a bin, and bridging them hides some.
        return _roughness(self.filled) / np.nanmean(self._support) ** 2


def _roughness(values: Values) -> Reals:
    return np.nan_to_num(np.pad(power(np.diff(values, 8)), 4, mode="edge")) / comb(16, 8)


class Bins:
    """Runs of neighbouring points, each `width` wide in log frequency or else a single point."""

    def __init__(self, log_hz: Reals, width: float) -> None:
        self._starts = np.flatnonzero(np.diff((log_hz - log_hz[0]) // width, prepend=-1))
        self.counts = np.diff(self._starts, append=log_hz.size)
        self.log_hz = _blend(self.mean(log_hz))
        self.point_spacing = self.mean(np.gradient(log_hz))

    def mean(self, values: Values) -> Values:
        return np.add.reduceat(values, self._starts) * (1 / self.counts)

    def average(self, curve: Curve, shift: float = 0.0) -> Values:
        """Bin means, blended with their neighbours' so that interpolation hardly changes their noise."""
        means = self.mean(curve.at(shift))
        means[~(self.mean(curve.covers(shift)) > 0.55)] = np.nan
        # The end bins have one neighbour, and so more noise than the rest.
        return np.concatenate([[np.nan], _blend(means)[1:-1], [np.nan]])

    def slope(self, values: Values) -> Values:
        """The derivative of binned values by log frequency."""
        curve, step = Curve(self.log_hz, values), 1e-7
        return np.where(curve.valid, (curve.at(step) - curve.at(-step)) / (2 * step), np.nan)


def _blend(values: Values) -> Values:
    blended = values.copy()
    blended[1:-1] = 0.5 * values[1:-1] + 0.25 * (values[:-2] + values[2:])
    return blended


def choose_bins(curve: Curve, repeat: Curve) -> Bins:
    """Wider bins hold less noise but blur the resonances. This finds the width that shows them best."""
    # Peaks too narrow for the grid look like noise, but unlike noise they are also in a repeat.
    between = _roughness(curve.filled - repeat.filled) / 2
    noise = np.minimum(*(running_mean(part, 20) for part in (between, curve.roughness)))
    extent = np.ptp(curve.log_hz)
    candidates = [Bins(curve.log_hz, extent / count) for count in np.geomspace(120, 16000, 15)]

    def sharpness(bins: Bins) -> float:
        means, spacing = bins.mean(curve.filled), np.diff(bins.mean(curve.log_hz))
        before, after = 1 / spacing[:-1], 1 / spacing[1:]
        bends = np.diff(np.diff(means) / spacing)
        bin_noise = (bins.mean(noise) / bins.counts)[1:-1] * (before**2 + after**2 + (before + after) ** 2)
        return np.nansum((power(bends) - 2 * bin_noise) / (spacing[:-1] + spacing[1:])) / means.size**0.5

    return max(
        candidates[:1] + [bins for bins in candidates if bins.counts.size <= _MOST_BINS], key=sharpness
    )
