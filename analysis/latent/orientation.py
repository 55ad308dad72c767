"""Which way round a map is drawn. That follows from the run alone, and changes little as steps arrive."""

import numpy as np

from ..autoencoders import Floats

# The third axis is drawn at this share of its size, so that the first two show over 90 % of any drift.
_DEPTH = 0.4


def best_rotation(points: Floats, targets: Floats) -> Floats:
    """The rotation or reflection that brings `points @ rotation` nearest to `targets`."""
    left, _, right = np.linalg.svd(points.mT @ targets)
    return left @ right


def trail_axes(points: Floats, sound_drift: float) -> Floats:
    """The rotation after which a trail, [sweep, 3] in order of time, leaves to the right and bends upwards.

    Every sweep that is clear of the baseline counts alike, so one more, however far, turns the map little.
    """
    lengths = np.linalg.norm(points, axis=1)
    directions = points / np.where(lengths > 0, lengths, 1)[:, None]
    weights = np.square(1 - 1 / (1 + (lengths / (sound_drift or 1.0)) ** 2))
    # The mean direction, its trend with time and its bend, made perpendicular in that order.
    order = np.cumsum(weights) / (weights.sum() or 1.0)
    axes, sizes = np.linalg.qr(directions.T @ (weights[:, None] * np.vander(order, 3, increasing=True)))
    return axes * np.where(np.diag(sizes) < 0, -1, 1)


def at_true_distance(points: Floats, drift: Floats) -> Floats:
    """Moves latent points, [sweep, 3], to lie `drift` from the origin, on the same bearing."""
    depth = _DEPTH * np.clip(points[:, 2], -drift, drift)
    radius, bearing = np.sqrt(drift**2 - depth**2), np.arctan2(points[:, 1], points[:, 0])
    return np.column_stack([radius * np.cos(bearing), radius * np.sin(bearing), depth])
