"""What is left of a track's sweeps once the weather is taken out, and how much of that may be chance."""

from copy import copy
from dataclasses import dataclass, replace
from math import hypot, sqrt

import numpy as np
from scipy.special import fdtri, ndtri

from ..evidence import Estimate
from .curves import Reals, Rows, power
from .track import Track

# How well a sweep's white noise is known from its roughness.
_NOISE_ERROR = 0.04
# Neighbouring bins share points. For triangles over many points this would be 1.125.
_BINS_PER_INDEPENDENT = 1.25
# At first the response may be off by this share, which fades as the weather swings across its whole range.
_MISLEARNT_SHARE, _LEARNING_SWINGS = 0.35, 3


@dataclass(frozen=True)
class Differences:
    """Differences between sweeps, each at the warmth that makes it smallest while the witnesses allow."""

    # At the warmth that the sweeps were taken to have, and after moving that by `moves`.
    as_taken: Reals
    contrasts: Reals
    moves: Reals
    # How much more weather than was taken the witnesses would allow.
    room: Reals

    def mixed(self, weights: Reals) -> "Differences":
        """Weighted sums, by [sum, difference]."""
        room = np.maximum(weights, 0) @ self.room
        return Differences(weights @ self.as_taken, weights @ self.contrasts, weights @ self.moves, room)


@dataclass(frozen=True)
class Chance:
    """The energies that some differences have in a healthy structure."""

    noise: Reals
    scatter: Reals
    weather: Reals
    # What weather beyond that which was taken could add at most, while its effect is not known.
    unknown: Reals
    drift: Reals


