"""Finds the shift, near a first guess, at which a sweep lies best on its template."""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from .bridging import Bridge
from .curves import Bins, Reals, Values

_MOST_ITERATIONS = 12
# Peaks have parted from the template's once the residual is so many of their half-widths.
_PARTED_WIDTHS = 0.6
# The fitted shift stands while the energies on its two sides differ by no more than this share.
_UPHILL_SHARE = 0.15


@dataclass(frozen=True)
class Alignment:
    """The sweep's points over the template at one shift."""

    shift: float
    gain: float
    # The points that the template covers, their place on it, its values there, and the sweep's excess.
    points: NDArray[np.intp]
    place: Reals
    expected: Values
    difference: Values
    bins: Bins | Bridge
    is_measured: NDArray[np.bool_]
    residual: Values
    # How much further the template should slide.
    step: float
    energy: float


# Lays the sweep on the template at a shift. None where too little of it lies there.
Aligner = Callable[[float], Alignment | None]


def descend(align: Aligner, shift: float, width: float) -> Alignment | None:
    """`shift`, and the resonances' half-`width`, are shares of the frequency.

    Once peaks have parted, the fitted steps can lead uphill. The energy's slope then holds them.
    """

    def held_step(trial: Alignment) -> float:
        return float(np.clip(trial.step, *_downhill_steps(align, trial, width)))

    found = _follow(align, shift, width, lambda trial: trial.step)
    if found and sqrt(found.energy) / 100 > _PARTED_WIDTHS * width and held_step(found) != found.step:
        return _follow(align, shift, width, held_step)
    return found


def _follow(
    align: Aligner, shift: float, width: float, step_of: Callable[[Alignment], float]
) -> Alignment | None:
    """Gauss-Newton, with secant steps where the sweep is so unlike the template that it would crawl."""
    trial, last_shift, last_step = None, shift, 0.0
    for _ in range(_MOST_ITERATIONS):
        trial = align(shift)
        if trial is None or abs(step := step_of(trial)) < 0.003 * width:
            break
        curvature = (last_step - step) / (shift - last_shift) if last_step else 1.0
        last_shift, last_step = shift, step
        shift += min(max(step / min(max(curvature, 0.1), 3), -width), width)
    return trial


def _downhill_steps(align: Aligner, trial: Alignment, width: float) -> tuple[float, float]:
    """The least and the most step that agree with the energies a half-width to either side."""
    sides = [align(trial.shift + side * width) or trial for side in (-1, 1)]
    below, above = (side.energy / 100**2 + side.step**2 for side in sides)
    fall, leeway = below - above, _UPHILL_SHARE * (below + above) / 2
    return (fall - leeway) / (4 * width), (fall + leeway) / (4 * width)
