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
        self._stages = {stage.name: stage for stage in stages_of(self.plan)}
        self._unplanned: list[Stage] = []
        self._dropped: set[str] = set()
        self._closed: set[str] = set()
        self._skipped: set[tuple[str, str]] = set()
        self._retakes: dict[tuple[str, str, int], int] = {}
        self._confirmations: Counter[tuple[str, str]] = Counter()
        self.reviewed: set[str] = set()
        for entry in self._ledger.log:
            self._take(entry)
        self._unplanned.sort(key=lambda stage: not stage.renews)
        self._stages |= {stage.name: stage for stage in self._unplanned}
        waiting = {stage.name: stage for stage in (*self._unplanned, *self._stages.values())}.values()
        self.upcoming = deque(
            stage
            for stage in waiting
            if stage.name not in self._ledger.steps and stage.planned_step not in self._dropped
        )
        # Counted by what they measure, so that the time left costs the same with thousands of steps.
        self.upcoming_kinds = Counter(map(_kind, self.upcoming))

    def _take(self, entry: Entry) -> None:
        details = entry.details
        match entry.action:
            case "step_added":
                # A load held for the first time needs a baseline of its own.
                earlier = [
                    s for s in (*self._stages.values(), *self._unplanned) if s.name in details["after"]
                ]
                series = {("sweep", not stage.held) for stage in earlier if stage.sweep_repeats}
                series |= {("daq", not stage.held) for stage in earlier if stage.recording_repeats}
                self._unplanned.append(stage_of(self.plan, PlannedStep(**details["step"]), series))
            case "baseline_requested":
                names = details["sensors"]
                step = PlannedStep(
                    name=details["name"],
                    unload=not details["held"],
                    impedance=any(sensor.name in names for sensor in self.plan.sensors),
                    vibration=any(sensor.name in names for sensor in self.plan.accelerometers),
                )
                self._unplanned.append(replace(stage_of(self.plan, step, set()), renews=tuple(names)))
            case "steps_skipped" | "ended" | "state_changed":
                self._dropped.update(details.get("steps", ()))
                self._closed.add(details.get("closes", ""))
            case "skipped":
                self._skipped.add((details["step"], details["sensor"]))
            case "retake":
                self.reviewed.discard(details["step"])
                for sensor, repeat in details["tasks"]:
                    self._skipped.discard((details["step"], sensor))
                    self._retakes[details["step"], sensor, repeat] = entry.sequence
            case "confirm":
                self._confirmations.update((details["step"], sensor) for sensor in details["sensors"])
            case "reviewed":
                self.reviewed.add(details["step"])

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

    def tasks(self) -> list[Task]:
        """Everything that the present stage measures, in order."""
        stage = self.stage
        if stage is None:
            return []
        sweeps = [
            Task("sweep", name, repeat)
            for name in self._active([sensor.name for sensor in self.plan.sensors], stage)
            for repeat in range(stage.sweep_repeats + self._confirmations[stage.name, name])
        ]
        switch = self.plan.switch
        if switch:
            # Round by round, so that each patch's repeats span the time and temperature of the whole step.
            sweeps.sort(key=lambda task: task.repeat)
        has_fixture = sweeps and stage.is_baseline and switch and switch.open_channel is not None
        fixtures = [Task("fixture", name, 0) for name in ("open", "short") if has_fixture]
        recordings = stage.recording_repeats if self.accelerometers(stage) else 0
        return fixtures + sweeps + [Task("recording", VIBRATION, repeat) for repeat in range(recordings)]

    def pending(self) -> list[Task]:
        stage = self.stage
        return [task for task in self.tasks() if self._is_pending(stage.name, task)] if stage else []

    def _is_pending(self, step: str, task: Task) -> bool:
        if (step, task.sensor) in self._skipped:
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
