"""One mode of vibration, and how alike two shapes are."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Mode:
    """One natural mode, as identified from a structure's response."""

    frequency_hz: float
    # The standard error, for random excitation.
    frequency_error_hz: float
    damping_percent: float
    # One real value a channel, the largest 1. NaN at a channel that was left out.
    shape: Floats
    # How far its peak stands above everything else at its frequency.
    prominence_db: float


def modal_assurance(first: Floats, second: Floats) -> Floats:
    """The MAC of each shape in `first`, [mode, channel], with each in `second`, on shared channels."""
    shared = np.isfinite(first).all(axis=0) & np.isfinite(second).all(axis=0)
    first, second = first[:, shared], second[:, shared]
    lengths = np.outer((first**2).sum(axis=1), (second**2).sum(axis=1))
    return (first @ second.T) ** 2 / np.maximum(lengths, np.finfo(float).tiny)
