"""The spectrum of a recording of any length, read a piece at a time."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...acquisition import Recording, Run
from ..autoencoders import Floats
from .bands import bands_for
from .peaks import find_peaks

_SHORTEST_SEGMENT, _USUAL_SEGMENT, _LONGEST_SEGMENT = 128, 4096, 1 << 16
_PIECE_VALUES = 1 << 20
# The lowest bands hold an offset's slow wander.
_SKIPPED_BANDS = 2


@dataclass(frozen=True)
class Spectrum:
    """One recording's spectra. `usable` has the channels that can be compared, `reasons` the others."""

    recording: Recording
    frequency_hz: Floats
    # [channel, band] in unit²/Hz, and [channel]. NaN where a channel has no samples.
    density: Floats
    rms: Floats
    # Each over `passband_hz`.
    usable: dict[str, Floats]
    passband_hz: Floats
    reasons: dict[str, str]


def segment_s(recording: Recording) -> float:
    """As long as the recording allows, for resolution, but with averaging once that is fine enough."""
    count = recording.sample_count
    length = min(count, max(count // 8, _USUAL_SEGMENT), _LONGEST_SEGMENT)
    return max(length, _SHORTEST_SEGMENT) / recording.sample_rate_hz


def measure(run: Run, recording: Recording, duration_s: float) -> Spectrum:
    """Welch's average over segments of `duration_s`, so recordings at other rates share their bands."""
    length = max(round(duration_s * recording.sample_rate_hz), _SHORTEST_SEGMENT)
    bands, hop = bands_for(length), length // 2
    channel_count = len(recording.channels)
    power = np.zeros((channel_count, len(bands.centres)))
    weight, squares, counted = np.zeros((3, channel_count))
    stride = hop * max(_PIECE_VALUES // (hop * channel_count), 1)
    # Segments overhang both ends, so a blow at the very start counts in full.
    for start in range(-hop, recording.sample_count, stride):
        stop = min(start + stride - hop, recording.sample_count) + length
        piece = np.full((channel_count, stop - start), np.nan)
        samples = run.samples(recording, max(start, 0), stop)
        piece[:, max(-start, 0) :][:, : samples.shape[1]] = samples
        segments = sliding_window_view(piece, length, axis=1)[:, ::hop]
        valid = np.isfinite(segments)
        offset = segments.sum(axis=-1, where=valid) / np.maximum(valid.sum(axis=-1), 1)
        centred = np.where(valid, segments - offset[..., None], 0)
        power += bands.density(centred).sum(axis=1)
        weight += (valid @ bands.taper**2).sum(axis=1)
        squares += (centred**2).sum(axis=(1, 2))
        counted += valid.sum(axis=(1, 2))

    with np.errstate(invalid="ignore"):
        density, rms = 2 * power / weight[:, None] / recording.sample_rate_hz, np.sqrt(squares / counted)
    frequency_hz = bands.centres * recording.sample_rate_hz / length
    passband = slice(_SKIPPED_BANDS, bands.passband)
    usable, reasons = {}, {}
    for name, row, sample_count in zip(recording.channels, density[:, passband], counted / 2, strict=True):
        if sample_count < length / 2:
            reasons[name] = (
                f"has under {length / 2 / recording.sample_rate_hz:.3g} s of samples; record for longer"
            )
        elif not row.all():
            reasons[name] = "is constant; check its lead"
        elif not find_peaks(frequency_hz[passband], row):
            reasons[name] = "is at the noise floor; check its lead, or excite the structure more"
        else:
            usable[name] = row
    return Spectrum(recording, frequency_hz, density, rms, usable, frequency_hz[passband], reasons)
