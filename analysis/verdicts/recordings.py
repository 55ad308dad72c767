"""Evidence from the study of peaks and spectral shape."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from ...acquisition import Recording, Run
from ..modal import Mode
from .evidence import Estimate, Evidence
from .vibration import ChannelReading, RecordingDetails


class RecordingDetector:
    def __init__(self, band_hz: tuple[float, float] | None, dropped_modes_hz: Sequence[float]) -> None:
        self.restart()

    def restart(self) -> None:
        self._studied: list[Recording] = []

    def hindsight(self) -> dict[int, Estimate]:
        return {}

    def weigh(self, run: Run, measurements: Sequence[Recording]) -> list[Evidence[RecordingDetails]]:
        from ..vibration.study import study_vibration

        if self._studied != run.recordings:
            self._results = {result.sequence: result for result in study_vibration(run).recordings}
            self._studied = run.recordings
        found, scores = [], []
        for recording in measurements:
            result = self._results[recording.sequence]
            scores += [] if result.score is None else [result.score]
            channels = tuple(
                ChannelReading(
                    c.name, c.unit, c.rms, c.density, "dead" if c.reason else "sound", c.reason, c.score
                )
                for c in result.channels
            )
            shape = np.ones(len(channels))
            modes = tuple(
                Mode(hz, 0.0, 1.0, shape, 0.0) if hz else None for hz in result.natural_frequencies_hz
            )
            is_whole = all(modes) or not result.is_baseline
            details = RecordingDetails(
                result.series,
                recording.repeat,
                result.frequency_hz.astype(np.float32),
                channels,
                recording.channels,
                modes if is_whole else (),
                result.drift_db,
            )
            found.append(
                Evidence(
                    "vibration",
                    recording.sequence,
                    recording.step,
                    recording.channels,
                    recording.baseline_step,
                    details,
                    flaw=None if result.is_baseline else result.reason,
                    score=result.score,
                    confirmed_score=None if result.score is None else median(scores),
                    blind_spots=tuple(c.reason.rstrip(".") for c in channels if c.reason),
                )
            )
        return found
