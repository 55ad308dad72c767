"""Chooses the points of a quick look from a whole sweep. docs/quick-look.md gives the method."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..instruments import Analyzer

Reals = NDArray[np.float64]
Mask = NDArray[np.bool_]

# With fewer, a look holds too few resonances to tell an uneven shift from a common one, or its patch
# from another.
_FEWEST_WINDOWS, _FEWEST_POINTS = 8, 64
# Where windows cost nothing: enough points to follow one narrow resonance through a day's weather.
_WINDOW_POINTS = 9
# Of a look's time: what is left once the relays have settled and the patch and the settings are checked.
_MEASURING_SHARE = 0.9
# Of the measuring time: what may go on starting windows. More of them leave fewer points.
_OVERHEAD_SHARE = 0.15
# How far an ordinary day's weather moves resonances, as a share of their frequency.
_WEATHER_SHIFT = 0.003
# Of the points: those that are spread evenly over log frequency, for damage that nobody foresaw.
_EVEN_SHARE = 0.15
# Resonances count alike, as in the verdict, unless they tell less than this share of the mean, or than so
# many times the noise.
_FAINT_SHARE, _FAINT_NOISE_RATIO = 0.3, 10
# A bend between points hardly matters below this share of the mean information.
_HARMLESS_BEND_SHARE = 0.05
# One window in so many takes its stretch's quietest part. It shows the capacitance, and so the warmth.
_LEVEL_EVERY = 6
# The noise is taken to be even over so many points.
_NOISE_POINTS = 100
# In medians of the grid's steps of log frequency.
_WIDEST_STEP = 20
# Points are chosen again once they hold less than this share of the information that a new choice would.
_LEAST_KEPT_SHARE = 0.7


@dataclass(frozen=True)
class LookShape:
    """How many windows of evenly spaced points a look has, and how long it takes."""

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
        count = max(int(budget / _WINDOW_POINTS), _FEWEST_WINDOWS)
        if overhead:
            count = min(count, max(int(_OVERHEAD_SHARE * budget / overhead), _FEWEST_WINDOWS))
            budget -= count * overhead if count * overhead <= 2 * _OVERHEAD_SHARE * budget else 0
        points = int(budget / count)
        duration_s = count * (points + overhead) / frequency_hz.size * sweep_s
        is_of_use = count * points >= _FEWEST_POINTS and duration_s < sweep_s / 2
        return cls(count, points, duration_s) if is_of_use else None


def choose_points(frequency_hz: Reals, impedance_ohm: NDArray[Any], shape: LookShape) -> Mask:
    """Cuts the band into stretches, shorter where it tells more, and gives each a window of its own stride.

    A window spans its stretch, unless the peaks there need closer points. Then it takes the best part.
    """
    told, size, count = information(frequency_hz, impedance_ohm), frequency_hz.size, shape.window_points
    log_steps = np.diff(np.log(frequency_hz), prepend=np.log(frequency_hz[0] ** 2 / frequency_hz[1]))
    # The gap between two bands is no reason to look at its edges.
    is_gap = log_steps > _WIDEST_STEP * np.median(log_steps)
    log_steps[is_gap] = np.median(log_steps)
    log_ohm, _ = _log_ohm(frequency_hz, impedance_ohm)
    log_ohm = np.cumsum(np.diff(log_ohm, prepend=log_ohm[0]) * ~is_gap)
    noise, usual = _noise(log_ohm), np.average(told, weights=log_steps)
    clearness = told / (told + _FAINT_SHARE * usual + _FAINT_NOISE_RATIO * noise + 1e-30)
    density = (1 - _EVEN_SHARE) * _shares(clearness * log_steps) + _EVEN_SHARE * _shares(log_steps)
    ends = np.searchsorted(np.cumsum(density), np.arange(1, shape.window_count + 1) / shape.window_count)

    is_chosen, start, totals = np.zeros(size, bool), 0, np.r_[0, np.cumsum(told)]
    for number, end in enumerate(ends):
        room = size - start - (shape.window_count - 1 - number) * count
        widest = int(np.clip(round((end - start) / count), 1, room // count))
        stop = start + widest * count
        # Noise adds six times its variance to a bend. Twice that is allowed, since it is known roughly.
        harmless = 12 * noise[start:stop].mean() + _HARMLESS_BEND_SHARE * usual
        stride = _resolving_stride(log_ohm[start:stop], widest, harmless)
        firsts = np.arange(start, stop - stride * count + 1)
        worth = totals[firsts + stride * count] - totals[firsts]
        is_level = number % _LEVEL_EVERY == _LEVEL_EVERY // 2
        first = firsts[np.argmin(np.where(worth > 0, worth, np.inf)) if is_level else np.argmax(worth)]
        is_chosen[first + stride // 2 : first + stride * count : stride] = True
        start = stop
    return is_chosen


def _resolving_stride(log_ohm: NDArray[Any], widest: int, harmless: float) -> int:
    """The widest at which the curve bends no more than it moves between points, so a cubic follows it."""
    for stride in range(widest, 1, -1):
        rises = log_ohm[stride:] - log_ohm[:-stride]
        bends = rises[stride:] - rises[:-stride]
        if np.mean(np.abs(bends) ** 2) <= np.mean(np.abs(rises) ** 2) + harmless:
            return stride
    return 1


def _noise(log_ohm: NDArray[Any]) -> Reals:
    """The variance of each point, from fourth differences, which hold 70 times as much."""
    powers = np.pad(np.abs(np.diff(log_ohm, 4)) ** 2 / 70, 2, "edge")
    blocks = np.array_split(powers, max(powers.size // _NOISE_POINTS, 1))
    return np.concatenate([np.full(block.size, np.median(block) / np.log(2)) for block in blocks])


def still_suit(is_chosen: Mask, fresh: Mask, frequency_hz: Reals, impedance_ohm: NDArray[Any]) -> bool:
    """Whether points that were chosen earlier tell nearly as much of this sweep as `fresh` ones."""
    worth = np.sqrt(information(frequency_hz, impedance_ohm))
    return bool(worth[is_chosen].sum() >= _LEAST_KEPT_SHARE * worth[fresh].sum())


def information(frequency_hz: Reals, impedance_ohm: NDArray[Any]) -> Reals:
    """How much a small shift of the resonances changes each point, against noise that is a share of |Z|."""
    (log_ohm, valid), log_hz = _log_ohm(frequency_hz, impedance_ohm), np.log(frequency_hz)
    # The slope across the weather's reach: the points stay useful on any day, and noise averages out.
    above, below = (_mean_within(log_hz, log_ohm, side * _WEATHER_SHIFT / 2) for side in (1, -1))
    return _mean_within(log_hz, np.abs(above - below) ** 2, 0) * valid


def _log_ohm(frequency_hz: Reals, impedance_ohm: NDArray[Any]) -> tuple[NDArray[Any], Mask]:
    """ln(jωZ) but for a constant, drawn straight across invalid points, and which points are valid."""
    with np.errstate(all="ignore"):
        log_ohm = np.log(1j * impedance_ohm * frequency_hz)
    valid, log_hz = np.isfinite(log_ohm), np.log(frequency_hz)
    return np.interp(log_hz, log_hz[valid], log_ohm[valid]) if valid.any() else 0 * log_hz, valid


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
