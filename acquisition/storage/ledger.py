"""Folds a run's record headers, oldest first, into its present state. Nothing here touches the disk."""

from dataclasses import dataclass, replace
from typing import Any

from .. import events
from ..records import Entry, Step
from .course import OperatorDecisions
from .headers import entry_of
from .observations import Observations
from .parts import Header
from .placements import Placements
from .plan_versions import migrated_plan
from .undoing import undone_records


@dataclass(frozen=True)
class Intent:
    """What decided which sensors a step should measure, with the names that they had at `sequence`."""

    sequence: int
    plan: dict[str, Any] | None
    retired: frozenset[str]
    # Those that wait for a new baseline, and so are no longer measured in this step.
    awaiting: frozenset[str]
    # Those of them that joined the plan during this step, which therefore never wanted them.
    newcomers: frozenset[str]


class Ledger(Observations, Placements):
    """The present state of a run, folded from its records in their order."""

    def __init__(self) -> None:
        Observations.__init__(self)
        Placements.__init__(self)
        self.log: list[Entry] = []
        self.about: dict[str, Any] = {}
        self.course = OperatorDecisions()
        self.finished = False
        # Those of the withdrawn records that are of undone steps.
        self.undone: set[int] = set()
        self._is_refolding = False
        # Of each step that can no longer be measured, as it stood at the step's end.
        self.intents: dict[str, Intent] = {}
        # The present sequence of each record that arrived late, by the one that it first had.
        self.recovered: dict[int, int] = {}
        self._late: set[tuple[int, int]] = set()
        self._sequence = -1
        self._measured_steps: set[str] = set()

    def take(self, header: Header) -> None:
        self._sequence = header["sequence"]
        self.headers[self._sequence] = header
        self.revision += 1
        if "first_sequence" in header:
            self.recovered[header["first_sequence"]] = self._sequence
            self._late.add((header["first_sequence"], header["saved_ns"]))
        if self._sequence in self.withdrawn:
            self._take_withdrawn(header)
        else:
            self._take_current(header)
        if self.undone and "first_sequence" in header:
            self._undo_steps()

    def _take_withdrawn(self, header: Header) -> None:
        if header["kind"] == "entry":
            self.log.append(entry_of(header))
        elif header["kind"] == "block":
            self._take_block(header)

    def _withdraw(self, event: events.ImportWithdrawn) -> None:
        sequences = {n for first, last in event.records for n in range(first, last + 1)}
        self._refold(self.withdrawn | sequences, self.undone)

    def _undo_steps(self) -> None:
        if not self._is_refolding:
            undone = undone_records(self.headers.values())
            self._refold((self.withdrawn - self.undone) | undone, undone)

    def _refold(self, withdrawn: set[int], undone: set[int]) -> None:
        """Folds the run again, as if the `withdrawn` records had never been."""
        if withdrawn == self.withdrawn:
            return
        fresh = Ledger()
        fresh.withdrawn, fresh.undone, fresh._is_refolding = withdrawn, undone, True
        for header in self.headers.values():
            fresh.take(header)
        fresh._is_refolding = False
        # The runner holds on to this very object.
        vars(self.course).update(vars(fresh.course))
        fresh.course, fresh.revision, fresh.replays = self.course, self.revision + 1, self.replays + 1
        vars(self).update(vars(fresh))

    def _take_current(self, header: Header) -> None:
        if "temperature_c" in header:
            self._measured_steps.add(header["step"])
        match header["kind"]:
            case "entry":
                self._take_entry(header)
            case "sweep":
                self._labels[header["sequence"]] = header["sensor"]
                if not self._place_sweep(header):
                    self._replay()
            case "fixture":
                self.fixtures[header["step"], header["sensor"]] = header
            case "block":
                self._take_block(header)
            case "readings":
                self.reading_blocks[self._sequence] = header
            case "photo":
                self.photos[self._sequence] = header
                self._list_photos(header["step"])
            case "recorded":
                if not self._place_recording(header):
                    self._replay()

    def _take_block(self, header: Header) -> None:
        blocks = self.blocks.setdefault(header["recording"], [])
        blocks.append(header)
        if "first_sequence" in header:
            blocks.sort(key=lambda block: block["start"])
            self._replay()

    def holds(self, part: Header) -> bool:
        """Whether this very record is in the run, and not just another of its number."""
        sequence, saved_ns = part["sequence"], part["saved_ns"]
        return (
            self.headers.get(sequence, {}).get("saved_ns") == saved_ns or (sequence, saved_ns) in self._late
        )

    def drop(self, *sequences: int) -> None:
        """Leaves out records that were found damaged."""
        dropped = [self.headers.pop(sequence) for sequence in sequences if sequence in self.headers]
        for header in dropped:
            self._labels.pop(header["sequence"], None)
            self.fixtures = {key: kept for key, kept in self.fixtures.items() if kept is not header}
            self.reading_blocks.pop(header["sequence"], None)
            if self.photos.pop(header["sequence"], None):
                self._list_photos(header["step"])
            if header["kind"] == "block":
                self.blocks[header["recording"]].remove(header)
        if dropped:
            self._replay()

    @property
    def newest_step(self) -> str | None:
        return next(reversed(self.steps), None)

    @property
    def intent(self) -> Intent:
        """As it stands now."""
        awaiting = frozenset(
            sensor
            for name, renewal in self.course.renewals.items()
            if name not in self.steps and name not in self.course.dropped
            for sensor in renewal.sensors
        )
        return Intent(self._sequence, self.about.get("plan"), self.retired, awaiting, awaiting & self._joined)

    def _take_entry(self, header: Header) -> None:
        entry = entry_of(header)
        event = entry.event
        self.log.append(entry)
        if isinstance(event, events.EndedEarly | events.StateChanged):
            self._close_newest_step()
        self.course.take(entry)
        self._take_of_run(event)
        self._take_of_sensors(event)
        self._take_of_readings(event)
        self._observe(event)

    def _take_of_readings(self, event: events.Event) -> None:
        match event:
            case events.StepRead():
                self._read_step(event)
            case events.StepBegan() if event.readings or event.peaks:
                self._read_step(events.StepRead(event.name, event.readings or {}, event.peaks or {}))

    def _read_step(self, event: events.StepRead) -> None:
        before = self._step(event.step)
        step = self.steps[before.name] = self._with_readings(before, event)
        if step.name in self._measured_steps and step.measured_temperature_c != before.measured_temperature_c:
            self._renew_temperatures(step)

    def _list_photos(self, step: str | None) -> None:
        if step is not None:
            self.steps[step] = replace(self._step(step), photos=self.photos_of(step))

    def _take_of_run(self, event: events.Event) -> None:
        match event:
            case events.Created() | events.OriginChanged():
                self.about.update(event.stored())
            case events.StepBegan():
                self._begin_step(event)
            case events.StepCorrected():
                self._correct_step(event)
            case events.SweepsAccepted():
                self._accepted.update(event.sweeps)
                self._replay()
            case events.ImportWithdrawn():
                self._withdraw(event)
            case events.StepUndone(dropped=()) if self.finished:
                # The plan has a step to measure again.
                self.finished, self.course.was_stopped = False, True
                self._undo_steps()
            case events.StepUndone() | events.StepPutBack():
                self._undo_steps()
            case events.RecordLost():
                self.drop(event.record)
            case events.Finished() | events.Reopened():
                self.finished = isinstance(event, events.Finished)

    def _take_of_sensors(self, event: events.Event) -> None:
        match event:
            case events.PlanStored():
                plan = migrated_plan(event.plan, event.plan_version)
                self.about.update(title=event.title, toml=event.toml, plan=plan)
                self._enrol(plan)
            case events.SensorDescribed():
                group = self.accelerometers if event.accelerometer else self.sensors
                self._describe(group, event.name, position_m=event.position_m)
            case events.SensorRetired() | events.SensorRestored():
                self._retire(event.sensor, isinstance(event, events.SensorRetired))
            case events.Renamed():
                self._rename(event)
            case events.Swapped():
                self._relabel({event.first: event.second, event.second: event.first}, event.step)

    def _close_newest_step(self) -> None:
        if (name := self.newest_step) is not None and name not in self.intents:
            self.intents[name] = self.intent

    def _begin_step(self, event: events.StepBegan) -> None:
        step = Step(
            event.name,
            event.planned_load_kn,
            event.reached_load_kn,
            event.temperature_c,
            event.notes or "",
            event.state,
            event.held,
            event.time_utc,
            tuple(event.new_baseline),
            event.planned_displacement_mm,
        )
        if known := self.steps.get(step.name):
            # Its entry arrived after its sweeps.
            self.steps[step.name] = replace(step, photos=known.photos)
            self._read_step(events.StepRead(step.name, known.readings, known.peak_readings))
            self._replay()
        elif event.before in self.steps:
            steps = list(self.steps.values())
            steps.insert(self.step_order[event.before], step)
            self.steps = {each.name: each for each in steps}
            self._replay()
        else:
            self._close_newest_step()
            self.steps[step.name] = step
            self._series.add_step(step)
            self._joined = set()
            for name in step.new_baseline:
                self._retire(name, False)

    def _step(self, name: str, held: bool = False) -> Step:
        # Made on demand, so that sweeps keep their place even if the step's own entry was damaged.
        if name not in self.steps:
            self._begin_step(events.StepBegan(name, None, held=held))
        return self.steps[name]

    def _correct_step(self, event: events.StepCorrected) -> None:
        step = self._step(event.name)
        renewed = tuple(dict.fromkeys((*step.new_baseline, *(event.new_baseline or ()))))
        self.steps[step.name] = replace(step, **event.stored() | {"new_baseline": renewed})
        changes_series = event.new_baseline or (step.held and event.reached_load_kn is not None)
        if changes_series or event.temperature_c is not None:
            self._replay()

    def _rename(self, event: events.Renamed) -> None:
        self._rename_sensor(event, self._sequence)
        if "plan" in self.about:
            sensors = [
                sensor | {"name": event.new} if sensor["name"] == event.old else sensor
                for sensor in self.about["plan"]["sensors"]
            ]
            self.about["plan"] = self.about["plan"] | {"sensors": sensors}
        self._relabel({event.old: event.new}, None)

    def _relabel(self, names: dict[str, str], step: str | None) -> None:
        if step is None:
            # A new baseline belongs to the patch, whatever that is now called.
            for name, each in self.steps.items():
                self.steps[name] = replace(
                    each, new_baseline=tuple(names.get(s, s) for s in each.new_baseline)
                )
        for sequence, label in self._labels.items():
            if label in names and step in (None, self.headers[sequence]["step"]):
                self._labels[sequence] = names[label]
        self._replay()
