"""Starts and extends a track, which means finding how warm each sweep was."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import hypot, sqrt

import numpy as np

from ...thinning import evenly
from .baseline import Baseline
from .curves import Reals, Values, power
from .plausibility import excess_unevenness, raw_change
from .quick_looks import after_another_kind, as_look, has_looks, refitted, shared_weights
from .template import Reading
from .track import MOST_BASELINE_SAMPLES, MOST_LATER_SAMPLES, RECENT_SWEEPS, Occasion, Others, Sample, Track
from .witnesses import (
    CAPACITANCE,
    OTHERS_CAPACITANCE,
    THERMOMETER,
    WITNESS_TAIL,
    Opinions,
    typical_calibration,
)

# The response is known once its energy is so many times its variance.
_KNOWN_RESPONSE_RATIO = 5
# Fewer baseline sweeps cannot tell the response to a slight warming from their drift.
_FEWEST_FOR_SLIGHT_WARMTH = 6
# The share of a normal variable that lies more than one standard error above its mean.
_ONE_ERROR_RATE = 0.16


@dataclass(frozen=True)
class Projection:
    """A difference between sweeps beside the response to a unit of warmth: their uneven parts and shifts."""

    energy: float
    along: float
    response_energy: float
    shift: float
    response_shift: float
    # How far off the difference may be though the warmth is right, and how much of its energy is white noise.
    variance: float
    noise: float

    def added_to(self, opinions: Opinions, count: float, offset: float) -> Opinions:
        """The sweep's own two opinions of how much more than `offset` it has warmed.

        Damage is unlike the response in its pattern, but shifts resonances about as much as it is uneven.
        """
        response_energy, response_shift = self.response_energy + 1e-12, self.response_shift or 1e-6
        rest = max(self.energy - self.along**2 / response_energy - self.noise, 0)
        by_pattern = sqrt((rest + self.variance + self.noise / 10) / count / response_energy)
        by_shift = sqrt(2 * rest + self.variance / 2) / abs(response_shift)
        opinions = opinions.plus(offset + self.along / response_energy, by_pattern, WITNESS_TAIL)
        return opinions.plus(offset + self.shift / response_shift, by_shift, 1)


def start_track(baseline: Baseline, occasions: Sequence[Occasion]) -> Track:
    """`occasions` has one for each row of the baseline's spectra."""
    rows, template = list(baseline.readings), baseline.template
    shifts, levels = np.array([(r.shift_percent, r.level_percent) for r in baseline.readings.values()]).T
    chosen = np.unique(
        np.r_[evenly(len(rows), MOST_BASELINE_SAMPLES - 2), np.argmin(shifts), np.argmax(shifts)]
    )
    centre = float(shifts[chosen].mean()), float(levels[chosen].mean())

    others, samples = Others(), []
    for at in chosen:
        reading, occasion = baseline.readings[rows[at]], occasions[rows[at]]
        others, sample = _sample(baseline, reading, occasion, int(at), centre, others)
        samples.append(replace(sample, noise=np.where(reading.is_measured, reading.noise, template.noise)))
    weights = template.weights
    if has_looks(samples):
        weights = shared_weights(samples, weights, baseline)
        samples = refitted(samples, weights, template)
    track = Track(baseline, tuple(samples), len(samples), weights, centre, others, np.zeros(4))
    return _with_baseline_warmth(track)


