"""What a sound patch does apart from warmth, and how much of that the other patches show.

Moisture too reaches all patches at once, and moves each along a direction of its own. It has no witness, so
its course is read from the other patches. A patch's direction is learnt from those turns of the course that
the change in question does not share.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np

from .curves import Reals, Values
from .recent import Recent

# Among fewer, a median cannot tell which of them is damaged.
_FEWEST_OTHERS = 3
# Moisture, and what is left of warmth.
_COURSES = 2
# The quantile of the other patches that stands for their drift. A fall may be damage at most of them.
_QUANTILE, _QUANTILE_IF_FALLEN = 0.625, 0.4
# The share of the common drift that passes for warmth in one patch and not in the next.
_LEAKING_SHARE = 0.2
# The steps that the common drift takes to reach its full size.
_RISING_STEPS = 4
# How long it is believed while none of it goes again, in such rises or in days, whichever are fewer.
_LASTING_FALL, _LASTING_RISE = 2, 4
# After that it is taken to be at most so many times what has gone again.
_UNDONE_RATIO = 1.5
# Where no other patch shows the common drift, a fall passes for it up to this share of its largest size.
_UNSEEN_FALL_SHARE = 0.5
# A change counts as a fall as its common shift grows through these shares of it. A crack's is about 0.8.
_FALL_SHARES = (0.4, 0.6)


@dataclass(frozen=True)
class Allowance:
    """Variances of healthy drift. Damage may reach all patches too, so a sign of it allows for less."""

    for_sign: Reals
    for_confirming: Reals


class Drift:
    """Over one patch's recent sweeps. `sound` and `damaged` are the other patches of its newest round.

    A comparison is given as weights on those sweeps, and several as [comparison, sweep].
    """

    def __init__(self, own: Recent, sound: Sequence[Recent] = (), damaged: Sequence[Recent] = ()) -> None:
        self.own, self._limits = own, own.changes.track.baseline.limits
        self.is_witnessed, self.has_damaged_others = len(sound) >= _FEWEST_OTHERS, bool(damaged)
        # Those of this patch, and then of the sound ones.
        self.products, self._chance, self._shifts = own.beside([own, *sound])
        # The variance that the common drift adds to the sweeps' inner products.
        self._course = np.zeros_like(own.products)
        if self.is_witnessed:
            sizes, courses = np.linalg.eigh(np.median(self.products[1:], axis=0))
            sizes, courses = np.maximum(sizes[-_COURSES:], 0), courses[:, -_COURSES:]
            self._course = courses * sizes @ courses.T
        self._misfit = self._limits.weather_misfit**2 * np.diag(self._course)
        self._undone = median(patch.undone for patch in (own, *sound, *damaged))
        self._apart_from_damage = self._size_apart_from(own.beside(damaged)[0]) if damaged else np.inf

    @cached_property
    def _precision(self) -> Values:
        return np.linalg.inv(self._course + self.own.covariance() + np.diag(2**2 * self._misfit))

    def remover(self, shapes: Reals) -> Reals:
        """[sweep, sweep]: takes the common drift out of the sweeps, and leaves any mix of `shapes` whole."""
        if not self.is_witnessed:
            return np.eye(len(self._course))
        weighted = shapes @ self._precision
        free = self._precision - weighted.T @ np.linalg.pinv(weighted @ shapes.T, hermitian=True) @ weighted
        return np.eye(len(free)) - self._course @ free

    def allowance(self, weights: Reals, plain: Reals, shown: Reals) -> Allowance:
        """`plain` are the weights before any `remover`, and `shown` the sound patches' energies."""
        own, limits = self.own, self._limits
        least, outlook = limits.drift_percent**2, own.changes.outlook
        contrasts = weights @ own.differences.contrasts
        alone, quiet = outlook.variances(contrasts).drift, outlook.quiet_drift(contrasts)
        sizes = np.sqrt(np.maximum(np.sum(plain @ self.products * plain, axis=2), 0))
        falls = -self._shifts @ plain.T
        # Once the structure is damaged elsewhere, a common fall that keeps pace with that is damage too.
        fallen = _fallenness(falls, sizes)
        spreading = fallen * _fallenness(falls[:1], sizes[:1])
        ceiling = max(self._apart_from_damage**2, least / 4)
        unwitnessed = _between(alone, np.minimum(alone, quiet + ceiling), spreading)
        if not shown.size:
            unseen = self._unseen(plain, fallen)
            unseen = _between(unseen, np.minimum(unseen, ceiling), spreading)
            return Allowance(unwitnessed, np.maximum(unwitnessed, unseen))

        chance = np.sum(weights @ self._chance * weights, axis=2)
        ranked = np.sort(np.maximum(shown - np.minimum(chance[1:], least), 0), axis=0)
        # Of one or two others, either may be damaged.
        ranks = (int(share * len(shown)) * self.is_witnessed for share in (_QUANTILE, _QUANTILE_IF_FALLEN))
        usual, low = (ranked[rank] for rank in ranks)
        seen = _between(usual, np.maximum(low * self.is_witnessed, np.minimum(usual, least)), fallen)
        whole = min(np.diag(self._course).max(), limits.common_drift_percent**2)
        leak = _LEAKING_SHARE**2 * whole + weights**2 @ self._misfit
        # While the response to warmth is unsure, the others show its error too.
        most = np.maximum(self._most(plain, fallen, _UNDONE_RATIO * self._undone), least) + chance[0]
        most_for_sign = np.clip(np.maximum(most / 4 * (1 - fallen) ** 2, self._undone**2), least, most)
        common = np.minimum(np.maximum(seen, leak), most_for_sign), np.maximum(np.minimum(seen, most), leak)
        # A patch that was restless in its baseline, or has too few others, keeps its own drift.
        restless = quiet + own.restlessness * np.maximum(alone - quiet, 0)
        kept = restless if self.is_witnessed else unwitnessed
        held = (_between(part, np.minimum(part, ceiling), spreading) for part in common)
        return Allowance(*(np.maximum(quiet + part, kept) for part in held))

    def _unseen(self, plain: Reals, fallen: Reals) -> Reals:
        """What the common drift could be where no other patch shows it. The patch's own covers one step."""
        first_step = self._limits.common_drift_percent**2 * (1 - np.exp(-1 / _RISING_STEPS**2))
        most = np.maximum(self._most(plain, fallen, self._undone) - first_step, 0)
        return _between(most, _UNSEEN_FALL_SHARE**2 * most, fallen)

    def _most(self, plain: Reals, fallen: Reals, lasting_percent: float) -> Reals:
        """The largest variance that passes for common drift, which is slow and fades to `lasting_percent`."""
        own, widest = self.own, self._limits.common_drift_percent
        track = own.changes.track
        steps = track.course.step_numbers[np.r_[own.rows, track.baseline_count - 1]]
        alike = np.exp(-((np.subtract.outer(steps, steps) / _RISING_STEPS) ** 2))
        weights = np.column_stack([plain, -plain.sum(axis=1)])
        risen = np.minimum(np.sum(weights @ alike * weights, axis=1) / 2, 1)
        # In time, only as much is believed as has been seen to go again. Damage makes resonances fall.
        days = track.samples[-1].occasion.days_since(track.samples[0].occasion)
        age = min((steps[0] - steps[-1]) / _RISING_STEPS, days or np.inf)
        lasting = np.interp(fallen, (0, 1), (_LASTING_RISE, _LASTING_FALL))
        believed = widest * np.exp(-((age / lasting) ** 2) / 2)
        return np.minimum(widest**2 * risen, np.maximum(believed, lasting_percent) ** 2)

    def _size_apart_from(self, damaged_products: Reals) -> float:
        """How much of the sound patches' common change has gone again, or was not in step with the damage."""
        common, own, damage = (
            np.sqrt(np.maximum(np.diag(products), 1e-12))
            for products in (
                np.median(self.products, axis=0),
                self.products[0],
                damaged_products.mean(axis=0),
            )
        )
        common_apart, own_apart = (
            np.abs(sizes - damage * (damage @ sizes) / (damage @ damage)).max() for sizes in (common, own)
        )
        # One patch may be nearer to one crack than to another, so its own course counts half.
        return float(max(self._undone, common_apart, own_apart / 2))


def _fallenness(falls: Reals, sizes: Reals) -> Reals:
    """By comparison, from 0 to 1: how far lower resonances are what [patch, comparison] changes share."""
    return np.interp(np.sum(falls * sizes, axis=0) / (np.sum(sizes**2, axis=0) + 1e-30), _FALL_SHARES, (0, 1))


def _between(first: Reals, second: Reals, share: Reals) -> Reals:
    """The variance whose root lies that share of the way from the first's to the second's."""
    return ((1 - share) * np.sqrt(first) + share * np.sqrt(second)) ** 2
