"""Sets names beside their points so that they hide neither one another nor any point."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating]
# In order of preference: above, below, right, left, and the corners. y is upwards.
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
# How far a name may stand off, in clearances. Beyond the first it needs a line to its point.
_REACHES = (1, 2.5, 4, 6)


def place_labels(points: ArrayLike, sizes: ArrayLike, clearance: float, bounds: ArrayLike) -> Floats:
    """Each label's centre, [label, 2]. The first ones choose first. All lengths are in one unit.

    `sizes` are widths and heights, `clearance` is the half width of a point's mark, and `bounds` has the
    lower left and the upper right corner of the room.
    """
    points, halves = np.reshape(points, (-1, 2)), np.reshape(sizes, (-1, 2)) / 2
    low, high = np.asarray(bounds, float)
    taken_centres, taken_halves = points, np.full(points.shape, clearance)
    for point, half in zip(points, halves, strict=True):
        spots = np.concatenate([point + _SIDES * (half + reach * clearance) for reach in _REACHES])
        spots = np.clip(spots, low + half, high - half)
        depths = half + taken_halves - np.abs(spots[:, None] - taken_centres)
        hidden = np.maximum(depths, 0).prod(axis=2).sum(axis=1)
        # Rounded, so that the preferred side wins over one that is better only by rounding.
        best = spots[np.argmin(np.round(hidden / clearance**2, 3))]
        taken_centres, taken_halves = np.vstack([taken_centres, best]), np.vstack([taken_halves, half])
    return taken_centres[len(points) :]


def stands_off(point: Floats, centre: Floats, size: Floats, clearance: float) -> bool:
    """Whether a label is too far from its point to do without a line."""
    return bool((np.abs(centre - point) - size / 2).max() > 1.1 * clearance)
