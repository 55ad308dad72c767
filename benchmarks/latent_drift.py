"""Whether drift is true: it ranks with the damage, ignores the weather, and holds still on a refit."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from loadstep.acquisition import Run
from loadstep.analysis import study_run
from loadstep.analysis.latent import SeriesMap, fit_map
from loadstep.analysis.study import sweeps_by_series
from loadstep.sim import PAPER_LOADS_KN, FrpBeam

from .figures import Figure
from .verdict_trials import MODELS, PATCHES, STEPS, SweepTrial, imposed_trial, loaded_trial, percent, seeds


def later_drift(maps: list[SeriesMap]) -> np.ndarray:
    """[step, patch], NaN for a sweep that is on no map."""
    drift = np.full((STEPS + 1, len(maps)), np.nan)
    for patch, found in enumerate(maps):
        drift[list(map(int, found.steps)), patch] = found.step_means(found.drift)
    return drift[1:]


def mapped(path: Path, trial: SweepTrial) -> tuple[Run, list[SeriesMap]]:
    run = trial.write(path)
    return run, list(study_run(run).maps.values())


def ranking(scratch: Path, name: str, trials: list[tuple[SweepTrial, np.ndarray]]) -> Iterator[Figure]:
    """Over all patches and steps of each test. Each trial comes with its true damage, [step, patch]."""
    correlations = []
    for number, (trial, damage) in enumerate(trials):
        run, maps = mapped(scratch / f"{name} {number}.h5", trial)
        raw = [fit_map(run, sweeps, 0) for sweeps in sweeps_by_series(run).values()]
        drifts = (later_drift(found).ravel() for found in (maps, raw))
        correlations.append([spearmanr(drift, damage.ravel(), nan_policy="omit")[0] for drift in drifts])
    ours, raw = np.transpose(correlations)
    yield Figure(
        f"{name}: rank correlation with the damage, mean of {len(ours)} tests", ours.mean(), "", ">= 0.9"
    )
    yield Figure(f"{name}: the lowest", ours.min(), "")
    yield Figure(f"{name}: the mean in the paper's raw form", raw.mean(), "")


def sound_trails(scratch: Path, name: str, trials: list[SweepTrial]) -> Iterator[Figure]:
    reaches, radii = [], []
    for number, trial in enumerate(trials):
        maps = mapped(scratch / f"sound {name} {number}.h5", trial)[1]
        radii += [found.sound_drift for found in maps]
        reaches += [
            np.linalg.norm(found.latent[found.step_index > 0, :2], axis=1) / found.sound_drift
            for found in maps
        ]
    outside = np.concatenate(reaches) > 1
    yield Figure(f"{name}: of {outside.size} sound sweeps, outside the ellipse", percent(outside), "%", "0")
    yield Figure(f"{name}: the ellipse's median radius", float(np.median(radii)), "%")


def step_by_step(scratch: Path) -> Iterator[Figure]:
    """The demo's test as the window sees it: each sweep is placed on the last map, which is then refitted."""
    trial, old, moves, errors = loaded_trial(FrpBeam(seeds(1, 5)[0])), None, [], []
    for count in range(STEPS + 1):
        so_far = SweepTrial(
            trial.frequency_hz, trial.baseline_ohm, trial.later_ohm[:count], trial.later_h[:count]
        )
        run, new = mapped(scratch / f"live {count}.h5", so_far)
        for before, after, sweep in zip(old or (), new, run.sweeps[-PATCHES:], strict=False):
            size = max(after.drift.max(), after.sound_drift)
            shift = after.step_means(after.latent)[: len(before.steps)] - before.step_means(before.latent)
            moves.append(np.linalg.norm(shift[:, :2], axis=1).max() / size)
            if placed := before.place(run.spectra([sweep]))[0]:
                errors.append(abs(np.linalg.norm(placed.latent[:2]) - after.drift[-1]) / size)
        old = new
    for name, values in (
        ("a new sweep's drawn distance errs", errors),
        ("a refit moves an earlier step", moves),
    ):
        for rank in (50, 95):
            yield Figure(
                f"{name}, percentile {rank}", 100 * np.percentile(values, rank), "% of the map's radius"
            )


def measure(scratch: Path) -> Iterator[Figure]:
    beams = [FrpBeam(seed) for seed in seeds(4, 5)]
    truths = [
        [[beam.damage_percent(p, kn) for p in range(PATCHES)] for kn in PAPER_LOADS_KN[1:]] for beam in beams
    ]
    yield from ranking(scratch, "demo", list(zip(map(loaded_trial, beams), np.array(truths), strict=True)))
    yield from sound_trails(scratch, "demo", [loaded_trial(beam, [0] * STEPS) for beam in beams])
    # Damage that grows steadily to between 0.2 and 1 %, with the patch.
    ramp = np.outer(np.arange(1, STEPS + 1) / STEPS, np.geomspace(0.2, 1, PATCHES))
    for model in MODELS:
        yield from ranking(scratch, model, [(imposed_trial(model, seed, ramp), ramp) for seed in seeds(3, 6)])
        yield from sound_trails(
            scratch, model, [imposed_trial(model, seed, 0 * ramp) for seed in seeds(3, 6)]
        )
    yield from step_by_step(scratch)
