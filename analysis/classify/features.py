"""What the classifier's autoencoder is fed: spectra freed of the level, and weighted by what matters."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ..autoencoders import Floats, fit_span
from .bands import window_bands

# Keeps the logarithm of a silent band finite. It lies 90 dB below the mean power, under any instrument's
# noise, because weak high modes often say more about a small cut than the strong low ones do.
_LEAST_POWER = 1e-9
# The instrument's noise can be no stronger than a spectrum's valleys: this quantile of its bands.
_VALLEY_QUANTILE = 0.05
# So an excitation 3 or 6 dB weaker adds at most this many times the valleys' power to every band.
_ADDED_NOISE = (1.0, 3.0)
# A sensor's gain is taken to wander by 3 %, with temperature and mounting. This is that in log power.
_GAIN_SCATTER = 0.06
# What is left for everything that does not separate the states' means, in standard deviations in all.
_REST_SPREAD = 1.0
# The features' average variance counts as this many windows in each feature's own.
_PRIOR_WINDOWS = 10
# No band's power is taken to repeat to better than 1 %.
_LEAST_VARIANCE = 0.01**2
# Samples of these sizes bound the cost with many channels.
_COVARIANCE_WINDOWS, _FLOOR_WINDOWS = 1000, 100
# So many samples are worked on at once.
BATCH_VALUES = 1 << 21


@dataclass(frozen=True)
class BandPower:
    # [window, channel, band], each with a mean of 1, or 0 if it is silent.
    relative: Floats
    # [window, channel, 1]: each channel's mean power, against that of the window's strongest channel.
    levels: Floats

    def __getitem__(self, windows: slice | NDArray[np.bool_]) -> "BandPower":
        return BandPower(self.relative[windows], self.levels[windows])


def band_power(windows: Floats) -> BandPower:
    """Of [window, channel, sample]."""
    bands = window_bands(windows.shape[-1])
    batches = np.array_split(windows, min(len(windows), 1 + windows.size // BATCH_VALUES))
    power = np.concatenate([bands.density(batch.astype(np.float64)) for batch in batches])
    mean = np.average(power, axis=-1, weights=bands.bin_counts, keepdims=True)
    strongest = mean.max(axis=1, keepdims=True)
    return BandPower(power / np.where(mean > 0, mean, 1), mean / np.where(strongest > 0, strongest, 1))


def log_shape(power: BandPower, floor: Floats | float = _LEAST_POWER, with_levels: bool = True) -> Floats:
    """[window, feature]: the log spectra less their common mean or, without levels, each less its own."""
    logs = np.log(power.relative + floor)
    if with_levels:
        logs += np.log(power.levels + _LEAST_POWER**2)
    return (logs - logs.mean(axis=(1, 2) if with_levels else 2, keepdims=True)).reshape(len(logs), -1)


@dataclass(frozen=True)
class Discriminant:
    """Coordinates in which each state's windows scatter by 1 in every direction about its centre.

    The nearest centre there is the verdict of linear discriminant analysis.
    """

    mean: Floats
    spread: Floats
    axes: Floats
    axis_gains: Floats
    # [state, feature]
    centres: Floats
    least_power: float
    # Whether it sees how strongly the channels move against one another, as their mode shapes do.
    with_levels: bool

    def whiten(self, power: BandPower) -> Floats:
        """[window, feature]"""
        scaled = (log_shape(power, self.least_power, self.with_levels) - self.mean) / self.spread
        return scaled + (scaled @ self.axes.T * (self.axis_gains - 1)) @ self.axes

    def nearest(self, power: BandPower) -> NDArray[np.intp]:
        return cdist(self.whiten(power), self.centres).argmin(axis=1)

    def distances(self, power: BandPower) -> Floats:
        """[window, 2]: from the nearest centre, over all directions and over `state_axes` alone.

        The first sees changes of a new kind. The second sees a state between or beyond the trained ones.
        """
        white = self.whiten(power)
        along = cdist(white @ self.state_axes.T, self.centres @ self.state_axes.T)
        return np.c_[cdist(white, self.centres).min(axis=1), along.min(axis=1)]

    def emphasize(self, power: BandPower) -> Floats:
        """Whitened features in which the states' differences outweigh the hundreds of other directions.

        An autoencoder keeps what is large, and a small crack changes less than the excitation does.
        """
        white = self.whiten(power)
        between = white @ self.state_axes.T @ self.state_axes
        return between + (white - between) * min(1, _REST_SPREAD / np.sqrt(white.shape[1]))

    @cached_property
    def state_axes(self) -> Floats:
        """The directions in which the centres differ."""
        return fit_span(self.centres).basis


def fit_discriminant(power: BandPower, states: NDArray[np.intp]) -> Discriminant:
    """There is a centre for each state that occurs, in rising order."""
    features = log_shape(power)
    present, state_index = np.unique(states, return_inverse=True)
    means = np.array([features[states == state].mean(axis=0) for state in present])
    scatter = features - means[state_index]
    degrees_of_freedom = max(len(features) - len(present), 1)
    # A few windows cannot tell one feature's variance from another's, so lean on the average.
    variance = (scatter**2).sum(axis=0) / degrees_of_freedom
    leaning = degrees_of_freedom * variance + _PRIOR_WINDOWS * (variance.mean() or 1)
    spread = np.sqrt(leaning / (degrees_of_freedom + _PRIOR_WINDOWS) + _LEAST_VARIANCE)

    sample = scatter[:: math.ceil(len(scatter) / _COVARIANCE_WINDOWS)] / spread
    sample_degrees = max(degrees_of_freedom * len(sample) // len(scatter), 1)
    shrinkage = _shrinkage(sample, sample_degrees)
    rows = np.r_[sample * np.sqrt((1 - shrinkage) / sample_degrees), _instrument_scatter(power) / spread]
    axes = fit_span(rows, centre=False).basis
    variances = ((rows @ axes.T) ** 2).sum(axis=0)
    gains = np.sqrt(shrinkage / (variances + shrinkage))
    unplaced = Discriminant(
        means.mean(axis=0), spread * np.sqrt(shrinkage), axes, gains, means, _LEAST_POWER, True
    )
    white = unplaced.whiten(power)
    return replace(unplaced, centres=np.array([white[states == state].mean(axis=0) for state in present]))


def _instrument_scatter(power: BandPower) -> Floats:
    """Rows whose squares add up to the scatter within a state that its training windows may not show."""
    some = power[:: math.ceil(len(power.relative) / _FLOOR_WINDOWS)]
    count, channels, bands = some.relative.shape
    # Weaker excitation raises the instrument's noise against the signal.
    valleys = np.quantile(some.relative, _VALLEY_QUANTILE, axis=-1, keepdims=True)
    floors = _LEAST_POWER + valleys * np.resize(_ADDED_NOISE, count)[:, None, None]
    by_noise = (log_shape(some, floors) - log_shape(some)) / np.sqrt(count)
    by_gain = _GAIN_SCATTER * np.repeat(np.eye(channels) - 1 / channels, bands, axis=1)
    return np.r_[by_noise, by_gain]


def _shrinkage(scatter: Floats, degrees_of_freedom: int) -> float:
    """How far to trust the identity over the sample covariance (oracle approximating shrinkage)."""
    count, size = scatter.shape
    gram = (scatter @ scatter.T if count < size else scatter.T @ scatter) / degrees_of_freedom
    trace_squared, squares = np.trace(gram) ** 2, np.sum(gram**2)
    excess = (degrees_of_freedom + 1) * (squares - trace_squared / size)
    return float(np.clip((squares + trace_squared) / excess, 0.05, 1)) if excess > 0 else 1.0
