"""Everything that the analysis finds in one run."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from ..acquisition import Run, Sweep, open_run
from . import latent, vibration
from .cache import cached, stored
from .latent import JointMap, SeriesMap, in_chunks
from .verdicts import Judge, Verdicts
from .vibration import VibrationStudy

# Kept between refits, so that each judges only the new sweeps.
_WORKERS_JUDGE = Judge()


@dataclass(frozen=True)
class Study:
    """What the window, the report, `analyze` and `export` show."""

    # Of the run as it was studied.
    fingerprint: str
    seed: int
    verdicts: Verdicts
    # By `Sweep.series`, in the order of the run's sensors.
    maps: dict[tuple[str, str], SeriesMap]
    # None with fewer than two comparable sensors.
    joint: JointMap | None
    vibration: VibrationStudy


def study_run(
    run: Run,
    seed: int = 0,
    on_progress: Callable[[str], object] = lambda doing: None,
    judge: Judge | None = None,
) -> Study:
    """Depends on the run and the seed alone. What was found before is reused where its data is unchanged."""
    return cached(
        run.path, ("study", seed), run.fingerprint, partial(_study, run, seed, on_progress, judge or Judge())
    )


def cached_study(run: Run, seed: int = 0) -> Study | None:
    """The study if it has been made already."""
    return stored(run.path, ("study", seed), run.fingerprint)


def refit_study(path: Path | str, seed: int = 0) -> Study:
    """The study of a growing run. For a worker process."""
    return study_run(open_run(path), seed, judge=_WORKERS_JUDGE)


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


def _study(run: Run, seed: int, on_progress: Callable[[str], object], judge: Judge) -> Study:
    series = sweeps_by_series(run)
    series_per_sensor = Counter(sensor for sensor, _ in series)
    maps, contents = {}, []
    # Rounding follows the number of threads, and training would magnify the difference.
    with threadpool_limits(1):
        for (sensor, baseline_step), sweeps in series.items():
            on_progress(f"Fitting sensor {sensor}")
            contents.append(_content_digest(run, sweeps))
            name = ("map", sensor, baseline_step, seed)
            found = cached(
                run.path, name, contents[-1], lambda sweeps=sweeps: latent.fit_map(run, sweeps, seed)
            )
            if found is not None:
                label = sensor if series_per_sensor[sensor] == 1 else f"{sensor} from {baseline_step}"
                maps[sensor, baseline_step] = replace(found, label=label)
        joint = None
        if len(series_per_sensor) > 1:
            on_progress("Fitting all sensors together")
            joint = cached(
                run.path,
                ("joint", seed),
                contents,
                lambda: latent.fit_joint(run, list(series.values()), seed),
            )
        on_progress("Judging the sweeps")
        verdicts = judge.update(run)
        on_progress("Studying the vibration")
        return Study(run.fingerprint, seed, verdicts, maps, joint, _vibration(run, seed))


def _vibration(run: Run, seed: int) -> VibrationStudy:
    if not run.recordings:
        return VibrationStudy()
    recorded = {recording.step for recording in run.recordings}
    steps = [step for step in run.steps if step.name in recorded]
    inputs = (run.run_id, run.accelerometers, steps, [vars(recording) for recording in run.recordings])
    return cached(run.path, ("vibration", seed), inputs, lambda: vibration.study_vibration(run, seed))


def _content_digest(run: Run, sweeps: Sequence[Sweep]) -> str:
    digest = hashlib.sha256(repr(sweeps).encode())
    for chunk in in_chunks(sweeps):
        spectra = run.spectra(chunk)
        digest.update(spectra.frequency_hz.tobytes())
        digest.update(spectra.values.data)
    return digest.hexdigest()
