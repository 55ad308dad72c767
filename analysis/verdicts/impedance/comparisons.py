"""The newest sweep, alone and pooled with those before it, against the baseline and against recent sweeps.

A patch has had less time to drift since a recent sweep, and pooling lowers the noise. Drift that is weather,
such as moisture, reaches all patches, so the others show how much there has been.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .changes import Chance, Changes, Differences
from .curves import Reals
from .track import MOST_LATER_SAMPLES, RECENT_SWEEPS, Track

# How many of the newest sweeps are pooled. Each pool is compared with the baseline and the sweeps before it.
_POOLS, _BEFORE = (1, 2, 3, 5, RECENT_SWEEPS), 3
# In the arrays: first each pool since the baseline, then each since those before, then the step.
SINCE_BASELINE, SINCE_STEP = 0, 2 * len(_POOLS)
_IS_LONE = np.array([*_POOLS, *_POOLS, 1]) == 1
# Among fewer, a median cannot tell which of them is damaged.
_FEWEST_OTHERS = 3
# The share of the variance of drift that the other patches do not show.
_OWN_DRIFT_SHARE = 0.2
# The share of the variance of the common drift that passes for warmth on one day and not on the next.
_LEAKING_DRIFT_SHARE = 0.1
# A passing disturbance is taken to spoil no more than this share of a sweep's points.
_DISTURBED_SHARE = 0.2


@dataclass(frozen=True)
class Comparisons:
    """By comparison; NaN where the track is too short for it."""

    changes: Changes
    # The energy of what the pooled sweeps have in common.
    energies: Reals
    # For lone sweeps, that without the stretch of the spectrum which holds most.
    spread_energies: Reals
    chance: Chance
    # The common shift that is left.
    shifts: Reals
    # The variance of the recent sweeps about their mean; infinite while the track is short.
    recent_spread: float
    # The energy of the change from one baseline sweep to the next.
    baseline_wander: float

    @property
    def unexplained(self) -> Reals:
        """What weather did beyond the model, or before the model knew it."""
        least = self.changes.track.baseline.limits.drift_percent**2
        return np.maximum(self.energies - np.minimum(self.chance.scatter + self.chance.weather, least), 0)

    def drift(self, others: Sequence["Comparisons"], is_lenient: bool) -> Reals:
        """The variance of healthy drift, with what other patches that have not changed show of it."""
        if len(others) < _FEWEST_OTHERS:
            return self.chance.drift
        limits = self.changes.track.baseline.limits
        widest = limits.common_drift_percent**2
        # Damage may reach all patches too, so a sign of it is held to half as much common drift.
        most = np.full(self.energies.size, widest if is_lenient else widest / 4)
        # Weather goes away again, so a lasting offset is weather only in a patch that also wanders.
        most[: len(_POOLS)] = np.clip(2 * self.recent_spread, widest / 4, most[0])
        # Damage lowers resonances, so a common fall is a sign. Moisture lowers them too, so the fall is
        # confirmed only once it outgrows a common drift of twice what the patch has been seen to wander.
        wandered = np.clip(2**2 * self.chance.drift * is_lenient, limits.drift_percent**2, most)
        most = np.where(_have_fallen([self, *others]), wandered, most)
        common = np.minimum(
            np.sort([other.unexplained for other in others], axis=0)[5 * len(others) // 8], most
        )
        if is_lenient:
            # A drift that cancels in the others in one comparison need not cancel in this patch.
            seen = np.maximum(_as_since_baseline(common), np.nan_to_num(common).max() / 2)
            common = np.maximum(common, _LEAKING_DRIFT_SHARE * seen)
        # Those that were quiet in the baseline keep only a small drift of their own.
        restless = min(self.baseline_wander / (limits.drift_percent / 2) ** 2, 1) * self.chance.drift
        return np.where(
            np.isnan(common),
            self.chance.drift,
            self.chance.drift * _OWN_DRIFT_SHARE + np.maximum(common, restless * (1 - _OWN_DRIFT_SHARE)),
        )

    def highest_score(self, limits_sq: Reals) -> float:
        return float(self._scores(self.energies, limits_sq).max())

    def lone_score(self, limits_sq: Reals) -> float:
        return float(self._scores(self.spread_energies, limits_sq)[_IS_LONE].max())

    def pooled_score(self, limits_sq: Reals) -> float:
        return float(self._scores(self.energies, limits_sq)[~_IS_LONE].max())

    def _scores(self, energies: Reals, limits_sq: Reals) -> Reals:
        # A return to the baseline is no sign of change.
        return np.sqrt(np.fmax(np.minimum(energies, _as_since_baseline(self.energies)) / limits_sq, 0))


def compare(track: Track, before: Track) -> Comparisons:
    """`track` is `before` with one more sweep."""
    changes, newest = Changes(track, before), len(track.samples) - 1
    rows = np.arange(newest, max(newest - RECENT_SWEEPS - _BEFORE, track.baseline_count - 1), -1)
    recent = changes.since_baseline(rows)
    inner, ages = changes.inner(recent.contrasts, recent.contrasts), np.arange(rows.size)
    weights, energies = np.zeros((2 * len(_POOLS), rows.size)), np.full(2 * len(_POOLS), np.nan)
    for at, count in enumerate(_POOLS * 2):
        is_earlier = (ages >= count) & (ages < count + _BEFORE) & (at >= len(_POOLS))
        if count <= rows.size and (at < len(_POOLS) or is_earlier.any()):
            each = np.eye(rows.size)[:count] - is_earlier / max(is_earlier.sum(), 1)
            weights[at], energies[at] = each.mean(axis=0), _shared_energy(each @ inner @ each.T)

    step_end = track.step_ends()[-2]
    step = (
        changes.since_baseline(rows[:1]) if step_end < track.baseline_count else changes.since_row(step_end)
    )
    pooled = recent.mixed(weights)
    found = Differences(*map(np.concatenate, zip(vars(pooled).values(), vars(step).values(), strict=True)))
    energies = np.append(energies, changes.inner(step.contrasts, step.contrasts))
    spread = energies.copy()
    spread[_IS_LONE] -= _worst_stretch(changes, found.contrasts[_IS_LONE])
    chance = changes.chance(found)
    chance.scatter[SINCE_STEP] += changes.outlook.leak(step.contrasts, step_end)[0]
    chance.scatter[np.isnan(energies)] = np.nan
    is_long = len(track.samples) - track.baseline_count >= MOST_LATER_SAMPLES
    recent_spread = np.mean(np.diag(inner)) - np.mean(inner) if is_long else np.inf
    return Comparisons(
        changes,
        energies,
        spread,
        chance,
        found.contrasts @ track.shifts,
        float(recent_spread),
        _baseline_wander(changes),
    )


def _as_since_baseline(values: Reals) -> Reals:
    """For each comparison, the value of the same pool against the baseline."""
    return np.r_[[*values[: len(_POOLS)]] * 2, values[SINCE_BASELINE]]


def _have_fallen(patches: Sequence[Comparisons]) -> NDArray[np.bool_]:
    """By comparison, whether lower resonances are most of what the patches have in common."""
    sizes = np.sqrt(np.maximum([patch.energies for patch in patches], 0))
    falls = -np.array([patch.shifts for patch in patches])
    return np.sum(falls * sizes, axis=0) > np.sum(sizes**2, axis=0) / 2


def _baseline_wander(changes: Changes) -> float:
    steps = np.diff(changes.outlook.changes[: changes.track.baseline_count], axis=0)
    beyond_noise = np.diag(changes.inner(steps, steps)) - 2 * changes.noise_error(
        steps**2 @ changes.outlook.noise
    )
    return max(float(np.median(beyond_noise)), 0) if steps.size else np.inf


def _shared_energy(inner: Reals) -> float:
    """The mean product of different sweeps, to which a disturbance of one adds nothing."""
    count = len(inner)
    if count == 1:
        return float(inner[0, 0])
    # It lapses as soon as the newest no longer shares it.
    return float(
        min((inner.sum() - np.trace(inner)) / (count * (count - 1)), 2 * inner[0, 1:].mean(), 2 * inner[0, 0])
    )


def _worst_stretch(changes: Changes, contrasts: Reals) -> Reals:
    """The most energy that lies in one stretch of the sweep, where a passing disturbance may have put it."""
    template = changes.track.baseline.template
    places, totals = template.curve.place(template.knots), np.cumsum(changes.bin_energies(contrasts), axis=1)
    ends = np.minimum(np.searchsorted(places, places + _DISTURBED_SHARE * places[-1]), places.size - 1)
    return np.max(totals[:, ends] - totals, axis=1)
