"""Whether drift is true: it ranks with the damage, ignores the weather, and holds still on a refit."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from loadstep.acquisition import Run
from loadstep.analysis.latent import SeriesMap, fit_map
from loadstep.analysis.study import judge_run, sweeps_by_series
from loadstep.sim import PAPER_LOADS_KN, FrpBeam

from .figures import Figure
from .verdict_trials import MODELS, PATCHES, STEPS, SweepTrial, imposed_trial, loaded_trial, percent, seeds


def later_drift(maps: list[SeriesMap]) -> np.ndarray:
    """[step, patch], NaN for a sweep that is on no map."""
    drift = np.full((STEPS + 1, len(maps)), np.nan)
    for patch, found in enumerate(maps):
        drift[list(map(int, found.steps)), patch] = found.step_means(found.drift)
    return drift[1:]


def fit_maps(run: Run, patches: slice = slice(None), is_raw: bool = False) -> list[SeriesMap]:
    weather = {} if is_raw else judge_run(run).examination.weather
    series = list(sweeps_by_series(run).items())[patches]
    return [fit_map(run, sweeps, 0, weather.get(key)) for key, sweeps in series]


def rank_correlations(drift: np.ndarray, damage: np.ndarray) -> tuple[float, float]:
    """The mean of each patch's own, and that of all patches and steps together."""
    pairs = [*zip(drift.T, damage.T, strict=True), (drift.ravel(), damage.ravel())]
    *own, together = (spearmanr(*pair, nan_policy="omit")[0] for pair in pairs)
    return float(np.mean(own)), together


def ranking(scratch: Path, name: str, trials: list[tuple[SweepTrial, np.ndarray]]) -> Iterator[Figure]:
    """Each trial comes with its true damage, [step, patch]."""
    runs = [trial.write(scratch / f"{name} {number}.h5") for number, (trial, _) in enumerate(trials)]
    for form, is_raw, target in (("", False, ">= 0.9"), (", raw form", True, "")):
        drifts = (later_drift(fit_maps(run, is_raw=is_raw)) for run in runs)
        own, together = np.mean([*map(rank_correlations, drifts, (damage for _, damage in trials))], axis=0)
        yield Figure(f"{name}{form}: rank correlation with the damage, patch by patch", own, "", target)
        yield Figure(f"{name}{form}: the same over all patches together", together, "", target)


def sound_trails(scratch: Path, name: str, trials: list[SweepTrial]) -> Iterator[Figure]:
    reaches, radii = [], []
    for number, trial in enumerate(trials):
        maps = fit_maps(trial.write(scratch / f"sound {name} {number}.h5"))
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
    trial, old, moves, errors = loaded_trial(FrpBeam(seeds(1, 5)[0])), None, {"outside": [], "inside": []}, []
    patches, radius_errors = slice(0, PATCHES, 3), []
    for count in range(STEPS + 1):
        so_far = SweepTrial(
            trial.frequency_hz, trial.baseline_ohm, trial.later_ohm[:count], trial.later_h[:count]
        )
        run = so_far.write(scratch / f"live {count}.h5")
        new = fit_maps(run, patches)
        for before, after, sweep in zip(old or (), new, run.sweeps[-PATCHES:][patches], strict=False):
            size = max(after.drift.max(), after.sound_drift)
            shift = after.step_means(after.latent)[: len(before.steps)] - before.step_means(before.latent)
            distances = np.linalg.norm(shift[:, :2], axis=1) / size
            is_outside = before.step_means(before.drift) > before.sound_drift
            moves["outside"] += distances[is_outside].tolist()
            moves["inside"] += distances[~is_outside].tolist()
            # `after` has the weather that the judge knew once it had weighed this sweep.
            live = before.with_weather(after.model.weather)
            (latent,), _ = live.foresee(run.spectra([sweep]))
            errors.append(abs(np.linalg.norm(latent[:2]) - after.drift[-1]) / size)
            radius_errors.append(abs(live.sound_drift - after.sound_drift) / size)
        old = new
    named = {f"a refit moves a step {where} the ellipse": values for where, values in moves.items()}
    live = {"a new sweep's drawn distance errs": errors, "the ellipse's radius errs": radius_errors}
    for name, values in (live | named).items():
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
