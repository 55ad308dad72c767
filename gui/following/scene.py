"""A run and its results at one moment, arranged for drawing. A scene never changes once it is made."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...acquisition import Entry, Recording, Run, Sensor, Step, Sweep, events
from ...analysis.latent import Placement, SeriesMap
from ...analysis.study import Models, vibration_of
from ...analysis.verdicts import MeasurementVerdict, StepVerdict, Verdicts
from ...analysis.vibration.findings import VibrationStudy

Floats = NDArray[np.floating]
Integers = NDArray[np.int64]
_TURNS = (events.RunnerBegan, events.Paused, events.Unpaused)


class Mark(IntEnum):
    """What is known of a sensor at a step. Where steps share a pixel, the highest shows."""

    UNMEASURED = 0
    BASELINE = 1
    NO_VERDICT = 2
    UNCHANGED = 3
    PARTIAL = 4
    UNCONFIRMED = 5
    CHANGED = 6


@dataclass(frozen=True)
class Grid:
    """[sensor, step], with NaN where there is no value."""

    marks: Integers
    score: Floats
    change_percent: Floats
    rmsd_percent: Floats


@dataclass(frozen=True)
class Trail:
    """A path through a latent space: one mean of the repeats for each of `steps`, which index the run's."""

    sensor: str
    label: str
    steps: Integers
    latent: Floats
    drift: Floats
    map: SeriesMap | None = None


@dataclass(frozen=True)
class Scene:
    # For loading arrays only: its lists belong to the thread that follows the run.
    run: Run
    title: str
    simulated: bool
    finished: bool
    is_paused: bool
    problems: list[str]
    # Where the plan was when it was last run. An imported run has none.
    plan_path: Path | None
    length_m: float | None
    sensors: list[Sensor]
    accelerometers: list[Sensor]
    steps: list[Step]
    step_index: dict[str, int]
    log: list[Entry]
    # By (sensor, step index) and by step index, in the order of saving.
    sweeps: dict[tuple[str, int], list[Sweep]]
    recordings: dict[int, list[Recording]]
    newest: Sweep | None
    # The last step at which anything was measured; -1 before the first measurement.
    last_step: int
    # Each is None until it has been worked out.
    verdicts: Verdicts | None
    study: Models | None
    grid: Grid
    trails: list[Trail]
    vibration: VibrationStudy

    def step_verdict(self, step: int) -> StepVerdict | None:
        return self.verdicts.steps.get(self.steps[step].name) if self.verdicts and step >= 0 else None

    def sweep_verdict(self, sensor: str | None, step: int) -> MeasurementVerdict | None:
        """Of the sensor's last sweep in that step."""
        sweeps = self.sweeps.get((sensor or "", step))
        return self.verdicts.sweeps.get(sweeps[-1].sequence) if self.verdicts and sweeps else None

    def sweep_summary(self, sensor: str | None, step: int) -> str:
        verdict = self.sweep_verdict(sensor, step)
        return verdict.summary if verdict else ""


def compose(
    run: Run, verdicts: Verdicts | None, study: Models | None, placed: Mapping[int, Placement | None]
) -> Scene:
    """`placed` has, by sequence, the sweeps that came after the study's maps were fitted."""
    step_index = {step.name: index for index, step in enumerate(run.steps)}
    sweeps: dict[tuple[str, int], list[Sweep]] = {}
    series: dict[tuple[str, str], list[Sweep]] = {}
    for sweep in run.sweeps:
        sweeps.setdefault((sweep.sensor, step_index[sweep.step]), []).append(sweep)
        series.setdefault(sweep.series, []).append(sweep)
    recordings: dict[int, list[Recording]] = {}
    for recording in run.recordings:
        recordings.setdefault(step_index[recording.step], []).append(recording)
    starts = (entry.event for entry in reversed(run.log) if isinstance(entry.event, events.RunnerBegan))
    turns = (entry.event for entry in reversed(run.log) if isinstance(entry.event, _TURNS))
    maps = study.maps.items() if study else ()
    trails = (_sweep_trail(found, series.get(key, []), placed, step_index) for key, found in maps)
    return Scene(
        run=run,
        title=run.title or run.path.name,
        simulated=run.simulated,
        finished=run.state == "finished",
        is_paused=isinstance(next(turns, None), events.Paused),
        problems=run.problems,
        plan_path=next((Path(start.path) for start in starts if start.path), None),
        length_m=run.specimen_length_m,
        sensors=run.sensors,
        accelerometers=run.accelerometers,
        steps=run.steps,
        step_index=step_index,
        log=run.log,
        sweeps=sweeps,
        recordings=recordings,
        newest=run.sweeps[-1] if run.sweeps else None,
        last_step=max([*recordings, *(step for _, step in sweeps)], default=-1),
        verdicts=verdicts,
        study=study,
        grid=_grid(run, sweeps, verdicts, step_index),
        trails=[trail for trail in trails if trail],
        vibration=vibration_of(verdicts) if verdicts else VibrationStudy(),
    )


def trail_through(
    sensor: str, label: str, rows: list[tuple[float, ...]], found: SeriesMap | None = None
) -> Trail | None:
    """Each row is one measurement: its step's index, three latent values and its drift."""
    if not rows:
        return None
    table = np.array(rows, float)
    steps, group, counts = np.unique(table[:, 0].astype(int), return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(group, column) / counts for column in table.T[1:]])
    return Trail(sensor, label, steps, means[:, :3], means[:, 3], found)


def _sweep_trail(
    found: SeriesMap, sweeps: list[Sweep], placed: Mapping[int, Placement | None], step_index: dict[str, int]
) -> Trail | None:
    fitted = dict(zip(found.sequences.tolist(), np.c_[found.latent, found.drift].tolist(), strict=True))
    rows = []
    for sweep in sweeps:
        if sweep.sequence in fitted:
            rows.append((step_index[sweep.step], *fitted[sweep.sequence]))
        elif placement := placed.get(sweep.sequence):
            rows.append((step_index[sweep.step], *placement.latent, placement.drift))
    return trail_through(found.sensor, found.label, rows, found)


def _grid(
    run: Run,
    sweeps: dict[tuple[str, int], list[Sweep]],
    verdicts: Verdicts | None,
    step_index: dict[str, int],
) -> Grid:
    rows = {sensor.name: row for row, sensor in enumerate(run.sensors)}
    shape = (len(rows), len(step_index))
    grid = Grid(np.zeros(shape, int), *(np.full(shape, np.nan) for _ in range(3)))
    for (sensor, step), repeats in sweeps.items():
        cell, sweep = (rows[sensor], step), repeats[-1]
        grid.marks[cell] = Mark.BASELINE if sweep.is_baseline else Mark.NO_VERDICT
        if verdicts and (verdict := verdicts.sweeps.get(sweep.sequence)):
            grid.rmsd_percent[cell] = verdict.details.rmsd_percent
    for name, step_verdict in verdicts.steps.items() if verdicts else ():
        for patch in step_verdict.kinds["impedance"].sensors if "impedance" in step_verdict.kinds else ():
            cell = (rows[patch.sensor], step_index[name])
            grid.score[cell] = patch.score
            grid.change_percent[cell] = patch.change_percent and patch.change_percent.value
            grid.marks[cell] = Mark[patch.status.upper()]
    return grid
