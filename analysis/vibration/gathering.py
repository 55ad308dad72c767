"""Gathers the evidence on a run's recordings into spectra and mode tracks. Nothing is judged here."""

import math
from collections.abc import Iterator, Sequence

from ..modal import Mode
from ..verdicts.evidence import Evidence
from ..verdicts.vibration import RecordingDetails
from .findings import ModeTrack, RecordingResult, VibrationStudy


def gather_vibration(evidence: Sequence[Evidence[RecordingDetails]]) -> VibrationStudy:
    """`evidence` is the detector's, in the order of steps. Quick enough to repeat for every new recording."""
    last_of_steps: dict[str, dict[str, RecordingDetails]] = {}
    for each in evidence:
        if each.details.modes:
            last_of_steps.setdefault(each.details.series, {})[each.step] = each.details
    tracks = [track for series, steps in last_of_steps.items() for track in _tracks(series, steps)]
    return VibrationStudy(tuple(map(_recording_result, evidence)), tuple(tracks))


def _recording_result(evidence: Evidence[RecordingDetails]) -> RecordingResult:
    details, reason = evidence.details, None
    if evidence.flaw:
        reason = f"It was not used: {evidence.flaw}."
    elif evidence.is_baseline:
        reason = "It is part of the baseline."
    return RecordingResult(
        sequence=evidence.sequence,
        step=evidence.step,
        repeat=details.repeat,
        is_baseline=evidence.is_baseline,
        series=details.series,
        frequency_hz=details.frequency_hz,
        channels=details.channels,
        score=evidence.score,
        reason=reason,
        latent=None,
        drift_db=details.drift_db,
        natural_frequencies_hz=tuple(mode and mode.frequency_hz for mode in details.modes),
    )


def _tracks(series: str, steps: dict[str, RecordingDetails]) -> Iterator[ModeTrack]:
    channels = next(iter(steps.values())).shape_channels
    for number, modes in enumerate(zip(*(details.modes for details in steps.values()), strict=True), 1):
        yield ModeTrack(
            series=series,
            number=number,
            baseline_hz=modes[0].frequency_hz,
            steps=tuple(steps),
            frequency_hz=tuple(mode and mode.frequency_hz for mode in modes),
            frequency_error_hz=tuple(mode and mode.frequency_error_hz for mode in modes),
            damping_percent=tuple(mode and mode.damping_percent for mode in modes),
            channels=channels,
            shapes=tuple(mode and _shape(mode) for mode in modes),
        )


def _shape(mode: Mode) -> tuple[float | None, ...]:
    return tuple(None if math.isnan(value) else value for value in mode.shape.tolist())
