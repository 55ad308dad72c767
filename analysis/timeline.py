"""A run and its results at one moment, as sensors by steps: all that the window and the report draw."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from operator import is_
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..acquisition import (
    Activity,
    Entry,
    ReadingChannel,
    Recording,
    Run,
    Sensor,
    Specimen,
    Step,
    Sweep,
    events,
    newtons_in,
)
from .drawing.axes import StepAxis, differing_loads_kn, step_axes
from .drawing.backdrop import Backdrop
from .drawing.loading import StepPoints, step_points
from .drawing.marks import Mark
from .drawing.scale import ChangeScale
from .drawing.step_table import StepTable
from .drawing.trails import SweepTrails, Trail, WeatherSource, trail_through
from .study import Models, Study, vibration_of
from .verdicts import Estimate, Kind, KindVerdict, SensorVerdict, StepVerdict, Verdicts
from .verdicts.weighing import StepGroups, shared_start
from .vibration.findings import RecordingResult, VibrationStudy

Floats = NDArray[np.floating]
Integers = NDArray[np.int64]
VIBRATION_ROW = "Vibration"
_LONGEST_STEP_LABEL = 10
_NO_MAPS: Mapping[Any, Any] = {}


@dataclass(frozen=True)
class Grid:
    """[row, step]: a row for each patch and then, if there are accelerometers, one for them all."""

    marks: Integers
    # Each a `Trend`, or empty.
    trends: NDArray[np.str_]
    # From here, NaN where the row was not judged. The change comes with its 95 % interval.
    score: Floats
    change_percent: Floats
    change_low_percent: Floats
    change_high_percent: Floats

    @classmethod
    def blank(cls, rows: int, steps: int) -> "Grid":
        shape = rows, steps
        return cls(np.zeros(shape, int), np.zeros(shape, "<U8"), *np.full((4, *shape), np.nan))

    @property
    def signs_percent(self) -> Floats:
        """The change wherever there is at least a sign of one."""
        return np.where(self.marks >= Mark.UNCONFIRMED, self.change_percent, np.nan)

    def scale(self, until_step: int | None = None, rows: Sequence[int] | None = None) -> ChangeScale | None:
        signs_percent = self.signs_percent if rows is None else self.signs_percent[list(rows)]
        return ChangeScale.spanning(signs_percent[:, : None if until_step is None else until_step + 1])


@dataclass(frozen=True)
class Timeline:
    """It never changes once it is made. A step is its index in `steps`, and -1 is before the first."""

    # For loading arrays only: its lists belong to the thread that follows the run.
    run: Run
    title: str
    simulated: bool
    activity: Activity
    problems: list[str]
    specimen: Specimen
    backdrop: NDArray[np.uint8] | None
    sensors: list[Sensor]
    accelerometers: list[Sensor]
    steps: list[Step]
    step_index: dict[str, int]
    log: list[Entry]
    reading_channels: list[ReadingChannel]
    failure_load_kn: float | None
    newest: Sweep | None
    # By the step's name, in the order of saving.
    sweeps: Mapping[str, Sequence[Sweep]]
    recordings: Mapping[str, Sequence[Recording]]
    # Each is None until it has been worked out.
    verdicts: Verdicts | None
    models: Models | None
    grid: Grid
    table: StepTable
    trails: list[Trail]
    # Spectra and modes, which come with the verdicts. The latent drift comes with `models`.
    vibration: VibrationStudy

    @property
    def last_step(self) -> int:
        return len(self.steps) - 1

    @property
    def row_names(self) -> list[str]:
        return [sensor.name for sensor in self.sensors] + [VIBRATION_ROW] * bool(self.accelerometers)

    def rows_of(self, kind: Kind) -> range:
        return (
            range(len(self.sensors)) if kind == "impedance" else range(len(self.sensors), len(self.row_names))
        )

    @cached_property
    def step_names(self) -> list[str]:
        return list(self.step_index)

    @cached_property
    def step_labels(self) -> list[str]:
        """For an axis: the steps' names or, where those are too long for one, their loads."""
        if self.loads_kn is None or max(map(len, self.step_names[1:])) <= _LONGEST_STEP_LABEL:
            return self.step_names
        return [f"{load_kn:.4g} kN" for load_kn in self.loads_kn.tolist()]

    @cached_property
    def loads_kn(self) -> Floats | None:
        """Each step's load: as typed, measured or planned. None unless the steps have loads that differ."""
        return differing_loads_kn(self.table)

    @cached_property
    def axes(self) -> dict[str, StepAxis]:
        return step_axes(self.table, self.reading_channels)

    @property
    def rmsd_percent(self) -> Floats:
        """[patch, step]: the mean over the step's sweeps, and NaN where none has one."""
        return self.table.rmsd_percent.T

    @cached_property
    def step_points(self) -> StepPoints:
        return step_points(self.steps, self.reading_channels)

    @cached_property
    def first_change(self) -> int | None:
        """The step at which a change was first confirmed."""
        name = self.verdicts.first_alarm_step if self.verdicts else None
        return None if name is None else self.step_index[name]

    @cached_property
    def has_force(self) -> bool:
        """Whether it is a hammer test."""
        units = {recording.units for recordings in self.recordings.values() for recording in recordings}
        return any(newtons_in(unit) for of_recording in units for unit in of_recording)

    @cached_property
    def is_paused(self) -> bool:
        turn = self._last_event(events.RunnerBegan, events.Paused, events.Unpaused)
        return isinstance(turn, events.Paused)

    @cached_property
    def plan_path(self) -> Path | None:
        """Where the plan was when it was last run. An imported run has none."""
        start = self._last_event(events.RunnerBegan)
        return Path(start.path) if start and start.path else None

    @cached_property
    def joint_trails(self) -> list[Trail]:
        joint = self.models.joint if self.models else None
        rows: dict[str, list[tuple[float, ...]]] = {}
        if joint:
            for sensor, step, point in zip(joint.sensors, joint.steps, joint.latent.tolist(), strict=True):
                rows.setdefault(sensor, []).append((self.step_index[step], *point, math.nan))
        return [trail for sensor, found in rows.items() if (trail := trail_through(sensor, sensor, found))]

    def vibration_trail(self, series: str) -> Trail | None:
        results = self.models.vibration.recordings if self.models else ()
        placed = [
            (self.step_index[r.step], *r.latent, math.nan) for r in results if r.latent and r.series == series
        ]
        return trail_through("", "", placed)

    def step_verdict(self, step: int) -> StepVerdict | None:
        return self.verdicts.steps.get(self.steps[step].name) if self.verdicts and step >= 0 else None

    def kind_verdict(self, kind: Kind, until_step: int) -> tuple[int, KindVerdict | None]:
        """The last, with its step: a plan need not use both kinds of sensor at every step."""
        is_used = self.sensors if kind == "impedance" else self.accelerometers
        for step in range(until_step, -1, -1) if is_used and self.verdicts else ():
            if (verdict := self.step_verdict(step)) and kind in verdict.kinds:
                return step, verdict.kinds[kind]
        return until_step, None

    def sweeps_of(self, sensor: str | None, step: int) -> list[Sweep]:
        return [sweep for sweep in self.sweeps.get(self.steps[step].name, ()) if sweep.sensor == sensor]

    def last_result(self, until_step: int, channel: str | None = None) -> RecordingResult | None:
        """The last recording that has been analysed, of those that have `channel`."""
        for result in reversed(self.vibration.recordings):
            has_channel = channel is None or any(own.name == channel for own in result.channels)
            if has_channel and self.step_index[result.step] <= until_step:
                return result
        return None

    def _last_event(self, *kinds: Any) -> Any:
        return next((entry.event for entry in reversed(self.log) if isinstance(entry.event, kinds)), None)


