"""Weighs a test's recordings, a step at a time."""

from collections.abc import Mapping, Sequence

import numpy as np

from ....acquisition import InputError, Recording, Run
from ....acquisition.geometry import along_row_m
from ..evidence import Estimate
from ..limits import Limits
from .describing import RecordingEvidence, without_responses
from .reading import OUTSIDE_BAND, ReadRecording, read_recording
from .series import RecordingSeries


class RecordingDetector:
    """The `Detector` for recordings, by these `limits`.

    `band_hz` is (low, high): only frequencies within it count. `dropped_modes_hz` names modes that give no
    evidence.
    """

    def __init__(
        self,
        band_hz: tuple[float, float] | None = None,
        dropped_modes_hz: Sequence[float] = (),
        limits: Limits | None = None,
    ) -> None:
        if band_hz and not 0 <= band_hz[0] < band_hz[1]:
            raise InputError(f"A band runs from low to high, not from {band_hz[0]:g} to {band_hz[1]:g} Hz.")
        self._band_hz, self._dropped_hz = band_hz, tuple(dropped_modes_hz)
        self._limits = limits or Limits()
        self.restart()

    def restart(self) -> None:
        self._step: str | None = None
        # By the baseline step that the run gives their recordings, channels and own baseline step.
        self._series: dict[tuple[str, tuple[str, ...], str], RecordingSeries] = {}
        self._reads: dict[int, ReadRecording] = {}
        self._changes: dict[int, Estimate] = {}

    def hindsight(self) -> Mapping[int, Estimate]:
        """Later steps do not revise a recording's shifts."""
        return self._changes

    def weigh(self, run: Run, measurements: Sequence[Recording]) -> list[RecordingEvidence]:
        """In the order of the recordings. One with accelerometers of several series gives one for each."""
        if not measurements:
            return []
        recordings = [recording for recording in measurements if recording.sensors]
        if (step := measurements[0].step) != self._step:
            for series in self._series.values():
                series.close_step()
            self._step, self._reads = step, {}
        for sequence in self._reads:
            self._changes.pop(sequence, None)
        step_c = next(each.temperature_c for each in run.steps if each.name == step)
        self._reads = {recording.sequence: self._read(run, recording, step_c) for recording in recordings}
        self._check_band()
        self._assign_series(run, recordings)

        evidence = [without_responses(each) for each in measurements if each.sequence not in self._reads]
        for (given_baseline, *_), series in self._series.items():
            reads = [
                read
                for read in self._reads.values()
                if read.recording.baseline_step == given_baseline
                and set(read.channels) & set(series.channels)
            ]
            if series.baseline_step == step:
                evidence += series.weigh_baseline(reads)
            else:
                evidence += series.weigh_step(reads, _positions(run, series.channels))
        self._changes |= {
            each.sequence: each.change_percent for each in evidence[::-1] if each.change_percent
        }
        order = {recording.sequence: index for index, recording in enumerate(measurements)}
        return sorted(evidence, key=lambda each: order[each.sequence])

    def _read(self, run: Run, recording: Recording, step_c: float | None) -> ReadRecording:
        temperature_c = step_c if recording.temperature_c is None else recording.temperature_c
        known = self._reads.get(recording.sequence)
        if known and (known.recording, known.temperature_c) == (recording, temperature_c):
            return known
        return read_recording(run, recording, temperature_c, self._band_hz)

    def _check_band(self) -> None:
        reads = [*self._reads.values()]
        is_first = all(series.baseline_step == self._step for series in self._series.values())
        if self._band_hz and reads and is_first and all(read.flaw == OUTSIDE_BAND for read in reads):
            raise InputError(
                f"The band from {self._band_hz[0]:g} to {self._band_hz[1]:g} Hz holds too little of the "
                f"recordings' spectra, which end at {reads[0].recording.sample_rate_hz / 2:g} Hz. Widen it."
            )

    def _assign_series(self, run: Run, recordings: Sequence[Recording]) -> None:
        """Accelerometers that have no baseline yet take this step for theirs."""
        earlier = self._series
        self._series = {key: series for key, series in earlier.items() if series.baseline_step != self._step}
        for recording in recordings:
            taken = {
                name for given, names, _ in self._series if given == recording.baseline_step for name in names
            }
            if new := tuple(name for name in recording.sensors if name not in taken):
                channels = (
                    tuple(sorted(new, key=along.__getitem__)) if (along := _positions(run, new)) else new
                )
                key = recording.baseline_step, channels, recording.step
                self._series[key] = earlier.get(key) or RecordingSeries(
                    channels, recording.step, self._limits, self._dropped_hz
                )


def _positions(run: Run, channels: tuple[str, ...]) -> dict[str, float] | None:
    """Along their row, and None on a grid. Without a distinct one each, they are evenly spaced in order."""
    known = {sensor.name: sensor.position_m for sensor in run.accelerometers}
    positions_m = along_row_m([at_m for name in channels if (at_m := known.get(name)) is not None])
    if positions_m is None:
        return None
    if len(set(positions_m)) < len(channels):
        positions_m = np.arange(len(channels), dtype=float).tolist()
    return dict(zip(channels, positions_m, strict=True))
