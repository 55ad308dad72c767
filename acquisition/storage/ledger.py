"""Folds a run's record headers, oldest first, into its present state. Nothing here touches the disk."""

from dataclasses import dataclass, replace
from typing import Any
from zlib import crc32

from .. import events
from ..geometry import as_position
from ..records import Entry, Recording, Sensor, Step, Sweep
from .course import OperatorDecisions
from .observations import Observations
from .parts import Header
from .plan_versions import migrated_plan
from .series import SeriesIndex
from .undoing import undone_records

# Why a sweep that was cut short is set aside.
STOPPED = "stopped"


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


class Ledger(Observations):
    def __init__(self) -> None:
        super().__init__()
        self.headers: dict[int, Header] = {}
        self.log: list[Entry] = []
        self.about: dict[str, Any] = {}
        self.course = OperatorDecisions()
        self.finished = False
        self.steps: dict[str, Step] = {}
        self.sensors: dict[str, Sensor] = {}
        self.accelerometers: dict[str, Sensor] = {}
        # Current sweeps by (step, sensor, repeat), and current recordings by (step, repeat, channels).
        self.sweeps: dict[tuple[str, str, int], Sweep] = {}
        self.recordings: dict[tuple[str, int, tuple[str, ...]], Recording] = {}
        self.set_aside: set[tuple[str, str, int]] = set()
        self.blocks: dict[int, list[Header]] = {}
        # The sequences of the records that no longer count, and those of them that are of undone steps.
        self.withdrawn: set[int] = set()
        self.undone: set[int] = set()
        self._is_refolding = False
        # By (step, "open" or "short").
        self.fixtures: dict[tuple[str, str], Header] = {}
        # A sensor's first grid, and the quantities that all of its sweeps share.
        self.layouts: dict[str, tuple[int, list[str]]] = {}
        # Of each step that can no longer be measured, as it stood at the step's end.
        self.intents: dict[str, Intent] = {}
        # The first rises with every change, and the second when earlier measurements change their meaning.
        self.revision = self.replays = 0
        # The present sequence of each record that arrived late, by the one that it first had.
        self.recovered: dict[int, int] = {}
        self._late: set[tuple[int, int]] = set()
        self._sequence = -1
        self._labels: dict[int, str] = {}
        self._renames: list[tuple[int, events.Renamed]] = []
        self._joined: set[str] = set()
        self._accepted: set[int] = set()
        self._measured_steps: set[str] = set()
        self._series = SeriesIndex()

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
            self.log.append(_entry_of(header))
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

    def start_of(self, recording: int) -> Header | None:
        header = self.headers.get(recording)
        return header if header and header["kind"] == "recording" else None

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

    def sensor_of(self, header: Header) -> str:
        return self._labels.get(header["sequence"]) or header["sensor"]

    def present_name(self, sensor: str, sequence: int) -> str:
        """Of the sensor that had this name at `sequence`."""
        for renamed_at, rename in self._renames:
            if renamed_at > sequence and sensor == rename.old:
                sensor = rename.new
        return sensor

    def is_baseline(self, step: str, sensor: str | None, channels: tuple[str, ...] = ()) -> bool:
        """Whether this step is the baseline of `sensor` or, without one, of recordings of `channels`."""
        return self._series.is_baseline(step, sensor, (sensor,) if sensor else channels)

    def baseline_of(self, step: str, patch: str) -> str:
        return self._series.baseline_of(step, patch, (patch,))

    def fixtures_for(self, baseline_step: str, sweep: Header) -> list[Header]:
        """The open and the short that correct a series, or none. They stay, to keep it comparable."""
        steps = [baseline_step]
        if self.steps[baseline_step].held and (baseline_step, "open") not in self.fixtures:
            # The first release swept them under the first held load only.
            order = self.step_order[baseline_step]
            earlier = [step for step, _ in self.fixtures if self.step_order.get(step, order) < order]
            steps += [step for step in earlier if self.steps[step].held]
        pair = [self.fixtures.get((steps[-1], name)) for name in ("open", "short")]
        # Bands are parts of the plan's grid, all of which the open and the short have.
        is_banded = "bands_hz" in sweep["source"]
        found = [header for header in pair if header and (is_banded or header["grid"] == sweep["grid"])]
        return found if len(found) == 2 else []

    @property
    def step_order(self) -> dict[str, int]:
        return self._series.step_order

    @property
    def newest_step(self) -> str | None:
        return next(reversed(self.steps), None)

    @property
    def retired(self) -> frozenset[str]:
        return frozenset(s.name for s in (*self.sensors.values(), *self.accelerometers.values()) if s.retired)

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
        entry = _entry_of(header)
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
            self._replay()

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
                for key, group in (("sensors", self.sensors), ("accelerometers", self.accelerometers)):
                    self._joined |= {sensor["name"] for sensor in plan[key]} - group.keys()
                    for sensor in plan[key]:
                        self._describe(group, sensor["name"], position_m=as_position(sensor["position_m"]))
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

    @staticmethod
    def _describe(group: dict[str, Sensor], name: str, **changes: Any) -> None:
        group[name] = replace(group.get(name) or Sensor(name), **changes)

    def _retire(self, name: str, retired: bool) -> None:
        for group in (self.sensors, self.accelerometers):
            if name in group:
                self._describe(group, name, retired=retired)

    def _was_retaken(self, header: Header, current: Sweep | Recording | None) -> bool:
        """A record that arrived late does not supersede one that was measured after it."""
        if current is None or "first_sequence" not in header:
            return False
        return self.headers[current.sequence]["saved_ns"] > header["saved_ns"]

    def _place_sweep(self, header: Header) -> bool:
        sensor, step = self.sensor_of(header), self._step(header["step"], header["held"])
        self.layouts.setdefault(sensor, (header["grid"], header["quantities"]))
        key = (step.name, sensor, header["repeat"])
        if header["set_aside"] and header["sequence"] not in self._accepted:
            # One that was cut short was not found wrong.
            self.set_aside |= set() if header["set_aside"] == STOPPED else {key}
            return True
        if self._was_retaken(header, self.sweeps.get(key)):
            return True
        if sensor not in self.sensors:
            self.sensors[sensor] = Sensor(sensor)
        baseline_step = self._series.place(step.name, sensor, (sensor,))
        self.sweeps.pop(key, None)
        self.sweeps[key] = Sweep(
            sensor=sensor,
            quantities=tuple(header["quantities"]),
            grid=grid_of(header),
            points=header.get("measured_points", header["points"]),
            is_whole="measured_points" not in header,
            baseline_step=baseline_step or step.name,
            **_common(header, step),
        )
        return baseline_step is not None

    def _place_recording(self, end: Header) -> bool:
        header = self.start_of(end["recording"])
        if header is None:
            return True
        step, channels = self._step(header["step"], header["held"]), tuple(header["channels"])
        blocks = self.blocks.get(header["sequence"], [])
        # The plan's hammer is the last channel.
        for name in channels[:-1] if "hammer" in header["source"] else channels:
            self.accelerometers.setdefault(name, Sensor(name))
        key = (step.name, header["repeat"], channels)
        if self._was_retaken(end, self.recordings.get(key)):
            return True
        baseline_step = self._series.place(step.name, None, channels)
        self.recordings.pop(key, None)
        self.recordings[key] = Recording(
            channels=channels,
            units=tuple(header["units"]),
            sample_rate_hz=header["sample_rate_hz"],
            sample_count=end["sample_count"],
            gaps=gaps_between(blocks, end["sample_count"]),
            clipped=tuple(end["clipped"]),
            baseline_step=baseline_step or step.name,
            **_common(header, step),
        )
        return baseline_step is not None

    def _rename(self, event: events.Renamed) -> None:
        def now(name: str) -> str:
            return event.new if name == event.old else name

        self._renames.append((self._sequence, event))
        self._joined = set(map(now, self._joined))
        self.sensors = {now(name): replace(sensor, name=now(name)) for name, sensor in self.sensors.items()}
        if "plan" in self.about:
            sensors = [sensor | {"name": now(sensor["name"])} for sensor in self.about["plan"]["sensors"]]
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

    def _replay(self) -> None:
        """Places every measurement again, after something changed the meaning of earlier ones."""
        self.revision += 1
        self.replays += 1
        self._series = SeriesIndex(self.steps.values())
        # The first pass finds each series' first step.
        for _ in range(2):
            self.sweeps, self.recordings, self.layouts, self.set_aside = {}, {}, {}, set()
            for header in self.headers.values():
                if header["sequence"] in self.withdrawn:
                    continue
                if header["kind"] == "sweep":
                    self._place_sweep(header)
                elif header["kind"] == "recorded":
                    self._place_recording(header)


def _entry_of(header: Header) -> Entry:
    action, details = header["action"], header["details"]
    event = events.read_event(action, details)
    return Entry(header["sequence"], header["time_utc"], action, header["text"], details, event)


def grid_of(header: Header) -> int:
    """Equal for sweeps with the same frequencies and quantities."""
    return crc32(" ".join(header["quantities"]).encode(), header["grid"])


def gaps_between(blocks: list[Header], sample_count: int) -> tuple[tuple[int, int], ...]:
    starts = [block["start"] for block in blocks] + [sample_count]
    ends = [0] + [block["start"] + block["count"] for block in blocks]
    return tuple((end, start - end) for end, start in zip(ends, starts, strict=True) if start > end)


def _common(header: Header, step: Step) -> dict[str, Any]:
    # What was typed outranks what was measured, and the measurement's own value outranks the step's.
    temperatures_c = (
        header["temperature_c"],
        step.temperature_c,
        header["source"].get("measured_temperature_c"),
        step.measured_temperature_c,
    )
    return {
        "sequence": header["sequence"],
        "step": step.name,
        "repeat": header["repeat"],
        "time_utc": header["time_utc"],
        "temperature_c": next((each for each in temperatures_c if each is not None), None),
        "source": header["source"],
    }
