"""Fewer points than the data has, for a picture or a fit."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def evenly(count: int, most: int) -> NDArray[np.int64]:
    """At most `most` of `count` indices, evenly spread, the first and the last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def envelope(x: ArrayLike, y: ArrayLike, columns: int = 400) -> tuple[NDArray[Any], NDArray[Any]]:
    """The lowest and highest value in each column of the picture, so that no peak is lost."""
    x, y = np.asarray(x), np.asarray(y, float)
    if len(x) <= 2 * columns:
        return x, y
    starts = np.linspace(0, len(x), columns, endpoint=False).astype(int)
    extremes = np.column_stack([np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)])
    return np.repeat(x[starts], 2), extremes.ravel()