class Changes:
    """The model has learnt from `known`, which is `track` itself or that without its newest sweep."""

    def __init__(self, track: Track, known: Track) -> None:
        self.track, self._known, self.outlook = track, known, known.fit.extend(track.course)
        self._limits, self._template = track.baseline.limits, track.baseline.template
        newest = track.samples[-1]
        slope, self._slope_variance = known.fit.chord(newest.warmth, newest.warmth, newest.damage)
        self._slope = np.append(slope, np.zeros(len(track.samples) - slope.size))
        self._slope_energy = max(float(self.inner(self._slope, self._slope)), 0)
        self._count = float(np.clip(self._template.resonance_count, 3, 15))
        shares = track.weights * newest.noise
        self._noise_count = (
            shares.sum() ** 2
            / (shares @ (shares * newest.noise_span) + 1e-300)
            * (1 + track.baseline.is_complex)
            / _BINS_PER_INDEPENDENT
            + 1
        )

    def proven(self) -> "Changes":
        """The same, but with the weather left in unless a witness saw it or it has gone again."""
        track, outlook = self.track, self.outlook
        if track.samples[-1].is_witnessed or track.returned_warmth:
            return self
        size, plain = len(track.samples), copy(self)
        plain._slope, plain._slope_energy, plain._slope_variance = np.zeros(size), 0.0, 1e-12
        changes = np.eye(size) - np.append(
            self._known.fit.reference, np.zeros(size - len(self._known.samples))
        )
        scatter = np.full(size, outlook.scatter.min())
        plain.outlook = replace(outlook, changes=changes, kernel=0 * outlook.kernel, scatter=scatter)
        return plain

    def since_baseline(self, rows: Rows, reach: float = np.inf) -> Differences:
        """Warmth further than `reach` from the baseline's is not allowed."""
        allowed = np.clip([self.track.samples[row].allowed_warmth for row in rows], -reach, reach)
        return self._smallest(self.outlook.changes[rows], self.track.course.warmth[rows], allowed)

    def since_row(self, row: int) -> Differences:
        """The newest sweep since another."""
        sample, start, changes = self.track.samples[-1], self.track.samples[row], self.outlook.changes
        allowed = np.array([self._known.allowed_warming(sample, start)])
        return self._smallest(changes[-1:] - changes[row], np.array([sample.warmth - start.warmth]), allowed)

    def inner(self, first: Reals, second: Reals) -> Reals:
        """[first, second]: the inner products of contrasts, less what white noise adds."""
        return (first @ self.track.gram - first * self.outlook.noise) @ second.T

    def bin_energies(self, contrasts: Reals) -> Reals:
        noise = contrasts**2 @ np.array([sample.noise for sample in self.track.samples])
        return self.track.weights * (power(contrasts @ self.track.residuals) - noise)

    def chance(self, differences: Differences) -> Chance:
        found = self.outlook.variances(differences.contrasts)
        weather = (
            self.outlook.variances(differences.as_taken).weather + self._slope_variance * differences.moves**2
        )
        return Chance(
            found.noise, found.scatter, weather, self._slope_variance * differences.room**2, found.drift
        )

    def covariance(self, differences: Differences) -> Reals:
        """[difference, difference]: what scatter and the doubt about the weather add to inner products."""
        contrasts, taken, moves = differences.contrasts, differences.as_taken, differences.moves
        weather = taken @ self.outlook.kernel @ taken.T + self._slope_variance * np.outer(moves, moves)
        return contrasts * self.outlook.scatter @ contrasts.T + weather

    def limits_sq(self, chance: Chance, drift: Reals, rate: float) -> tuple[Reals, Reals]:
        """What a healthy patch exceeds at this rate, in two parts: the usual, and for unseen weather."""
        # Scatter and weather are sums over many resonances, with means that are learnt from the track.
        margin = fdtri(self._count, self._count * max(len(self.track.samples) - 2, 2), 1 - rate)
        normal = -ndtri(rate)
        usual = margin * chance.scatter + normal * self.noise_error(chance.noise) + normal**2 * drift
        return usual, margin * chance.weather + chance.unknown

    def mislearnt_sq(self) -> float:
        """What the response may be off by while it rests on a few days, of which any one may be disturbed."""
        warmth = self._known.course.warmth
        swings = np.abs(np.diff(warmth)).sum() / (np.ptp(warmth) + 1e-12)
        return float((np.ptp(warmth) * _MISLEARNT_SHARE * np.exp(-((swings / _LEARNING_SWINGS) ** 2))) ** 2)

    def noise_error(self, noise: Reals) -> Reals:
        """The standard error of an energy, once the mean of its white noise is taken off."""
        return noise * hypot(sqrt(2 / self._noise_count), _NOISE_ERROR)

    def sizes(self, rows: Rows, drift: Reals | float = 0.0) -> list[tuple[Estimate, float]]:
        """The lasting change of each since the baseline, less the contrasts `drift`, and its uneven part."""
        allowed = np.array([self.track.samples[row].allowed_warmth for row in rows])
        return self._sizes(self.outlook.changes[rows] - drift, self.track.course.warmth[rows], allowed)

    def size_since_row(self, row: int) -> float:
        sample, start = self.track.samples[-1], self.track.samples[row]
        changes = self.outlook.changes
        warming = np.array([sample.warmth - start.warmth])
        return self._sizes(changes[-1:] - changes[row], warming, np.array([[warming[0]] * 2]))[0][0].value

    def _smallest(self, contrasts: Reals, taken: Reals, allowed: Reals) -> Differences:
        best = self.inner(contrasts, self._slope) / (self._slope_energy + self._slope_variance)
        moves = np.clip(best, allowed[:, 0] - taken, allowed[:, 1] - taken)
        room = np.maximum(np.abs(allowed).max(axis=1) - np.abs(taken), 0)
        return Differences(contrasts, contrasts - np.outer(moves, self._slope), moves, room)

    def _sizes(self, contrasts: Reals, taken: Reals, allowed: Reals) -> list[tuple[Estimate, float]]:
        track = self.track
        moves, move_variances = self._likely_moves(contrasts, taken, allowed)
        moved = Differences(contrasts, contrasts - np.outer(moves, self._slope), moves, 0 * moves)
        chance, energy = self.chance(moved), np.diag(self.inner(moved.contrasts, moved.contrasts))
        shift_sq, positive = (moved.contrasts @ track.shifts) ** 2, np.maximum(energy, 0)
        uneven_shares = np.clip(1 - shift_sq / (positive + 1e-30), 0, 1)
        usual = chance.scatter + chance.weather
        cross = positive * (usual / self._count + chance.noise / self._noise_count)
        cross += shift_sq * (self._slope_energy * move_variances + usual / 2) + positive * chance.drift / 2
        reach = 2 * np.sqrt(4 * cross + self.noise_error(chance.noise) ** 2)
        values = energy - chance.scatter - chance.weather
        # [value, low, high; sweep]
        energies = np.maximum([values, energy - 2 * usual - reach, positive + usual + reach], 0)
        uneven = self._template.size_percent(energies * uneven_shares)
        sizes = np.hypot(uneven, np.sqrt(energies * (1 - uneven_shares)))
        return [
            (Estimate(*size), part) for size, part in zip(sizes.T.tolist(), uneven[0].tolist(), strict=True)
        ]

    def _likely_moves(self, contrasts: Reals, taken: Reals, allowed: Reals) -> tuple[Reals, Reals]:
        """How much warmer the sweeps were than they were taken to be, and the variance of that.

        Damage is unlike the response in its pattern, but shifts resonances about as much as it is uneven.
        """
        track, slope, found = self.track, self._slope, self.outlook.variances(contrasts)
        shifts, slope_shift = contrasts @ track.shifts, float(slope @ track.shifts)
        uneven = np.maximum(np.diag(self.inner(contrasts, contrasts)) - shifts**2, 0)
        chance = found.scatter + found.weather + found.noise / 10 + 1e-12
        by_pattern, by_shift = self._count / (uneven + chance), 1 / (2 * uneven + chance + shifts**2)
        precision = (
            by_pattern * (max(self._slope_energy - slope_shift**2, 0) + self._slope_variance)
            + by_shift * slope_shift**2
        )
        precision += 16 / (np.ptp(allowed, axis=1) ** 2 + 1e-12)
        along = self.inner(contrasts, slope) - shifts * slope_shift
        moves = (by_pattern * along + by_shift * shifts * slope_shift) / precision
        return np.clip(moves, allowed[:, 0] - taken, allowed[:, 1] - taken), 1 / precision
