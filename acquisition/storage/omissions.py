"""What each step should hold and does not. Only the steps that may have changed are looked at again."""

from collections.abc import Iterator
from itertools import chain, takewhile
from typing import TYPE_CHECKING, Any

from ..events import VIBRATION
from ..records import Omission, OmissionCause, Recording, Sweep
from .ledger import Intent, Ledger

if TYPE_CHECKING:
    from ..plans import Plan, Stage

# Where a sensor's repeats are lacking for different reasons, the first of these is given.
_PRECEDENCE: tuple[OmissionCause, ...] = ("retired", "fault", "set_aside", "skipped", "missing", "pending")
# Whether it is an accelerometer, and its name: an imported one may have the name of a patch.
_Sensor = tuple[bool, str]


class Omissions:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._revision = self._replays = -1
        self._found: list[Omission] = []
        # By the `id` of a stored plan, which is kept here so that no other object gets that id.
        self._plans: dict[int, tuple[dict[str, Any], Plan, dict[str, Stage]]] = {}
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._seen_through = -1
        # Each step's measurements by sensor and repeat, and the place of each sensor's first step.
        self._contents: dict[str, dict[_Sensor, dict[int, Sweep | Recording]]] = {}
        self._first: dict[_Sensor, int] = {}
        self._by_step: dict[str, list[Omission]] = {}
        self._newest_step: str | None = None

    def current(self) -> list[Omission]:
        ledger = self._ledger
        if self._revision == ledger.revision:
            return self._found
        if self._replays != ledger.replays:
            self._start_afresh()
        self._revision, self._replays = ledger.revision, ledger.replays
        touched = self._take_measurements() | {self._newest_step, ledger.newest_step}
        self._newest_step = ledger.newest_step
        for step in touched.union(ledger.steps.keys() - self._by_step.keys()):
            if step is not None:
                self._by_step[step] = list(self._of_step(step))
        self._found = [*chain.from_iterable(map(self._by_step.__getitem__, ledger.steps)), *self._dropped()]
        return self._found

    def _take_measurements(self) -> set[str]:
        """Returns the steps that have gained one."""
        ledger, touched = self._ledger, set()
        for sensor, measurement in self._new_measurements():
            step, order = measurement.step, ledger.step_order[measurement.step]
            touched.add(step)
            self._contents.setdefault(step, {}).setdefault(sensor, {})[measurement.repeat] = measurement
            if sensor not in self._first or order < self._first[sensor]:
                self._first[sensor] = order
                if step != ledger.newest_step:
                    self._by_step.clear()
        self._seen_through = next(reversed(ledger.headers))
        return touched

    def _new_measurements(self) -> Iterator[tuple[_Sensor, Sweep | Recording]]:
        ledger = self._ledger
        for sweep in takewhile(lambda s: s.sequence > self._seen_through, reversed(ledger.sweeps.values())):
            yield (False, sweep.sensor), sweep
        # A recording has the sequence of its start, and counts from its end.
        newer = takewhile(lambda h: h["sequence"] > self._seen_through, reversed(ledger.headers.values()))
        ends = (end for end in newer if end["kind"] == "recorded" and end["sequence"] not in ledger.withdrawn)
        starts = (ledger.start_of(end["recording"]) for end in ends)
        for start in filter(None, starts):
            recording = ledger.recordings[start["step"], start["repeat"], tuple(start["channels"])]
            yield from (((True, channel), recording) for channel in recording.channels)

    def _of_step(self, step: str) -> Iterator[Omission]:
        ledger = self._ledger
        intent = ledger.intents.get(step) or ledger.intent
        retired = {ledger.present_name(name, intent.sequence) for name in intent.retired}
        if intent.plan and (planned := self._planned(step, intent.plan, intent.sequence)):
            yield from self._against_plan(step, *planned, intent, retired)
        else:
            yield from self._against_other_sensors(step, retired)

    def _against_other_sensors(self, step: str, retired: set[str]) -> Iterator[Omission]:
        contents, order = self._contents.get(step, {}), self._ledger.step_order[step]
        renewed = self._ledger.steps[step].new_baseline
        kinds = {is_accelerometer for is_accelerometer, name in contents if name not in renewed}
        for sensor in sorted(self._first.keys() - contents.keys()):
            is_accelerometer, name = sensor
            if is_accelerometer in kinds and self._first[sensor] < order:
                yield Omission(step, name, "retired" if name in retired else "missing")

    def _against_plan(
        self, step: str, plan: "Plan", stage: "Stage", intent: Intent, retired: set[str]
    ) -> Iterator[Omission]:
        ledger = self._ledger
        awaiting = {ledger.present_name(name, intent.sequence) for name in intent.awaiting}
        is_open = step not in ledger.intents and not ledger.finished
        for sensor in self._wanted(plan, stage, intent, retired):
            is_accelerometer, name = sensor
            present = self._contents.get(step, {}).get(sensor, {})
            is_baseline = all(measurement.baseline_step == step for measurement in present.values())
            repeats = (stage.recordings if is_accelerometer else stage.sweeps).count(is_baseline)
            if is_baseline and not is_accelerometer and step in ledger.course.cut_short:
                repeats = stage.sweeps.fewest_in_baseline
            causes: set[OmissionCause] = {
                "retired"
                if name in retired
                else self._cause(step, sensor, n, is_open and name not in awaiting)
                for n in range(repeats)
                if n not in present
            }
            if causes:
                yield Omission(step, name, min(causes, key=_PRECEDENCE.index), bool(present))

    def _wanted(self, plan: "Plan", stage: "Stage", intent: Intent, retired: set[str]) -> Iterator[_Sensor]:
        ledger = self._ledger
        for is_accelerometer, is_measured, planned, known in (
            (False, stage.sweep_repeats, plan.sensors, ledger.sensors),
            (True, stage.recording_repeats, plan.accelerometers, ledger.accelerometers),
        ):
            # A retired sensor may have been taken out of the plan.
            names = retired | {ledger.present_name(sensor.name, intent.sequence) for sensor in planned}
            names -= {ledger.present_name(name, intent.sequence) for name in intent.newcomers}
            for name in known if is_measured else ():
                if name in names and (not stage.renews or name in stage.renews):
                    yield is_accelerometer, name

    def _cause(self, step: str, sensor: _Sensor, repeat: int, can_be_measured: bool) -> OmissionCause:
        course, name = self._ledger.course, VIBRATION if sensor[0] else sensor[1]
        is_skipped = course.is_skipped(step, name, repeat)
        contents = self._contents.get(step, {})
        # A recording is not taken again for an accelerometer that was idle during it.
        was_recorded = sensor[0] and any(other[0] and repeat in held for other, held in contents.items())
        if can_be_measured and not (is_skipped or was_recorded):
            present = contents.get(sensor, {}).values()
            saved_at = max((measurement.sequence for measurement in present), default=-1)
            return "fault" if course.faults.get((step, name), -1) > saved_at else "pending"
        if (step, name, repeat) in self._ledger.set_aside:
            return "set_aside"
        return "skipped" if is_skipped else "missing"

    def _dropped(self) -> Iterator[Omission]:
        ledger = self._ledger
        if ledger.course.dropped and "plan" in ledger.about:
            for step in self._read(ledger.about["plan"])[0].steps:
                if step.name in ledger.course.dropped:
                    yield Omission(step.name, None, "step_skipped", step.stage_names[0] in ledger.steps)

    def _planned(self, step: str, stored: dict[str, Any], sequence: int) -> "tuple[Plan, Stage] | None":
        from ..plans import unplanned_stages

        plan, stages = self._read(stored)
        ledger = self._ledger
        if step not in stages:
            # A new baseline knows its patches by their present names.
            patches = [
                p.model_copy(update={"name": ledger.present_name(p.name, sequence)}) for p in plan.sensors
            ]
            renamed, course = plan.model_copy(update={"sensors": tuple(patches)}), ledger.course
            stages = {s.name: s for s in unplanned_stages(renamed, course.renewals.values(), course.added)}
        return (plan, stages[step]) if step in stages else None

    def _read(self, stored: dict[str, Any]) -> "tuple[Plan, dict[str, Stage]]":
        # Imported runs have no plan, and open faster without its libraries.
        from ..plans import read_stored_plan, stages_of

        if id(stored) not in self._plans:
            plan = read_stored_plan(stored)
            self._plans[id(stored)] = (stored, plan, {stage.name: stage for stage in stages_of(plan)})
        return self._plans[id(stored)][1:]
