"""Lets quick looks and whole sweeps stand in one history. Without a look, none of this has any effect."""

from dataclasses import replace

import numpy as np

from .curves import power
from .template import Reading, Template
from .track import Sample, Track

# A bin that half of the sweeps lack counts a sixty-fourth.
_SHARED_POWER = 6


def as_look(sample: Sample, reading: Reading, template: Template) -> Sample:
    """The bins that it left out may have moved as far as those that it has, so they teach nothing."""
    energy = max(float(template.weights_for(reading) @ (power(reading.residual) - reading.noise)), 0)
    unknown = ~reading.is_measured * template.sensitivity * energy
    return replace(sample, looked_at=reading.is_measured, aliasing=sample.aliasing + unknown)


def on_shared_bins(track: Track) -> Track:
    """Weighs most the bins that the sweeps share and that have little noise, and fits all shifts to those.

    The weather is known only where it was watched, and two sweeps' shifts agree only over the same bins.
    """
    samples, template = track.samples, track.baseline.template
    if all(sample.looked_at is None for sample in samples):
        return track
    is_whole = np.ones(track.weights.size, bool)
    shared = np.mean([is_whole if each.looked_at is None else each.looked_at for each in samples], axis=0)
    usual = template.noise + template.sensitivity * track.baseline.limits.drift_percent**2
    extra_noise = np.maximum(samples[-1].noise - template.noise, 0)
    weights = track.weights * shared**_SHARED_POWER * usual / (usual + extra_noise)
    weights /= weights @ template.sensitivity
    shifts, residuals = template.refit(track.residuals, weights)
    refitted = zip(samples, shifts.tolist(), residuals, strict=True)
    return replace(
        track,
        samples=tuple(replace(each, shift=each.shift + more, residual=rest) for each, more, rest in refitted),
        weights=weights,
    )
