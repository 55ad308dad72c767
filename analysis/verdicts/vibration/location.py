"""Where the stiffness changed, from the shifts of the frequencies and the mixing of the shapes.

A change of stiffness by a share α, where mode m has the strain u_m, shifts each eigenvalue by α u_m² and adds
α u_j u_m √(λ_j λ_m) / (λ_m − λ_j) of shape j to shape m. What lies outside the known shapes is
the step or kink that the place gives. Every stretch between sensors is tried, while the weather and the
sensors' sensitivities are left free.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.typing import NDArray

from ...modal import Mode
from ...modal.mode import Floats
from ...modal.settings import SETTINGS as MODAL
from .settings import SETTINGS
from .shifts import ShiftTest, relative_error
from .stations import at_stations, find_stations
from .strains import possible_sites

_FEWEST_SENSORS, _FEWEST_MODES, _MOST_MODES = 3, 2, 10
# Shapes whose matrix is worse conditioned than this cannot be told apart by the sensors.
_WORST_CONDITION = 5.0
# Student's law with four degrees of freedom, and its median absolute value.
_TAIL_DEGREES, _MEDIAN_DEVIATION = 4, 0.74
_ITERATIONS = 8
# A lead of this many margins breaks any tie.
_DECISIVE_MARGINS = 4
# Measured on simulated frames and beams: the variances that neighbours and noise give a shape, over the
# formulas'. Most of what lies under a peak is its neighbours.
_MIXING_FACTOR, _NOISE_FACTOR = 4, 1 / 8


@dataclass(frozen=True)
class ChangePlace:
    # The change lies between this sensor and the next: -1 is before the first. Empty if the data cannot tell.
    # Two are the two sides of an outer sensor.
    stretches: tuple[int, ...]
    # How many standard deviations the best local change stands above none.
    deviations: float
    stretch_count: int


@dataclass(frozen=True)
class _Observation:
    """In standard errors, flattened from [j, m]: shape j in the new shape m, and on the diagonal Δλ/λ.

    Further rows j hold what lies outside all the shapes.
    """

    values: Floats
    # [nuisance, entry], for one standard deviation of the weather and of each sensor's sensitivity.
    nuisances: Floats
    # [site, entry], for a size that shifts the most strained mode's frequency by 1, and each site's stretch.
    patterns: Floats
    stretches: NDArray[np.integer]


def place_change(
    known: Sequence[Mode],
    followed: Sequence[Mode | None],
    test: ShiftTest,
    rows: Sequence[int],
    positions: Floats,
) -> ChangePlace | None:
    """`rows` are the usable channels, at rising `positions`. None with too few channels or modes."""
    stations = find_stations(known, rows)
    bending = {
        index: found for index, mode in enumerate(known) if (found := at_stations(mode, rows, stations))
    }
    later = {index: mode and at_stations(mode, rows, stations) for index, mode in enumerate(followed)}
    pairs = {index: (old, new) for index, old in bending.items() if (new := later[index])}
    chosen = _distinct_modes({index: old for index, (old, _) in pairs.items()})
    if len(stations) < _FEWEST_SENSORS or len(chosen) < _FEWEST_MODES:
        return None
    places = np.array([positions[station].mean() for station in stations])
    # The sensors may sample the highest modes too coarsely, so those are also left out in turn.
    counts = range(max(len(chosen) // 2, _FEWEST_MODES), len(chosen) + 1)
    placements = [
        _place(
            _observe({index: pairs[index] for index in chosen[:count]}, bending, test, places), len(places)
        )
        for count in counts
    ]
    best = max(placements, key=lambda placement: placement.deviations)
    return replace(best, stretches=tuple(stations[each][-1] if each >= 0 else -1 for each in best.stretches))


def _distinct_modes(modes: dict[int, Mode]) -> list[int]:
    """Those that the sensors tell apart: the clearest from the lowest up, and then the others."""
    chosen: list[int] = []
    for index in sorted(modes, key=lambda index: modes[index].prominence_db < MODAL.clear_db):
        shapes = _unit_shapes([modes[each] for each in (*chosen, index)])
        if len(chosen) < min(len(shapes), _MOST_MODES) and np.linalg.cond(shapes) < _WORST_CONDITION:
            chosen.append(index)
    return chosen


def _unit_shapes(modes: Iterable[Mode]) -> Floats:
    """[sensor, mode]"""
    shapes = np.array([mode.shape for mode in modes]).T
    return shapes / np.linalg.norm(shapes, axis=0)


def _observe(
    pairs: dict[int, tuple[Mode, Mode]],
    known: dict[int, Mode],
    test: ShiftTest,
    positions: Floats,
) -> _Observation:
    old, new = zip(*pairs.values(), strict=True)
    shapes, frequencies_hz = _unit_shapes(old), np.array([mode.frequency_hz for mode in old])
    is_shift = np.eye(*shapes.shape, dtype=bool)
    gaps = np.where(is_shift[: len(old)], np.inf, frequencies_hz**2 - frequencies_hz[:, None] ** 2)
    coupling = np.outer(frequencies_hz, frequencies_hz) / gaps + np.eye(len(old))
    outside = scipy.linalg.null_space(shapes.T).T
    coordinates = np.vstack([np.linalg.pinv(shapes), outside])

    values = coordinates @ _unit_shapes(new)
    values /= np.diag(values)
    values[is_shift] = 2 * test.values[list(pairs)]
    errors = np.sqrt(_variances(pairs, known, test, coordinates))

    sites = possible_sites(shapes, positions, frequencies_hz)
    products = np.array([site.strain_products for site in sites])
    deflections = outside @ np.array([site.deflections for site in sites])
    patterns = np.concatenate([products * coupling, -deflections], axis=1)
    patterns *= 2 / (products.max(axis=(1, 2), keepdims=True) + np.finfo(float).eps)
    gains = SETTINGS.gain_scatter * coordinates.T[:, :, None] * shapes[:, None, :] * ~is_shift
    # A change all over the structure shifts the modes alike, as weather does, and has no place.
    everywhere = np.sqrt(test.weather_variance + test.common**2)
    nuisances = np.concatenate([gains, [2 * everywhere * is_shift]])
    return _Observation(
        values=(values / errors).ravel(),
        nuisances=(nuisances / errors).reshape(len(nuisances), -1),
        patterns=(patterns / errors).reshape(len(patterns), -1),
        stretches=np.array([site.stretch for site in sites]),
    )


def _variances(
    pairs: dict[int, tuple[Mode, Mode]],
    known: dict[int, Mode],
    test: ShiftTest,
    coordinates: Floats,
) -> Floats:
    """Random excitation mixes a neighbour into a shape by as much as it blurs the frequency, over their gap.

    A neighbour that is left out of the fit is also mixed in by the change. Noise disturbs every direction.
    """
    chosen = [[*known].index(index) for index in pairs]
    squares_hz = np.array([mode.frequency_hz**2 for mode in known.values()])
    gaps = squares_hz[chosen] - squares_hz[:, None]
    gaps[gaps == 0] = np.inf
    blur = np.array([sum(relative_error(mode) ** 2 for mode in pair) for pair in pairs.values()])
    mixing = _MIXING_FACTOR * (blur + SETTINGS.shape_scatter**2) * (squares_hz[chosen] / gaps) ** 2
    left_out = np.delete(np.arange(len(known)), chosen)
    unevenness = np.var(2 * test.values[list(pairs)])
    mixing[left_out] += unevenness * (np.outer(squares_hz, squares_hz[chosen]) / gaps**2)[left_out]
    noise = np.array([sum(map(_shape_variance, pair)) for pair in pairs.values()]) + SETTINGS.shape_scatter**2
    variances = (coordinates @ _unit_shapes(known.values())) ** 2 @ mixing + np.outer(
        (coordinates**2).sum(axis=1), noise
    )
    learnt = test.variances[list(pairs)]
    np.fill_diagonal(variances, 4 * np.where(np.isfinite(learnt), learnt, blur + test.weather_variance))
    return variances


def _shape_variance(mode: Mode) -> float:
    """The noise's share of the peak, over the number of independent values under it."""
    per_value = min(100 * relative_error(mode) / mode.damping_percent, 1) ** 2
    return _NOISE_FACTOR * 10 ** (-mode.prominence_db / 10) * per_value


