"""The rows of the report's tables of results, and how values are written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from itertools import pairwise
from typing import Generic, TypeVar

from ...acquisition import Entry, Run, Step, events
from ..study import Study, sweeps_by_series
from ..verdicts import MeasurementVerdict, StepVerdict
from ..verdicts.wording import listed
from ..vibration.findings import RecordingResult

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
    latest: MeasurementVerdict
    first_alarm_step: str | None
    is_look: bool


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


def highest_load_kn(run: Run) -> float | None:
    """Of those that were typed or measured, the failure load among them."""
    loads_kn = (run.failure_load_kn, *(step.applied_load_kn for step in run.steps))
    return max((load_kn for load_kn in loads_kn if load_kn is not None), default=None)


def detail_rows(run: Run) -> list[tuple[str, str]]:
    details = run.details
    named = ("Project", details.project), ("Specimen", details.specimen), ("Operator", details.operator)
    return [(name, text) for name, text in (*named, *details.fields.items()) if text]


def verdict_rows(verdicts: Sequence[StepVerdict]) -> list[Row[StepVerdict]]:
    """A long run keeps the steps at which the status turned or the change jumped."""
    turns = {after.step for before, after in pairwise(verdicts) if after.status != before.status}
    jumps = {verdict.step for verdict in verdicts if verdict.trend == "jumped"}
    first_alarm = next((verdict.step for verdict in verdicts if verdict.alarm), None)
    return abridge(
        verdicts,
        MOST_STEPS,
        lambda verdict: (verdict.step in turns) + (verdict.step in jumps) + 3 * (verdict.step == first_alarm),
    )


def sensor_rows(run: Run, study: Study) -> list[SensorRow]:
    alarms = {
        (step.step, patch.sensor)
        for step in study.verdicts.steps.values()
        for patch in step.ranking
        if patch.alarm
    }
    return [
        SensorRow(
            sensor,
            study.verdicts.sweeps[sweeps[-1].sequence],
            next((sweep.step for sweep in sweeps if (sweep.step, sensor) in alarms), None),
            not sweeps[-1].is_whole,
        )
        for (sensor, _), sweeps in sweeps_by_series(run).items()
    ]


def vibration_series(study: Study) -> dict[str, list[RecordingResult]]:
    series: dict[str, list[RecordingResult]] = {}
    for result in study.vibration.recordings:
        series.setdefault(result.series, []).append(result)
    return series


def fault_sentences(study: Study) -> list[str]:
    """One for each accelerometer and kind of fault, with the latest advice on it."""
    steps: dict[tuple[str, str], dict[str, None]] = {}
    reasons: dict[tuple[str, str], str | None] = {}
    for result in study.vibration.recordings:
        for channel in result.channels:
            if channel.state != "sound":
                steps.setdefault((channel.name, channel.state), {})[result.step] = None
                reasons[channel.name, channel.state] = channel.reason
    return [
        f"{name}: {state} at {listed('step', list(at))}. {reasons[name, state] or ''}"
        for (name, state), at in steps.items()
    ]


def moment(time_utc: str | None) -> str:
    """In this computer's zone. Each time has its offset, since the clocks may change during a test."""
    if not time_utc:
        return "–"
    time = datetime.fromisoformat(time_utc)
    # Windows has no local time for the date of a clock that was never set.
    return (time.astimezone() if time.tzinfo and time.year > 1970 else time).isoformat(" ", "seconds")


def zone(time_utc: str) -> str:
    """Such as "CEST, UTC+02:00"."""
    local = datetime.fromisoformat(time_utc).astimezone()
    return ", ".join(dict.fromkeys([local.tzname() or "", str(timezone(local.utcoffset() or timedelta()))]))
