"""Splitting any frequency grid into the linear or logarithmic sweeps that an analyzer can make."""

from dataclasses import dataclass

import numpy as np

# A grid that was written down to the millihertz still counts as evenly spaced.
GRID_TOLERANCE_HZ = 1.1e-3
# A 4294A widens any logarithmic sweep to this.
LEAST_LOG_SPAN_HZ = 20.0


@dataclass(frozen=True)
class Segment:
    points: slice
    is_logarithmic: bool


def split_grid(frequency_hz: np.ndarray, max_points: int) -> list[Segment]:
    """Each evenly spaced window stands alone. The segments of a long one share their end points."""
    before_hz, middle_hz, after_hz = frequency_hz[:-2], frequency_hz[1:-1], frequency_hz[2:]
    # How far each point is from where a linear and a logarithmic sweep through its neighbours would put it.
    off_hz = np.abs(middle_hz - [(before_hz + after_hz) / 2, np.sqrt(before_hz * after_hz)]).min(axis=0)
    lasts = np.r_[np.flatnonzero(off_hz > 2 * GRID_TOLERANCE_HZ) + 1, frequency_hz.size - 1]
    segments, start = [], 0
    while start < frequency_hz.size:
        # No analyzer sweeps a single point.
        start = min(start, frequency_hz.size - 2)
        stop = int(lasts[np.searchsorted(lasts, start + 1)]) + 1
        segments += _split_window(frequency_hz, start, stop, max_points)
        start = stop
    return segments


def in_tables(segments: list[Segment], max_segments: int, max_points: int) -> list[list[Segment]]:
    """Groups those that an analyzer can sweep in one go: linear ones that do not overlap."""
    tables: list[list[Segment]] = []
    for segment in segments:
        table = tables[-1] if tables else []
        if (
            0 < len(table) < max_segments
            and not (segment.is_logarithmic or table[-1].is_logarithmic)
            and table[-1].points.stop == segment.points.start
            and segment.points.stop - table[0].points.start <= max_points
        ):
            table.append(segment)
        else:
            tables.append([segment])
    return tables


def _split_window(frequency_hz: np.ndarray, start: int, stop: int, max_points: int) -> list[Segment]:
    segments = []
    while start < stop - 1:
        count = min(max_points, stop - start)
        # Any two points are evenly spaced, so this ends.
        while (is_logarithmic := _is_logarithmic(frequency_hz[start : start + count])) is None:
            count = max(2, count // 2)
        segments.append(Segment(slice(start, start + count), is_logarithmic))
        start += count - 1
    return segments


def _is_logarithmic(frequency_hz: np.ndarray) -> bool | None:
    """None where the points are neither a linear nor a logarithmic sweep."""
    first_hz, last_hz = frequency_hz[0], frequency_hz[-1]
    share = np.arange(frequency_hz.size) / (frequency_hz.size - 1)
    if np.abs(first_hz + (last_hz - first_hz) * share - frequency_hz).max() <= GRID_TOLERANCE_HZ:
        return False
    if last_hz - first_hz < LEAST_LOG_SPAN_HZ:
        return None
    if np.abs(first_hz * (last_hz / first_hz) ** share - frequency_hz).max() <= GRID_TOLERANCE_HZ:
        return True
    return None
