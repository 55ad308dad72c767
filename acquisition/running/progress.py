"""What is left to do: the plan, less what is on disk."""

from collections import Counter, deque
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

from ..events import VIBRATION
from ..plans import Plan, Stage, stages_of, unplanned_stages
from ..storage import RunWriter


@dataclass(frozen=True)
class Task:
    kind: Literal["fixture", "sweep", "recording"]
    sensor: str
    repeat: int


class Progress:
    """Only the newest step can be measured: the specimen has left the state of all earlier ones."""

    def __init__(self, writer: RunWriter, plan: Plan) -> None:
        self._ledger = writer.ledger
        self._course = writer.ledger.course
        self.plan = plan
        self._planned = stages_of(plan)
        self.reload()

    def reload(self) -> None:
        """Call it after anything is logged that changes the course of the test."""
        self.reviewed = set(self._course.reviewed)
        stages = unplanned_stages(self.plan, self._course.renewals.values(), self._course.added)
        stages += self._planned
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

    @property
    def dropped(self) -> set[str]:
        return self._course.dropped

    def began(self) -> None:
        """The first upcoming stage has just been logged as begun."""
        self.upcoming_kinds[_kind(self.upcoming.popleft())] -= 1

    @property
    def stage(self) -> Stage | None:
        """The stage whose state the specimen is still in, if any."""
        name = next(reversed(self._ledger.steps), "")
        return None if name in self._course.closed else self._stages.get(name)

    def has_stage(self, name: str) -> bool:
        return name.casefold() in {known.casefold() for known in (*self._stages, *self._ledger.steps)}

    @property
    def begun_steps(self) -> set[str]:
        return {self._stages[name].planned_step for name in self._ledger.steps if name in self._stages}

    @property
    def retired(self) -> set[str]:
        return set(self._ledger.retired)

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
                repeats = stage.sweeps.count(name in new)
                tasks += [
                    Task("sweep", name, n)
                    for n in range(repeats + self._course.confirmations[stage.name, name])
                ]
        if plan.switch:
            # Round by round, so that each patch's repeats span the time and temperature of the whole step.
            tasks.sort(key=lambda task: task.repeat)
            if plan.switch.open_channel is not None and new - {VIBRATION}:
                tasks[:0] = [Task("fixture", name, 0) for name in ("open", "short")]
        if plan.daq and stage.recording_repeats and self.accelerometers(stage):
            repeats = stage.recordings.count(VIBRATION in new)
            tasks += [Task("recording", VIBRATION, repeat) for repeat in range(repeats)]
        return tasks

    def pending(self) -> list[Task]:
        stage = self.stage
        return [task for task in self.tasks() if self._is_pending(stage.name, task)] if stage else []

    def _is_pending(self, step: str, task: Task) -> bool:
        if task.kind == "fixture":
            key = (step, task.sensor)
            return key not in self._ledger.fixtures and key not in self._course.skipped_fixtures
        if self._course.is_skipped(step, task.sensor, task.repeat):
            return False
        if task.kind == "sweep":
            saved = self._ledger.sweeps.get((step, task.sensor, task.repeat))
        else:
            recent = takewhile(
                lambda recording: recording.step == step, reversed(self._ledger.recordings.values())
            )
            saved = next((recording for recording in recent if recording.repeat == task.repeat), None)
        return saved is None or saved.sequence < self._course.retakes.get(
            (step, task.sensor, task.repeat), -1
        )


def _kind(stage: Stage) -> Stage:
    return replace(stage, name="", planned_step="", load_kn=None, state=None)
