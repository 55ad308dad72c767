"""Sets names beside their points so that they hide neither one another nor any point."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating]
# In order of preference: above, below, right, left, and the corners. y is upwards.
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
# How far a name may stand off, in clearances. Beyond the first it needs a line to its point.
_REACHES = (1, 2.5, 4, 6)
# A name that is nearer to another point than to its own may mislead, but less than one that hides something.
_STRAY_COST = 0.0005


def place_labels(points: ArrayLike, sizes: ArrayLike, clearance: float, bounds: ArrayLike) -> Floats:
    """Each label's centre, [label, 2]. The first ones choose first. All lengths are in one unit.

    `sizes` are widths and heights, `clearance` is the half width of a point's mark, and `bounds` has the
    lower left and the upper right corner of the room.
    """
    points, halves = np.reshape(points, (-1, 2)), np.reshape(sizes, (-1, 2)) / 2
    low, high = np.asarray(bounds, float)
    taken_centres, taken_halves = points, np.full(points.shape, clearance)
    for own, (point, half) in enumerate(zip(points, halves, strict=True)):
        spots = np.concatenate([point + _SIDES * (half + reach * clearance) for reach in _REACHES])
        spots = np.clip(spots, low + half, high - half)
        depths = half + taken_halves - np.abs(spots[:, None] - taken_centres)
        hidden = np.maximum(depths, 0).prod(axis=2).sum(axis=1)
        # Rounded, so that the preferred side wins over one that is better only by rounding.
        costs = np.round(hidden / clearance**2, 3) + _STRAY_COST * (_nearest(spots, points) != own)
        best = spots[np.argmin(costs)]
        taken_centres, taken_halves = np.vstack([taken_centres, best]), np.vstack([taken_halves, half])
    return taken_centres[len(points) :]


def leader_lines(points: ArrayLike, sizes: ArrayLike, clearance: float, centres: Floats) -> list[Floats]:
    """From each point to its label, [end, 2], where the label alone would not say whose it is."""
    points, halves = np.reshape(points, (-1, 2)), np.reshape(sizes, (-1, 2)) / 2
    ends = np.clip(points, centres - halves, centres + halves)
    is_stray = _nearest(centres, points) != np.arange(len(points))
    is_far = np.linalg.norm(ends - points, axis=1) > 1.1 * clearance
    return list(np.stack([points, ends], axis=1)[is_stray | is_far])


def _nearest(spots: Floats, points: Floats) -> NDArray[np.intp]:
    return np.linalg.norm(spots[:, None] - points, axis=2).argmin(axis=1)
