"""Lets quick looks and whole sweeps stand in one history. Without a look, none of this has any effect."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .baseline import Baseline
from .curves import Reals, Values, power
from .template import Reading, Template
from .track import Sample

# A bin that one sweep in ten lacks counts about a quarter.
_SHARED_POWER = 12
# Looks share what they are filled in with, so its error does not average out over a baseline's or a pool's.
_MOST_LOOKS_ALIKE = 3
# How far a look and a whole sweep of narrow peaks differ, as a share of their uneven change.
_BRIDGING_SHARE = 0.1


def as_look(sample: Sample, reading: Reading, template: Template) -> Sample:
    """The bins that it left out may have moved as far as those that it has, so they teach nothing."""
    energy = max(float(template.weights_for(reading) @ (power(reading.residual) - reading.noise)), 0)
    unknown = ~reading.is_measured * _MOST_LOOKS_ALIKE * (template.sensitivity * energy + template.noise)
    return replace(
        sample,
        noise_span=reading.noise_span,
        looked_at=reading.is_measured,
        aliasing=sample.aliasing + unknown,
    )


def after_another_kind(sample: Sample, expected: Values, weights: Reals, template: Template) -> Sample:
    """A curve through a look's points is not quite the whole sweep's, and shows a change otherwise."""
    # Only what was there before counts, or no new damage could be confirmed, however large.
    energy = max(float(weights @ (power(expected) - sample.noise)), 0)
    return replace(sample, aliasing=sample.aliasing + _BRIDGING_SHARE**2 * energy * template.sensitivity)


def has_looks(samples: Sequence[Sample]) -> bool:
    return any(sample.looked_at is not None for sample in samples)


def shared_weights(samples: Sequence[Sample], weights: Reals, baseline: Baseline) -> Reals:
    """Favours the bins that the sweeps share, since the weather is known only where it was watched."""
    template, is_whole = baseline.template, np.ones(weights.size, bool)
    marks = [is_whole if sample.looked_at is None else sample.looked_at for sample in samples]
    shared = np.mean(marks, axis=0) ** _SHARED_POWER
    weights = weights * shared * template.weight_kept(samples[-1].noise * samples[-1].noise_span)
    return weights / (weights @ template.sensitivity)


def refitted(samples: Sequence[Sample], weights: Reals, template: Template) -> tuple[Sample, ...]:
    """Two sweeps' shifts agree only where they are fitted with the same weights."""
    shifts, residuals = template.refit(np.array([sample.residual for sample in samples]), weights)
    found = zip(samples, shifts.tolist(), residuals, strict=True)
    return tuple(replace(sample, shift=sample.shift + more, residual=rest) for sample, more, rest in found)