def _with_baseline_warmth(track: Track) -> Track:
    """The sweeps' places along the change that follows the witnesses, if those saw any weather."""
    limits, typical = track.baseline.limits, typical_calibration(track.baseline.limits)
    readings = np.array([sample.readings for sample in track.samples])
    middles = [
        np.median(column[np.isfinite(column)]) if np.isfinite(column).any() else 0 for column in readings.T
    ]
    warmings = (readings - middles) / typical.gains
    readings[
        np.abs(warmings[:, THERMOMETER]) > 3 * max(track.usual_warmth, np.ptp(track.shifts)), THERMOMETER
    ] = np.nan
    first = next((at for at in (OTHERS_CAPACITANCE, *range(4)) if np.isfinite(readings[:, at]).all()), None)
    seen = -track.shifts if first is None else warmings[:, first] - warmings[:, first].mean()
    if first == OTHERS_CAPACITANCE and np.isfinite(readings[:, CAPACITANCE]).all():
        seen = (seen + warmings[:, CAPACITANCE] - warmings[:, CAPACITANCE].mean()) / 2
    along = (track.gram - np.diag(track.course.noise)) @ seen
    along -= along.mean()
    warmth = np.zeros(seen.size)
    # With less weather than this, the sweeps' own scatter would decide their places.
    if np.ptp(seen) > limits.weather_percent / 2 and along @ seen > 0:
        warmth = along / sqrt(along @ seen)
    elif first is not None and _follows(track, seen):
        warmth = seen * min(sqrt(max(along @ seen, 0)) / (seen @ seen), 2)
    samples = zip(track.samples, warmth, readings, strict=True)
    return replace(
        track,
        samples=tuple(replace(s, warmth=float(w), allowed_warmth=(w, w), readings=r) for s, w, r in samples),
    )


def _follows(track: Track, seen: Reals) -> bool:
    """Whether the baseline's sweeps plainly follow a slight warming, which has a mean of zero."""
    count, noise = seen.size, track.course.noise
    if count < _FEWEST_FOR_SLIGHT_WARMTH or np.ptp(seen) < track.baseline.limits.drift_percent / 2:
        return False
    gram = track.gram - np.diag(noise)
    explained = seen @ gram @ seen / (seen @ seen)
    rest = (np.trace(gram) - gram.sum() / count - explained) / (count - 2)
    # A tenth of its energy is about the error of white noise. The analyzer's gain shifts no resonances.
    is_clear = explained > _KNOWN_RESPONSE_RATIO * (max(rest, 0) + noise.mean() / 10)
    return bool(is_clear and np.corrcoef(seen, track.shifts)[0, 1] < -0.5)


def extend_track(track: Track, reading: Reading, occasion: Occasion) -> Track:
    baseline, last = track.baseline, track.samples[-1]
    others, sample = _sample(baseline, reading, occasion, last.number + 1, track.centre, track.others)
    sample = replace(
        sample, readings=sample.readings - track.witness_steps, warmth=last.warmth, damage=last.damage
    )
    weights, steps = baseline.template.weights_for(reading), np.zeros(4)
    if has_looks((*track.samples, sample)):
        weights = shared_weights((*track.samples, sample), weights, baseline)
        sample = sample if reading.is_sparse else refitted([sample], weights, baseline.template)[0]
    is_whole = reading.is_measured[baseline.template.weights > 0].all()
    if baseline.template.has_resonances:
        if baseline.template.coverage(reading.is_measured) < 0.95:
            sample = _completed(track, sample, reading, last.warmth + _warming(track, sample, weights))
        sample, steps = _with_warmth(track, sample, weights)
        sample = replace(sample, allowed_warmth=track.allowed_warming(sample, None))
    if not is_whole:
        sample = _completed(track, sample, reading, sample.warmth)
    if reading.is_sparse != (last.looked_at is not None):
        sample = after_another_kind(
            sample, _expected_residual(track, sample.warmth), weights, baseline.template
        )
    samples, steps = (*track.samples, sample), track.witness_steps + steps
    samples = refitted(samples, weights, baseline.template) if has_looks(samples) else samples
    return replace(track, samples=samples, weights=weights, others=others, witness_steps=steps)


def _expected_residual(track: Track, warmth: float) -> Values:
    """Of the next sweep, if only the warmth changes."""
    last = track.samples[-1]
    ends, _ = track.fit.response(np.array([last.warmth, warmth]), last.damage)
    return last.residual + (ends[1] - ends[0]) @ track.residuals


