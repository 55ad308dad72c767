"""Turns a refitted map to lie on the one before it, so that the picture does not jump."""

from dataclasses import replace

import numpy as np

from ..autoencoders import Floats
from .results import JointMap, SeriesMap


def best_rotation(points: Floats, targets: Floats) -> Floats:
    """The rotation or reflection that brings `points @ rotation` nearest to `targets`."""
    left, _, right = np.linalg.svd(points.mT @ targets)
    return left @ right


def align_map(new: SeriesMap, old: SeriesMap) -> SeriesMap:
    """No distance changes, so neither do drift, states or indicators."""
    _, here, there = np.intersect1d(new.sequences, old.sequences, return_indices=True)
    # Old sweeps go where they were. New ones stay near the first two axes, which are the ones drawn.
    targets = new.latent.copy()
    for axes in (slice(0, 2), slice(2, 3)):
        targets[:, axes] = new.latent[:, axes] @ best_rotation(
            new.latent[here, axes], old.latent[there, axes]
        )
    targets[here] = old.latent[there]
    rotation = best_rotation(new.latent, targets)
    return replace(
        new,
        latent=new.latent @ rotation,
        clouds=new.clouds @ rotation.astype(np.float32),
        cluster_centres=new.cluster_centres @ rotation,
        model=replace(new.model, rotations=new.model.rotations @ rotation),
    )


def align_joint(new: JointMap, old: JointMap) -> JointMap:
    _, here, there = np.intersect1d(new.sequences, old.sequences, return_indices=True)
    if not here.size:
        return new
    centre, target = new.latent[here].mean(axis=0), old.latent[there].mean(axis=0)
    rotation = best_rotation(new.latent[here] - centre, old.latent[there] - target)
    return replace(
        new,
        latent=(new.latent - centre) @ rotation + target,
        clouds=(new.clouds - centre) @ rotation + target,
    )
