"""Finds where a run went past a user's limit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from ...acquisition import InputError, ReadingChannel, Run, name_key
from ...acquisition.plans import stages_of
from ...acquisition.typed import typed_number
from ..verdicts import Verdicts
from .limits import CHANGE, PERIODS_S, UserLimit
from .message import Message
from .news import is_settled

# A value that hovers at its limit is no news until it has kept within it for this long.
_QUIET_S = 3600

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class _WatchedValues:
    """In the order of time. `values` is [channel, sample], and NaN where a channel has none."""

    time_s: Floats
    step: NDArray[np.str_]
    values: Floats


def _limited_channel(limit: UserLimit, run: Run) -> ReadingChannel | None:
    """None for the patches' change. Raises InputError if the limit does not fit this run."""
    plan = run.plan
    channels = [reading.reading_channel() for reading in plan.readings] if plan else []
    channel = next((each for each in channels if name_key(each.name) == name_key(limit.name)), None)
    if channel is None and (name_key(limit.name) != CHANGE or not (plan and plan.sensors)):
        names = ", ".join(each.name for each in channels) or "none"
        raise InputError(
            f'The limit "{limit}" is not watched: this test has no such reading. It has: {names}.'
        )
    return channel


def _threshold(limit: UserLimit, unit: str) -> float:
    """The limit's value in `unit`. Raises InputError if its own cannot be converted."""
    if not limit.unit or name_key(limit.unit) == name_key(unit.replace(" ", "")):
        return limit.value
    try:
        value, zero = (typed_number(f"{each!r} {limit.unit}", unit) for each in (limit.value, 0))
    except InputError:
        raise InputError(
            f'The limit "{limit}" is not watched: in this test {limit.name} is in {unit}.'
        ) from None
    # A rate is a difference, in which a temperature scale's zero cancels.
    return value - zero if limit.period else value


def crossings(limit: UserLimit, run: Run, verdicts: Verdicts | None) -> Iterator[Message]:
    """One for each time that the run went past the limit."""
    channel, plan = _limited_channel(limit, run), run.plan
    threshold = _threshold(limit, channel.unit if channel else "%")
    began_s = {s.name: datetime.fromisoformat(s.time_utc).timestamp() for s in run.steps if s.time_utc}
    # The timed steps under one load are one hold, named by their step in the plan.
    holds = {stage.name: stage.planned_step for stage in stages_of(plan)} if plan else {}
    samples = _readings(run, channel.name, began_s) if channel else _changes(verdicts, began_s)
    if not samples.time_s.size:
        return
    values = _rates(samples, PERIODS_S[limit.period], holds, began_s) if limit.period else samples.values
    # Of several patches the largest counts, so "below" means that all of them are.
    values = np.fmax.reduce(values)
    is_past = values > threshold if limit.is_upper else values < threshold
    past_s, past_hold, is_armed = -math.inf, None, True
    for span in _spans(samples.step):
        step = str(samples.step[span.start])
        hold, past = holds.get(step, step), np.flatnonzero(is_past[span]) + span.start
        if past.size:
            if is_armed:
                text = _crossing_text(limit, channel, values[past[0]], step)
                yield Message(f"limit {limit} {step} {samples.time_s[span.start]:.0f}", "Limit passed", text)
            past_s, past_hold, is_armed = samples.time_s[past[-1]], hold, False
        elif np.isfinite(values[span]).any():
            is_armed |= hold != past_hold or samples.time_s[span.stop - 1] - past_s >= _QUIET_S


def _crossing_text(limit: UserLimit, channel: ReadingChannel | None, value: float, step: str) -> str:
    name, unit = (channel.name, channel.unit) if channel else ("The patches' largest change", "%")
    said = (
        f"moved by {value:.4g} {unit} in the last {limit.period}"
        if limit.period
        else f"is {value:.4g} {unit}"
    )
    return f'{name} {said}{f", at step {step}" if step else ""}. Your limit: "{limit}".'


def _spans(labels: NDArray[np.str_]) -> list[slice]:
    """Each stretch of equal labels."""
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), labels.size]
    return list(map(slice, edges[:-1], edges[1:]))


def _readings(run: Run, name: str, began_s: dict[str, float]) -> _WatchedValues:
    """As logged by a meter, or else as typed for each step and its peak."""
    if any(channel.name == name for channel in run.reading_channels):
        log = run.reading_log([name])
        if log.time_s.size:
            return _WatchedValues(log.time_s, log.step, log.values[name][np.newaxis])
    typed = [
        (began_s[step.name] - earlier_s, step.name, values[name])
        for step in run.steps
        for values, earlier_s in ((step.peak_readings, 1e-3), (step.readings, 0))
        if name in values and step.name in began_s
    ]
    time_s, steps, values = zip(*typed, strict=True) if typed else ((), (), ())
    return _WatchedValues(np.array(time_s), np.array(steps, str), np.array([values], float))


def _changes(verdicts: Verdicts | None, began_s: dict[str, float]) -> _WatchedValues:
    """Each patch's change as the verdicts give it, at the steps where it was judged."""
    sizes = {
        name: {p.sensor: p.change_percent.value for p in step.ranking if p.is_judged and p.change_percent}
        for name, step in (verdicts.steps if verdicts else {}).items()
        if name in began_s and is_settled(step)
    }
    sizes = {name: of_patches for name, of_patches in sizes.items() if of_patches}
    patches = {patch for of_patches in sizes.values() for patch in of_patches}
    values = [[of_patches.get(patch, math.nan) for of_patches in sizes.values()] for patch in patches]
    return _WatchedValues(
        np.array([began_s[name] for name in sizes]), np.array(list(sizes), str), np.array(values)
    )


def _rates(
    samples: _WatchedValues, period_s: float, holds: dict[str, str], began_s: dict[str, float]
) -> Floats:
    """|value(t) - value(t - period)|, where both lie within one hold. Loading is not creep."""
    rates = np.full(samples.values.shape, np.nan)
    in_hold: dict[str, list[NDArray[np.intp]]] = {}
    for span in _spans(samples.step):
        step = str(samples.step[span.start])
        begun = np.flatnonzero(samples.time_s[span] >= began_s.get(step, math.inf)) + span.start
        in_hold.setdefault(holds.get(step, step), []).append(begun)
    for indices in map(np.concatenate, in_hold.values()):
        for values, rate in zip(samples.values, rates, strict=True):
            if (known := indices[np.isfinite(values[indices])]).size:
                time_s = samples.time_s[known]
                before = np.interp(time_s - period_s, time_s, values[known], left=np.nan)
                rate[known] = np.abs(values[known] - before)
    return rates
