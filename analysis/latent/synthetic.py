"""Synthetic spectra from variational autoencoders. They exist only in passing, as coordinates in the span."""

from dataclasses import replace

import numpy as np

from ..autoencoders import Coder, Floats, Recipe, Span, draw_codes, train
from .model import MapModel, in_chunks
from .results import SYNTHETIC_PER_STEP, Integers

GENERATOR = Recipe(6, (32,), epochs=100, learning_rate=3e-2)
# The decoder's standard deviation is this share of the repeats' scatter, so that it learns no noise
# by heart, and at least this share of the spread of all sweeps, so that each step has a cloud.
_SHARE_OF_SCATTER = 0.5
_SHARE_OF_SPREAD = 0.1
_STEPS_AT_ONCE = 4


def fit_generator(span: Span, training: Floats, scatter: float, seed: int, members: int) -> Coder:
    deviation = max(_SHARE_OF_SCATTER * scatter / span.scale, _SHARE_OF_SPREAD)
    recipe = replace(GENERATOR, reconstruction_weight=0.5 / deviation**2)
    return train(span.project(training), recipe, seed, members)


def synthetic_clouds(
    model: MapModel, generator: Coder, deviations: Floats, step_index: Integers, scatter: float, seed: int
) -> Floats:
    """Each step's synthetic spectra as latent points, [seed, step, sample, 3]."""
    coordinates = np.concatenate([model.span.project(chunk) for chunk in in_chunks(deviations)])
    posteriors = generator.encoder(coordinates.astype(np.float32))
    members = len(posteriors)
    counts = np.bincount(step_index)
    sources = (counts.cumsum() - counts)[:, None] + np.arange(SYNTHETIC_PER_STEP) % counts[:, None]
    # Every step gets the same draws, so that luck does not set one step's hull above another's.
    rng = np.random.default_rng(seed)
    noise = rng.standard_normal((members, 1, SYNTHETIC_PER_STEP, GENERATOR.n_components), np.float32)
    clouds = np.empty((members, len(counts), SYNTHETIC_PER_STEP, 3), np.float32)
    for start in range(0, len(counts), _STEPS_AT_ONCE):
        steps = slice(start, start + _STEPS_AT_ONCE)
        codes = draw_codes(posteriors[:, sources[steps]], noise)
        synthetic = generator.decoder(codes.reshape(members, -1, codes.shape[-1]))
        clouds[:, steps] = model.to_map(model.coder.encoder(synthetic)).reshape(*codes.shape[:-1], 3)
    # A decoder gives a mean, about which real sweeps scatter. The map keeps distances, so that is added here.
    clouds += _SHARE_OF_SCATTER * scatter * rng.standard_normal((members, 1, SYNTHETIC_PER_STEP, 3))
    return clouds


def cloud_to_draw(clouds: Floats, centres: Floats) -> Floats:
    """An equal share of every seed's cloud, [step, sample, 3], round the steps' measured points.

    The VAE draws steps that are within noise of one another together, which would look misplaced.
    """
    samples = np.arange(SYNTHETIC_PER_STEP)
    mixed = clouds[samples * len(clouds) // SYNTHETIC_PER_STEP, :, samples].swapaxes(0, 1)
    return mixed + (centres - mixed.mean(axis=1))[:, None].astype(np.float32)
