"""Fits one sensor's map: autoencoders, synthetic spectra from variational ones, and the indicators."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...acquisition import Run, Sweep, mean_spectrum, same_grid, whole_if_any
from ..autoencoders import Floats, Recipe, fit_span, train
from ..verdicts.impedance.weather import WeatherModel
from .baseline import MapBaseline
from .clusters import find_states, state_radius
from .indicators import read_indicators, seed_spread
from .model import MapModel, deviations_from, in_chunks, read_spectra
from .orientation import at_true_distance, best_rotation, trail_axes
from .results import SOUND_MARGIN, Integers, SeriesMap
from .synthetic import cloud_to_draw, fit_generator, synthetic_clouds

SEEDS = 8
AUTOENCODER = Recipe(3, (32,), epochs=100, learning_rate=3e-2, decoder_hidden=(32, 64), distance_weight=3.0)
# However long a run is, a map is trained on no more sweeps than this.
_TRAINING_SWEEPS = 63
_POINTS_TO_CHOOSE_BY = 512
_BAND_POINTS = 100
# Weather moves resonances in and out at the ends of the band, where it therefore cannot be taken out.
_EDGE_SHARE = 0.02
# Of white noise with unit variance: 6 times the median of a chi-squared variable.
_MEDIAN_SQUARED_SECOND_DIFFERENCE = 6 * 0.455


def fit_map(
    run: Run, sweeps: Sequence[Sweep], seed: int, weather: WeatherModel | None = None
) -> SeriesMap | None:
    """The map of one series of `sweeps` of the `run`, in order of step and repeat, trained from `seed`.

    None if its baseline has no usable sweep. Without `weather` the map is of the spectra as measured, which
    is the paper's form.
    """
    baseline = _mean_baseline(run, whole_if_any([sweep for sweep in sweeps if sweep.is_baseline]), weather)
    if baseline is None:
        return None
    deviations, shortened, sweeps = _read_deviations(run, sweeps, baseline, weather)
    is_baseline = np.array([sweep.is_baseline for sweep in sweeps])
    if not is_baseline.any():
        return None
    steps = {step: index for index, step in enumerate(dict.fromkeys(sweep.step for sweep in sweeps))}
    step_index = np.array([steps[sweep.step] for sweep in sweeps])

    training = deviations[_most_different(deviations)]
    autoencoder_seed, generator_seed, noise_seed = np.random.SeedSequence(seed).generate_state(3).tolist()
    model = _fit_model(baseline, training, autoencoder_seed)
    if weather is not None:
        model = replace(model, weather=weather, noise_drift=_white_noise(deviations[is_baseline]))
    located = [model.locate(chunk) for chunk in in_chunks(deviations)]
    encoded = np.concatenate([points for points, _, _ in located])
    drifts = np.concatenate([drifts for _, drifts, _ in located], axis=1) * shortened
    drift = drifts.mean(axis=0)
    baseline_drift = _baseline_drift(model, drift[is_baseline])
    scatter = _white_noise(training) if baseline_drift is None else baseline_drift
    scatter = float(np.hypot(scatter, model.leftover_drift()))
    sound_drift = SOUND_MARGIN * scatter

    axes = trail_axes(encoded, sound_drift)
    model, encoded = replace(model, rotations=model.rotations @ axes), encoded @ axes
    latent = at_true_distance(encoded, drift / shortened)
    generator = fit_generator(model.span, training, scatter, generator_seed, SEEDS)
    clouds = synthetic_clouds(model, generator, deviations, step_index, scatter, noise_seed)
    radius = state_radius(scatter, drift[shortened == 1])
    states, centres = find_states(encoded, is_baseline, radius)
    found = SeriesMap(
        sensor=sweeps[0].sensor,
        baseline_step=sweeps[0].baseline_step,
        label=sweeps[0].sensor,
        steps=tuple(steps),
        sequences=np.array([sweep.sequence for sweep in sweeps]),
        step_index=step_index,
        latent=latent,
        drift=drift,
        drift_spread=seed_spread(drifts),
        cluster=states,
        baseline_drift=baseline_drift,
        clouds=clouds,
        indicators=read_indicators(clouds),
        model=model,
        cluster_centres=centres,
        cluster_radius=radius,
        sound_drift=sound_drift,
    )
    return replace(found, clouds=cloud_to_draw(clouds, found.step_means(latent)))


def _baseline_drift(model: MapModel, drift: Floats) -> float | None:
    """A sweep is n / (n - 1) times as far from the mean of the others as from the mean of all."""
    if len(drift) < 2:
        return None
    with_noise = np.hypot(drift.max(), model.noise_drift)
    return float(model.less_noise(with_noise * len(drift) / (len(drift) - 1)))


def _mean_baseline(run: Run, sweeps: Sequence[Sweep], weather: WeatherModel | None) -> MapBaseline | None:
    chunks = [weather.remove(spectra) if weather else spectra for _, spectra in read_spectra(run, sweeps)]
    chunks = [chunk for chunk in chunks if same_grid(chunk.frequency_hz, chunks[0].frequency_hz)]
    values = mean_spectrum(chunk.values for chunk in chunks)
    if not np.isfinite(values).any():
        return None
    frequency_hz, quantity = chunks[0].frequency_hz, chunks[0].quantity
    if weather is None:
        return MapBaseline.of(frequency_hz, quantity, values)
    known = np.flatnonzero(np.isfinite(values))
    edge = int(_EDGE_SHARE * known.size)
    values[np.r_[known[:edge], known[known.size - edge :]]] = np.nan
    baseline = MapBaseline.of(frequency_hz, quantity, values)
    # An analyzer's noise is a share of the impedance's magnitude, which a single quantity does not tell.
    magnitudes = [np.abs(chunk.impedance_ohm) for chunk in chunks if chunk.impedance_ohm is not None]
    return baseline.against_noise(mean_spectrum(magnitudes) if magnitudes else np.ones_like(values))


def _read_deviations(
    run: Run, sweeps: Sequence[Sweep], baseline: MapBaseline, weather: WeatherModel | None
) -> tuple[Floats, Floats, list[Sweep]]:
    """Of the usable sweeps, in single precision: a long run then takes a sixth of the memory."""
    deviations, shortened, kept = [], [], []
    for chunk, spectra in read_spectra(run, sweeps):
        rows, times = deviations_from(baseline, spectra, weather)
        usable = times > 0
        deviations.append(rows[usable].astype(np.float32))
        shortened.append(times[usable])
        kept += [sweep for sweep, valid in zip(chunk, usable, strict=True) if valid]
    return np.concatenate(deviations), np.concatenate(shortened), kept


def _most_different(deviations: Floats) -> Integers:
    """Picks each next sweep furthest from those picked, so that one odd sweep among thousands is learnt."""
    if len(deviations) <= _TRAINING_SWEEPS:
        return np.arange(len(deviations))
    sketch = np.ascontiguousarray(deviations[:, :: max(1, deviations.shape[1] // _POINTS_TO_CHOOSE_BY)])
    nearest = np.linalg.norm(sketch, axis=1)
    picked = []
    for _ in range(_TRAINING_SWEEPS):
        picked.append(nearest.argmax())
        nearest = np.minimum(nearest, np.linalg.norm(sketch - sketch[picked[-1]], axis=1))
    return np.unique(picked)


def _fit_model(baseline: MapBaseline, training: Floats, seed: int) -> MapModel:
    # The baseline's mean is the origin. Its copies make distances from it, the drifts, count the most.
    rows = np.vstack([np.zeros(training.shape[1]), training])
    span = fit_span(rows)
    coordinates = span.project(rows)
    coder = train(np.vstack([coordinates, coordinates[[0] * (len(training) // 2)]]), AUTOENCODER, seed, SEEDS)
    codes = coder.encoder(coordinates)
    origins = codes[:, :1]
    points = codes - origins
    span = replace(span, basis=span.basis.astype(np.float32))
    # The seeds' maps are laid on one another.
    return MapModel(baseline, span, coder, origins, best_rotation(points, points[0]))


def _white_noise(deviations: Floats) -> float:
    """The drift that noise alone gives, from the point-to-point roughness of the sweeps."""
    changed = deviations[deviations.any(axis=1)]
    if not len(changed) or changed.shape[1] < 3:
        return 0.0
    # Medians pass over resonances, and bands follow a noise level that varies with frequency.
    squares = np.diff(changed, n=2) ** 2
    bands = np.array_split(squares, max(1, squares.shape[1] // _BAND_POINTS), axis=1)
    energies = sum(np.median(band, axis=1) * band.shape[1] for band in bands)
    return float(np.sqrt(np.min(energies) / _MEDIAN_SQUARED_SECOND_DIFFERENCE))
