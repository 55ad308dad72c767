"""A patch's recent sweeps against its baseline, with the warmth taken out."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .changes import Changes
from .curves import Reals
from .history import jump_weights
from .track import RECENT_STEPS, RECENT_SWEEPS

# A pool is also compared with so many sweeps before it.
SWEEPS_BEFORE = 3


class Recent:
    """The newest sweeps and the last of each recent step. Arrays are by sweep, the newest first."""

    def __init__(self, changes: Changes) -> None:
        self.changes, track = changes, changes.track
        newest = np.arange(len(track.samples))[-RECENT_SWEEPS - SWEEPS_BEFORE :]
        rows = np.union1d(newest, track.step_ends()[-RECENT_STEPS:])[::-1]
        self.rows = rows[rows >= track.baseline_count]
        self.rounds = np.array([track.samples[row].occasion.round_number for row in self.rows])
        self.differences = changes.since_baseline(self.rows)
        contrasts = self.differences.contrasts
        # Their inner products, and what scatter and the doubt about warmth add to those.
        self.products, self.chance = changes.inner(contrasts, contrasts), changes.covariance(self.differences)
        self.shifts = contrasts @ track.shifts

    def beside(self, patches: Sequence["Recent"]) -> tuple[Reals, Reals, Reals]:
        """By patch, their `products`, `chance` and `shifts` in the rounds that are nearest to this one's."""
        found = []
        for patch in patches:
            at = np.abs(np.subtract.outer(self.rounds, patch.rounds)).argmin(axis=1)
            found.append((patch.products[at][:, at], patch.chance[at][:, at], patch.shifts[at]))
        products, chance, shifts = map(np.array, zip(*found, strict=True))
        return products, chance, shifts

    def covariance(self) -> Reals:
        """[sweep, sweep]: of all that is the patch's own, and so hides the drift that is common to all."""
        changes, contrasts = self.changes, self.differences.contrasts
        outlook, limits = changes.outlook, changes.track.baseline.limits
        noise = contrasts * changes.noise_error(outlook.noise) @ contrasts.T
        # Smaller jumps may be the common drift itself.
        jumps = np.maximum(outlook.jumps - (limits.common_drift_percent / 2) ** 2, 0)
        weights = jump_weights(contrasts)
        lasting = weights * jumps @ weights.T + contrasts @ outlook.quiet @ contrasts.T
        # The allowed range of warmth is about three standard deviations.
        unseen = np.diag(changes.chance(self.differences).unknown / 3**2)
        return self.chance + noise + lasting + unseen + 1e-9 * np.eye(self.rows.size)

    @cached_property
    def undone(self) -> float:
        """The largest change apart from warmth that has gone again, in the whole track."""
        changes, track = self.changes, self.changes.track
        found = changes.since_baseline(np.arange(track.baseline_count, len(track.samples)))
        products = changes.inner(found.contrasts, found.contrasts) - changes.covariance(found)
        energies = np.diag(products)
        # [later, earlier]: how far the later sweep falls short of the earlier, along the earlier's change.
        short = (energies - products) / np.sqrt(np.maximum(energies, track.baseline.limits.drift_percent**2))
        return float(np.tril(short).max())

    @cached_property
    def restlessness(self) -> float:
        """From 0 to 1, which is where the baseline's sweeps differed by half of `drift_percent` each."""
        changes, track = self.changes, self.changes.track
        steps = np.diff(changes.outlook.changes[: track.baseline_count], axis=0)
        if not steps.size:
            return 1.0
        noise_errors = changes.noise_error(steps**2 @ changes.outlook.noise)
        wander = np.median(np.diag(changes.inner(steps, steps)) - 2 * noise_errors)
        return float(np.clip(wander / (track.baseline.limits.drift_percent / 2) ** 2, 0, 1))
