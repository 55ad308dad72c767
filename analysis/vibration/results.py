"""What the study of a run's vibration found. Plain data: the window, the report and `analyze` show it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class ChannelResult:
    """One accelerometer in one recording."""

    name: str
    unit: str
    rms: float | None
    # Power spectral density in unit²/Hz, on the recording's `frequency_hz`. Empty if there is none.
    density: NDArray[np.float32]
    score: float | None
    # Why this channel has no score: dead, clipped, at the noise floor, absent from the baseline.
    reason: str | None


@dataclass(frozen=True)
class RecordingResult:
    """One recording against its baseline. The verdict uses nothing that was saved after it."""

    sequence: int
    step: str
    repeat: int
    is_baseline: bool
    # Names the recordings that share a baseline, a latent map and modes. Most runs have one series.
    series: str
    frequency_hz: NDArray[np.floating]
    channels: tuple[ChannelResult, ...]
    # 1 is the alarm threshold. Where `score` and `alarm` are None, `reason` says why.
    score: float | None
    alarm: bool | None
    reason: str | None
    # The baseline lies at the origin.
    latent: tuple[float, float, float] | None
    # Root mean square change of the spectrum's shape, the part outside the latent map included.
    drift_db: float | None
    # One for each mode of the series, in the order of `VibrationStudy.modes`; None where it was not seen.
    natural_frequencies_hz: tuple[float | None, ...]


@dataclass(frozen=True)
class ModeTrack:
    """One natural frequency, at each step where it was seen. `number` counts from 1 within the series."""

    series: str
    number: int
    baseline_hz: float
    steps: tuple[str, ...]
    frequency_hz: tuple[float, ...]

    @property
    def change_percent(self) -> tuple[float, ...]:
        return tuple(100 * (frequency_hz / self.baseline_hz - 1) for frequency_hz in self.frequency_hz)


@dataclass(frozen=True)
class StepResult:
    """All the recordings of one step, read together."""

    step: str
    score: float | None
    alarm: bool | None
    drift_db: float | None
    summary: str


@dataclass(frozen=True)
class VibrationStudy:
    """Recordings in order of saving, steps in the run's order. All are empty for a run without vibration."""

    recordings: tuple[RecordingResult, ...] = ()
    steps: tuple[StepResult, ...] = ()
    modes: tuple[ModeTrack, ...] = ()
    summary: str = ""
