"""Everything that the analysis finds in one run."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from ..acquisition import Run, Sweep
from . import latent
from .archive import to_bytes
from .cache import store, stored
from .examination import Examination, WeatherModels, examine, store_examination, stored_examination
from .latent import JointMap, SeriesMap
from .verdicts import Estimate, Focus, Judge, Limits, Verdicts
from .verdicts.impedance import WeatherModel
from .verdicts.weighing import content_digest
from .vibration import VibrationStudy, gather_vibration, with_latent_drift
from .workers import run_jobs

Progress = Callable[[str], object]

# Fewer are done before another process has loaded PyTorch.
_MANY_FITS = 6


@dataclass(frozen=True)
class Judgement:
    """The quick part of a study, which needs no training."""

    verdicts: Verdicts
    examination: Examination


@dataclass(frozen=True)
class Models:
    """The slow part of a study. No verdict depends on it."""

    # By `Sweep.series`, in the order of the run's sensors.
    maps: dict[tuple[str, str], SeriesMap]
    # None with fewer than two comparable sensors.
    joint: JointMap | None
    # With its latent drift.
    vibration: VibrationStudy


@dataclass(frozen=True)
class Study(Models):
    """What the report, `analyze` and `export` show."""

    seed: int
    verdicts: Verdicts
    # Each measurement's change as known at the end of the run, by sequence.
    hindsight: dict[int, Estimate]
    limits: Limits


def judge_run(
    run: Run, focus: Focus | None = None, on_verdicts: Callable[[Verdicts], object] = lambda verdicts: None
) -> Judgement:
    """Judges every measurement of the `run`, within the `focus`, after checking that its arrays are whole.

    `on_verdicts` is given the verdicts before the cache is written.
    """
    run.verify()
    focus = focus or Focus()
    known = stored_examination(run, focus)
    examination = known or examine(run, focus)
    verdicts = Judge(examination).update(run)
    on_verdicts(verdicts)
    if not known:
        store_examination(run, focus, examination)
    return Judgement(verdicts, examination)


def study_run(
    run: Run,
    seed: int = 0,
    on_progress: Progress = lambda doing: None,
    *,
    focus: Focus | None = None,
    raw_latent: bool = False,
    judgement: Judgement | None = None,
) -> Study:
    """The verdicts, latent maps and vibration results of a `run`.

    They depend on the arguments alone. What was found before is reused where its data is unchanged. `seed` is
    that of the maps' training. `on_progress` is told in words what is being done. `focus` narrows what is
    judged. `raw_latent` leaves the weather in the latent maps, as the paper does. `judgement` is that of
    `judge_run`, for a caller that has it already.
    """
    on_progress("Judging the measurements")
    judgement = judgement or judge_run(run, focus)
    verdicts, examination = judgement.verdicts, judgement.examination
    weather = {} if raw_latent else examination.weather
    models = fit_models(run, seed, weather, vibration_of(verdicts), on_progress)
    return Study(
        models.maps, models.joint, models.vibration, seed, verdicts, examination.hindsight, examination.limits
    )


def vibration_of(verdicts: Verdicts) -> VibrationStudy:
    """Spectra and modes, without the latent drift."""
    return gather_vibration([e for verdict in verdicts.recordings.values() for e in verdict.all_evidence])


def fit_models(
    run: Run,
    seed: int,
    weather: WeatherModels,
    vibration: VibrationStudy,
    on_progress: Progress = lambda doing: None,
) -> Models:
    """Trains the autoencoders. A series that `weather` lacks is mapped as it was measured."""
    series = sweeps_by_series(run)
    series_per_sensor = Counter(sensor for sensor, _ in series)
    contents = {key: content_digest(run, sweeps) for key, sweeps in series.items()}
    fits = {
        key: _MapJob(
            f"Fitting sensor {key[0]}",
            ("map", *key, seed),
            (contents[key], hashlib.sha256(to_bytes(weather.get(key))).hexdigest()),
            partial(_fit_map, sweeps, seed, weather.get(key)),
        )
        for key, sweeps in series.items()
    }
    joint_fit = _MapJob(
        "Fitting all sensors together",
        ("joint", seed),
        contents,
        partial(_fit_joint, [*series.values()], seed),
    )
    # The longest goes first, so that the processes end together.
    found = _fitted(run, [joint_fit] * (len(series_per_sensor) > 1) + [*fits.values()], on_progress)
    maps = {}
    for (sensor, baseline_step), fit in fits.items():
        if found[fit.name] is not None:
            label = sensor if series_per_sensor[sensor] == 1 else f"{sensor} from {baseline_step}"
            maps[sensor, baseline_step] = replace(found[fit.name], label=label)
    with threadpool_limits(1):
        return Models(maps, found.get(joint_fit.name), with_latent_drift(vibration, seed))


@dataclass(frozen=True)
class _MapJob:
    """One map to train, with the name and inputs by which the cache knows it."""

    doing: str
    name: tuple[object, ...]
    inputs: object
    train: Callable[[Run], Any]

    def __call__(self, run: Run) -> Any:
        # Rounding follows the number of threads, and training would magnify the difference.
        with threadpool_limits(1):
            result = self.train(run)
        store(run.path, self.name, self.inputs, result)
        return result


def _fitted(run: Run, fits: list[_MapJob], on_progress: Progress) -> dict[object, Any]:
    """By name, from the cache or newly trained."""
    found: dict[object, Any] = {fit.name: stored(run.path, fit.name, fit.inputs) for fit in fits}
    due = [fit for fit in fits if found[fit.name] is None]
    results = run_jobs(
        run,
        due,
        is_large=len(due) >= _MANY_FITS,
        module=f"{latent.__name__}.fitting",
        on_start=lambda index: on_progress(due[index].doing),
    )
    return found | {fit.name: result for fit, result in zip(due, results, strict=True)}


def sweeps_by_series(run: Run) -> dict[tuple[str, str], list[Sweep]]:
    """In order of sensor, step and repeat, which a retake makes differ from the order of saving."""
    sensors = {sensor.name: index for index, sensor in enumerate(run.sensors)}
    steps = {step.name: index for index, step in enumerate(run.steps)}
    series: dict[tuple[str, str], list[Sweep]] = {}
    for sweep in sorted(
        run.sweeps, key=lambda sweep: (sensors[sweep.sensor], steps[sweep.step], sweep.repeat)
    ):
        series.setdefault(sweep.series, []).append(sweep)
    return series


# Naming the functions of `latent` loads torch, which a study from the cache does without.
def _fit_map(sweeps: list[Sweep], seed: int, weather: WeatherModel | None, run: Run) -> SeriesMap | None:
    return latent.fit_map(run, sweeps, seed, weather)


def _fit_joint(series: list[list[Sweep]], seed: int, run: Run) -> JointMap | None:
    return latent.fit_joint(run, series, seed)
