"""Ellipses round clouds of latent points."""

import numpy as np

from ..autoencoders import Floats

# 95 % of a two-dimensional normal distribution lies within this many standard deviations.
_RADIUS = np.sqrt(-2 * np.log(0.05))
_ANGLES = np.linspace(0, 2 * np.pi, 49)
UNIT_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
# A cloud along a line, as two sweeps give, still needs an area to overlap with.
_THINNEST = 0.05
_SMALLEST_VARIANCE = 1e-18


def ellipse_outline(clouds: Floats) -> Floats:
    """From `clouds`, [..., sample, axis], to closed outlines on the first two axes, [..., vertex, 2]."""
    points = clouds[..., :2].astype(np.float64)
    centre = points.mean(axis=-2, keepdims=True)
    centred = points - centre
    variances, axes = np.linalg.eigh(centred.mT @ centred / (points.shape[-2] - 1))
    variances = np.maximum(variances, _THINNEST**2 * variances[..., -1:] + _SMALLEST_VARIANCE)
    return centre + (_RADIUS * UNIT_CIRCLE * np.sqrt(variances)[..., None, :]) @ axes.mT