def _completed(track: Track, sample: Sample, reading: Reading, warmth: float) -> Sample:
    """Fills in the bins that were not measured, and allows for what they would have done to the shift."""
    last, expected = track.samples[-1], _expected_residual(track, warmth)
    shift, fitted = track.baseline.template.fit_shift(expected, reading.is_measured)
    return replace(
        sample,
        shift=reading.shift_percent - track.centre[0] - 100 * shift,
        residual=np.where(reading.is_measured, reading.residual + fitted, expected),
        noise=np.where(reading.is_measured, reading.noise, last.noise),
    )


def _sample(
    baseline: Baseline,
    reading: Reading,
    occasion: Occasion,
    number: int,
    centre: tuple[float, float],
    others: Others,
) -> tuple[Others, Sample]:
    shift, capacitance = reading.shift_percent - centre[0], reading.level_percent - centre[1]
    others, course = others.follow(occasion.others)
    readings = np.array([capacitance, *course, occasion.temperature_c], float)
    if not baseline.capacitance_power:
        readings[CAPACITANCE] = np.nan
    sample = Sample(
        occasion, number, reading.residual, reading.noise, reading.aliasing, shift, capacitance, readings
    )
    return others, as_look(sample, reading, baseline.template) if reading.is_sparse else sample


def _with_warmth(track: Track, sample: Sample, weights: Reals) -> tuple[Sample, Reals]:
    """Also gives the steps that the witnesses made by themselves."""
    last, calibration = track.samples[-1], track.calibration
    untyped = replace(sample, readings=np.where(np.arange(4) == THERMOMETER, np.nan, sample.readings))
    is_guessed = not _knows_response(track, sample)
    warming = _warming(track, untyped, weights)
    if np.isfinite(sample.readings[THERMOMETER]):
        if _is_mistyped(track, sample, last.warmth + warming if untyped.is_witnessed else None):
            sample = replace(untyped, doubts_temperature=True)
        else:
            warming = _warming(track, sample, weights)

    # Errors would add up from sweep to sweep, were it not held to what was witnessed since the baseline.
    since_baseline = track.with_weather(track.witnessed(sample, None)[0], None)
    _, low, high = since_baseline.pool(track.baseline.limits.false_alarm_rate)
    warming = float(np.clip(last.warmth + warming, min(low, 0), max(high, 0))) - last.warmth

    changes = sample.readings - last.readings
    has_stepped = track.witnessed(sample, last)[0].is_outlier(warming)
    excess = excess_unevenness(track, sample, None, weights)
    has_stepped &= (np.arange(4) != THERMOMETER) & (excess <= 1)
    steps = np.where(has_stepped, changes - calibration.gains * warming, 0)
    return replace(
        sample,
        readings=sample.readings - steps,
        warmth=last.warmth + warming,
        excess_unevenness=excess,
        is_guessed=is_guessed,
    ), steps


def _is_mistyped(track: Track, sample: Sample, warmth: float | None) -> bool:
    """A temperature is typed in, so it gives way to any other witness, and to common sense."""
    opinions, _ = track.witnessed(sample, None)
    if warmth is None:
        return bool(abs(opinions.values[THERMOMETER]) > 3 * track.usual_warmth)
    return bool(opinions.is_outlier(warmth)[THERMOMETER])


def _knows_response(track: Track, sample: Sample) -> bool:
    # In a long test with close sweeps, each warms too little to count as a first warming. Were the response
    # to pass for unknown again, the warmth would then stand still, and the response never be learnt anew.
    is_long = len(track.samples) - track.baseline_count >= MOST_LATER_SAMPLES
    if is_long and sample.is_witnessed and track.returned_warmth:
        return True
    slope, variance = track.slope
    energy = slope @ track.gram @ slope - slope**2 @ track.course.noise
    return bool(energy > variance * (_KNOWN_RESPONSE_RATIO if sample.is_witnessed else 1))


