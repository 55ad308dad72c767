"""What results are drawn against: the steps, their loads, their times or a reading."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from ...acquisition import ReadingChannel, Recording, Step, Sweep

BY_STEP, BY_LOAD, BY_TIME = "by step", "by load", "by time"
# Steps count as timed if this many intervals, and most of all, lie this near the usual one.
_FEWEST_INTERVALS, _INTERVAL_TOLERANCE, _REGULAR_SHARE = 4, 0.1, 0.75


@dataclass(frozen=True)
class StepAxis:
    name: str
    label: str
    # [step], and NaN where a step has none.
    places: NDArray[np.floating]

    @classmethod
    def of_steps(cls, count: int) -> "StepAxis":
        return cls(BY_STEP, "Step", np.arange(count, dtype=float))


def step_axes(
    steps: Sequence[Step],
    loads_kn: NDArray[np.floating] | None,
    measurements: Sequence[Mapping[str, Sequence[Sweep | Recording]]],
    channels: Sequence[ReadingChannel],
) -> dict[str, StepAxis]:
    """By name: the steps, and whatever else tells some of them apart. `measurements` go by step's name."""
    others = [] if loads_kn is None else [StepAxis(BY_LOAD, _load_label(steps), loads_kn)]
    others.append(StepAxis(BY_TIME, "Time (h)", _hours(steps, measurements)))
    others += [axis for channel in channels for axis in _reading_axes(steps, channel)]
    varying = [axis for axis in others if len(np.unique(axis.places[np.isfinite(axis.places)])) > 1]
    return {axis.name: axis for axis in (StepAxis.of_steps(len(steps)), *varying)}


def suited_axis(axes: Mapping[str, StepAxis]) -> StepAxis:
    """The load where it only rises, hours for timed steps at one load, and otherwise the steps."""
    if BY_LOAD in axes:
        return axes[BY_LOAD if (np.diff(axes[BY_LOAD].places) > 0).all() else BY_STEP]
    return axes[BY_TIME if BY_TIME in axes and _is_timed(axes[BY_TIME].places) else BY_STEP]


def _is_timed(hours: NDArray[np.floating]) -> bool:
    intervals_h = np.diff(hours[np.isfinite(hours)])
    regular = np.isclose(intervals_h, np.median(intervals_h), _INTERVAL_TOLERANCE, 0).sum()
    needed = max(_FEWEST_INTERVALS, _REGULAR_SHARE * len(intervals_h))
    return bool((intervals_h > 0).all() and regular >= needed)


def _load_label(steps: Sequence[Step]) -> str:
    reached = {step.applied_load_kn is not None for step in steps[1:]}
    if len(reached) > 1:
        return "Load, reached or planned (kN)"
    return "Load reached (kN)" if True in reached else "Planned load (kN)"


def _hours(
    steps: Sequence[Step], measurements: Sequence[Mapping[str, Sequence[Sweep | Recording]]]
) -> NDArray[np.floating]:
    """To each step's first measurement. The step's own time may be only that of an import."""

    def first_s(step: Step) -> float:
        times = [own[0].time_utc for by_step in measurements if (own := by_step.get(step.name))]
        return min((datetime.fromisoformat(time).timestamp() for time in times if time), default=np.nan)

    times_s = np.array([first_s(step) for step in steps], float)
    return (times_s - np.fmin.reduce(times_s, initial=np.inf)) / 3600


def _reading_axes(steps: Sequence[Step], channel: ReadingChannel) -> list[StepAxis]:
    name = channel.name
    values = {"when measured": [step.readings.get(name) for step in steps]}
    if channel.kind not in ("temperature", "humidity") and any(name in s.peak_readings for s in steps):
        # A baseline had no loading, so it is its own peak.
        values["at peak"] = [
            step.peak_readings.get(name, None if index or step.load_kn else step.readings.get(name))
            for index, step in enumerate(steps)
        ]
    unit = f" ({channel.unit})" * bool(channel.unit)
    return [
        StepAxis(f"by {name} {moment}", f"{name} {moment}{unit}", np.array(places, float))
        for moment, places in values.items()
    ]
