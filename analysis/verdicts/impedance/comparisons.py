"""The newest sweep, alone and pooled with those before it, against the baseline and against recent sweeps.

A patch has had less time to drift since a recent sweep, and pooling lowers the noise.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .changes import Chance, Changes, Differences
from .curves import Reals
from .drift import Allowance, Drift
from .recent import SWEEPS_BEFORE
from .track import RECENT_SWEEPS

# How many of the newest sweeps are pooled.
_POOLS = (1, 2, 3, 5, RECENT_SWEEPS)
# The first comparison and the last are of the newest sweep alone, with any drift left in.
SINCE_BASELINE, SINCE_STEP = 0, -1
# A passing disturbance is taken to spoil no more than this share of a sweep's points.
_DISTURBED_SHARE = 0.2
# Damage usually has this share of its energy outside such a stretch.
_SPREAD_SHARE = 0.6
# Drift can hide a change's common shift, which is half of its energy. Taking it out can show no more.
_MOST_HIDDEN_RATIO = 2


@dataclass(frozen=True)
class Comparisons:
    """By comparison."""

    is_lone: NDArray[np.bool_]
    # The energy of what the pooled sweeps have in common.
    energies: Reals
    # That less what a disturbance in one stretch of the spectrum could have added.
    spread_energies: Reals
    # That of the same pool against the baseline.
    baseline_energies: Reals
    chance: Chance
    drift: Allowance

    def highest_score(self, limits_sq: Reals) -> float:
        return float(self._scores(self.energies, limits_sq).max())

    def lone_score(self, limits_sq: Reals) -> float:
        return float(self._scores(self.spread_energies, limits_sq)[self.is_lone].max())

    def pooled_score(self, limits_sq: Reals) -> float:
        return float(self._scores(self.spread_energies, limits_sq)[~self.is_lone].max(initial=0))

    def _scores(self, energies: Reals, limits_sq: Reals) -> Reals:
        # A return to the baseline is no sign of change.
        return np.sqrt(np.maximum(np.minimum(energies, self.baseline_energies) / limits_sq, 0))


class _Pool(NamedTuple):
    """One comparison, as weights on the recent sweeps before and after the common drift is taken out."""

    plain: Reals
    weights: Reals
    # Of this patch, and then of the sound ones.
    energies: Reals
    baseline_energy: float
    is_lone: bool
    is_without_drift: bool = False


def compare(drift: Drift) -> Comparisons:
    """Each pool is judged twice: without the common drift, and with it, lest slow damage pass for it."""
    recent = drift.own
    changes, track, ages = recent.changes, recent.changes.track, np.arange(recent.rows.size)
    pools = []
    for count in (count for count in _POOLS if count <= ages.size):
        pools += _pools(drift, count)

    step_end = track.step_ends()[-2]
    is_first = step_end < track.baseline_count
    step = changes.since_baseline(recent.rows[:1]) if is_first else changes.since_row(step_end)
    by_step = 1.0 * (ages == 0) - (recent.rows == step_end)
    pools.append(_Pool(by_step, by_step, drift.products @ by_step @ by_step, pools[0].baseline_energy, True))
    plain, weights, shared, baseline_energies, is_lone, is_without_drift = map(
        np.array, zip(*pools, strict=True)
    )

    pooled = recent.differences.mixed(weights[:SINCE_STEP])
    found = Differences(*map(np.concatenate, zip(vars(pooled).values(), vars(step).values(), strict=True)))
    whole = np.diag(changes.inner(found.contrasts, found.contrasts))
    energies = np.append(shared[:SINCE_STEP, 0], whole[SINCE_STEP])
    spread = whole - _worst_stretch(changes, found.contrasts)
    # A disturbed sweep also reaches a pool through what it taught of the common drift.
    in_pools = np.where(is_without_drift, np.minimum(energies, spread / _SPREAD_SHARE), energies)
    chance = changes.chance(found)
    chance.scatter[SINCE_STEP] += changes.outlook.leak(step.contrasts, step_end)[0]
    allowance = drift.allowance(weights, plain, shared[:, 1:].T)
    return Comparisons(
        is_lone, energies, np.where(is_lone, spread, in_pools), baseline_energies, chance, allowance
    )


def _pools(drift: Drift, count: int) -> list[_Pool]:
    """The newest sweeps against the baseline and any sweeps before them, and the same without the drift."""
    ages = np.arange(drift.own.rows.size)
    newest, is_earlier = np.eye(ages.size)[:count], (ages >= count) & (ages < count + SWEEPS_BEFORE)
    plains = [newest, newest - is_earlier / is_earlier.sum()] if count < ages.size else [newest]
    energies = [_shared_energy(plain @ drift.products @ plain.T) for plain in plains]
    means = [plain.sum(axis=0) / count for plain in plains]
    pools = [
        _Pool(mean, mean, energy, energies[0][0], count == 1)
        for mean, energy in zip(means, energies, strict=True)
    ]
    if not drift.is_witnessed or ages.size <= 2:
        return pools
    remover = drift.remover(np.array([ages >= 0, ages < count], float))
    products = remover @ drift.products @ remover.T
    without_drift = [
        np.minimum(_shared_energy(plain @ products @ plain.T), _MOST_HIDDEN_RATIO * np.maximum(energy, 0))
        for plain, energy in zip(plains, energies, strict=True)
    ]
    return pools + [
        _Pool(mean, mean @ remover, energy, without_drift[0][0], count == 1, is_without_drift=True)
        for mean, energy in zip(means, without_drift, strict=True)
    ]


def _shared_energy(products: Reals) -> Reals:
    """By patch, the mean product of different sweeps, to which a disturbance of one adds nothing."""
    count, newest = products.shape[1], products[:, 0]
    if count == 1:
        return newest[:, 0]
    mean = (products.sum(axis=(1, 2)) - products.trace(axis1=1, axis2=2)) / (count * (count - 1))
    # It lapses as soon as the newest no longer shares it.
    return np.minimum(mean, 2 * np.minimum(newest[:, 1:].sum(axis=1) / (count - 1), newest[:, 0]))


def _worst_stretch(changes: Changes, contrasts: Reals) -> Reals:
    """The most energy that lies in one stretch of the sweep, where a passing disturbance may have put it."""
    template = changes.track.baseline.template
    places, totals = template.knot_places, np.cumsum(changes.bin_energies(contrasts), axis=1)
    ends = np.minimum(np.searchsorted(places, places + _DISTURBED_SHARE * places[-1]), places.size - 1)
    return np.max(totals[:, ends] - totals, axis=1)
