"""What the evidence on a recording holds besides its scores."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ...modal import Mode

# A clipped channel still gives frequencies. The other faults leave it out.
ChannelState = Literal["sound", "clipped", "dead", "noisy", "loose", "missing"]


@dataclass(frozen=True)
class ChannelReading:
    """One accelerometer in one recording."""

    name: str
    unit: str
    rms: float | None
    # Power spectral density in unit²/Hz, on the recording's `frequency_hz`. Empty if there is none.
    density: NDArray[np.float32]
    state: ChannelState
    # A sentence on what is wrong and what to do. None for a sound channel.
    reason: str | None
    # How far its resonance peaks have moved, over the limit.
    score: float | None = None


@dataclass(frozen=True)
class RecordingDetails:
    """What the evidence of a recording says beside its score and size."""

    # Names the accelerometers that share a baseline, modes and a latent map. Most runs have one series.
    series: str
    repeat: int
    frequency_hz: NDArray[np.float32]
    channels: tuple[ChannelReading, ...]
    # The channels that mode shapes refer to, in order along the specimen.
    shape_channels: tuple[str, ...] = ()
    # One for each mode of the baseline, lowest first, from the step's recordings so far. None where the mode
    # is lost, and empty where the recording could not be used. The last of a baseline has the baseline's.
    modes: tuple[Mode | None, ...] = ()
    # Root mean square change of the spectra's shape.
    drift_db: float | None = None
