"""What a run's vibration showed, as plain data for the window, the report and `analyze`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..verdicts.vibration import ChannelReading


@dataclass(frozen=True)
class RecordingResult:
    """One recording, for one series. Its status is in the verdicts, under the same `sequence`."""

    sequence: int
    step: str
    repeat: int
    is_baseline: bool
    # Names the accelerometers that share a baseline, modes and a latent map. Most runs have one series.
    series: str
    frequency_hz: NDArray[np.float32]
    channels: tuple[ChannelReading, ...]
    # 1 is the threshold. Where it is None, `reason` says why.
    score: float | None
    reason: str | None
    # The baseline lies at the origin. None until `with_latent_drift` has placed it.
    latent: tuple[float, float, float] | None
    # Root mean square change of the spectra's shape, the part outside the latent map included.
    drift_db: float | None
    # One for each mode of the series, from the step's recordings so far; None where it is lost.
    natural_frequencies_hz: tuple[float | None, ...]


@dataclass(frozen=True)
class ModeTrack:
    """One mode at every step where its series has a usable recording, the baseline first.

    The values are None where the mode is lost. `number` counts from 1 within the series.
    """

    series: str
    number: int
    baseline_hz: float
    steps: tuple[str, ...]
    frequency_hz: tuple[float | None, ...]
    # Standard errors.
    frequency_error_hz: tuple[float | None, ...]
    damping_percent: tuple[float | None, ...]
    # In order along the specimen.
    channels: tuple[str, ...]
    # [step][channel], the largest value ±1, signed like the baseline's. None at a channel that was left out.
    shapes: tuple[tuple[float | None, ...] | None, ...]

    @property
    def change_percent(self) -> tuple[float | None, ...]:
        return tuple(None if hz is None else 100 * (hz / self.baseline_hz - 1) for hz in self.frequency_hz)


@dataclass(frozen=True)
class VibrationStudy:
    """Recordings in order of step and saving. Both are empty for a run without vibration."""

    recordings: tuple[RecordingResult, ...] = ()
    modes: tuple[ModeTrack, ...] = ()
