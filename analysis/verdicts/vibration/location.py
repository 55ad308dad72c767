"""Where the stiffness changed, from the shifts of the frequencies and the mixing of the shapes.

A change of stiffness by a share α, where mode m has the strain u_m, shifts each eigenvalue by α u_m² and adds
α u_j u_m √(λ_j λ_m) / (λ_m − λ_j) of shape j to shape m. Every stretch between sensors is tried, against
weather and against a change in one sensor's sensitivity.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...modal import Mode
from ...modal.mode import Floats
from ...modal.settings import SETTINGS as MODAL
from .settings import SETTINGS
from .shifts import ShiftTest, relative_error
from .strains import strain_products

_FEWEST_SENSORS, _FEWEST_MODES, _MOST_MODES = 3, 2, 10
# Shapes whose matrix is worse conditioned than this cannot be told apart by the sensors.
_WORST_CONDITION = 5.0
# Student's law with four degrees of freedom, and its median absolute value.
_TAIL_DEGREES, _MEDIAN_DEVIATION = 4, 0.74
_ITERATIONS = 8
_SENSOR_GAIN = -2


@dataclass(frozen=True)
class Placement:
    # The change lies between this sensor and the next: -1 is before the first. Empty if the data cannot tell.
    # A change beyond an end may be followed by a second place.
    stretches: tuple[int, ...]
    # How many standard deviations the best local change stands above none.
    deviations: float
    stretch_count: int


@dataclass(frozen=True)
class _Observation:
    """In standard errors, flattened from [j, m]: shape j in the new shape m, and on the diagonal Δλ/λ."""

    values: Floats
    weather: Floats
    # [candidate, entry], for a size of 1, and each candidate's stretch.
    patterns: Floats
    stretches: NDArray[np.integer]


def place_change(
    known: Sequence[Mode],
    followed: Sequence[Mode | None],
    test: ShiftTest,
    rows: Sequence[int],
    positions: Floats,
) -> Placement | None:
    """`rows` are the usable channels, at rising `positions`. None with too few channels or modes."""
    pairs = {index: (known[index], mode) for index, mode in enumerate(followed) if mode}
    chosen = _distinct_modes({index: old for index, (old, _) in pairs.items()}, rows)
    if len(rows) < _FEWEST_SENSORS or len(chosen) < _FEWEST_MODES:
        return None
    # The sensors may sample the highest modes too coarsely, so those are also left out in turn.
    counts = range(max(len(chosen) // 2, _FEWEST_MODES), len(chosen) + 1)
    placements = [
        _place(_observe({index: pairs[index] for index in chosen[:count]}, test, rows, positions), len(rows))
        for count in counts
    ]
    return max(placements, key=lambda placement: placement.deviations)


def _distinct_modes(modes: dict[int, Mode], rows: Sequence[int]) -> list[int]:
    """Those that the sensors tell apart: the clearest from the lowest up, and then the others."""
    chosen: list[int] = []
    for index in sorted(modes, key=lambda index: modes[index].prominence_db < MODAL.clear_db):
        shapes = _unit_shapes([modes[each] for each in (*chosen, index)], rows)
        if len(chosen) < min(len(rows), _MOST_MODES) and np.linalg.cond(shapes) < _WORST_CONDITION:
            chosen.append(index)
    return chosen


def _unit_shapes(modes: Sequence[Mode], rows: Sequence[int]) -> Floats:
    """[sensor, mode]"""
    shapes = np.array([mode.shape[list(rows)] for mode in modes]).T
    return shapes / np.linalg.norm(shapes, axis=0)


def _observe(
    pairs: dict[int, tuple[Mode, Mode]], test: ShiftTest, rows: Sequence[int], positions: Floats
) -> _Observation:
    old, new = zip(*pairs.values(), strict=True)
    shapes, frequencies_hz = _unit_shapes(old, rows), np.array([mode.frequency_hz for mode in old])
    is_mixing = ~np.eye(len(old), dtype=bool)
    gaps = np.where(is_mixing, frequencies_hz**2 - frequencies_hz[:, None] ** 2, np.inf)
    coupling = np.where(is_mixing, np.outer(frequencies_hz, frequencies_hz) / gaps, 1)

    projection = np.linalg.pinv(shapes)
    values = projection @ _unit_shapes(new, rows)
    values /= np.diag(values)
    np.fill_diagonal(values, 2 * test.values[list(pairs)])
    # Random excitation mixes a neighbour into a shape by as much as it blurs the frequency, over their gap.
    blur = np.array([relative_error(a) ** 2 + relative_error(b) ** 2 for a, b in pairs.values()])
    variances = (
        2 * blur * (frequencies_hz**2 / gaps) ** 2 + (SETTINGS.shape_scatter * (1 + np.abs(coupling))) ** 2
    )
    learnt = test.variances[list(pairs)]
    np.fill_diagonal(variances, 4 * np.where(np.isfinite(learnt), learnt, blur + test.weather_variance))

    places = [
        (stretch, product * coupling)
        for stretch, product in strain_products(shapes, positions, frequencies_hz)
    ]
    gains = [
        (_SENSOR_GAIN, np.outer(projection[:, row], shapes[row]) * is_mixing) for row in range(len(rows))
    ]
    stretches, patterns = zip(*places, *gains, strict=True)
    errors = np.sqrt(variances)
    return _Observation(
        values=(values / errors).ravel(),
        weather=(2 * np.sqrt(test.weather_variance) * ~is_mixing / errors).ravel(),
        patterns=(np.array(patterns) / errors).reshape(len(patterns), -1),
        stretches=np.array(stretches),
    )


def _place(observation: _Observation, sensor_count: int) -> Placement:
    misfits, residuals = _misfits(observation, 1.0)
    # What the best pattern leaves unexplained shows how large the errors really are.
    scale = max(float(np.median(np.abs(residuals[np.argmin(misfits)]))) / _MEDIAN_DEVIATION, 1)
    misfits = _misfits(observation, scale)[0]
    best, stretches = int(np.argmin(misfits)), observation.stretches
    deviations = float(np.sqrt(misfits[stretches == _SENSOR_GAIN].min() - misfits[best]))
    found = _clear_stretch(stretches, misfits)
    if stretches[best] in (-1, sensor_count - 1):
        # No pair of sensors names that place, but there may be a second change which one does.
        second = _misfits(observation, scale, observation.patterns[best])[0]
        if misfits[best] - second.min() > 2 * SETTINGS.place_margin:
            found = tuple(dict.fromkeys((int(stretches[best]), *_clear_stretch(stretches, second))))
    return Placement(found, deviations, sensor_count + 1)


def _clear_stretch(stretches: NDArray[np.integer], misfits: Floats) -> tuple[int, ...]:
    best = int(stretches[np.argmin(misfits)])
    margin = misfits[stretches != best].min() - misfits.min()
    return (best,) if best != _SENSOR_GAIN and margin > SETTINGS.place_margin else ()


def _misfits(observation: _Observation, scale: float, besides: Floats | None = None) -> tuple[Floats, Floats]:
    """For each pattern at its best size, twice the negative log likelihood, and the residuals.

    The errors follow Student's law, since some shapes are badly known.
    """
    shared = [observation.weather] if besides is None else [observation.weather, besides]
    design = np.stack(np.broadcast_arrays(*shared, observation.patterns), axis=1) / scale
    # The weather has a known spread. The other sizes are free.
    prior = np.diag([1] + [1e-6] * len(shared))
    values, weights = observation.values / scale, np.ones(observation.patterns.shape)
    sizes = residuals = weights
    for _ in range(_ITERATIONS):
        weighted = design * weights[:, None]
        sizes = np.linalg.solve(weighted @ design.swapaxes(1, 2) + prior, weighted @ values[:, None])
        residuals = values - (sizes * design).sum(axis=1)
        weights = (_TAIL_DEGREES + 1) / (_TAIL_DEGREES + residuals**2)
    losses = (_TAIL_DEGREES + 1) * np.log1p(residuals**2 / _TAIL_DEGREES).sum(axis=1)
    return losses + sizes[:, 0, 0] ** 2, residuals
