"""One model of a sensor's sweeps: weather, plus a change that stays, plus scatter.

    sweep[i] = baseline + response(warmth[i]) + sum of the jumps up to i + scatter[i] + white noise

Every bin follows the same model, so it is fitted on the sweeps' inner products, and each question put to
it is a contrast: weights on the sweeps that add up to zero. Sizes are in percent.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..limits import Limits
from .curves import Reals

_ITERATIONS = 10
# The prior for the size of the response counts as this share of one well-measured day.
_PRIOR_DAYS = 0.1
# The prior for the rate of drift counts as this many steps, and drift levels off after about as many.
_DRIFT_STEPS = 4
# The share of the variance of drift that a patch has by itself, beyond what the other patches show.
_OWN_DRIFT_SHARE = 0.2
# White noise has far more degrees of freedom than resonances have, so most of it can be taken off an energy.
_NOISE_LEFT_SHARE = 0.25
# Warmth is counted by its effect, so a far smaller response would only show errors in the warmth.
_LEAST_RESPONSE_SQ = 0.5


@dataclass(frozen=True)
class Course:
    """What is known of each sweep besides its values. The first `baseline_count` are the baseline."""

    baseline_count: int
    warmth: Reals
    # The size of the uneven change when it was measured: a changed structure answers warmth differently.
    damage: Reals
    # The sweep's number in its series, and its step's.
    sweep_numbers: Reals
    step_numbers: Reals
    # The energies of its white noise, and of what peaks between the points may add.
    noise: Reals
    aliasing: Reals


@dataclass(frozen=True)
class Variances:
    """Of some contrasts, if nothing changed."""

    noise: Reals
    weather: Reals
    scatter: Reals
    drift: Reals


@dataclass(frozen=True)
class Outlook:
    """`changes[i]` is the contrast for sweep i less the baseline, with the weather taken out of both."""

    changes: Reals
    noise: Reals
    kernel: Reals
    scatter: Reals
    drift: Reals
    # The drift of a quiet patch, beyond what is common to all.
    quiet: Reals
    jumps: Reals

    def variances(self, contrasts: Reals) -> Variances:
        return Variances(
            noise=contrasts**2 @ self.noise,
            weather=np.maximum(np.vecdot(contrasts @ self.kernel, contrasts), 0),
            scatter=contrasts**2 @ self.scatter,
            drift=np.maximum(np.vecdot(contrasts @ self.drift, contrasts), 0),
        )

    def quiet_drift(self, contrasts: Reals) -> Reals:
        return np.maximum(np.vecdot(contrasts @ self.quiet, contrasts), 0)

    def leak(self, contrasts: Reals, before: int) -> Reals:
        """The variance that jumps up to sweep `before` add, by being partly taken for weather."""
        return jump_weights(contrasts)[:, :before] ** 2 @ self.jumps[:before]


def jump_weights(contrasts: Reals) -> Reals:
    """[contrast, interval]: how much of a jump in that interval each contrast holds."""
    return np.cumsum(contrasts[:, ::-1], axis=1)[:, -2::-1]


class Fit:
    """The variances that make the sweeps so far most likely, by MacKay's fixed-point updates."""

    def __init__(self, course: Course, gram: Reals, width_percent: float, limits: Limits) -> None:
        gram = gram - (1 - _NOISE_LEFT_SHARE) * np.diag(course.noise)
        course = replace(course, noise=_NOISE_LEFT_SHARE * course.noise)
        self.course, self._width, self._limits = course, width_percent, limits
        size = course.warmth.size
        differences = np.diff(np.eye(size), axis=0)
        self._response_sq, self._least = 1.0, (limits.drift_percent / 6) ** 2
        changes = differences @ gram @ differences.T
        # Starting from the view that everything was damage, weather gets only what it explains better.
        self.jumps = np.maximum(changes.diagonal(), 0) + self._least
        # Warmth is known no better than drift is, so changes that small teach nothing of the response.
        is_later = np.arange(1, size) >= course.baseline_count
        self._least_jumps = limits.drift_percent**2 / 2 * is_later * (course.warmth[1:] != 0)
        scatter = np.full(size, self._least)
        if size > 1:
            # One warm day alone would fit as well as a disturbed sweep, which is far rarer.
            unexplained = np.maximum(self.jumps - 2 * np.diff(course.warmth) ** 2, self.jumps / 100)
            scatter += np.minimum(np.r_[unexplained, np.inf], np.r_[np.inf, unexplained]) / 2
            scatter = self._iterate(changes, differences, scatter)
        self._learn_scatter(scatter)
        self._scatter = np.maximum(scatter, self._usual_scatter(course)) + course.aliasing
        covariance = self._covariance(
            self._kernel(course.warmth, course.damage), course.noise + self._scatter
        )
        precision = np.linalg.inv(covariance)
        self._precision = differences.T @ precision @ differences
        self._learn_drift(self.jumps[:, None] * (precision @ changes @ precision) * self.jumps)
        reference = (np.arange(size) < course.baseline_count) / (
            self._scatter + course.noise + self.drift_rate
        )
        self.reference = reference / reference.sum()

    def response(self, warmth: Reals, damage: float) -> tuple[Reals, Reals]:
        """The contrasts [day, sweep] for the response to the warmth of some days, and their covariance."""
        course, size = self.course, self.course.warmth.size
        kernel = self._kernel(
            np.concatenate([course.warmth, warmth]), np.concatenate([course.damage, [damage] * warmth.size])
        )
        contrasts = kernel[size:, :size] @ self._precision
        return contrasts, kernel[size:, size:] - contrasts @ kernel[:size, size:]

    def chord(self, start: float, end: float, damage: float) -> tuple[Reals, float]:
        """The contrast for the response to a unit of warming between two days, and its variance."""
        middle, length = (start + end) / 2, max(abs(end - start), self._limits.weather_percent / 3)
        contrasts, covariance = self.response(middle + np.array([-length, length]) / 2, damage)
        variance = np.trace(covariance) - 2 * covariance[0, 1]
        return (contrasts[1] - contrasts[0]) / length, max(float(variance), 0) / length**2

    def extend(self, course: Course) -> Outlook:
        """`course` is the fit's own, with any further sweeps at its end. Those teach it nothing."""
        known, size = self.course.warmth.size, course.warmth.size
        kernel = self._kernel(course.warmth, course.damage)
        free = np.eye(size)
        free[:, :known] -= kernel[:, :known] @ self._precision
        scatter = self._usual_scatter(course) + course.aliasing
        scatter[:known] = self._scatter
        # A healthy drift starts as a random walk, and levels off.
        lags = np.abs(np.subtract.outer(course.sweep_numbers, course.sweep_numbers))
        drift = self._drift_sq / 2 * np.exp(-lags * self.drift_rate / self._drift_sq)
        quiet = _OWN_DRIFT_SHARE * self._limits.drift_percent**2 / 2 * np.exp(-lags / _DRIFT_STEPS)
        jumps = np.r_[self.jumps, np.zeros(size - known)]
        return Outlook(
            free - self.reference @ free[:known], course.noise, kernel, scatter, drift, quiet, jumps
        )

    def _kernel(self, warmth: Reals, damage: Reals) -> Reals:
        """The covariance of the response to warmth, which is straight while peaks overlap and then bends."""
        bend_sq = self._response_sq / 2 / self._width**2 + (4 * self._limits.weather_percent) ** -2
        near = 1 / (1 + bend_sq * np.subtract.outer(warmth, warmth) ** 2 / 2)
        home = 1 / (1 + bend_sq * warmth**2 / 2)
        alike = 1 / (1 + np.subtract.outer(damage, damage) ** 2 / self._width**2)
        return self._response_sq / bend_sq * (near - np.add.outer(home, home) + 1) * alike

    def _covariance(self, kernel: Reals, own: Reals) -> Reals:
        """Of the changes from each sweep to the next."""
        whole = kernel + np.diag(own)
        by_rows = whole[1:] - whole[:-1]
        return by_rows[:, 1:] - by_rows[:, :-1] + np.diag(np.maximum(self.jumps, self._least_jumps))

    def _iterate(self, changes: Reals, differences: Reals, scatter: Reals) -> Reals:
        course = self.course
        fixed, kernel = (
            course.noise + course.aliasing + self._least,
            self._kernel(course.warmth, course.damage),
        )
        for iteration in range(_ITERATIONS):
            precision = np.linalg.inv(self._covariance(kernel, fixed + scatter))
            seen = precision @ changes @ precision
            self.jumps = self.jumps * np.maximum(seen.diagonal(), 0) / precision.diagonal()
            seen, precision = (differences.T @ part @ differences for part in (seen, precision))
            scatter = scatter * np.maximum(seen.diagonal(), 0) / precision.diagonal()
            if iteration % 3 == 2:
                found, days = max(np.sum(seen * kernel), 0), np.sum(precision * kernel)
                response_sq = (self._response_sq * found + _PRIOR_DAYS) / (days + _PRIOR_DAYS)
                self._response_sq = max(float(response_sq), _LEAST_RESPONSE_SQ)
                kernel = self._kernel(course.warmth, course.damage)
        return scatter

    def _learn_scatter(self, scatter: Reals) -> None:
        """What a healthy sweep may do, by a median and a clipped mean so that interference teaches little."""
        course, limits = self.course, self._limits
        is_calibrated = course.baseline_count >= limits.fewest_baseline_count
        self._least_scatter = self._least + (
            float(np.median(scatter)) if is_calibrated else limits.drift_percent**2
        )
        weather = course.warmth**2
        missed = np.clip(scatter - self._least_scatter, 0, (3 * limits.weather_misfit) ** 2 * weather)
        prior = max(weather.max(), limits.drift_percent**2)
        self.misfit_sq = float((missed.sum() + prior * limits.weather_misfit**2) / (weather.sum() + prior))

    def _learn_drift(self, jump_gram: Reals) -> None:
        """How fast a healthy patch wanders, from the jumps that are neither outliers nor a steady creep."""
        course, usual = self.course, self._limits.drift_percent**2 / _DRIFT_STEPS
        rates = self.jumps / np.minimum(np.diff(course.sweep_numbers), _DRIFT_STEPS)
        in_baseline = (
            float(np.median(rates[: course.baseline_count - 1])) if course.baseline_count > 1 else 0.0
        )
        # Repeats are minutes apart, so only the changes from step to step say how fast a patch drifts.
        is_usual = (np.diff(course.step_numbers) > 0) & (rates < 16 * max(usual, in_baseline))
        count, products = is_usual.sum(), jump_gram[np.ix_(is_usual, is_usual)]
        creep = max(products.sum() - np.trace(products), 0) / max(count - 1, 1)
        between_steps = (max(rates[is_usual].sum() - creep, 0) + _DRIFT_STEPS * usual) / (
            count + _DRIFT_STEPS
        )
        self.drift_rate = max(in_baseline, float(between_steps))
        self._drift_sq = _DRIFT_STEPS * max(usual, self.drift_rate)

    def _usual_scatter(self, course: Course) -> Reals:
        # The less a sweep is like its baseline, the less sure is its place on it.
        return (
            self._least_scatter
            + self.misfit_sq * course.warmth**2
            + (self._limits.weather_misfit / 4 * course.damage) ** 2
        )
