"""The rows of the report's tables of results, and how values are written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from typing import Generic, TypeVar

from ...acquisition import Entry, Run, Step, events
from ..study import Study, sweeps_by_series
from ..verdicts import MeasurementVerdict, StepVerdict
from ..vibration.findings import ModeTrack, RecordingResult

Item = TypeVar("Item")

MOST_STEPS = 100
MOST_ENTRIES = 400
MOST_SERIES = 4
_END_ROWS = 10
# What a monitoring run logs at every step, and what an import logs for every sensor.
_ROUTINE = (events.StepBegan, events.SensorDescribed, events.Connected)


@dataclass(frozen=True)
class Row(Generic[Item]):
    item: Item
    # How many rows of a long table were left out before this one.
    left_out: int


@dataclass(frozen=True)
class SensorRow:
    """A sensor's latest sweep against one of its baselines."""

    sensor: str
    baseline_step: str
    baseline_count: int
    latest: MeasurementVerdict
    first_alarm_step: str | None


@dataclass(frozen=True)
class VibrationSeries:
    name: str
    recordings: list[RecordingResult]
    modes: list[ModeTrack]


def abridge(items: Sequence[Item], most: int, importance: Callable[[Item], int]) -> list[Row[Item]]:
    """Of more than `most` items, keeps the two ends and the most important. Importance 0 is routine."""
    kept = list(range(len(items)))
    if len(items) > most:
        weights = {index: importance(items[index]) for index in kept[_END_ROWS:-_END_ROWS]}
        notable = sorted(filter(weights.get, weights), key=lambda index: -weights[index])
        kept = sorted([*kept[:_END_ROWS], *notable[: most - 2 * _END_ROWS], *kept[-_END_ROWS:]])
    return [Row(items[index], index - before - 1) for before, index in pairwise([-1, *kept])]


def step_rows(run: Run) -> list[Row[Step]]:
    return abridge(
        run.steps, MOST_STEPS, lambda step: 2 * bool(step.notes) + (step.reached_load_kn is not None)
    )


def log_rows(run: Run) -> list[Row[Entry]]:
    def importance(entry: Entry) -> int:
        event = entry.event
        if isinstance(event, events.Noted) or (isinstance(event, events.StepBegan) and event.notes):
            return 3
        return 0 if isinstance(event, _ROUTINE) else 1 if isinstance(event, events.Faulted) else 2

    return abridge(run.log, MOST_ENTRIES, importance)


def verdict_rows(verdicts: Sequence[StepVerdict]) -> list[Row[StepVerdict]]:
    """A long run keeps the steps at which the verdict turned."""
    turns = {after.step for before, after in pairwise(verdicts) if after.status != before.status}
    first_alarm = next((verdict.step for verdict in verdicts if verdict.alarm), None)
    return abridge(
        verdicts, MOST_STEPS, lambda verdict: (verdict.step in turns) + (verdict.step == first_alarm)
    )


def sensor_rows(run: Run, study: Study) -> list[SensorRow]:
    alarms = {
        (step.step, rank.sensor)
        for step in study.verdicts.steps.values()
        for rank in step.ranking
        if rank.alarm
    }
    found = []
    for (sensor, baseline_step), sweeps in sweeps_by_series(run).items():
        found.append(
            SensorRow(
                sensor,
                baseline_step,
                sum(sweep.is_baseline for sweep in sweeps),
                study.verdicts.sweeps[sweeps[-1].sequence],
                next((sweep.step for sweep in sweeps if (sweep.step, sensor) in alarms), None),
            )
        )
    return found


def vibration_series(run: Run, study: Study) -> list[VibrationSeries]:
    """Each with its recordings in order of step and repeat."""
    order = {step.name: index for index, step in enumerate(run.steps)}
    series: dict[str, list[RecordingResult]] = {}
    for result in sorted(study.vibration.recordings, key=lambda result: (order[result.step], result.repeat)):
        series.setdefault(result.series, []).append(result)
    return [
        VibrationSeries(name, recordings, [mode for mode in study.vibration.modes if mode.series == name])
        for name, recordings in series.items()
    ]


def number(value: float | None, style: str = "g") -> str:
    return "–" if value is None else format(value, style).replace("-", "−")


def moment(time_utc: str | None) -> str:
    if not time_utc:
        return "–"
    time = datetime.fromisoformat(time_utc)
    return f"{time.astimezone(UTC) if time.tzinfo else time:%Y-%m-%d %H:%M:%S}"
