"""The verdicts of a whole run, kept up to date as it grows."""

from typing import Any, Protocol

from ...acquisition import Omission, Run
from ...acquisition.geometry import Position, Specimen
from .evidence import Kind
from .finding import finding_of
from .history import History, SensorKey
from .results import MeasurementVerdict, StepVerdict, Verdicts
from .shortfalls import shortfalls_of
from .steps import Layout, StepFold, StepRecords
from .weighing import MEASUREMENTS, EvidenceTable, StepGroups, Weigher, shared_start

# Only the newest steps change in a live test. An amendment further back folds the whole run again.
_HISTORIES_KEPT = 8


class EvidenceSource(Protocol):
    def update(self, run: Run) -> EvidenceTable:
        """The evidence that is new, or may have changed, since the last call."""
        ...


class Judge:
    """Keep one for a run, and call `update` after each `run.refresh()`.

    Each step is judged from itself and the steps before it, so a replay gives the verdicts that were given
    live. The evidence comes from `source`, by default the detectors.
    """

    def __init__(self, source: EvidenceSource | None = None) -> None:
        self._source = source or Weigher()
        self._begin("")

    def _begin(self, run_id: str) -> None:
        self._run_id = run_id
        self.evidence: EvidenceTable = {}
        self._groups: dict[Kind, StepGroups] = {kind: StepGroups() for kind in MEASUREMENTS}
        self._layout = Layout({}, {}, Specimen())
        self._contents: list[tuple[Any, ...]] = []
        self._records: list[StepRecords] = []
        self._steps: list[StepVerdict] = []
        self._measurements: dict[Kind, dict[int, MeasurementVerdict]] = {kind: {} for kind in MEASUREMENTS}
        # As it stood before the step of that index.
        self._histories = {0: History()}

    def update(self, run: Run) -> Verdicts:
        """The verdicts on all that the `run` holds now. Only what is new or changed is judged again."""
        if run.run_id != self._run_id:
            self._begin(run.run_id)
        news = self._source.update(run)
        self.evidence |= news
        layout = _layout_of(run)
        records, kept = self._records_of(run, list(layout.step_index))
        touched = (layout.step_index.get(found[0].step, 0) for found in news.values())
        start = min([kept, *touched])
        is_moved = (layout.positions_m, layout.specimen) != (self._layout.positions_m, self._layout.specimen)
        self._layout = layout
        self._fold(records, 0 if is_moved or start not in self._histories else start)
        return Verdicts(
            sweeps=dict(self._measurements["impedance"]),
            recordings=dict(self._measurements["vibration"]),
            steps={step.step: step for step in self._steps},
            latest=finding_of(self._steps, shortfalls_of(run)),
        )

    def _records_of(self, run: Run, names: list[str]) -> tuple[list[StepRecords], int]:
        """Every step's, and how many of the first are as they were. Only the others are made anew."""
        for kind, groups in self._groups.items():
            groups.update(MEASUREMENTS[kind](run))
        omissions: dict[str, list[Omission]] = {}
        for omission in run.omissions:
            omissions.setdefault(omission.step, []).append(omission)
        by_kind = (groups.of(names) for groups in self._groups.values())
        contents = list(zip(run.steps, map(omissions.get, names), *by_kind, strict=True))
        kept, self._contents = min(shared_start(contents, self._contents), len(self._records)), contents
        return self._records[:kept] + [
            StepRecords(step, dict(zip(self._groups, measurements, strict=True)), tuple(omitted or ()))
            for step, omitted, *measurements in contents[kept:]
        ], kept

    def _fold(self, records: list[StepRecords], start: int) -> None:
        for stale in self._records[start:]:
            for kind, measurements in stale.measurements.items():
                for measurement in measurements:
                    self._measurements[kind].pop(measurement.sequence, None)
        del self._records[start:], self._steps[start:]
        self._histories = {at: kept for at, kept in self._histories.items() if at <= start}
        for index in range(start, len(records)):
            history = self._histories[index].copy()
            fold = StepFold(records[index], self._layout, history)
            self._steps.append(fold.verdict(self.evidence))
            self._records.append(records[index])
            for kind, verdicts in fold.measurements.items():
                self._measurements[kind] |= verdicts
            self._histories[index + 1] = history
            if index > _HISTORIES_KEPT:
                self._histories.pop(index - _HISTORIES_KEPT, None)


def _layout_of(run: Run) -> Layout:
    positions_m: dict[SensorKey, Position | None] = {("impedance", s.name): s.position_m for s in run.sensors}
    positions_m |= {("vibration", s.name): s.position_m for s in run.accelerometers}
    step_index = {step.name: index for index, step in enumerate(run.steps)}
    return Layout(step_index, positions_m, run.specimen)