def _place(observation: _Observation, sensor_count: int) -> ChangePlace:
    residuals = _fit(observation, 1.0)[1]
    # What the best pattern leaves unexplained shows how large the errors really are.
    scale = max(float(np.median(np.abs(residuals))) / _MEDIAN_DEVIATION, 1)
    gains, residuals, shift = _fit(observation, scale)
    best, stretches = int(np.argmax(gains)), observation.stretches
    # A place that leaves much else unexplained is weak evidence. The loss averages 1 for normal errors.
    misfit = max((_TAIL_DEGREES + 1) * np.log1p(residuals**2 / _TAIL_DEGREES).mean(), 1)
    # However sure, a change that hardly moves a mode may be the weather's work on a bearing.
    deviations = (
        misfit**2 / max(gains[best], 1e-9) + (SETTINGS.local_shift / (abs(shift) + 1e-9)) ** 2
    ) ** -0.5
    by_stretch = {stretch: float(gains[stretches == stretch].max()) for stretch in range(-1, sensor_count)}
    return ChangePlace(_clear_stretches(by_stretch), float(deviations), len(by_stretch))


def _clear_stretches(gains: dict[int, float]) -> tuple[int, ...]:
    best, last = max(gains, key=gains.__getitem__), max(gains)
    least = max(SETTINGS.tied_share * gains[best], gains[best] - _DECISIVE_MARGINS * SETTINGS.place_margin)
    tied = [stretch for stretch, gain in gains.items() if gain > least]
    close = [stretch for stretch, gain in gains.items() if gain > gains[best] - SETTINGS.place_margin]
    if (
        close == [best]
        and all(abs(stretch - best) <= 1 for stretch in tied)
        and (0 <= best < last or tied == [best])
    ):
        return (best,)
    # An outer sensor sees its two sides much alike.
    rivals = tuple(sorted({*tied, *close}))
    return rivals if rivals in ((-1, 0), (last - 1, last)) else ()


def _fit(observation: _Observation, scale: float) -> tuple[Floats, Floats, float]:
    """Twice the log likelihood that each pattern gains, and the best one's residuals and size.

    The errors follow Student's law, since some shapes are badly known.
    """
    _, spreads, directions = np.linalg.svd(observation.nuisances / scale, full_matrices=False)
    vectors = np.vstack([observation.values, observation.patterns]) / scale
    vectors -= (vectors @ directions.T * (1 - (1 + spreads**2) ** -0.5)) @ directions
    values, patterns = vectors[0], vectors[1:]
    weights, sizes, residuals = np.ones(patterns.shape), np.zeros(len(patterns)), patterns
    for _ in range(_ITERATIONS):
        weighted = patterns * weights
        sizes = weighted @ values / ((weighted * patterns).sum(axis=1) + np.finfo(float).eps)
        residuals = values - sizes[:, None] * patterns
        weights = 1 / (_TAIL_DEGREES + residuals**2)
    gains = (_TAIL_DEGREES + 1) * np.log(weights * (_TAIL_DEGREES + values**2)).sum(axis=1)
    best = np.argmax(gains)
    return gains, residuals[best], float(sizes[best])
