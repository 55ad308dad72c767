"""Resonance peaks in a spectrum, and which of them continues which mode."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from ..autoencoders import Floats

_MAINS_HZ = np.array([50, 60, 100, 120, 150, 180])
# A peak this far under the highest may be a harmonic of the electronics.
_RANGE_DB = 50
_NOISE_BANDS = 49
# Second differences whose median is a standard deviation. The wide one sees the speckle of short bursts.
_BENDS = (0.75 * np.array([1, -2, 1]), 0.6 * np.array([1, 0, 0, -2, 0, 0, 1]))
# The largest changes of frequency, as log ratios, over which a faint and a clear peak are followed.
_FAINT_REACH, _CLEAR_REACH = 0.08, 0.6
_CLEAR = 1.5


@dataclass(frozen=True)
class Peak:
    frequency_hz: float
    # The standard error, as a share of the frequency.
    error: float
    # Its prominence over the least that chance would not give.
    clarity: float


def decibels(power: Floats) -> Floats:
    return 10 * np.log10(power)


def smooth(power: Floats) -> Floats:
    return scipy.ndimage.gaussian_filter1d(power, 1.0, mode="nearest")


def noise_db(power: Floats) -> Floats:
    """Each band's random error, from how rough the spectrum is round it.

    Measured and not derived, because it is large under random forces, and near zero after a single blow.
    """
    level_db, size = decibels(power), min(_NOISE_BANDS, len(power))
    bends = [scipy.ndimage.correlate1d(level_db, kernel, mode="nearest") for kernel in _BENDS]
    return np.max([scipy.ndimage.median_filter(np.abs(bend), size, mode="mirror") for bend in bends], axis=0)


def pool(spectra: Iterable[Floats]) -> Floats:
    """The mean of several spectra over the bands that they share, whatever their levels and units."""
    rows = list(spectra)
    shared = np.array([row[: min(map(len, rows))] for row in rows])
    return (shared / np.exp(np.log(shared).mean(axis=1, keepdims=True))).mean(axis=0)


def find_peaks(frequency_hz: Floats, power: Floats) -> list[Peak]:
    """The peaks that stand clear of the spectrum's own noise, mains hum apart, lowest first."""
    smoothed, noise = smooth(power), noise_db(power)
    level_db = decibels(smoothed)
    is_top = (level_db[1:-1] > level_db[:-2]) & (level_db[1:-1] >= level_db[2:])
    peaks = []
    is_top &= level_db[1:-1] > level_db.max() - _RANGE_DB
    for top in (np.flatnonzero(is_top) + 1).tolist():
        around = _stretch(level_db <= level_db[top], top)
        prominence_db = level_db[top] - max(
            level_db[around.start : top].min(), level_db[top : around.stop].min()
        )
        clarity = prominence_db / (3 + 3 * noise[top])
        if clarity < 1:
            continue
        # The centroid of the peak's upper part is steadier than its highest point.
        cut = smoothed[top] * 10 ** (-min(6, 0.6 * prominence_db) / 10)
        upper = _stretch(smoothed > cut, top)
        hz, weights = frequency_hz[upper], smoothed[upper] - cut
        centre_hz = float(np.average(hz, weights=weights))
        error_hz = 0.3 * noise[top] * np.linalg.norm(smoothed[upper] * (hz - centre_hz)) / weights.sum()
        is_hum = len(hz) <= 5 and np.abs(centre_hz / _MAINS_HZ - 1).min() < 0.003
        if not is_hum:
            peaks.append(Peak(centre_hz, float(error_hz / centre_hz), float(clarity)))
    return peaks


def match_peaks(modes: Sequence[Peak], peaks: Sequence[Peak]) -> list[Peak | None]:
    """For each mode, the peak that continues it. No peak serves two."""
    found: list[Peak | None] = [None] * len(modes)
    if modes and peaks:
        ratios = np.divide.outer([mode.frequency_hz for mode in modes], [peak.frequency_hz for peak in peaks])
        clarity = np.minimum.outer([mode.clarity for mode in modes], [peak.clarity for peak in peaks])
        distance = np.abs(np.log(ratios))
        within = distance < np.where(clarity > _CLEAR, _CLEAR_REACH, _FAINT_REACH)
        # The root keeps a peak that has not moved from being pushed along by a neighbour that has gone.
        cost = np.sqrt(np.where(within, distance, _CLEAR_REACH))
        for mode, peak in zip(*scipy.optimize.linear_sum_assignment(cost), strict=True):
            if within[mode, peak]:
                found[mode] = peaks[peak]
    return found


def _stretch(holds: NDArray[np.bool_], index: int) -> slice:
    """The unbroken run of true values round an index."""
    breaks = np.r_[-1, np.flatnonzero(~holds), len(holds)]
    after = np.searchsorted(breaks, index)
    return slice(breaks[after - 1] + 1, breaks[after])
