"""The paper's own view: one autoencoder and one variational autoencoder for all sensors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...acquisition import Run, Sweep, same_grid, whole_if_any
from ..autoencoders import Autoencoder, Floats, VariationalAutoencoder, draw_codes, fit_span
from ..thinning import evenly
from .baseline import fill_gaps
from .clusters import find_states, state_radius
from .indicators import read_indicators
from .orientation import best_rotation
from .results import SYNTHETIC_PER_STEP, JointMap, SeriesMap

Series = tuple[str, str]
Models = tuple[Autoencoder, VariationalAutoencoder]

_MOST_SWEEPS = 256


def min_max_scale(spectra: Floats) -> Floats:
    """Each row of `spectra` from 0 to 1. A flat one becomes zeros."""
    lifted = spectra - spectra.min(axis=1, keepdims=True)
    highest = lifted.max(axis=1, keepdims=True)
    return lifted / np.where(highest > 0, highest, 1)


def joint_models(seed: int) -> Models:
    """The unfitted autoencoder and generator of the joint map, with this `seed`."""
    return (
        Autoencoder(hidden=(64,), epochs=120, distance_weight=1.0, random_state=seed),
        VariationalAutoencoder(epochs=150, random_state=seed),
    )


def fit_joint(
    run: Run, series: Sequence[Sequence[Sweep]], seed: int, models: Models | None = None
) -> JointMap | None:
    """One map of the largest group of `series` of the `run` on one grid. None unless that has two sensors.

    It fits the `models`, by default the `joint_models` of `seed`.
    """
    series = [[sweep for sweep in sweeps if sweep.grid == sweeps[0].grid] for sweeps in series]
    series = [whole_if_any(sweeps) for sweeps in series]
    firsts = [run.spectra(sweeps[:1]) for sweeps in series]
    groups = [
        [
            sweeps
            for sweeps, other in zip(series, firsts, strict=True)
            if other.quantity == first.quantity and same_grid(other.frequency_hz, first.frequency_hz)
        ]
        for first in firsts
    ]
    group = max(groups, key=lambda found: len({sweeps[0].sensor for sweeps in found}), default=[])
    share = max(2, _MOST_SWEEPS // max(len(group), 1))
    group = [[sweeps[index] for index in evenly(len(sweeps), share)] for sweeps in group]
    if len({sweeps[0].sensor for sweeps in group}) < 2:
        return None
    values = np.vstack([run.spectra(sweeps).values for sweeps in group])
    usable = fill_gaps(values)
    chosen = [sweep for sweeps in group for sweep in sweeps]
    chosen = [sweep for sweep, valid in zip(chosen, usable, strict=True) if valid]
    if not chosen:
        return None
    rows = min_max_scale(values[usable])

    autoencoder, generator = models or joint_models(seed)
    latent = autoencoder.fit_transform(rows)
    generator.fit(rows)

    members: dict[tuple[str, str], list[int]] = {}
    for row, sweep in enumerate(chosen):
        members.setdefault((sweep.sensor, sweep.step), []).append(row)
    sources = np.array([np.resize(found, SYNTHETIC_PER_STEP) for found in members.values()])
    shown = {sweep.sensor: row for row, sweep in reversed(list(enumerate(chosen)))}
    centre, rotation = _orientation(latent, rows, sorted(shown.values()))
    return JointMap(
        sequences=np.array([sweep.sequence for sweep in chosen]),
        sensors=tuple(sweep.sensor for sweep in chosen),
        steps=tuple(sweep.step for sweep in chosen),
        latent=(latent - centre) @ rotation,
        clouds=(_synthetic_clouds(autoencoder, generator, rows, sources, seed) - centre) @ rotation,
        groups=tuple(members),
        left_out=tuple(dict.fromkeys(sweeps[0].sensor for sweeps in series if sweeps[0].sensor not in shown)),
    )


def _orientation(latent: Floats, rows: Floats, firsts: list[int]) -> tuple[Floats, Floats]:
    """Lays the map on the principal axes of the sensors' first sweeps, which later steps do not change."""
    centre, targets = latent[firsts].mean(axis=0), np.zeros_like(latent[firsts])
    principal = fit_span(rows[firsts], latent.shape[1]).project(rows[firsts])
    targets[:, : principal.shape[1]] = principal
    return centre, best_rotation(latent[firsts] - centre, targets)


def _synthetic_clouds(
    autoencoder: Autoencoder, generator: VariationalAutoencoder, rows: Floats, sources: np.ndarray, seed: int
) -> Floats:
    """Both models learnt the same rows and so have the same span: synthetic spectra pass within it."""
    posteriors = generator.coder_.encoder(rows if generator.span_ is None else generator.span_.project(rows))[
        0
    ]
    noise = np.random.default_rng(seed).standard_normal((*sources.shape, generator.n_components_))
    codes = draw_codes(posteriors[sources], noise).astype(np.float32)
    return np.concatenate([autoencoder.coder_.encoder(generator.coder_.decoder(group)) for group in codes])


def maps_from_joint(maps: dict[Series, SeriesMap], joint: JointMap) -> dict[Series, SeriesMap]:
    """The paper's view of each sensor in `maps`: its points and clouds picked out of the joint space.

    For a run with one sweep a sensor and step, all of them in `joint`. Lengths are in percent of the furthest
    that any sensor drifted.
    """
    own = {series: np.array(joint.sensors) == found.sensor for series, found in maps.items()}
    origins = {series: joint.latent[rows][0] for series, rows in own.items()}
    furthest = max(np.linalg.norm(joint.latent[own[key]] - origins[key], axis=1).max() for key in maps)
    picked = {}
    for series, found in maps.items():
        latent, clouds = (
            (points[own[series]] - origins[series]) * (100 / furthest)
            for points in (joint.latent, joint.clouds)
        )
        drift = np.linalg.norm(latent, axis=1)
        states, centres = find_states(latent, found.step_index == 0, state_radius(0.0, drift))
        picked[series] = replace(
            found,
            latent=latent,
            drift=drift,
            drift_spread=np.zeros_like(drift),
            cluster=states,
            cluster_centres=centres,
            sound_drift=None,
            clouds=clouds,
            indicators=read_indicators(clouds[None]),
        )
    return picked
