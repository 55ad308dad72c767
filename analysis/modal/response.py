"""All that identification needs of a recording, in a size that does not grow with its length."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from .mode import Floats
from .settings import SETTINGS
from .spectra import BandSpectra, band_spectra

# Each band is sampled this many times more slowly than the one above.
DECIMATION = 4
FEWEST_SAMPLES = SETTINGS.samples_per_row * SETTINGS.fewest_lags + 2 * SETTINGS.fewest_lags


@dataclass(frozen=True)
class Correlations:
    """Of one recording at one rate."""

    rate_hz: float
    sample_count: int
    # [lag, channel, channel]: the sum over t of y(t + lag) y(t)ᵀ.
    sums: Floats
    # [channel, sample]: the first and the last samples, as many as there are lags.
    head: Floats
    tail: Floats

    def of_channels(self, rows: Sequence[int]) -> "Correlations":
        rows = list(rows)
        return replace(self, sums=self.sums[:, rows][:, :, rows], head=self.head[rows], tail=self.tail[rows])


@dataclass(frozen=True)
class ResponseSummary:
    """All that finding modes needs of a recording: its spectra, and its correlations at falling rates."""

    rate_hz: float
    spectra: BandSpectra
    # The fastest first.
    bands: tuple[Correlations, ...]

    def of_channels(self, rows: Sequence[int]) -> "ResponseSummary":
        bands = tuple(band.of_channels(rows) for band in self.bands)
        return ResponseSummary(self.rate_hz, self.spectra.of_channels(rows), bands)


def summarize_response(samples: Floats, rate_hz: float) -> ResponseSummary:
    """`samples` is [channel, sample] at `rate_hz`, with at least `FEWEST_SAMPLES`. NaN marks a gap."""
    if samples.ndim != 2 or samples.shape[1] < FEWEST_SAMPLES:
        raise ValueError(f"Modes need [channel, sample] with {FEWEST_SAMPLES} samples, not {samples.shape}.")
    is_valid = np.isfinite(samples)
    counts = np.maximum(is_valid.sum(axis=1, keepdims=True), 1)
    offsets = samples.sum(axis=1, where=is_valid, keepdims=True, dtype=float) / counts
    signals = np.where(is_valid, samples - offsets, 0.0)
    spectra = band_spectra(signals * np.sqrt(samples.shape[1] / counts), rate_hz)
    bands: list[Correlations] = []
    while signals.shape[1] >= FEWEST_SAMPLES:
        bands.append(_correlations(_liveliest_stretch(signals), rate_hz / DECIMATION ** len(bands)))
        signals = _decimate(signals)
    return ResponseSummary(rate_hz, spectra, tuple(bands))


def _correlations(signals: Floats, rate_hz: float) -> Correlations:
    channel_count, count = signals.shape
    past = min(SETTINGS.past_rows // channel_count, SETTINGS.most_lags, count // SETTINGS.samples_per_row)
    lags = 2 * max(past, SETTINGS.fewest_lags)
    sums = _lagged_sums(signals, lags)
    return Correlations(rate_hz, count, sums, signals[:, :lags].copy(), signals[:, -lags:].copy())


def _lagged_sums(signals: Floats, lags: int) -> Floats:
    """[lag, channel, channel], from the cross-spectra of each short block with itself and the next."""
    length = scipy.fft.next_fast_len(lags, real=True)
    filled = np.pad(signals, ((0, 0), (0, length + -signals.shape[1] % length)))
    blocks = filled.reshape(len(signals), -1, length).transpose(2, 0, 1)
    # [frequency, channel, block]. A delay of half the transform's length turns every other frequency over.
    spectra = np.asarray(scipy.fft.rfft(blocks, 2 * length, axis=0))
    with_next = spectra[..., :-1] + (-1.0) ** np.arange(length + 1)[:, None, None] * spectra[..., 1:]
    return np.asarray(scipy.fft.irfft(with_next @ spectra[..., :-1].conj().mT, axis=0))[:lags].copy()


def _liveliest_stretch(signals: Floats) -> Floats:
    """A fast band of a long recording holds more cycles than its modes need."""
    length = max(min(SETTINGS.band_values // len(signals), SETTINGS.band_samples), FEWEST_SAMPLES)
    if signals.shape[1] <= length:
        return signals
    energy = np.cumsum(np.einsum("ct,ct->t", signals, signals))
    start = int(np.argmax(energy[length:] - energy[:-length]))
    return signals[:, start : start + length]


def _decimate(signals: Floats) -> Floats:
    """Keeps only what the whole filter saw, so that a free decay stays an exact sum of modes."""
    taps = _low_pass()
    count = signals.shape[1] // DECIMATION - len(taps) // DECIMATION
    if count <= 0:
        return signals[:, :0]
    windows = sliding_window_view(signals, len(taps), axis=1)[:, ::DECIMATION]
    return np.einsum("cst,t->cs", windows[:, :count], taps)


@cache
def _low_pass() -> Floats:
    """Flat to 0.8 of the new Nyquist frequency, and 90 dB down from 1.2."""
    # As `scipy.signal.firwin` gives it, which takes longer to import than ten recordings take to read.
    offsets = np.arange(29 * DECIMATION + 1) - 29 * DECIMATION / 2
    taps = np.sinc(offsets / DECIMATION) * np.kaiser(offsets.size, 9.0)
    return taps / taps.sum()
