"""Frequency responses with their coherence, from recordings that hold the force as well."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from ..acquisition import Recording, Run, newtons_in, ordinal

Floats = NDArray[np.floating]

# As a share of the sample rate. Anti-alias filters shape what lies above.
_PASSBAND = 0.4
# A force is a blow if half of its energy is in this share of its samples. Gaussian noise needs 12 %.
_BLOW_SHARE = 0.01
# A steady force is cut into segments, about this many without their overlap, and of at most this length.
_STEADY_SEGMENTS, _LONGEST_SEGMENT = 8, 8192
_SHORTEST_RECORDING = 128
# A response whose last tenth is above this share of its strongest tenth, in RMS, has not died away.
_DIED_AWAY = 0.1


@dataclass(frozen=True)
class FrequencyResponse:
    """Response over force (H1) in one step, averaged over its blows or segments."""

    step: str
    force: str
    channels: tuple[str, ...]
    # Such as "g/N".
    units: tuple[str, ...]
    # The recordings that were averaged.
    repeats: tuple[int, ...]
    # [line], evenly spaced from the first line above zero.
    frequency_hz: Floats = field(repr=False)
    # [channel, line]
    response: NDArray[np.complex128] = field(repr=False)
    # [channel, line], from 0 to 1. None after a single blow, where it would be 1 whatever happened.
    coherence: Floats | None = field(repr=False)
    # [line]: the force's spectrum against its maximum.
    force_db: Floats = field(repr=False)
    notes: tuple[str, ...]


def frequency_responses(run: Run, recordings: Iterable[Recording] | None = None) -> list[FrequencyResponse]:
    """One for each step and set of channels with exactly one force among them, in the order of the steps.

    They are from these `recordings` of the `run`, by default all.
    """
    order = {step.name: index for index, step in enumerate(run.steps)}
    groups: dict[object, list[Recording]] = {}
    for each in run.recordings if recordings is None else recordings:
        if 0 < len(each.sensors) == len(each.channels) - 1:
            groups.setdefault((each.step, each.channels, each.units, each.sample_rate_hz), []).append(each)
    found = (_average(run, group) for group in groups.values())
    return sorted(filter(None, found), key=lambda each: order[each.step])


def response_rows(responses: Iterable[FrequencyResponse]) -> list[dict[str, Any]]:
    """A row for each channel and line."""
    return [
        {
            "step": each.step,
            "force": each.force,
            "channel": channel,
            "frequency_hz": frequency_hz,
            "real": value.real,
            "imaginary": value.imag,
            "unit": each.units[row],
            "coherence": None if each.coherence is None else float(each.coherence[row, line]),
        }
        for each in responses
        for row, channel in enumerate(each.channels)
        for line, (frequency_hz, value) in enumerate(
            zip(each.frequency_hz.tolist(), each.response[row].tolist(), strict=True)
        )
    ]


def _average(run: Run, recordings: Sequence[Recording]) -> FrequencyResponse | None:
    """None if no recording can be used."""
    first = recordings[0]
    force_row = next(row for row, unit in enumerate(first.units) if newtons_in(unit))
    flaws = {each.repeat: _flaw(run.samples(each), each, force_row) for each in recordings}
    usable = [each for each in recordings if not flaws[each.repeat]]
    if not usable:
        return None
    notes = [f"The {ordinal(n)} recording {flaw}, and is left out." for n, flaw in flaws.items() if flaw]

    is_blow = _is_blow(run.samples(usable[0])[force_row])
    counts = [each.sample_count for each in usable]
    length = max(counts) if is_blow else min(min(counts) // _STEADY_SEGMENTS, _LONGEST_SEGMENT)
    lines = slice(1, int(_PASSBAND * length) + 1)
    power = np.zeros((len(first.channels), lines.stop - 1))
    cross = np.zeros_like(power, complex)
    averages, still_ringing = 0, False
    for recording in usable:
        samples = run.samples(recording).astype(np.float64)
        samples[force_row] *= newtons_in(first.units[force_row])
        still_ringing |= is_blow and _still_rings(np.delete(samples, force_row, axis=0))
        for piece in [_without_offset(samples)] if is_blow else _segments(samples, length):
            transform = np.fft.rfft(piece, length)[:, lines]
            cross += transform * transform[force_row].conj()
            power += np.abs(transform) ** 2
            averages += 1
    if still_ringing:
        notes.append("The response had not died away, so peaks may be too low. Record for longer.")

    # A dead channel, or a line that the force lacks, must not divide by zero.
    power = np.maximum(power, np.finfo(float).eps * power.max(axis=1, keepdims=True))
    force_power, others = power[force_row], np.arange(len(power)) != force_row
    with np.errstate(invalid="ignore"):
        coherence = np.nan_to_num(np.abs(cross) ** 2 / (force_power * power)).clip(0, 1)
    return FrequencyResponse(
        step=first.step,
        force=first.channels[force_row],
        channels=first.sensors,
        units=tuple(f"{unit}/N" for row, unit in enumerate(first.units) if row != force_row),
        repeats=tuple(each.repeat for each in usable),
        frequency_hz=np.fft.rfftfreq(length, 1 / first.sample_rate_hz)[lines],
        response=cross[others] / force_power,
        coherence=coherence[others] if averages > 1 else None,
        force_db=10 * np.log10(force_power / force_power.max()),
        notes=tuple(notes),
    )


def _flaw(samples: NDArray[np.floating], recording: Recording, force_row: int) -> str | None:
    if recording.clipped:
        return "is clipped"
    if recording.sample_count < _SHORTEST_RECORDING:
        return "is too short"
    if not np.isfinite(samples).all():
        return "has a gap"
    return None if np.ptp(samples[force_row]) else "has no force"


def _is_blow(force: NDArray[np.floating]) -> bool:
    energy = np.sort((force - np.median(force)) ** 2)
    return bool(energy[-int(np.ceil(_BLOW_SHARE * len(energy))) :].sum() > energy.sum() / 2)


def _without_offset(samples: Floats) -> Floats:
    """A blow starts and ends at rest, so it needs no window, which would add to the damping."""
    return samples - np.median(samples, axis=1, keepdims=True)


def _segments(samples: Floats, length: int) -> Iterator[Floats]:
    window = scipy.signal.get_window("hann", length)
    for start in range(0, samples.shape[1] - length + 1, length // 2):
        segment = samples[:, start : start + length]
        yield window * (segment - segment.mean(axis=1, keepdims=True))


def _still_rings(responses: Floats) -> bool:
    levels = [np.linalg.norm(tenth.std(axis=1)) for tenth in np.array_split(responses, 10, axis=1)]
    return bool(levels[-1] > _DIED_AWAY * max(levels))
