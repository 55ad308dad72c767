"""Cuts a run's recordings into the windows that the classifier works on."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from ...acquisition import InputError, Recording, Run, ordinal

_USUAL_WINDOW_S = 8.0
_SHORTEST_WINDOW, _SHORTEST_DEFAULT, _LONGEST_WINDOW = 32, 256, 1 << 20
# By default, windows are shortened until each state has this many.
_WINDOWS_A_STATE = 8
# Rates worked out from a time column differ in their last digits.
_RATE_TOLERANCE = 1e-3
# After this long the weather, the traffic and perhaps the mounting of the sensors are no longer the same.
_PAUSE_BETWEEN_SITTINGS_S = 3600


@dataclass(frozen=True)
class WindowLayout:
    """How windows are cut. A saved model keeps it, so that another run is cut alike."""

    channels: tuple[str, ...]
    units: tuple[str, ...]
    sample_rate_hz: float
    length: int

    def __str__(self) -> str:
        duration_s = self.length / self.sample_rate_hz
        return f"{duration_s:.3g} s of {', '.join(self.channels)} at {self.sample_rate_hz:.6g} Hz"


@dataclass(frozen=True)
class Take:
    """What was recorded at one step and repeat. Imported channels may each be a recording of their own."""

    step: str
    repeat: int
    state: str
    # Numbered through the run. A sitting ends with its step, or with a long pause.
    sitting: int
    by_channel: dict[str, Recording]

    def __str__(self) -> str:
        return f"{self.step} ({ordinal(self.repeat)} recording)"

    def sample_count(self, channels: Sequence[str]) -> int:
        return min(self.by_channel[name].sample_count if name in self.by_channel else 0 for name in channels)

    def units(self, channels: Sequence[str]) -> tuple[str, ...]:
        found = [self.by_channel[name] for name in channels]
        return tuple(
            each.units[each.channels.index(name)] for name, each in zip(channels, found, strict=True)
        )

    def mismatch(self, layout: WindowLayout, same_units: bool) -> str | None:
        """Why no window can be cut from it, if so."""
        for name in layout.channels:
            if name not in self.by_channel:
                return f"has no channel {name}"
            if not _same_rate(rate_hz := self.by_channel[name].sample_rate_hz, layout.sample_rate_hz):
                return f"is sampled at {rate_hz:.6g} Hz"
        if same_units and self.units(layout.channels) != layout.units:
            return f"is in {', '.join(self.units(layout.channels))}, not {', '.join(layout.units)}"
        return "is shorter than a window" if self.sample_count(layout.channels) < layout.length else None

    def starts(self, layout: WindowLayout) -> range:
        return range(0, self.sample_count(layout.channels) - layout.length + 1, layout.length)

    def windows(self, run: Run, layout: WindowLayout, starts: Sequence[int]) -> Iterator[NDArray[np.float32]]:
        """[channel, sample] from each start, but for those with a gap."""
        sources = {self.by_channel[name].sequence: self.by_channel[name] for name in layout.channels}
        for start in starts:
            rows = {
                name: row
                for recording in sources.values()
                for name, row in zip(
                    recording.channels, run.samples(recording, start, start + layout.length), strict=True
                )
            }
            window = np.array([rows[name] for name in layout.channels], np.float32)
            if np.isfinite(window).all():
                yield window


def list_takes(run: Run) -> list[Take]:
    states = {step.name: step.state or step.name for step in run.steps}
    takes: dict[tuple[str, int], Take] = {}
    sittings = _number_sittings(run.recordings)
    for recording in run.recordings:
        key = recording.step, recording.repeat
        take = takes.setdefault(key, Take(*key, states[recording.step], sittings[recording.sequence], {}))
        take.by_channel.update(dict.fromkeys(recording.channels, recording))
    if not takes:
        raise InputError(
            f"{run.path.name} has no vibration recordings. Add accelerometers to the plan, or import some."
        )
    return list(takes.values())


def _number_sittings(recordings: Sequence[Recording]) -> dict[int, int]:
    """By `Recording.sequence`. A recording with no time belongs to its step's first sitting."""
    starts_s = {
        each.sequence: datetime.fromisoformat(each.time_utc).timestamp()
        for each in recordings
        if each.time_utc
    }
    numbers: dict[tuple[str, int], int] = {}
    pauses: Counter[str] = Counter()
    ends_s: dict[str, float] = {}
    sittings = {}
    for recording in sorted(recordings, key=lambda each: starts_s.get(each.sequence, -math.inf)):
        step = recording.step
        if (start_s := starts_s.get(recording.sequence)) is not None:
            pauses[step] += start_s - ends_s.get(step, start_s) > _PAUSE_BETWEEN_SITTINGS_S
            ends_s[step] = start_s + recording.sample_count / recording.sample_rate_hz
        sittings[recording.sequence] = numbers.setdefault((step, pauses[step]), len(numbers))
    return sittings


def choose_layout(
    takes: Sequence[Take], channels: Sequence[str] = (), window_s: float | None = None
) -> WindowLayout:
    """By default, the channels at the commonest rate that every state has."""
    everywhere = [(name, recording) for take in takes for name, recording in take.by_channel.items()]
    names = list(dict.fromkeys(name for name, _ in everywhere))
    if absent := [name for name in channels if name not in names]:
        raise InputError(f"There is no channel {absent[0]!r}. The run has {', '.join(names)}.")
    if not channels:
        # A hammer's or a shaker's force would tell the sitting, and nothing of the structure.
        names = list(dict.fromkeys(name for name, each in everywhere if name in each.sensors)) or names
    rates = Counter(recording.sample_rate_hz for name, recording in everywhere if name in (channels or names))
    rate_hz = rates.most_common(1)[0][0]
    states: dict[str, set[str]] = {name: set() for name in names}
    for take in takes:
        for name, recording in take.by_channel.items():
            if name in states and _same_rate(recording.sample_rate_hz, rate_hz):
                states[name].add(take.state)
    most = max(map(len, states.values()))
    channels = tuple(dict.fromkeys(channels or [name for name in names if len(states[name]) == most]))

    complete = [take for take in takes if take.sample_count(channels)]
    if not complete or not all(states[name] for name in channels):
        raise InputError(
            f"{', '.join(channels)} were never recorded together at one rate. Choose with --channel."
        )
    length = _default_length(complete, channels, rate_hz) if window_s is None else window_s * rate_hz
    if not _SHORTEST_WINDOW <= length <= _LONGEST_WINDOW:
        raise InputError(
            f"A window needs {_SHORTEST_WINDOW} to {_LONGEST_WINDOW} samples. At {rate_hz:.6g} Hz it "
            f"has {length:.0f}. Change --window-s, or use longer recordings."
        )
    return WindowLayout(channels, complete[0].units(channels), rate_hz, round(length))


def _default_length(takes: Sequence[Take], channels: Sequence[str], rate_hz: float) -> int:
    counts: dict[str, list[int]] = {}
    for take in takes:
        counts.setdefault(take.state, []).append(take.sample_count(channels))
    # One recording that was cut short must not set the length for all.
    typical = min(int(np.quantile(each, 0.25, method="higher")) for each in counts.values())
    length = min(round(_USUAL_WINDOW_S * rate_hz), typical, _LONGEST_WINDOW)
    while length >= 2 * _SHORTEST_DEFAULT and any(
        sum(count // length for count in each) < _WINDOWS_A_STATE for each in counts.values()
    ):
        length //= 2
    return length


def _same_rate(first_hz: float, second_hz: float) -> bool:
    return math.isclose(first_hz, second_hz, rel_tol=_RATE_TOLERANCE)
