"""What is left to do: the plan, less what is on disk."""

from collections import Counter, deque
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

from ..plans import Plan, PlannedStep, Stage, stage_of, stages_of
from ..records import Entry
from ..storage import RunWriter

# Stands for all accelerometers where a sensor's name is expected. No sensor's name can be empty.
VIBRATION = ""


@dataclass(frozen=True)
class Task:
    kind: Literal["fixture", "sweep", "recording"]
    sensor: str
    repeat: int


class Progress:
    """Only the newest step can be measured: the specimen has left the state of all earlier ones."""

    def __init__(self, writer: RunWriter, plan: Plan) -> None:
        self._ledger = writer.ledger
        self.plan = plan
        self.reload()

    def reload(self) -> None:
        """Call it after anything is logged that changes the course of the test."""
        self._added: list[PlannedStep] = []
        self._renewals: dict[str, tuple[bool, list[str]]] = {}
        self.dropped: set[str] = set()
        self._closed: set[str] = set()
        # By (step, sensor, repeat); a repeat of None stands for all.
        self._skipped: set[tuple[str, str, int | None]] = set()
        self._retakes: dict[tuple[str, str, int], int] = {}
        self._confirmations: Counter[tuple[str, str]] = Counter()
        self.reviewed: set[str] = set()
        for entry in self._ledger.log:
            self._take(entry)
        stages = [
            *(self._renewal(name, held, sensors) for name, (held, sensors) in self._renewals.items()),
            *(stage_of(self.plan, step, {("sweep", True), ("daq", True)}) for step in self._added),
            *stages_of(self.plan),
        ]
        self._stages = {stage.name: stage for stage in stages}
        self.upcoming = deque(
            stage
            for stage in stages
            if stage.name not in self._ledger.steps
            and stage.planned_step not in self.dropped
            and (stage.sweep_repeats or stage.recording_repeats)
        )
        # Counted by what they measure, so that the time left costs the same with thousands of steps.
        self.upcoming_kinds = Counter(map(_kind, self.upcoming))

    def _renewal(self, name: str, held: bool, sensors: list[str]) -> Stage:
        step = PlannedStep(
            name=name,
            unload=not held,
            impedance=any(sensor.name in sensors for sensor in self.plan.sensors),
            vibration=any(sensor.name in sensors for sensor in self.plan.accelerometers),
        )
        return replace(stage_of(self.plan, step, set()), renews=tuple(sensors))

    def _take(self, entry: Entry) -> None:
        details = entry.details
        match entry.action:
            case "step_added":
                self._added.append(PlannedStep(**details["step"]))
            case "baseline_requested":
                self._renewals[details["name"]] = (details["held"], details["sensors"])
            case "steps_skipped" | "ended" | "state_changed":
                self.dropped.update(details.get("steps", ()))
                self._closed.add(details.get("closes", ""))
            case "steps_restored":
                self.dropped.difference_update(details["steps"])
            case "skipped":
                self._skipped.add((details["step"], details["sensor"], details["repeat"]))
            case "retake":
                self.reviewed.discard(step := details["step"])
                for sensor, repeat in details["tasks"]:
                    self._skipped -= {(step, sensor, None), (step, sensor, repeat)}
                    self._retakes[step, sensor, repeat] = entry.sequence
            case "confirm":
                self._confirmations.update((details["step"], sensor) for sensor in details["sensors"])
            case "reviewed":
                self.reviewed.add(details["step"])
            case "relabelled" if len(details["names"]) == 1:
                self._rename(details["names"])

    def _rename(self, names: dict[str, str]) -> None:
        self._renewals = {
            k: (held, [names.get(s, s) for s in sensors]) for k, (held, sensors) in self._renewals.items()
        }
        self._skipped = {(step, names.get(s, s), repeat) for step, s, repeat in self._skipped}
        self._retakes = {
            (step, names.get(s, s), repeat): at for (step, s, repeat), at in self._retakes.items()
        }
        self._confirmations = Counter((step, names.get(s, s)) for step, s in self._confirmations.elements())

    def began(self) -> None:
        """The first upcoming stage has just been logged as begun."""
        self.upcoming_kinds[_kind(self.upcoming.popleft())] -= 1

    @property
    def stage(self) -> Stage | None:
        """The stage whose state the specimen is still in, if any."""
        name = next(reversed(self._ledger.steps), "")
        return None if name in self._closed else self._stages.get(name)

    def has_stage(self, name: str) -> bool:
        return name.casefold() in {known.casefold() for known in (*self._stages, *self._ledger.steps)}

    @property
    def begun_steps(self) -> set[str]:
        return {self._stages[name].planned_step for name in self._ledger.steps if name in self._stages}

    @property
    def retired(self) -> set[str]:
        return {
            s.name
            for s in (*self._ledger.sensors.values(), *self._ledger.accelerometers.values())
            if s.retired
        }

    @property
    def awaiting_baseline(self) -> set[str]:
        return {
            name for stage in takewhile(lambda stage: stage.renews, self.upcoming) for name in stage.renews
        }

    def accelerometers(self, stage: Stage) -> list[str]:
        return self._active([sensor.name for sensor in self.plan.accelerometers], stage)

    def _active(self, names: list[str], stage: Stage) -> list[str]:
        idle = self.retired | self.awaiting_baseline
        return [name for name in names if name not in idle and (not stage.renews or name in stage.renews)]

    def _new_series(self, stage: Stage) -> set[str]:
        """What has no baseline before this stage. The disk says: a planned one may have been skipped."""
        patches = (
            self._active([sensor.name for sensor in self.plan.sensors], stage) if stage.sweep_repeats else []
        )
        new = {name for name in patches if self._ledger.is_baseline(stage.name, name)}
        channels = tuple(self.accelerometers(stage)) if stage.recording_repeats else ()
        return new | {VIBRATION} if channels and self._ledger.is_baseline(stage.name, None, channels) else new

    @property
    def is_baseline(self) -> bool:
        return bool(self.stage and self._new_series(self.stage))

    def tasks(self) -> list[Task]:
        """Everything that the present stage measures, in order."""
        stage, plan = self.stage, self.plan
        if stage is None:
            return []
        new, tasks = self._new_series(stage), []
        if plan.sweep and stage.sweep_repeats:
            for name in self._active([sensor.name for sensor in plan.sensors], stage):
                repeats = stage.asked_sweeps or (
                    plan.sweep.baseline_repeats if name in new else plan.sweep.repeats
                )
                tasks += [
                    Task("sweep", name, n) for n in range(repeats + self._confirmations[stage.name, name])
                ]
        if plan.switch:
            # Round by round, so that each patch's repeats span the time and temperature of the whole step.
            tasks.sort(key=lambda task: task.repeat)
            if plan.switch.open_channel is not None and new - {VIBRATION}:
                tasks[:0] = [Task("fixture", name, 0) for name in ("open", "short")]
        if plan.daq and stage.recording_repeats and self.accelerometers(stage):
            repeats = stage.asked_recordings or (
                plan.daq.baseline_repeats if VIBRATION in new else plan.daq.repeats
            )
            tasks += [Task("recording", VIBRATION, repeat) for repeat in range(repeats)]
        return tasks

    def pending(self) -> list[Task]:
        stage = self.stage
        return [task for task in self.tasks() if self._is_pending(stage.name, task)] if stage else []

    def _is_pending(self, step: str, task: Task) -> bool:
        if self._skipped & {(step, task.sensor, None), (step, task.sensor, task.repeat)}:
            return False
        if task.kind == "fixture":
            return (step, task.sensor) not in self._ledger.fixtures
        if task.kind == "sweep":
            saved = self._ledger.sweeps.get((step, task.sensor, task.repeat))
        else:
            recent = takewhile(
                lambda recording: recording.step == step, reversed(self._ledger.recordings.values())
            )
            saved = next((recording for recording in recent if recording.repeat == task.repeat), None)
        return saved is None or saved.sequence < self._retakes.get((step, task.sensor, task.repeat), -1)


def _kind(stage: Stage) -> Stage:
    return replace(stage, name="", planned_step="", load_kn=None, state=None)
