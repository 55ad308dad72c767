"""Puts what was found in one recording into the fields and words of its evidence."""

from collections.abc import Mapping

import numpy as np

from ....acquisition import Recording
from ...modal.settings import SETTINGS as MODAL
from ..evidence import Evidence
from .baseline import RecordingBaseline
from .comparison import StepComparison
from .details import ChannelReading, RecordingDetails
from .location import ChangePlace
from .reading import ChannelFault, ReadRecording, samples_read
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
        notes=_notes(read, used),
    )


def _notes(read: ReadRecording, used: tuple[str, ...]) -> tuple[str, ...]:
    clipped = [name for name in read.lightly_clipped if name in used]
    notes = [f"Accelerometer {name} clipped in a few samples, and was used." for name in clipped]
    recording = read.recording
    if recording.sample_count > (count := samples_read(recording)):
        notes.append(f"Of longer recordings, the first {count / recording.sample_rate_hz:.3g} s are used.")
    return tuple(notes)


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
    baseline: RecordingBaseline, comparison: StepComparison, read: ReadRecording
) -> tuple[str, ...]:
    steady = np.flatnonzero(baseline.is_steady).tolist()
    if not steady:
        return ("the baseline shows no steady mode, so only a large change would show",)
    in_range = [index for index in steady if baseline.modes[index].frequency_hz < read.band_hz[1]]
    spots = []
    if len(in_range) < len(steady):
        spots.append(f"the sample rate is too low for the modes above {read.band_hz[1]:.4g} Hz")
    if any(sign.score > 1 for sign in comparison.signs):
        return tuple(spots)
    lost = [index for index in in_range if comparison.modes[index] is None]
    if len(lost) > len(in_range) * _MOST_LOST:
        return (*spots, "most of the baseline's modes could not be followed")
    clear = [
        baseline.modes[index]
        for index in lost
        if all(
            (mode := repeat[index]) and mode.prominence_db >= MODAL.clear_db for repeat in baseline.repeats
        )
    ]
    return (
        *spots,
        *(f"the strong mode at {mode.frequency_hz:.4g} Hz could not be followed" for mode in clear[:1]),
    )


def place_in_words(
    placement: ChangePlace | None, along: tuple[str, ...]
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


def doubt_of(
    comparison: StepComparison, model: ShiftModel, rates: Rates
) -> tuple[str | None, tuple[str, ...]]:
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
