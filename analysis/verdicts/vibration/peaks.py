"""The peaks of spectra: whether there are any, whether they moved, and how a spectrum's shape changed.

Another excitation raises or lowers peaks where they stand. Only another structure puts them elsewhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import NDArray

from ...modal.identify import MAINS_HZ
from ...modal.mode import Flags, Floats
from ...modal.spectra import BAND_WIDTH, BandSpectra, decibels, shared_edges_hz

# A peak is compared with the median of this many bands round it, and pairs off with one as far away.
_SURROUNDING_BANDS = 41
_SMOOTHING = np.array([0.25, 0.5, 0.25])
# The chance that one band of noise passes for a peak.
_CHANCE_PEAK = 1e-6
# In `shape_change_db`, valleys count down to this share of the spectrum's 90th percentile.
_DEPTH = 3e-3
_TREND_DEGREE = 3
# A peak is new where the power has doubled against the overall level and against its surroundings.
_NEW_PEAK_DB = 3.0


@dataclass(frozen=True)
class PeakPattern:
    spectra: BandSpectra

    @cached_property
    def level_db(self) -> Floats:
        return decibels(scipy.ndimage.correlate1d(self.spectra.density, _SMOOTHING, mode="nearest"))

    @cached_property
    def prominence_db(self) -> Floats:
        """[channel, band]: how far each band stands above those round it."""
        medians = [
            scipy.ndimage.median_filter(row, _SURROUNDING_BANDS, mode="nearest") for row in self.level_db
        ]
        return self.level_db - medians

    @cached_property
    def error_db(self) -> Floats:
        counts = self.spectra.bin_counts / (_SMOOTHING @ _SMOOTHING)
        return 10 / np.log(10) * np.sqrt(scipy.special.polygamma(1, counts))

    def has_peaks(self) -> NDArray[np.bool_]:
        """For each channel, whether anything but mains hum stands out of the noise."""
        # Far out, the band with the greatest weight decides the tail.
        counts = self.spectra.bin_counts / _SMOOTHING.max()
        quantiles = scipy.special.gammainccinv(counts, [[_CHANCE_PEAK], [0.5]])
        is_peak = self.prominence_db > np.maximum(decibels(quantiles[0] / quantiles[1]), 2)
        # Among the lowest bands, an offset's slow wander looks like a peak.
        is_peak[:, :2] = False
        return np.count_nonzero(is_peak & ~self.near(MAINS_HZ, 0), axis=1) > 0

    def near(self, frequencies_hz: Sequence[float] | Floats, reach: float) -> NDArray[np.bool_]:
        """The bands within a share `reach` of any of the frequencies, or smoothed with one that is."""
        centres_hz, widths_hz = self.spectra.frequency_hz, np.diff(self.spectra.edges_hz)
        distances_hz = np.abs(np.subtract.outer(np.asarray(frequencies_hz, float), centres_hz))
        return np.count_nonzero(distances_hz <= reach * centres_hz + 2 * widths_hz, axis=0) > 0


def shared_patterns(
    before: BandSpectra, now: BandSpectra, shift: float = 0.0
) -> tuple[PeakPattern, PeakPattern]:
    """On the coarser of their bands, as far as both reach, with `before` moved by the log ratio `shift`."""
    before = replace(before, edges_hz=before.edges_hz * np.exp(shift))
    edges_hz = shared_edges_hz([now, before])
    return PeakPattern(before.on(edges_hz)), PeakPattern(now.on(edges_hz))


def moved_share(before: PeakPattern, now: PeakPattern, ignored_hz: Sequence[float] = ()) -> Floats:
    """For each channel, the share of its peaks that sank in one place and rose in another nearby."""
    error_db = np.hypot(before.error_db, now.error_db)
    is_counted = ~before.near(ignored_hz, BAND_WIDTH * _SURROUNDING_BANDS / 4)
    heights = [np.maximum(each.prominence_db, 0) * is_counted for each in (before, now)]

    def nearby_excess(peaks: Floats, others: Floats) -> Floats:
        excess = np.maximum(peaks - scipy.ndimage.maximum_filter1d(others, 3) - error_db, 0) ** 2
        return scipy.ndimage.uniform_filter1d(excess, _SURROUNDING_BANDS)

    moved = np.minimum(nearby_excess(*heights), nearby_excess(*heights[::-1])).sum(axis=1)
    return moved / ((heights[0] ** 2 + heights[1] ** 2) / 2 + error_db**2).sum(axis=1)


def gain_db(before: PeakPattern, now: PeakPattern, frequencies_hz: Sequence[float] | Floats) -> Floats:
    """By how much the power of all channels together has risen at each frequency."""
    typical_db = before.level_db.mean(axis=1, keepdims=True)
    old, new = (decibels((10 ** ((each.level_db - typical_db) / 10)).sum(axis=0)) for each in (before, now))
    return np.asarray(np.interp(frequencies_hz, before.spectra.frequency_hz, new - old))


@dataclass(frozen=True)
class SpectraCheck:
    """Checks the tracking of modes against the spectra."""

    before: BandSpectra
    now: BandSpectra
    # The log ratio of their amplitudes.
    level: float

    def bears_out(self, shift: float) -> bool:
        return self._overlap(shift) > self._overlap(0)

    def are_new_peaks(self, frequencies_hz: Floats) -> Flags:
        before, now = shared_patterns(self.before, self.now)
        gains_db = gain_db(before, now, frequencies_hz) - 20 / np.log(10) * self.level
        rises_db = (np.maximum(now.prominence_db, 0) - np.maximum(before.prominence_db, 0)).max(axis=0)
        return (
            np.minimum(gains_db, np.interp(frequencies_hz, now.spectra.frequency_hz, rises_db)) > _NEW_PEAK_DB
        )

    def _overlap(self, shift: float) -> float:
        patterns = shared_patterns(self.before, self.now, shift)
        old, new = (np.maximum(each.prominence_db - each.error_db, 0) for each in patterns)
        return float((old * new).sum() / (np.linalg.norm(old) * np.linalg.norm(new) + np.finfo(float).eps))


def shape_change_db(before: Floats, now: Floats) -> Floats:
    """[channel, band]: what is left of the difference of two densities, without level and smooth trend."""
    old, new = (scipy.ndimage.correlate1d(each, _SMOOTHING, mode="nearest") for each in (before, now))
    old, new = (each / np.quantile(each, 0.9, axis=1, keepdims=True) + _DEPTH for each in (old, new))
    change_db = decibels(new / old)
    trends = np.linalg.qr(np.vander(np.linspace(-1, 1, change_db.shape[1]), _TREND_DEGREE + 1))[0]
    return change_db - change_db @ trends @ trends.T
