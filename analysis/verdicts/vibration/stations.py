"""Sensors that stand in pairs, such as on the two sides of each floor, count as one station."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...modal import Mode
from ...modal.mode import Floats

# Two sensors are a pair when their amplitudes differ this many times less than from their other neighbours'.
_TIMES_CLOSER = 3
# Fewer pairs may be chance, as at the middle of a symmetric beam.
_FEWEST_PAIRS = 3


def find_stations(modes: Sequence[Mode], rows: Sequence[int]) -> list[list[int]]:
    """The places in `rows` of each station. A pair moves alike in bending, and oppositely in twist."""
    shapes = np.abs([mode.shape[list(rows)] for mode in modes])
    gaps = np.median(np.abs(np.diff(shapes, axis=1)), axis=0)
    padded = np.pad(gaps, 1, constant_values=np.inf)
    joins_previous = np.r_[False, _TIMES_CLOSER * gaps < np.minimum(padded[:-2], padded[2:])]
    if joins_previous.sum() < max(_FEWEST_PAIRS, len(rows) / 3):
        joins_previous[:] = False
    return [part.tolist() for part in np.split(np.arange(len(rows)), np.flatnonzero(~joins_previous)[1:])]


def at_stations(mode: Mode, rows: Sequence[int], stations: Sequence[Sequence[int]]) -> Mode | None:
    """The mode with one value a station. None if it twists, so that its pairs cancel."""
    shape = mode.shape[list(rows)]
    means: Floats = np.array([shape[list(station)].mean() for station in stations])
    is_bending = means**2 @ [len(station) for station in stations] > shape @ shape / 2
    return replace(mode, shape=means) if is_bending else None
