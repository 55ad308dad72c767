"""All that the detectors found in a run, kept in the cache so that nothing is weighed twice."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..acquisition import Run
from .cache import store, stored
from .checkpoint import ResumedWeigher
from .verdicts import Estimate, Focus, Limits
from .verdicts.impedance import WeatherModel
from .verdicts.weighing import EvidenceTable, Weigher, content_digest

# By `Sweep.series`: each patch's response to the weather.
WeatherModels = Mapping[tuple[str, str], WeatherModel]


@dataclass(frozen=True)
class Examination:
    """It can stand in for the detectors as a `Judge`'s source."""

    evidence: EvidenceTable
    # Each measurement's change as known at the end, by sequence.
    hindsight: dict[int, Estimate]
    weather: WeatherModels
    limits: Limits

    def update(self, run: Run) -> EvidenceTable:
        return self.evidence


def examine(run: Run, focus: Focus) -> Examination:
    if examination := stored_examination(run, focus):
        return examination
    weigher = ResumedWeigher(run) if focus == Focus() else Weigher(focus)
    return store_examination(run, focus, weigher, weigher.update(run))


def stored_examination(run: Run, focus: Focus) -> Examination | None:
    return stored(run.path, ("examination", focus), _inputs(run))


def store_examination(run: Run, focus: Focus, weigher: Weigher, evidence: EvidenceTable) -> Examination:
    """`weigher` is up to date with the run, and `evidence` is all that it has given."""
    examination = Examination(evidence, weigher.hindsight(), weigher.weather(run), Limits())
    store(run.path, ("examination", focus), _inputs(run), examination)
    return examination


def _inputs(run: Run) -> object:
    measurements = (*run.sweeps, *run.recordings)
    measured = {measurement.step for measurement in measurements}
    steps = [step for step in run.steps if step.name in measured]
    return run.run_id, run.sensors, run.accelerometers, steps, content_digest(run, measurements)
