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
    """Neighbours share an end point, so no segment is ever left with a single one."""
    segments, start = [], 0
    while start < frequency_hz.size - 1:
        count = min(max_points, frequency_hz.size - start)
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
