"""Puts what was found in one recording into the fields and words of its evidence."""

from collections.abc import Mapping

import numpy as np

from ....acquisition import Recording
from ..evidence import Evidence
from .baseline import RecordingBaseline
from .comparison import Comparison
from .details import ChannelReading, RecordingDetails
from .location import Placement
from .reading import ChannelFault, ReadRecording
from .shifts import ShiftModel
from .signs import Rates

RecordingEvidence = Evidence[RecordingDetails]

_MOST_LOST = 2 / 3


def describe(
    read: ReadRecording,
    series: str,
    baseline_step: str,
    channels: tuple[str, ...],
    used: tuple[str, ...],
    faults: Mapping[str, ChannelFault],
    scores: Mapping[str, float],
) -> RecordingEvidence:
    """Evidence without scores, on those of a series' `channels` that the recording holds."""
    recording = read.recording
    present = [name for name in channels if name in read.channels]
    readings = tuple(_reading(read, name, faults.get(name), scores.get(name)) for name in present)
    clauses = tuple(f"accelerometer {name} {faults[name].clause}" for name in present if name in faults)
    frequency_hz = read.response.spectra.frequency_hz if read.response else np.empty(0)
    flaw = read.flaw or " and ".join(clauses[:3]) or "it lacks accelerometers that the baseline's others have"
    return Evidence(
        kind="vibration",
        sequence=recording.sequence,
        step=recording.step,
        sensors=used,
        baseline_step=baseline_step,
        details=RecordingDetails(series, recording.repeat, frequency_hz.astype(np.float32), readings),
        flaw=None if used else flaw,
        blind_spots=clauses if used else (),
        notes=tuple(
            f"Accelerometer {name} clipped in a few samples, and was used."
            for name in read.lightly_clipped
            if name in used
        ),
    )


def without_responses(recording: Recording) -> RecordingEvidence:
    details = RecordingDetails("", recording.repeat, np.empty(0, np.float32), ())
    flaw = "it holds forces but no response"
    return Evidence(
        "vibration", recording.sequence, recording.step, (), recording.baseline_step, details, flaw
    )


def _reading(
    read: ReadRecording, name: str, fault: ChannelFault | None, score: float | None
) -> ChannelReading:
    row = read.channels.index(name)
    density = (
        read.response.spectra.density[row].astype(np.float32) if read.response else np.empty(0, np.float32)
    )
    return ChannelReading(
        name=name,
        unit=read.recording.units[read.recording.channels.index(name)],
        rms=float(read.rms[row]) if np.isfinite(read.rms[row]) else None,
        density=density if (density > 0).all() else density[:0],
        state=fault.state if fault else "sound",
        reason=fault and f"{name} {fault.clause}; {fault.advice}.",
        score=score,
    )


def blind_spots_of_modes(
    baseline: RecordingBaseline, comparison: Comparison, read: ReadRecording
) -> tuple[str, ...]:
    steady = [
        (old, new)
        for old, new, is_steady in zip(baseline.modes, comparison.modes, baseline.is_steady, strict=True)
        if is_steady
    ]
    if not steady:
        return ("the baseline shows no steady mode, so only a large change would show",)
    spots = []
    in_range = [new for old, new in steady if old.frequency_hz < read.band_hz[1]]
    if len(in_range) < len(steady):
        spots.append(f"the sample rate is too low for the modes above {read.band_hz[1]:.4g} Hz")
    lost_count = sum(mode is None for mode in in_range)
    if lost_count > len(in_range) * _MOST_LOST and all(sign.score <= 1 for sign in comparison.signs):
        spots.append("most of the baseline's modes could not be followed")
    return tuple(spots)


def place_in_words(
    placement: Placement | None, along: tuple[str, ...]
) -> tuple[tuple[str, str] | None, tuple[str, ...]]:
    """The neighbours that the change lies between, or else a note if it lies beyond an end."""
    between, notes = None, ()
    stretches = placement.stretches if placement else ()
    verb = "seems to lie" if len(stretches) == 1 else "may also lie"
    for stretch in stretches:
        if 0 <= stretch < len(along) - 1:
            between = along[stretch], along[stretch + 1]
        else:
            end, name = ("first", along[0]) if stretch < 0 else ("last", along[-1])
            notes = (f"The change {verb} beyond {name}, the {end} accelerometer.",)
    return between, notes


def doubt_of(comparison: Comparison, model: ShiftModel, rates: Rates) -> tuple[str | None, tuple[str, ...]]:
    """Why a common shift cannot be confirmed, and a note on a temperature that was not believed."""
    shifts, test, common = comparison.shifts, comparison.test, comparison.common
    notes = ()
    if not model.is_believable(shifts):
        notes = (
            f"The temperature of {shifts.temperature_c:g} °C is too far from the others to be believed.",
        )
    stands_alone = all(sign.confirmed_score <= 1 for sign in comparison.others)
    if not (test and common and common.score > 1 and stands_alone):
        return None, notes
    if rates.weigh(test.chance_in_conditions).score > 1:
        return None, notes
    if np.sign(test.common) * model.beyond_seen(shifts)[0] < 0:
        return f"the day is {'warmer' if test.common < 0 else 'colder'} than any so far", notes
    return f"the excitation is {'stronger' if test.common < 0 else 'weaker'} than any so far", notes
