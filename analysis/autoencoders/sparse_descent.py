"""Scaled conjugate gradient (Møller, Neural Networks 6, 1993)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .span import Floats

_FIRST_DAMPING = 5e-7


@dataclass(frozen=True)
class Evaluation:
    """A loss at one point. `curvature(direction)` is its second derivative along that direction."""

    loss: float
    gradient: Floats
    curvature: Callable[[Floats], float]


def in_units(evaluate: Callable[[Floats], Evaluation], units: Floats) -> Callable[[Floats], Evaluation]:
    """The same loss, of a point divided by `units`. Good units make the descent faster."""

    def scaled(point: Floats) -> Evaluation:
        found = evaluate(point * units)
        return Evaluation(found.loss, found.gradient * units, lambda along: found.curvature(along * units))

    return scaled


def minimize(
    evaluate: Callable[[Floats], Evaluation], start: Floats, max_iterations: int, gradient_limit: float
) -> tuple[Floats, list[float]]:
    """The best point found, and the loss after each iteration.

    Møller estimates the curvature from a difference of gradients, which single precision is too coarse
    for, so the objective supplies it exactly.
    """
    point, here = start, evaluate(start)
    direction, damping, curvature = -here.gradient, _FIRST_DAMPING, None
    resolution = float(np.finfo(start.dtype).eps)
    losses: list[float] = []
    while len(losses) < max_iterations and np.linalg.norm(here.gradient) > gradient_limit:
        length_squared = float(direction @ direction)
        descent = -float(direction @ here.gradient)
        if curvature is None:
            curvature = here.curvature(direction)
        if curvature + damping * length_squared <= 0:
            damping = -2 * curvature / length_squared
        damped = curvature + damping * length_squared
        expected_gain = descent**2 / (2 * damped)
        if expected_gain <= resolution * abs(here.loss):
            if np.array_equal(direction, -here.gradient):
                break  # Not even steepest descent gains anything that this precision can see.
            direction, curvature = -here.gradient, None
            continue
        candidate = point + (descent / damped) * direction
        there = evaluate(candidate)
        agreement = (here.loss - there.loss) / expected_gain
        if agreement >= 0.75:
            damping /= 4
        elif agreement < 0.25:
            damping += damped * (1 - agreement) / length_squared
        if agreement >= 0:
            is_restart = (len(losses) + 1) % point.size == 0
            carried = (
                0.0 if is_restart else float(there.gradient @ (there.gradient - here.gradient)) / descent
            )
            direction = carried * direction - there.gradient
            point, here, curvature = candidate, there, None
        losses.append(here.loss)
    return point, losses
