"""Finds the peak of a loading in its log, and says when the log cannot have seen it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...readings import ReadingChannel, ReadingKind, first_channel
from ...records import ReadingLog

# Below this share of what was wanted, the specimen was loaded before the log began, or the sensor is dead.
_SEEN_SHARE = 0.1
# Above this share, a peak is believed although the log has a gap.
_REACHED_SHARE = 0.9
# A load within this share of its range from the lowest has come down.
_DOWN_SHARE = 0.02


@dataclass(frozen=True)
class LoadingPeak:
    """Either all channels' values at the peak, or why there are none."""

    values: dict[str, float]
    problem: str = ""


def loading_peak(
    log: ReadingLog,
    channels: Sequence[ReadingChannel],
    wanted: tuple[ReadingKind, float | None],
    longest_gap_s: float,
    starts_loaded: bool = False,
    forgives_gaps: bool = True,
) -> LoadingPeak:
    """`wanted` is the load in kN, or the deflection in mm, that the loading should have reached."""
    leader = first_channel(channels, "load") or first_channel(channels, "deflection")
    if leader is None:
        return LoadingPeak({})
    sizes = np.abs(log.values[leader.name])
    if np.isnan(sizes).all():
        return LoadingPeak({}, f"{leader.name} was not read during the loading")
    first = _end_of_unloading(sizes) if starts_loaded else 0
    share = _share_reached(log, first, first_channel(channels, wanted[0]), wanted[1])
    if share is not None and share < _SEEN_SHARE:
        return LoadingPeak({}, f"the log saw only {share:.0%} of the loading")
    has_gap = np.isnan(sizes).any() or (np.diff(log.time_s) > longest_gap_s).any()
    if has_gap and not (forgives_gaps and share is not None and share >= _REACHED_SHARE):
        return LoadingPeak({}, f"{leader.name} was not read all through the loading")
    row = first + np.nanargmax(sizes[first:])
    values = {name: float(values[row]) for name, values in log.values.items()}
    return LoadingPeak({name: value for name, value in values.items() if np.isfinite(value)})


def _end_of_unloading(sizes: np.ndarray) -> int:
    """The load that was held for the step before is no peak of this one."""
    lowest, highest = np.nanmin(sizes), np.nanmax(sizes)
    if highest > (1 + _DOWN_SHARE) * sizes[np.isfinite(sizes)][0]:
        return 0
    return int(np.argmax(sizes <= lowest + _DOWN_SHARE * (highest - lowest)))


def _share_reached(
    log: ReadingLog, first: int, channel: ReadingChannel | None, wanted: float | None
) -> float | None:
    if not (channel and wanted) or np.isnan(sizes := np.abs(log.values[channel.name][first:])).all():
        return None
    return (channel.standard(float(np.nanmax(sizes))) or 0) / abs(wanted)