def timeline_of(run: Run, study: Study) -> Timeline:
    """With each change as it is now known. The statuses are those that were given at each step."""
    return TimelineBuilder(study.hindsight).update(run, study.verdicts, study)


class TimelineBuilder:
    """Keep one for a growing run: it looks again only at the steps whose verdicts are new."""

    def __init__(
        self, hindsight: Mapping[int, Estimate] | None = None, weather_of: WeatherSource = lambda series: None
    ) -> None:
        self._hindsight = hindsight or {}
        self._sweeps, self._recordings, self.trails = StepGroups(), StepGroups(), SweepTrails(weather_of)
        self._grid = Grid.blank(0, 0)
        self._patches: list[str] = []
        self._judged: list[StepVerdict] = []
        self._table, self._tabled, self._columns = StepTable.of([], [], [], {}), [], ([], [])
        self._vibration = VibrationStudy()
        self._gathered: list[object] = []
        self._backdrop = Backdrop()

    def update(self, run: Run, verdicts: Verdicts | None, models: Models | None) -> Timeline:
        """`verdicts` are of the run as it stands. `models` may be older."""
        step_index = {step.name: index for index, step in enumerate(run.steps)}
        self._sweeps.update(run.sweeps)
        self._recordings.update(run.recordings)
        sweeps: dict[str, Any] = dict(self._sweeps.by_step)
        recordings: dict[str, Any] = dict(self._recordings.by_step)
        judged = list(verdicts.steps.values()) if verdicts else []
        kept, self._judged = _same_start(judged, self._judged), judged
        return Timeline(
            run=run,
            title=run.title or run.path.name,
            simulated=run.simulated,
            activity=run.activity,
            problems=run.problems,
            specimen=run.specimen,
            backdrop=self._backdrop.of(run),
            sensors=run.sensors,
            accelerometers=run.accelerometers,
            steps=run.steps,
            step_index=step_index,
            log=run.log,
            reading_channels=run.reading_channels,
            failure_load_kn=run.failure_load_kn,
            newest=run.sweeps[-1] if run.sweeps else None,
            sweeps=sweeps,
            recordings=recordings,
            verdicts=verdicts,
            models=models,
            grid=self._grid_of(run, judged, kept),
            table=self._table_of(run, list(step_index), verdicts, kept),
            trails=self.trails.update(
                run, models.maps if models else _NO_MAPS, step_index, verdicts.sweeps if verdicts else ()
            ),
            vibration=self._vibration_of(verdicts) if verdicts else VibrationStudy(),
        )

    def _table_of(self, run: Run, names: list[str], verdicts: Verdicts | None, kept: int) -> StepTable:
        steps = list(zip(run.steps, self._sweeps.of(names), self._recordings.of(names), strict=True))
        columns = [channel.name for channel in run.reading_channels], [sensor.name for sensor in run.sensors]
        kept = min(kept, shared_start(steps, self._tabled)) if columns == self._columns else 0
        later = StepTable.of(steps[kept:], *columns, verdicts.sweeps if verdicts else {})
        self._table, self._tabled, self._columns = later.after(self._table, kept), steps, columns
        return self._table

    def _vibration_of(self, verdicts: Verdicts) -> VibrationStudy:
        evidence: list[object] = [e for verdict in verdicts.recordings.values() for e in verdict.all_evidence]
        if not len(evidence) == len(self._gathered) == _same_start(evidence, self._gathered):
            self._vibration, self._gathered = vibration_of(verdicts), evidence
        return self._vibration

    def _grid_of(self, run: Run, steps: list[StepVerdict], kept: int) -> Grid:
        """The first `kept` steps have the verdicts that they had at the last update."""
        patches = [sensor.name for sensor in run.sensors]
        grid = Grid.blank(len(patches) + bool(run.accelerometers), len(run.steps))
        has_same_rows = patches == self._patches and len(grid.marks) == len(self._grid.marks)
        kept = kept if has_same_rows else 0
        for field in fields(Grid) if kept else ():
            getattr(grid, field.name)[:, :kept] = getattr(self._grid, field.name)[:, :kept]
        rows = {name: row for row, name in enumerate(patches)}
        for index, step in enumerate(steps[kept:], kept):
            for patch in step.kinds["impedance"].sensors if "impedance" in step.kinds else ():
                self._fill(grid, (rows[patch.sensor], index), patch, mark_of(patch, step))
            if shaken := step.kinds.get("vibration"):
                self._fill_vibration(grid, (len(patches), index), shaken, step)
        self._grid, self._patches = grid, patches
        return grid

    def _fill_vibration(
        self, grid: Grid, cell: tuple[int, int], kind: KindVerdict, step: StepVerdict
    ) -> None:
        leader = next((sensor for sensor in kind.sensors if sensor.is_judged), None)
        if leader:
            self._fill(grid, cell, leader, Mark.of(kind.status))
            grid.trends[cell] = kind.trend or ""
        else:
            grid.marks[cell] = max((mark_of(s, step) for s in kind.sensors), default=Mark.NO_VERDICT)
            if kind.status == "baseline":
                grid.marks[cell] = Mark.BASELINE

    def _fill(self, grid: Grid, cell: tuple[int, int], sensor: SensorVerdict, mark: Mark) -> None:
        grid.marks[cell], grid.trends[cell], grid.score[cell] = mark, sensor.trend or "", sensor.score
        change = sensor.change_percent
        if not (change and sensor.is_judged and sensor.evidence):
            return
        # Hindsight knows of one baseline, and would drop what was found before it.
        if not sensor.carried_from:
            change = self._hindsight.get(sensor.evidence.sequence, change)
        grid.change_percent[cell] = change.value
        grid.change_low_percent[cell], grid.change_high_percent[cell] = change.low, change.high


def mark_of(sensor: SensorVerdict, step: StepVerdict) -> Mark:
    if sensor.status == "changed" and not sensor.is_judged:
        return Mark.CARRIED
    if sensor.status == "no_verdict":
        own = (gap.cause for gap in step.gaps if (gap.kind, gap.sensor) == (sensor.kind, sensor.sensor))
        return Mark.UNMEASURED if set(own) == {"pending"} else Mark.NO_VERDICT
    return Mark.of(sensor.status)


def _same_start(first: Sequence[object], second: Sequence[object]) -> int:
    """How many of their first items are the very same objects."""
    return [*map(is_, first, second), False].index(False)