def with_guesses_revised(track: Track) -> Track:
    """Holds the warmings that were guessed to the witnesses, whose gains are now better known."""
    recent = track.samples[-RECENT_SWEEPS:]
    if not any(sample.is_guessed for sample in recent[1:]):
        return track
    samples, correction = [*track.samples[:-RECENT_SWEEPS], recent[0]], 0.0
    for last, sample in pairwise(recent):
        guess = sample.warmth - last.warmth
        # A change that was too uneven for weather and has gone again was a disturbance, on top of weather.
        was_uneven = max(sample.excess_unevenness, last.excess_unevenness) > 1
        is_open = recent[-1].excess_unevenness <= 1 if was_uneven else guess != 0
        if sample.is_guessed and sample.is_witnessed and is_open:
            _, low, high = track.witnessed(sample, last)[0].pool(_ONE_ERROR_RATE)
            correction += float(np.clip(guess, low, high)) - guess
        samples.append(replace(sample, warmth=sample.warmth + correction))
    return track.with_samples(samples)


def _warming(track: Track, sample: Sample, weights: Reals) -> float:
    """Since the last sweep, by the witnesses and by the sweep's own likeness to the known response."""
    last, fit, rate = track.samples[-1], track.fit, track.baseline.limits.false_sign_rate
    opinions = track.with_weather(track.witnessed(sample, last)[0], last)
    warming = opinions.pool(rate)[0] if np.isfinite(opinions.values[:-1]).any() else 0.0
    if not _knows_response(track, sample):
        return _first_warming(track, sample, weights)
    _, variance = track.slope
    noise = float(weights @ (sample.noise + last.noise))
    # A response that is known poorly must not outvote the witnesses.
    unsure = fit.drift_rate + variance * warming**2 * track.baseline.template.resonance_count / 4
    for _ in range(2):
        ends, covariance = fit.response(np.array([last.warmth, last.warmth + warming]), last.damage)
        expected, (slope, _) = (
            ends[1] - ends[0],
            fit.chord(last.warmth + warming, last.warmth + warming, last.damage),
        )
        miss, response = sample.residual - last.residual - expected @ track.residuals, slope @ track.residuals
        # The white noise of the track's sweeps is in both.
        shared_noise = slope * track.course.noise
        own = Projection(
            energy=float(weights @ power(miss)),
            along=float(
                weights @ np.real(miss * response.conj()) + shared_noise @ expected + shared_noise[-1]
            ),
            response_energy=max(float(weights @ power(response) - shared_noise @ slope), 0),
            shift=sample.shift - last.shift - float(expected @ track.shifts),
            response_shift=float(slope @ track.shifts),
            variance=abs(np.trace(covariance) - 2 * covariance[0, 1]) + unsure,
            noise=noise,
        )
        warming = own.added_to(opinions, track.baseline.template.resonance_count, warming).pool(rate)[0]
    # Warmth is counted by its effect, so a sweep that hardly changed has hardly warmed.
    most = 1.5 * hypot(*raw_change(track, sample, last, weights), sqrt(noise) / 2)
    return float(np.clip(warming, -most, most))


def _first_warming(track: Track, sample: Sample, weights: Reals) -> float:
    """While the response is unknown, the sweep's whole change counts as warmth, as far as witnesses allow."""
    last, rate = track.samples[-1], track.baseline.limits.false_sign_rate
    if last.excess_unevenness <= 1 < excess_unevenness(track, sample, None, weights):
        return 0.0
    for since in (last, None):
        opinions, errors = track.witnessed(sample, since)
        is_given = np.isfinite(opinions.values)
        uneven, shift = raw_change(track, sample, since, weights)
        # Without any witness, the sweep's own shift has to serve.
        seen = opinions.pool(rate)[0] if is_given.any() else -shift
        least = np.min(errors[is_given]) if is_given.any() else track.baseline.limits.drift_percent / 2
        if abs(seen) > 2 * least and excess_unevenness(track, sample, since, weights) <= 1:
            _, low, high = track.with_weather(opinions, since).pool(rate)
            most = min(hypot(uneven, shift), 2 * abs(seen), np.inf if is_given.any() else track.usual_warmth)
            warming = np.clip(np.sign(seen) * most, min(low, 0), max(high, 0))
            return float(warming - (last.warmth if since is None else 0))
    return 0.0
