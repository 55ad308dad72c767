"""All that the detectors found in a run, kept in the cache so that nothing is weighed twice."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from threadpoolctl import threadpool_limits

from ..acquisition import Run, Sweep
from .cache import store, stored
from .checkpoint import ResumedWeigher
from .snapshot import Snapshot
from .verdicts import Estimate, Focus, Limits
from .verdicts.impedance import WeatherModel
from .verdicts.impedance.series import Series
from .verdicts.weighing import EvidenceTable, Weigher, content_digest
from .workers import run_jobs

# By `Sweep.series`: each patch's response to the weather.
WeatherModels = Mapping[tuple[str, str], WeatherModel]

# Each takes about as long to weigh as another process takes to start.
_MANY_SWEEPS, _MANY_RECORDINGS = 100, 10


@dataclass(frozen=True)
class Examination:
    """It can stand in for the detectors as a `Judge`'s source."""

    evidence: EvidenceTable
    # Each measurement's change as known at the end, by sequence.
    hindsight: dict[int, Estimate]
    weather: WeatherModels
    limits: Limits

    @staticmethod
    def of(run: Run, weigher: Weigher, evidence: EvidenceTable) -> "Examination":
        """`weigher` is up to date with the `run`, and `evidence` is all that it has given."""
        return Examination(evidence, weigher.hindsight(), weigher.weather(run), Limits())

    def update(self, run: Run) -> EvidenceTable:
        return self.evidence


def examine(run: Run, focus: Focus) -> Examination:
    """Without looking for a `stored_examination`."""
    if focus == Focus() and (resumed := ResumedWeigher(run)).evidence:
        parts = [_examined(resumed, run)]
    else:
        jobs = [
            partial(_examined_recordings, focus),
            partial(_examined_sweeps, focus, _baselines(run, focus)),
        ]
        is_large = len(run.sweeps) >= _MANY_SWEEPS and len(run.recordings) >= _MANY_RECORDINGS
        parts = run_jobs(run, jobs, is_large=is_large, module=__name__)
    return Examination(
        evidence={n: found for part in parts for n, found in part.evidence.items()},
        hindsight={n: size for part in parts for n, size in part.hindsight.items()},
        weather={series: model for part in parts for series, model in part.weather.items()},
        limits=Limits(),
    )


def _baselines(run: Run, focus: Focus) -> list[Snapshot]:
    """Of the work on sweeps, only this is each patch's own, so that processes can share it."""
    by_series: dict[tuple[str, str], list[Sweep]] = {}
    for sweep in sorted((s for s in run.sweeps if s.is_baseline), key=lambda sweep: sweep.repeat):
        by_series.setdefault(sweep.series, []).append(sweep)
    jobs = [partial(_fitted_baseline, focus, sweeps) for sweeps in by_series.values()]
    return run_jobs(run, jobs, is_large=len(run.sweeps) >= _MANY_SWEEPS, module=__name__)


def _fitted_baseline(focus: Focus, sweeps: list[Sweep], run: Run) -> Snapshot:
    """A pickle would not keep how its arrays lie in memory."""
    with threadpool_limits(1):
        return Snapshot.of(Series(run, sweeps, Limits(), focus.sweep_band_hz))


def _examined_sweeps(focus: Focus, baselines: list[Snapshot], run: Run) -> Examination:
    weigher = Weigher(focus, ["impedance"])
    weigher.take_baselines(run, [baseline.restore() for baseline in baselines])
    return _examined(weigher, run)


def _examined_recordings(focus: Focus, run: Run) -> Examination:
    # The judge will ask what is missing. The plan's libraries load here, while a worker has the sweeps.
    _ = run.omissions
    return _examined(Weigher(focus, ["vibration"]), run)


def _examined(weigher: Weigher, run: Run) -> Examination:
    # The rounding of hindsight and weather too follows the number of threads.
    with threadpool_limits(1):
        return Examination.of(run, weigher, weigher.update(run))


def stored_examination(run: Run, focus: Focus) -> Examination | None:
    return stored(run.path, ("examination", focus), _inputs(run))


def store_examination(run: Run, focus: Focus, examination: Examination) -> None:
    store(run.path, ("examination", focus), _inputs(run), examination)


def _inputs(run: Run) -> object:
    measurements = (*run.sweeps, *run.recordings)
    measured = {measurement.step for measurement in measurements}
    steps = [step for step in run.steps if step.name in measured]
    return run.run_id, run.sensors, run.accelerometers, steps, content_digest(run, measurements)
