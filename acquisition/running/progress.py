"""What is left to do: the plan, less what is on disk."""

from collections import deque
from itertools import groupby, islice

from .. import events
from ..names import name_key
from ..plans import Plan, Stage, spoken_duration, stages_of, unplanned_stages
from ..storage import Ledger
from .sources import Task, sources_of

_STEPS_LISTED = 20


class PlanProgress:
    """Only the newest step can be measured: the specimen has left the state of all earlier ones."""

    def __init__(self, ledger: Ledger, plan: Plan) -> None:
        self._ledger = ledger
        self._course = ledger.course
        self.plan = plan
        self.sources = sources_of(plan)
        self._planned = stages_of(plan)
        self.reload()

    def reload(self) -> None:
        """Call it after anything is logged that changes the course of the test."""
        course = self._course
        self.reviewed = set(course.reviewed)
        stages = unplanned_stages(self.plan, course.renewals.values(), course.added) + self._planned
        self._stages = {stage.name: stage for stage in stages}
        self.upcoming = deque(
            stage
            for stage in stages
            if stage.name not in self._ledger.steps
            and stage.planned_step not in course.dropped
            and any(source.task_count(stage) for source in self.sources)
        )
        # Counted by what they measure, so that the time left costs the same with thousands of steps.
        self._alike: dict[object, list[Stage]] = {}
        for stage in self.upcoming:
            self._alike.setdefault(_workload(stage), []).append(stage)
        self._to_come = deque(
            deque(turns) for _, turns in groupby(self.upcoming, lambda stage: stage.planned_step)
        )

    def began(self) -> None:
        """The first upcoming stage has just been logged as begun."""
        self._alike[_workload(self.upcoming.popleft())].pop()
        self._to_come[0].popleft()
        if not self._to_come[0]:
            self._to_come.popleft()

    @property
    def steps_to_come(self) -> tuple[str, ...]:
        """The next few in words, with one line for all the turns of a timed step."""
        lines = [_in_words(turns[0], len(turns)) for turns in islice(self._to_come, _STEPS_LISTED)]
        more = len(self._to_come) - len(lines)
        return (*lines, f"and {more} more") if more else tuple(lines)

    @property
    def upcoming_s(self) -> float:
        return sum(len(alike) * self._duration_s(alike[0]) for alike in self._alike.values() if alike)

    def _duration_s(self, stage: Stage) -> float:
        return stage.duration_s(sum(source.stage_s(stage) for source in self.sources))

    @property
    def stage(self) -> Stage | None:
        """The stage whose state the specimen is still in, if any."""
        name = self._ledger.newest_step or ""
        return None if name in self._course.closed else self._stages.get(name)

    def newest_stages(self) -> list[Stage]:
        """The last stage that the operator began, and those that have followed it by the clock."""
        found: list[Stage] = []
        for name in reversed(self._ledger.steps):
            stage = self._stages.get(name)
            if stage is None:
                break
            if found and (stage.planned_step != found[0].planned_step or name in self._course.closed):
                break
            found.append(stage)
        return found[::-1]

    @property
    def undone(self) -> events.StepUndone | None:
        """The step that was set aside, for as long as no other has begun."""
        kinds = events.StepUndone | events.StepPutBack | events.StepBegan
        last = next((e.event for e in reversed(self._ledger.log) if isinstance(e.event, kinds)), None)
        return last if isinstance(last, events.StepUndone) else None

    def has_stage(self, name: str) -> bool:
        known = {*self._stages, *self._ledger.steps, *(step.name for step in self.plan.steps)}
        return name_key(name) in map(name_key, known)

    @property
    def unplanned_keys(self) -> set[str]:
        """The `name_key` of each step that the run has, or is to have, without the plan."""
        names = {*self._stages, *self._ledger.steps} - {stage.name for stage in self._planned}
        return set(map(name_key, names))

    @property
    def begun_count(self) -> int:
        return len(self._ledger.steps)

    @property
    def begun_steps(self) -> set[str]:
        return {self._stages[name].planned_step for name in self._ledger.steps if name in self._stages}

    @property
    def is_baseline(self) -> bool:
        stage = self.stage
        return stage is not None and any(source.is_baseline(stage, self._ledger) for source in self.sources)

    def tasks(self) -> list[Task]:
        """Everything that the present stage measures, in order."""
        stage = self.stage
        tasks = (
            [task for source in self.sources for task in source.tasks(stage, self._ledger)] if stage else []
        )
        return sorted(tasks, key=lambda task: task.is_follow_up)

    def undecided(self) -> list[str]:
        """The sensors whose follow-up waits for the present step's verdict."""
        stage = self.stage
        return (
            [name for each in self.sources for name in each.follow_ups(stage, self._ledger)] if stage else []
        )

    def pending(self) -> list[Task]:
        stage = self.stage
        return [task for task in self.tasks() if self._is_pending(stage.name, task)] if stage else []

    def skipped(self) -> list[Task]:
        """Those of the present stage that are neither saved nor still to be measured."""
        name, ledger = self._ledger.newest_step or "", self._ledger
        unsaved = (task for task in self.tasks() if task.source.saved_at(task, name, ledger) is None)
        return [task for task in unsaved if not self._is_pending(name, task)]

    def _is_pending(self, step: str, task: Task) -> bool:
        saved_at, course = task.source.saved_at(task, step, self._ledger), self._course
        if task.is_fixture:
            return saved_at is None and (step, task.sensor) not in course.skipped_fixtures
        if course.is_skipped(step, task.sensor, task.repeat):
            return False
        return saved_at is None or saved_at < course.retakes.get((step, task.sensor, task.repeat), -1)


def _in_words(stage: Stage, turns: int) -> str:
    facts = [
        stage.load_kn and f"{stage.load_kn:g} kN",
        stage.displacement_mm and f"{stage.displacement_mm:g} mm",
        stage.held and "held",
        stage.every_s and f"every {spoken_duration(stage.every_s)}, {turns} to go",
    ]
    # A step that is named for its load need not say it twice.
    name = stage.planned_step.replace(" ", "").casefold()
    said = [fact for fact in facts if isinstance(fact, str) and fact.replace(" ", "").casefold() != name]
    return f"{stage.planned_step} ({', '.join(said)})" if said else stage.planned_step


def _workload(stage: Stage) -> object:
    return stage.sweeps, stage.recordings, stage.every_s, stage.follows, stage.renews, stage.mode
