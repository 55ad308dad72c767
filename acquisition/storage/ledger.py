"""Folds a run's record headers, oldest first, into its present state. Nothing here touches the disk."""

from dataclasses import dataclass, replace
from typing import Any
from zlib import crc32

from .. import events
from ..loads import LoadStates
from ..records import Entry, Recording, Sensor, Step, Sweep
from .course import Course
from .parts import Header
from .plan_versions import migrated_plan


@dataclass(frozen=True)
class Intent:
    """What decided which sensors a step should measure, with the names that they had at `sequence`."""

    sequence: int
    plan: dict[str, Any] | None
    retired: frozenset[str]
    # Those that wait for a new baseline, and so are no longer measured in this step.
    awaiting: frozenset[str]


class Ledger:
    def __init__(self) -> None:
        self.headers: dict[int, Header] = {}
        self.log: list[Entry] = []
        self.about: dict[str, Any] = {}
        self.course = Course()
        self.finished = False
        self.steps: dict[str, Step] = {}
        self.step_order: dict[str, int] = {}
        self.sensors: dict[str, Sensor] = {}
        self.accelerometers: dict[str, Sensor] = {}
        # Current sweeps by (step, sensor, repeat), and current recordings by (step, repeat, channels).
        self.sweeps: dict[tuple[str, str, int], Sweep] = {}
        self.recordings: dict[tuple[str, int, tuple[str, ...]], Recording] = {}
        self.set_aside: set[tuple[str, str, int]] = set()
        self.blocks: dict[int, list[Header]] = {}
        # By (step, "open" or "short").
        self.fixtures: dict[tuple[str, str], Header] = {}
        # A sensor's grid and quantities, which all of its sweeps share.
        self.layouts: dict[str, tuple[int, list[str]]] = {}
        # Of each step that can no longer be measured, as it stood at the step's end.
        self.intents: dict[str, Intent] = {}
        # The first rises with every change, and the second when earlier measurements change their meaning.
        self.revision = self.replays = 0
        self._sequence = -1
        self._labels: dict[int, str] = {}
        self._renames: list[tuple[int, events.Renamed]] = []
        self._accepted: set[int] = set()
        self._renewed_at: dict[str, list[int]] = {}
        self._loads = LoadStates()
        self._load_states: dict[str, int] = {}
        self._baselines: dict[tuple[object, int, int], str] = {}

    def take(self, header: Header) -> None:
        self._sequence = header["sequence"]
        self.headers[self._sequence] = header
        self.revision += 1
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
                self.blocks.setdefault(header["recording"], []).append(header)
            case "recorded":
                if not self._place_recording(header):
                    self._replay()

    def drop(self, *sequences: int) -> None:
        """Leaves out records that were found damaged."""
        dropped = [self.headers.pop(sequence) for sequence in sequences if sequence in self.headers]
        for header in dropped:
            self._labels.pop(header["sequence"], None)
            self.fixtures = {key: kept for key, kept in self.fixtures.items() if kept is not header}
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
        key = self._series(sensor, (sensor,) if sensor else channels, self.steps[step])
        return self._baselines.get(key, step) == step

    def fixtures_for(self, baseline_step: str, grid: int) -> list[Header]:
        """The open and the short that correct a series, or none. They stay, to keep it comparable."""
        steps = [baseline_step]
        if self.steps[baseline_step].held and (baseline_step, "open") not in self.fixtures:
            # The first release swept them under the first held load only.
            order = self.step_order[baseline_step]
            earlier = [step for step, _ in self.fixtures if self.step_order.get(step, order) < order]
            steps += [step for step in earlier if self.steps[step].held]
        pair = [self.fixtures.get((steps[-1], name)) for name in ("open", "short")]
        found = [header for header in pair if header and header["grid"] == grid]
        return found if len(found) == 2 else []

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
        return Intent(self._sequence, self.about.get("plan"), self.retired, awaiting)

    def _take_entry(self, header: Header) -> None:
        action, details = header["action"], header["details"]
        event = events.read_event(action, details)
        entry = Entry(header["sequence"], header["time_utc"], action, header["text"], details, event)
        self.log.append(entry)
        if isinstance(event, events.EndedEarly | events.StateChanged):
            self._close_newest_step()
        self.course.take(entry)
        self._take_of_run(event)
        self._take_of_sensors(event)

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
                    for sensor in plan[key]:
                        self._describe(group, sensor["name"], position_m=sensor["position_m"])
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
        )
        if event.before in self.steps:
            steps = list(self.steps.values())
            steps.insert(self.step_order[event.before], step)
            self.steps = {each.name: each for each in steps}
            self._index_steps()
            self._replay()
        else:
            self._close_newest_step()
            self.steps[step.name] = step
            self._index_step(step)
            for name in step.new_baseline:
                self._retire(name, False)

    def _step(self, name: str, held: bool = False) -> Step:
        # Made on demand, so that sweeps keep their place even if the step's own entry was damaged.
        if name not in self.steps:
            self._begin_step(events.StepBegan(name, None, held=held))
        return self.steps[name]

    def _index_step(self, step: Step) -> None:
        order = self.step_order.setdefault(step.name, len(self.step_order))
        self._load_states[step.name] = self._loads.next(step.held, step.planned_load_kn, step.reached_load_kn)
        for name in step.new_baseline:
            self._renewed_at.setdefault(name, []).append(order)

    def _index_steps(self) -> None:
        self.step_order, self._renewed_at, self._loads = {}, {}, LoadStates()
        for step in self.steps.values():
            self._index_step(step)

    def _correct_step(self, event: events.StepCorrected) -> None:
        step = self._step(event.name)
        renewed = tuple(dict.fromkeys((*step.new_baseline, *(event.new_baseline or ()))))
        self.steps[step.name] = replace(step, **event.stored() | {"new_baseline": renewed})
        changes_series = event.new_baseline or (step.held and event.reached_load_kn is not None)
        if changes_series or event.temperature_c is not None:
            self._index_steps()
            self._replay()

    @staticmethod
    def _describe(group: dict[str, Sensor], name: str, **changes: Any) -> None:
        group[name] = replace(group.get(name) or Sensor(name), **changes)

    def _retire(self, name: str, retired: bool) -> None:
        for group in (self.sensors, self.accelerometers):
            if name in group:
                self._describe(group, name, retired=retired)

    def _series(self, source: object, names: tuple[str, ...], step: Step) -> tuple[object, int, int]:
        order = self.step_order[step.name]
        renewals = [at for name in names for at in self._renewed_at.get(name, ()) if at <= order]
        return source, max(renewals, default=-1), self._load_states[step.name]

    def _baseline_step(self, source: object, names: tuple[str, ...], step: Step) -> str | None:
        """The first step of the series, or None if `step` comes before the one taken for that so far."""
        key = self._series(source, names, step)
        first = self._baselines.setdefault(key, step.name)
        if self.step_order[step.name] < self.step_order[first]:
            self._baselines[key] = step.name
            return None
        return first

    def _place_sweep(self, header: Header) -> bool:
        sensor, step = self.sensor_of(header), self._step(header["step"], header["held"])
        self.layouts[sensor] = (header["grid"], header["quantities"])
        key = (step.name, sensor, header["repeat"])
        if header["set_aside"] and header["sequence"] not in self._accepted:
            self.set_aside.add(key)
            return True
        if sensor not in self.sensors:
            self.sensors[sensor] = Sensor(sensor)
        baseline_step = self._baseline_step(sensor, (sensor,), step)
        self.sweeps.pop(key, None)
        self.sweeps[key] = Sweep(
            sensor=sensor,
            quantities=tuple(header["quantities"]),
            grid=grid_of(header),
            baseline_step=baseline_step or step.name,
            **_common(header, step),
        )
        return baseline_step is not None

    def _place_recording(self, end: Header) -> bool:
        header = self.headers.get(end["recording"])
        if header is None:
            return True
        step, channels = self._step(header["step"], header["held"]), tuple(header["channels"])
        blocks = self.blocks.get(header["sequence"], [])
        # The plan's hammer is the last channel.
        for name in channels[:-1] if "hammer" in header["source"] else channels:
            self.accelerometers.setdefault(name, Sensor(name))
        baseline_step = self._baseline_step(None, channels, step)
        key = (step.name, header["repeat"], channels)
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
        self.sensors = {now(name): replace(sensor, name=now(name)) for name, sensor in self.sensors.items()}
        if "plan" in self.about:
            sensors = [sensor | {"name": now(sensor["name"])} for sensor in self.about["plan"]["sensors"]]
            self.about["plan"] = self.about["plan"] | {"sensors": sensors}
        for name, step in self.steps.items():
            self.steps[name] = replace(step, new_baseline=tuple(map(now, step.new_baseline)))
        self._index_steps()
        self._relabel({event.old: event.new}, None)

    def _relabel(self, names: dict[str, str], step: str | None) -> None:
        for sequence, label in self._labels.items():
            if label in names and step in (None, self.headers[sequence]["step"]):
                self._labels[sequence] = names[label]
        self._replay()

    def _replay(self) -> None:
        """Places every measurement again, after something changed the meaning of earlier ones."""
        self.revision += 1
        self.replays += 1
        self._baselines.clear()
        # The first pass finds each series' first step.
        for _ in range(2):
            self.sweeps, self.recordings, self.layouts, self.set_aside = {}, {}, {}, set()
            for header in self.headers.values():
                if header["kind"] == "sweep":
                    self._place_sweep(header)
                elif header["kind"] == "recorded":
                    self._place_recording(header)


def grid_of(header: Header) -> int:
    """Equal for sweeps with the same frequencies and quantities."""
    return crc32(" ".join(header["quantities"]).encode(), header["grid"])


def gaps_between(blocks: list[Header], sample_count: int) -> tuple[tuple[int, int], ...]:
    starts = [block["start"] for block in blocks] + [sample_count]
    ends = [0] + [block["start"] + block["count"] for block in blocks]
    return tuple((end, start - end) for end, start in zip(ends, starts, strict=True) if start > end)


def _common(header: Header, step: Step) -> dict[str, Any]:
    temperature_c = header["temperature_c"]
    return {
        "sequence": header["sequence"],
        "step": step.name,
        "repeat": header["repeat"],
        "time_utc": header["time_utc"],
        "temperature_c": step.temperature_c if temperature_c is None else temperature_c,
        "source": header["source"],
    }
