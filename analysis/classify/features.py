"""What the classifier's autoencoder is fed: spectra freed of the level, and weighted by what matters."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ..autoencoders import Floats, fit_span
from .bands import Bands, bands_for

# Valleys deeper than this, against the mean power, show the instrument and not the structure.
_DEPTH = 1e-3
# Noise floors, against the mean power, that must not pass for a change of state.
_NOISE_FLOORS = (0.003, 0.01, 0.03, 0.1)
# What is left for everything that does not separate the states' means, in standard deviations in all.
_REST_SPREAD = 1.0
# Samples of these sizes bound the cost with many channels.
_COVARIANCE_WINDOWS, _FLOOR_WINDOWS = 1000, 100
_BATCH_VALUES = 1 << 21


def window_bands(length: int) -> Bands:
    return bands_for(length, narrowest_bins=2)


def relative_power(windows: Floats) -> Floats:
    """[window, channel, sample] to [window, channel, band], each with a mean of 1, or 0 if it is silent."""
    bands = window_bands(windows.shape[-1])
    batches = np.array_split(windows, min(len(windows), 1 + windows.size // _BATCH_VALUES))
    power = np.concatenate([bands.density(batch.astype(np.float64)) for batch in batches])
    mean = np.average(power, axis=-1, weights=bands.bin_counts, keepdims=True)
    return power / np.where(mean > 0, mean, 1)


def log_shape(power: Floats, floor: Floats | float = 0.0) -> Floats:
    """[window, feature]: each channel's log spectrum less its mean."""
    logs = np.log(power + _DEPTH + floor)
    return (logs - logs.mean(axis=-1, keepdims=True)).reshape(len(power), -1)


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

    def whiten(self, features: Floats) -> Floats:
        scaled = (features - self.mean) / self.spread
        return scaled + (scaled @ self.axes.T * (self.axis_gains - 1)) @ self.axes

    def nearest(self, features: Floats) -> NDArray[np.intp]:
        return cdist(self.whiten(features), self.centres).argmin(axis=1)

    def distances(self, features: Floats) -> Floats:
        """[window, 2]: from the nearest centre, over all directions and over `state_axes` alone.

        The first sees changes of a new kind. The second sees a state between or beyond the trained ones.
        """
        white = self.whiten(features)
        along = cdist(white @ self.state_axes.T, self.centres @ self.state_axes.T)
        return np.c_[cdist(white, self.centres).min(axis=1), along.min(axis=1)]

    def emphasize(self, features: Floats) -> Floats:
        """Whitened features in which the states' differences outweigh the hundreds of other directions.

        An autoencoder keeps what is large, and a small crack changes less than the excitation does.
        """
        white = self.whiten(features)
        between = white @ self.state_axes.T @ self.state_axes
        return between + (white - between) * min(1, _REST_SPREAD / np.sqrt(white.shape[1]))

    @cached_property
    def state_axes(self) -> Floats:
        """The directions in which the centres differ."""
        return fit_span(self.centres).basis


def fit_discriminant(power: Floats, states: NDArray[np.intp]) -> Discriminant:
    """`power` is from `relative_power`. There is a centre for each state that occurs, in rising order."""
    features = log_shape(power)
    present, state_index = np.unique(states, return_inverse=True)
    means = np.array([features[states == state].mean(axis=0) for state in present])
    scatter = features - means[state_index]
    freedom = max(len(features) - len(present), 1)
    # A few windows cannot tell one feature's variance from another's, so lean on the average.
    variance = (scatter**2).sum(axis=0) / freedom
    spread = np.sqrt((freedom * variance + 10 * (variance.mean() or 1)) / (freedom + 10) + 1e-4)

    sample = scatter[:: math.ceil(len(scatter) / _COVARIANCE_WINDOWS)] / spread
    sample_freedom = max(freedom * len(sample) // len(scatter), 1)
    shrinkage = _shrinkage(sample, sample_freedom)
    # Weaker excitation raises the instrument's noise against the signal: that too is scatter within a state.
    some = slice(None, None, math.ceil(len(power) / _FLOOR_WINDOWS))
    floors = np.resize(_NOISE_FLOORS, len(power[some]))[:, None, None]
    by_floor = (log_shape(power[some], floors) - features[some]) / spread
    rows = np.r_[sample * np.sqrt((1 - shrinkage) / sample_freedom), by_floor / np.sqrt(len(by_floor))]
    axes = fit_span(rows, centre=False).basis
    variances = ((rows @ axes.T) ** 2).sum(axis=0)
    gains = np.sqrt(shrinkage / (variances + shrinkage))
    unplaced = Discriminant(means.mean(axis=0), spread * np.sqrt(shrinkage), axes, gains, means)
    return replace(unplaced, centres=unplaced.whiten(means))


def _shrinkage(scatter: Floats, freedom: int) -> float:
    """How far to trust the identity over the sample covariance (oracle approximating shrinkage)."""
    count, size = scatter.shape
    gram = (scatter @ scatter.T if count < size else scatter.T @ scatter) / freedom
    trace_squared, squares = np.trace(gram) ** 2, np.sum(gram**2)
    excess = (freedom + 1) * (squares - trace_squared / size)
    return float(np.clip((squares + trace_squared) / excess, 0.05, 1)) if excess > 0 else 1.0
