"""One series' history so far: a bounded choice of its sweeps, each with the warmth that it was taken in."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median

import numpy as np
from numpy.typing import NDArray

from ..evidence import Estimate
from .baseline import Baseline
from .curves import Reals, Values
from .history import Course, Fit
from .witnesses import OTHERS_SHIFT, TYPICAL_WARMTH_PER_SHIFT, WEATHER_TAIL, Calibration, Opinions, calibrate

# More add little to the fit, whose cost grows with the cube of their number.
MOST_BASELINE_SAMPLES, MOST_LATER_SAMPLES = 12, 24
# Growth is measured over so many steps, and up to so many sweeps are pooled.
RECENT_STEPS, RECENT_SWEEPS = 10, 8


@dataclass(frozen=True)
class Occasion:
    """When a sweep was taken, and the capacitance and shift of the other patches then, in percent."""

    sequence: int = 0
    step: str = ""
    step_number: int = 0
    day: float | None = None
    temperature_c: float | None = None
    others: Mapping[Hashable, tuple[float, float]] = field(default_factory=dict)
    # Rises through the test, and is the same for sweeps that witness one another.
    round_number: int = 0

    def days_since(self, earlier: "Occasion") -> float:
        return 0.0 if self.day is None or earlier.day is None else abs(self.day - earlier.day)


@dataclass(frozen=True)
class Sample:
    """A sweep in the history. Shift, capacitance and warmth are in percent, from the baseline's mean."""

    occasion: Occasion
    number: int
    # With the bins that were not measured filled in from the model.
    residual: Values
    noise: Reals
    aliasing: Reals
    shift: float
    capacitance: float
    # By witness, with their own steps taken out.
    readings: Reals
    # The bins of a quick look; None for a whole sweep.
    looked_at: NDArray[np.bool_] | None = None
    noise_span: Reals | float = 1.0
    warmth: float = 0.0
    # The least and the most that its witnesses allow.
    allowed_warmth: tuple[float, float] = (0.0, 0.0)
    # Its warming was read off its whole change, damage and all, because the response was not known yet.
    is_guessed: bool = False
    doubts_temperature: bool = False
    # Above 1 its change since the baseline is too uneven for weather, whatever the witnesses say.
    excess_unevenness: float = 0.0
    # Filled in once it is assessed.
    change: Estimate | None = None
    damage: float = 0.0
    change_since_step: float = 0.0
    has_jumped: bool = False
    has_changed: bool = False
    # It has changed, and not by a fault of the patch itself.
    is_damaged: bool = False

    @property
    def is_witnessed(self) -> bool:
        """The other patches' shift is no proof of weather, since they may all be damaged."""
        return bool(np.isfinite(np.delete(self.readings, OTHERS_SHIFT)).any())


@dataclass(frozen=True)
class Others:
    """The other patches' median course, summed change by change so that it survives their faults."""

    offsets: Mapping[Hashable, Reals] = field(default_factory=dict)

    def follow(self, others: Mapping[Hashable, tuple[float, float]]) -> tuple["Others", Reals]:
        known = [np.subtract(pair, self.offsets[key]) for key, pair in others.items() if key in self.offsets]
        if not others or (self.offsets and not known):
            return self, np.full(2, np.nan)
        columns = np.array(known or 0 * np.array(list(others.values()))).T
        capacitances, shifts = (column[np.isfinite(column)] for column in columns)
        course = np.array([median(part.tolist()) if part.size else 0.0 for part in (capacitances, shifts)])
        offsets = {**self.offsets, **{key: np.subtract(pair, course) for key, pair in others.items()}}
        # Among fewer than three, a median cannot tell which of them is damaged.
        return Others(offsets), np.where([capacitances.size >= 1, shifts.size >= 3], course, np.nan)


