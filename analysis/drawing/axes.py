"""What results are drawn against: the steps, their loads, their times or a reading."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...acquisition import ReadingChannel
from .step_table import StepTable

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


def step_axes(table: StepTable, channels: Sequence[ReadingChannel]) -> dict[str, StepAxis]:
    """By name: the steps, and whatever else tells some of them apart. `channels` are those of the table."""
    loads_kn = differing_loads_kn(table)
    others = [] if loads_kn is None else [StepAxis(BY_LOAD, _load_label(table), loads_kn)]
    hours = (table.time_s - np.fmin.reduce(table.time_s, initial=np.inf)) / 3600
    others.append(StepAxis(BY_TIME, "Time (h)", hours))
    others += [axis for at, channel in enumerate(channels) for axis in _reading_axes(table, at, channel)]
    varying = [axis for axis in others if len(np.unique(axis.places[np.isfinite(axis.places)])) > 1]
    return {axis.name: axis for axis in (StepAxis.of_steps(len(hours)), *varying)}


def differing_loads_kn(table: StepTable) -> NDArray[np.floating] | None:
    """Each step's load: as typed, measured or planned. None unless the steps have loads that differ."""
    if len(table.load_kn) < 2 or np.isnan(table.load_kn[1:]).any():
        return None
    known = np.nan_to_num(table.load_kn)
    # A monitoring run stays at one load, and only time tells its steps apart.
    return known if len(np.unique(known)) > max(1, len(known) // 10) else None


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


def _load_label(table: StepTable) -> str:
    is_reached = np.isfinite(table.applied_load_kn[1:])
    if is_reached.all():
        return "Load reached (kN)"
    return "Load, reached or planned (kN)" if is_reached.any() else "Planned load (kN)"


def _reading_axes(table: StepTable, column: int, channel: ReadingChannel) -> list[StepAxis]:
    readings, peaks = table.readings[:, column], table.peak_readings[:, column].copy()
    values = {"when measured": readings}
    if channel.kind not in ("temperature", "humidity") and np.isfinite(peaks).any():
        # A baseline had no loading, so it is its own peak.
        if np.isnan(peaks[0]) and not np.nan_to_num(table.load_kn[0]):
            peaks[0] = readings[0]
        values["at peak"] = peaks
    name, unit = channel.name, f" ({channel.unit})" * bool(channel.unit)
    return [StepAxis(f"by {name} {when}", f"{name} {when}{unit}", places) for when, places in values.items()]
