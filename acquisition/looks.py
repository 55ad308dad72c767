"""Chooses the points of a quick look from a whole sweep. docs/quick-look.md gives the method."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..instruments import Analyzer

Reals = NDArray[np.float64]
Mask = NDArray[np.bool_]

# With fewer, a look holds too few resonances to tell an uneven shift from a common one.
_FEWEST_WINDOWS, _FEWEST_POINTS = 8, 32
# Of a look's time: what is left once the relays have settled and the patch and the settings are checked.
_MEASURING_SHARE = 0.9
# Of the measuring time: what may go on starting windows. More windows see more resonances.
_OVERHEAD_SHARE = 0.3
# How far an ordinary day's weather moves resonances, as a share of their frequency.
_WEATHER_SHIFT = 0.003
# Of the windows: those that are spread evenly over log frequency, for damage that nobody foresaw.
_EVEN_SHARE = 0.3
# A stretch's points gather on its best resonance or two, where they stay in sight as the weather moves it.
_MOST_STRETCHES = 36
# One stretch in so many takes its quietest points instead. They show the capacitance, and so the warmth.
_LEVEL_EVERY = 6
# In medians of the grid's steps of log frequency.
_WIDEST_STEP = 20
# Points are chosen again once they hold less than this share of the information that a new choice would.
_LEAST_KEPT_SHARE = 0.7


@dataclass(frozen=True)
class LookShape:
    """How many windows of neighbouring points a look has, and how long it takes."""

    window_count: int
    window_points: int
    duration_s: float

    @classmethod
    def of(
        cls, analyzer: type[Analyzer], frequency_hz: Reals, precision: int, share: float
    ) -> "LookShape | None":
        """At most `share` of a sweep's points. None where a look would say or save too little.

        It takes at most that share of the time too, unless the grid is so short that the overhead forbids it.
        """
        sweep_s = analyzer.sweep_duration_s(frequency_hz, precision)
        # Both in points.
        budget = _MEASURING_SHARE * share * frequency_hz.size
        overhead = analyzer.window_overhead_s(frequency_hz) / sweep_s * frequency_hz.size
        count = int(budget / analyzer.fewest_window_points)
        if overhead:
            affordable = int(_OVERHEAD_SHARE * budget / overhead)
            count = min(count, max(affordable, _FEWEST_WINDOWS))
            budget -= count * overhead if count <= affordable else 0
        points = int(budget / max(count, 1))
        duration_s = count * (points + overhead) / frequency_hz.size * sweep_s
        is_of_use = count * points >= _FEWEST_POINTS and points >= analyzer.fewest_window_points
        return cls(count, points, duration_s) if is_of_use and duration_s < sweep_s / 2 else None


def choose_points(frequency_hz: Reals, impedance_ohm: NDArray[Any], shape: LookShape) -> Mask:
    """Cuts the band into stretches, shorter where it tells more, and takes the best windows of each."""
    told, width = information(frequency_hz, impedance_ohm), shape.window_points
    log_steps = np.gradient(np.log(frequency_hz))
    # The gap between two bands is no reason to look at its edges.
    log_steps = np.minimum(log_steps, _WIDEST_STEP * np.median(log_steps))
    density = (1 - _EVEN_SHARE) * _shares(np.sqrt(told)) + _EVEN_SHARE * _shares(log_steps)
    # How many windows come before each stretch.
    before = np.linspace(0, shape.window_count, min(shape.window_count, _MOST_STRETCHES) + 1).astype(int)
    edges = np.searchsorted(np.cumsum(density), before / shape.window_count)
    slack = np.clip(edges - width * before, 0, frequency_hz.size - width * shape.window_count)
    edges = np.maximum.accumulate(slack) + width * before
    totals = np.convolve(told, np.ones(width), "valid")
    is_chosen = np.zeros(frequency_hz.size, bool)
    for number, (start, stop, count) in enumerate(zip(edges[:-1], edges[1:], np.diff(before), strict=True)):
        firsts = np.arange(start, stop - width + 1, width if count > 1 else 1)
        is_level = number % _LEVEL_EVERY == _LEVEL_EVERY // 2
        ranks = np.where(totals[firsts] > 0, totals[firsts], np.inf) if is_level else -totals[firsts]
        for first in firsts[np.argsort(ranks, kind="stable")[:count]]:
            is_chosen[first : first + width] = True
    return is_chosen


def still_suit(is_chosen: Mask, fresh: Mask, frequency_hz: Reals, impedance_ohm: NDArray[Any]) -> bool:
    """Whether points that were chosen earlier tell nearly as much of this sweep as `fresh` ones."""
    worth = np.sqrt(information(frequency_hz, impedance_ohm))
    return bool(worth[is_chosen].sum() >= _LEAST_KEPT_SHARE * worth[fresh].sum())


def information(frequency_hz: Reals, impedance_ohm: NDArray[Any]) -> Reals:
    """How much a small shift of the resonances changes each point, against noise that is a share of |Z|."""
    with np.errstate(all="ignore"):
        log_ohm = np.log(1j * impedance_ohm * frequency_hz)
    valid, log_hz = np.isfinite(log_ohm), np.log(frequency_hz)
    if not valid.any():
        return np.zeros(frequency_hz.size)
    log_ohm = np.interp(log_hz, log_hz[valid], log_ohm[valid])
    # The slope across the weather's reach: the points stay useful on any day, and noise averages out.
    above, below = (_mean_within(log_hz, log_ohm, side * _WEATHER_SHIFT / 2) for side in (1, -1))
    return _mean_within(log_hz, np.abs(above - below) ** 2, 0) * valid


def _mean_within(log_hz: Reals, values: NDArray[Any], offset: float) -> NDArray[Any]:
    """Over the weather's reach around `offset` from each point, and at least the next point on that side."""
    places = np.arange(log_hz.size)
    first, last = (np.searchsorted(log_hz, log_hz + offset + side * _WEATHER_SHIFT / 2) for side in (-1, 1))
    first = np.maximum(np.minimum(first, places - (offset < 0)), 0)
    last = np.minimum(np.maximum(last, places + 1 + (offset > 0)), log_hz.size)
    totals = np.r_[0, np.cumsum(values)]
    return (totals[last] - totals[first]) / (last - first)


def _shares(values: Reals) -> Reals:
    return values / total if (total := values.sum()) else np.full(values.size, 1 / values.size)