@dataclass(frozen=True)
class Track:
    """Never changed: adding a sweep gives another, so that the newest step can be weighed again."""

    baseline: Baseline
    samples: tuple[Sample, ...]
    baseline_count: int
    # Those of the newest sweep, which count only the bins that it has.
    weights: Reals
    # The template's shift and level at the baseline's mean.
    centre: tuple[float, float]
    others: Others
    witness_steps: Reals

    @cached_property
    def residuals(self) -> Values:
        return np.array([sample.residual for sample in self.samples])

    @cached_property
    def shifts(self) -> Reals:
        return np.array([sample.shift for sample in self.samples])

    @cached_property
    def uneven_gram(self) -> Reals:
        scaled = (self.residuals * np.sqrt(self.weights)).view(np.float64)
        return scaled @ scaled.T

    @cached_property
    def gram(self) -> Reals:
        return self.uneven_gram + np.outer(self.shifts, self.shifts)

    @cached_property
    def course(self) -> Course:
        rows = [
            (
                s.warmth,
                s.damage,
                s.number,
                s.occasion.step_number,
                s.noise @ self.weights,
                s.aliasing @ self.weights,
            )
            for s in self.samples
        ]
        return Course(self.baseline_count, *np.array(rows, float).T)

    @cached_property
    def fit(self) -> Fit:
        return Fit(self.course, self.gram, self.baseline.template.width_percent, self.baseline.limits)

    @cached_property
    def slope(self) -> tuple[Reals, float]:
        """The contrast for the response to a unit of warming from the newest sweep, and its variance."""
        last = self.samples[-1]
        return self.fit.chord(last.warmth, last.warmth, last.damage)

    @cached_property
    def calibration(self) -> Calibration:
        readings = np.array([sample.readings for sample in self.samples])
        return calibrate(self.course.warmth, readings, self.baseline.limits)

    @cached_property
    def baseline_readings(self) -> Reals:
        readings = np.array([sample.readings for sample in self.samples[: self.baseline_count]])
        counts = np.isfinite(readings).sum(axis=0)
        return np.where(counts, np.nansum(readings, axis=0) / np.maximum(counts, 1), np.nan)

    @cached_property
    def usual_warmth(self) -> float:
        """The standard deviation of the warmth that is to be expected without any witness."""
        limits = self.baseline.limits
        return max(limits.weather_percent * TYPICAL_WARMTH_PER_SHIFT, float(np.abs(self.course.warmth).max()))

    @cached_property
    def returned_warmth(self) -> float:
        """The most warmth that has come and gone again, or that the baseline spans."""
        warmth, energies = self.course.warmth, np.diag(self.gram) - self.course.noise
        distances_sq = np.add.outer(energies, energies) - 2 * self.gram
        nearest_later = np.minimum.accumulate(distances_sq[:, ::-1], axis=1)[:, ::-1]
        has_returned = np.triu(nearest_later < distances_sq / 4, 1)
        # A change has also gone if a later sweep lies on the other side of the baseline.
        home = self.uneven_gram[self.baseline_count - 1]
        inner = self.uneven_gram - np.add.outer(home, home) + home[self.baseline_count - 1]
        has_crossed = inner < -np.diag(inner)[:, None] / 4
        has_returned[self.baseline_count - 1] |= np.triu(has_crossed, 1).any(axis=1)
        returned = max(
            np.max(np.abs(np.subtract.outer(warmth, warmth)) * has_returned),
            np.ptp(warmth[: self.baseline_count]),
        )
        return float(returned) if returned > self.baseline.limits.drift_percent else 0.0

    @property
    def hint_percent(self) -> float:
        return self.samples[-1].shift + self.centre[0]

    def witnessed(self, sample: Sample, since: Sample | None) -> tuple[Opinions, Reals]:
        """The witnesses' opinions of the warming since a sample or the baseline, and their fixed errors."""
        start = since or self.samples[self.baseline_count - 1]
        days = sample.occasion.days_since(start.occasion)
        errors = self.calibration.errors(sample.number - start.number, days, self.baseline.limits)
        changes = sample.readings - (since.readings if since else self.baseline_readings)
        return self.calibration.opinions(changes, errors), errors

    def with_weather(self, opinions: Opinions, since: Sample | None) -> Opinions:
        """Adds the opinion that weather goes away again."""
        return opinions.plus(-since.warmth if since else 0.0, self.usual_warmth, WEATHER_TAIL)

    def allowed_warming(self, sample: Sample, since: Sample | None) -> tuple[float, float]:
        """A witness that moves while the sweep stays is at fault, so no warming at all is always allowed."""
        if sample.excess_unevenness > 1 and not (since and since.excess_unevenness > 1):
            taken = sample.warmth - (since.warmth if since else 0)
            return taken, taken
        opinions = self.with_weather(self.witnessed(sample, since)[0], since)
        _, low, high = opinions.pool(self.baseline.limits.false_sign_rate)
        # With no witness at all, only an ordinary day passes for weather.
        reach = np.inf if np.isfinite(sample.readings).any() else 2 * self.usual_warmth
        return max(min(low, 0.0), -reach), min(max(high, 0.0), reach)

    def with_last(self, **fields: object) -> "Track":
        return self.with_samples((*self.samples[:-1], replace(self.samples[-1], **fields)))

    def with_samples(self, samples: Sequence[Sample]) -> "Track":
        """The same sweeps, with other findings."""
        track = replace(self, samples=tuple(samples))
        vars(track).update(uneven_gram=self.uneven_gram, residuals=self.residuals)
        return track

    def redundant(self) -> int | None:
        """Where there are too many, the sample that says least of the weather and of when things changed."""
        count, size = self.baseline_count, len(self.samples)
        if size - count <= MOST_LATER_SAMPLES:
            return None
        course = self.course
        gaps = np.abs(np.subtract.outer(course.warmth, course.warmth)) + np.diag(np.full(size, np.inf))
        moves = np.abs(np.diff(course.damage, prepend=0, append=0))
        spans = np.gradient(course.sweep_numbers) / (course.sweep_numbers[-1] + 1 - course.sweep_numbers)
        worth = (
            gaps.min(axis=1) + np.minimum(moves[:-1], moves[1:]) + self.baseline.limits.drift_percent * spans
        )
        worth[:count] = worth[-RECENT_SWEEPS:] = worth[self.step_ends()[-RECENT_STEPS:]] = np.inf
        return int(np.argmin(worth))

    def without(self, row: int) -> "Track":
        track = replace(self, samples=self.samples[:row] + self.samples[row + 1 :])
        vars(track).update(uneven_gram=np.delete(np.delete(self.uneven_gram, row, axis=0), row, axis=1))
        return track

    def step_ends(self) -> np.ndarray:
        """The rows of each step's last sample."""
        steps = self.course.step_numbers
        return np.append(steps[1:] != steps[:-1], True).nonzero()[0]
