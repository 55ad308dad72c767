"""Reads a recording once, and finds the faults that show without a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ....acquisition import Recording, Run
from ...modal import ResponseSummary, summarize_response
from ...modal.identify import HIGHEST_SHARE
from ...modal.mode import Floats
from ...modal.response import FEWEST_SAMPLES
from ...modal.spectra import BandSpectra, shared_edges_hz
from .details import ChannelState
from .peaks import PeakPattern
from .settings import SETTINGS

_FEWEST_BANDS = 16
OTHER_BANDS = "its spectrum shares too little with the baseline's"
OUTSIDE_BAND = "too little of its spectrum lies in the chosen band"
# Among fewer channels, nothing says which is the odd one.
_FEWEST_TO_OUTVOTE = 4


@dataclass(frozen=True)
class ChannelFault:
    state: ChannelState
    # Completes "accelerometer A2 ...".
    clause: str
    advice: str


MISSING = ChannelFault("missing", "lost most of its samples", "record it again")
CONSTANT = ChannelFault("dead", "is dead: its signal is constant", "check its lead")
SILENT = ChannelFault("dead", "is dead or unexcited: it shows only noise", "check its lead, or excite more")
CLIPPED = ChannelFault("clipped", "is clipped", "lower the excitation or the gain")
STRAY = ChannelFault("noisy", "is noisy: it is far louder than all the others", "check its lead and mounting")


@dataclass(frozen=True)
class ReadRecording:
    recording: Recording
    temperature_c: float | None
    # The channels that are no force. `response` and `rms` have one row for each.
    channels: tuple[str, ...]
    rms: Floats
    # None where `flaw` says why.
    response: ResponseSummary | None
    flaw: str | None = None
    band_hz: tuple[float, float] = (0.0, np.inf)
    faults: dict[str, ChannelFault] = field(default_factory=dict)
    lightly_clipped: tuple[str, ...] = ()

    def response_of(self, channels: tuple[str, ...]) -> ResponseSummary:
        if self.response is None:
            raise ValueError(f"The recording has no response: {self.flaw}.")
        return self.response.of_channels([self.channels.index(name) for name in channels])

    def spectra_of(self, channels: tuple[str, ...]) -> BandSpectra:
        return self.response_of(channels).spectra.within(*self.band_hz)

    def shares_bands(self, others: Sequence[BandSpectra]) -> bool:
        return len(shared_edges_hz([self.spectra_of(()), *others])) >= _FEWEST_BANDS


def samples_read(recording: Recording) -> int:
    return SETTINGS.values_read // len(recording.channels)


def read_recording(
    run: Run, recording: Recording, temperature_c: float | None, band_hz: tuple[float, float] | None
) -> ReadRecording:
    channels = recording.sensors
    samples = run.samples(recording, 0, samples_read(recording))
    samples = samples[[recording.channels.index(name) for name in channels]]
    valid_rows = [row[np.isfinite(row)] for row in samples]
    rms = np.array([row.std(dtype=float) if row.size else np.nan for row in valid_rows])
    if samples.shape[1] < FEWEST_SAMPLES:
        return ReadRecording(
            recording, temperature_c, channels, rms, None, "it is too short; record for longer"
        )

    low_hz, high_hz = band_hz or (0.0, np.inf)
    band_hz = low_hz, min(high_hz, HIGHEST_SHARE * recording.sample_rate_hz)
    response = summarize_response(samples, recording.sample_rate_hz)
    spectra = response.spectra.within(*band_hz)
    if spectra.density.shape[1] < _FEWEST_BANDS:
        return ReadRecording(recording, temperature_c, channels, rms, None, OUTSIDE_BAND)

    faults, lightly_clipped = {}, []
    for name, row, has_peaks in zip(channels, valid_rows, PeakPattern(spectra).has_peaks(), strict=True):
        clipped_share = _clipped_share(row, name in recording.clipped)
        if len(row) < max(samples.shape[1] / 4, FEWEST_SAMPLES):
            faults[name] = MISSING
        elif np.ptp(row) == 0:
            faults[name] = CONSTANT
        elif not has_peaks:
            faults[name] = SILENT
        elif clipped_share > SETTINGS.harmless_clipping:
            faults[name] = CLIPPED
        elif clipped_share:
            lightly_clipped.append(name)
    units = dict(zip(recording.channels, recording.units, strict=True))
    sizes = {name: float(size) for name, size in zip(channels, rms, strict=True) if name not in faults}
    faults |= dict.fromkeys(_stray_channels(sizes, units), STRAY)
    return ReadRecording(
        recording, temperature_c, channels, rms, response, None, band_hz, faults, tuple(lightly_clipped)
    )


def _clipped_share(row: Floats, is_flagged: bool) -> float:
    """Samples pile up at a rail. A coarse converter's highest step holds fewer than the step below it."""
    count = 0
    for signed in (row, -row) if row.size else ():
        is_top = signed == signed.max()
        rest = signed[~is_top]
        if rest.size and is_top.sum() > 3 * (rest == rest.max()).sum():
            count += int(is_top.sum())
    # The DAQ's filter may have rounded off a rail that it reported.
    return count / row.size if count else float(is_flagged)


def _stray_channels(rms: dict[str, float], units: dict[str, str]) -> list[str]:
    strays = []
    for name, size in rms.items():
        others = [
            other_size for other, other_size in rms.items() if other != name and units[other] == units[name]
        ]
        is_outvoted = len(others) + 1 >= _FEWEST_TO_OUTVOTE
        if is_outvoted and 20 * np.log10(size / max(others)) > SETTINGS.stray_channel_db:
            strays.append(name)
    return strays
