"""Whether a change could be weather at all, while no weather of its size has been seen to come and go."""

from math import hypot, sqrt

import numpy as np
from scipy.special import stdtrit

from .curves import Reals, power
from .quick_looks import has_looks
from .track import Sample, Track
from .witnesses import CAPACITANCE, OTHERS_SHIFT


def raw_change(track: Track, sample: Sample, since: Sample | None, weights: Reals) -> tuple[float, float]:
    """The uneven part and the shift since the track's last sample or the baseline, weather and all."""
    contrast = np.eye(len(track.samples))[-1] if since else track.fit.reference
    noise = weights @ sample.noise + contrast**2 @ track.course.noise
    energy = weights @ power(sample.residual - contrast @ track.residuals) - noise
    return sqrt(max(energy, 0)), float(sample.shift - contrast @ track.shifts)


def excess_unevenness(track: Track, sample: Sample, since: Sample | None, weights: Reals) -> float:
    """Above 1, the change is more than warmth makes of that shift and of what the witnesses saw."""
    flags = [earlier.excess_unevenness > 1 for earlier in track.samples]
    limits, (uneven, shift) = track.baseline.limits, raw_change(track, sample, since, weights)
    if 3 * track.returned_warmth > uneven or flags != sorted(flags):
        return 0.0
    # This very sweep may be the one with which the weather has gone again.
    since_baseline = raw_change(track, sample, None, weights) if since else (uneven, shift)
    if hypot(*since_baseline) < abs(track.samples[-1].warmth) / 2:
        return 0.0
    seen = np.abs(sample.readings - (since.readings if since else track.baseline_readings))
    # The shift that the witnesses make likely, doubled because resonances that move both ways hide it.
    likely = (
        2 * seen * [limits.shift_per_capacitance, limits.shift_per_capacitance, 1, limits.shift_percent_per_k]
    )
    likely = likely[:OTHERS_SHIFT] if np.isfinite(likely[CAPACITANCE]) else likely
    most = np.nanmax(likely) if np.isfinite(likely).any() else limits.weather_percent / 2
    by_shift = uneven / hypot(limits.most_unevenness * max(abs(shift), most), 2 * limits.drift_percent)
    by_repeats = hypot(uneven, shift) / hypot(
        2 * _change_per_capacitance(track) * seen[CAPACITANCE], 2 * limits.drift_percent
    )
    return float(np.fmax(by_shift, by_repeats))


def _change_per_capacitance(track: Track) -> float:
    """From the slight warming among repeats; NaN unless their shift plainly follows the capacitance."""
    if has_looks(track.samples):
        # On a few resonances, an error in the level passes for a shift that follows it.
        return np.nan
    steps = track.course.step_numbers
    is_usual = np.array([sample.excess_unevenness <= 1 for sample in track.samples])
    is_same_step = np.equal.outer(steps, steps) & is_usual
    centring = (
        np.eye(steps.size) - is_same_step / np.maximum(is_same_step.sum(axis=1), 1)[:, None]
    ) * is_usual[:, None]
    rises, shifts = centring @ [sample.capacitance for sample in track.samples], centring @ track.shifts
    degrees_of_freedom = is_usual.sum() - np.unique(steps[is_usual]).size - 1
    correlation = -(rises @ shifts) / sqrt((rises @ rises) * (shifts @ shifts) + 1e-30)
    needed = stdtrit(degrees_of_freedom, 1 - track.baseline.limits.false_alarm_rate)
    if degrees_of_freedom < 2 or correlation * sqrt(degrees_of_freedom) < needed * sqrt(
        max(1 - correlation**2, 0)
    ):
        return np.nan
    if -(rises @ shifts) < (rises @ rises) * track.baseline.limits.shift_per_capacitance / 8:
        # No warmth shifts resonances so little: this is the analyzer's gain.
        return np.nan
    # Noise in the capacitance lowers the slope by the square of the correlation at most.
    return sqrt(rises @ track.gram @ rises) / (rises @ rises) / correlation**2
