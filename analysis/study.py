"""Everything that the analysis finds in one run."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from threadpoolctl import threadpool_limits

from ..acquisition import Run, Sweep
from . import latent
from .archive import to_bytes
from .cache import cached
from .examination import Examination, WeatherModels, examine
from .latent import JointMap, SeriesMap
from .verdicts import Estimate, Focus, Judge, Limits, Verdicts
from .verdicts.impedance import WeatherModel
from .verdicts.weighing import content_digest
from .vibration import VibrationStudy, gather_vibration, with_latent_drift

Progress = Callable[[str], object]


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


def judge_run(run: Run, focus: Focus | None = None) -> Judgement:
    """Judges every measurement, after checking that the stored arrays are whole."""
    run.verify()
    # Detectors multiply small matrices, and rounding follows the number of threads.
    with threadpool_limits(1):
        examination = examine(run, focus or Focus())
    return Judgement(Judge(examination).update(run), examination)


def study_run(
    run: Run,
    seed: int = 0,
    on_progress: Progress = lambda doing: None,
    *,
    focus: Focus | None = None,
    raw_latent: bool = False,
    judgement: Judgement | None = None,
) -> Study:
    """Depends on its arguments alone. What was found before is reused where its data is unchanged.

    `raw_latent` leaves the weather in the latent maps, as the paper does. `judgement` is that of `judge_run`,
    for a caller that has it already.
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
    maps, joint = {}, None
    # Rounding follows the number of threads, and training would magnify the difference.
    with threadpool_limits(1):
        for (sensor, baseline_step), sweeps in series.items():
            on_progress(f"Fitting sensor {sensor}")
            model = weather.get((sensor, baseline_step))
            name, inputs = (
                ("map", sensor, baseline_step, seed),
                (contents[sensor, baseline_step], to_bytes(model)),
            )
            found = cached(run.path, name, inputs, partial(_fit_map, run, sweeps, seed, model))
            if found is not None:
                label = sensor if series_per_sensor[sensor] == 1 else f"{sensor} from {baseline_step}"
                maps[sensor, baseline_step] = replace(found, label=label)
        if len(series_per_sensor) > 1:
            on_progress("Fitting all sensors together")
            fit = partial(_fit_joint, run, list(series.values()), seed)
            joint = cached(run.path, ("joint", seed), contents, fit)
        return Models(maps, joint, with_latent_drift(vibration, seed))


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
def _fit_map(run: Run, sweeps: list[Sweep], seed: int, weather: WeatherModel | None) -> SeriesMap | None:
    return latent.fit_map(run, sweeps, seed, weather)


def _fit_joint(run: Run, series: list[list[Sweep]], seed: int) -> JointMap | None:
    return latent.fit_joint(run, series, seed)
