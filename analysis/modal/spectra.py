"""Power spectra in bands that widen with frequency, as resonance peaks do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import scipy

from .mode import Floats

# As a share of the frequency, wherever the transform's bins are fine enough.
BAND_WIDTH = 0.01
# Few samples are tapered, because a blow's response is strongest at its start.
_TAPERED_SAMPLES = 32
_STEADINESS_BLOCKS = 32


@dataclass(frozen=True)
class BandSpectra:
    edges_hz: Floats
    # [channel, band] in unit²/Hz.
    density: Floats
    duration_s: float
    # That of steady noise whose spectrum is as well known. A burst counts for its own length.
    effective_s: float

    @property
    def frequency_hz(self) -> Floats:
        return (self.edges_hz[:-1] + self.edges_hz[1:]) / 2

    @property
    def steadiness(self) -> float:
        return self.effective_s / self.duration_s

    @property
    def bin_counts(self) -> Floats:
        """How many independent values each band averages, under random excitation."""
        return np.maximum(np.diff(self.edges_hz) * self.effective_s, 1)

    def on(self, edges_hz: Floats) -> "BandSpectra":
        """The same power in other bands. NaN outside the measured range."""
        if np.array_equal(edges_hz, self.edges_hz):
            return self
        return replace(self, edges_hz=edges_hz, density=_rebin(self.edges_hz, self.density, edges_hz))

    def within(self, low_hz: float, high_hz: float) -> "BandSpectra":
        first, last = np.searchsorted(self.edges_hz, [low_hz, high_hz * (1 + 1e-9)])
        return replace(
            self, edges_hz=self.edges_hz[first:last], density=self.density[:, first : max(last - 1, 0)]
        )

    def of_channels(self, rows: Sequence[int]) -> "BandSpectra":
        return replace(self, density=self.density[list(rows)])


def decibels(power: Floats) -> Floats:
    return 10 * np.log10(np.maximum(power, np.finfo(float).tiny))


def band_spectra(centred: Floats, rate_hz: float) -> BandSpectra:
    """From the periodogram of the whole of [channel, sample]."""
    count = centred.shape[1]
    taper = np.ones(count)
    ramp = np.sin(np.linspace(0, np.pi / 2, min(_TAPERED_SAMPLES, count // 16) + 2)[1:-1]) ** 2
    taper[: len(ramp)], taper[count - len(ramp) :] = ramp, ramp[::-1]
    length = scipy.fft.next_fast_len(count, real=True)
    power = np.abs(np.asarray(scipy.fft.rfft(centred * taper, length))) ** 2 * (2 / (taper @ taper) / rate_hz)
    bin_edges_hz = (np.arange(power.shape[1] + 1) - 0.5) * rate_hz / length
    edges_hz = _band_edges(count // 2) * rate_hz / count
    duration_s = count / rate_hz
    return BandSpectra(
        edges_hz, _rebin(bin_edges_hz, power, edges_hz), duration_s, duration_s * _steadiness(centred)
    )


def _steadiness(centred: Floats) -> float:
    """The share of the time that the typical channel is at its usual strength."""
    starts = np.linspace(0, centred.shape[1] - 1, _STEADINESS_BLOCKS, endpoint=False).astype(int)
    # Differences keep a slow mode's own beating from passing for a change of strength.
    energies = np.add.reduceat(np.diff(centred) ** 2, starts, axis=1)
    energies = energies[energies.any(axis=1)]
    return float(np.median(energies.mean(axis=1) ** 2 / (energies**2).mean(axis=1))) if energies.size else 1.0


def shared_edges_hz(spectra: Sequence[BandSpectra]) -> Floats:
    """The coarsest of their bands, as far as all reach."""
    ends_hz = max(each.edges_hz[0] for each in spectra), min(each.edges_hz[-1] for each in spectra)
    return min((each.within(*ends_hz).edges_hz for each in spectra), key=len)


def mean_spectra(spectra: Sequence[BandSpectra]) -> BandSpectra:
    """Each counts by its effective duration, whatever its level."""
    edges_hz = shared_edges_hz(spectra)
    rows = np.array([each.on(edges_hz).density for each in spectra])
    levels = 10 ** (decibels(rows).mean(axis=(1, 2), keepdims=True) / 10)
    effective_s = [each.effective_s for each in spectra]
    mean = np.average(rows / levels, axis=0, weights=effective_s) * np.exp(np.log(levels).mean())
    return BandSpectra(edges_hz, mean, sum(each.duration_s for each in spectra), sum(effective_s))


@lru_cache(maxsize=16)
def _band_edges(last_bin: int) -> Floats:
    """In bins. The first two are left out, since they hold an offset's slow wander."""
    edges = [1.5]
    while (following := edges[-1] + max(1, BAND_WIDTH * edges[-1])) <= last_bin:
        edges.append(following)
    return np.array(edges)


def _rebin(edges_hz: Floats, density: Floats, new_edges_hz: Floats) -> Floats:
    pieces_hz = np.union1d(edges_hz, new_edges_hz)
    source = np.searchsorted(edges_hz, pieces_hz[:-1], side="right") - 1
    power = density[:, source.clip(0, density.shape[1] - 1)] * np.diff(pieces_hz)
    power[:, (source < 0) | (source >= density.shape[1])] = np.nan
    starts = np.searchsorted(pieces_hz, new_edges_hz)
    return np.add.reduceat(power[:, : starts[-1]], starts[:-1], axis=1) / np.diff(new_edges_hz)
