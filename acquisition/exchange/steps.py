"""Begins the steps of an import, each in its place among those that the run has."""

import math
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any

from .. import events
from ..errors import InputError
from ..storage import RunWriter
from .labels import Labels


class StepOrder:
    """Some steps in the order in which a manifest, a file or the user lists them."""

    def __init__(self, names: Iterable[str | None]) -> None:
        self._names = [name for name in dict.fromkeys(names) if name]
        self._index: dict[str | None, int] = {name: index for index, name in enumerate(self._names)}

    def lists_in_order(self, first: str | None, second: str) -> bool:
        return self._index.get(first, len(self._names)) < self._index.get(second, -1)

    def next_known(self, name: str, known: Container[str]) -> str | None:
        later = self._names[self._index.get(name, len(self._names)) :]
        return next(filter(known.__contains__, later), None)

    def last_known(self, name: str, known: Container[str]) -> str | None:
        earlier = self._names[: self._index.get(name, 0)]
        return next(filter(known.__contains__, reversed(earlier)), None)


class ImportedSteps:
    def __init__(
        self,
        writer: RunWriter,
        given: Sequence[str],
        listed: Sequence[str] | None,
        warn: Callable[[str], None],
    ) -> None:
        """`given` is the user's order of some steps. `listed` is that of the files, if it means anything."""
        self._writer, self._warn = writer, warn
        run = writer.run
        # Steps that a frame's log has made are no baseline for the sweeps that are listed before them.
        self._unmeasured = set() if run.sweeps or run.recordings else set(writer.ledger.steps)
        self._given = StepOrder(given)
        self._listed = None if listed is None else StepOrder(listed)
        self._rows: dict[str | None, list[Labels]] = {}
        self._numbers: dict[str, int] = {}
        self._exported: Mapping[str, dict[str, Any]] = {}
        self._sensor_steps: dict[str | None, dict[str | None, None]] = {}
        self._sensor_orders: dict[str | None, StepOrder] = {}

    def note_exported(self, steps: Mapping[str, dict[str, Any]]) -> None:
        """An export's own table has its steps in order, with all of their fields."""
        self._exported = steps
        self._numbers |= {name: number for number, name in enumerate(steps)}

    def note(self, labels: Iterable[Labels]) -> None:
        """Takes in what is known of measurements that are still to come."""
        changed = set()
        for label in labels:
            if label.step not in self._writer.ledger.steps:
                self._rows.setdefault(label.step, []).append(label)
            if label.step and label.step_number is not None:
                self._numbers.setdefault(label.step, label.step_number)
            if label.step not in (steps := self._sensor_steps.setdefault(label.sensor, {})):
                steps[label.step] = None
                changed.add(label.sensor)
        self._sensor_orders |= {sensor: StepOrder(self._sensor_steps[sensor]) for sensor in changed}

    def enter(self, labels: Labels, sensors: Sequence[str]) -> str:
        """Begins or completes the step of a measurement of these sensors, and gives its name."""
        name = labels.step or ""
        if name not in self._writer.ledger.steps:
            self._begin(name, labels.sensor)
        step = self._writer.ledger.steps[name]
        for key, value in (("reached_load_kn", labels.load_kn), ("state", labels.state)):
            stored = getattr(step, key)
            if value is not None and stored is None:
                self._correct(name, f"{key} is {value}", **{key: value})
            elif value is not None and value != stored:
                what = key.removeprefix("reached_")
                raise InputError(
                    f"it gives step {name!r} the {what} {value}, not {stored}. Give it a step of its own."
                )
        renewed = tuple(
            sensor for sensor in sensors if labels.new_baseline and sensor not in step.new_baseline
        )
        if renewed:
            self._correct(name, f"a new baseline of {', '.join(renewed)}", new_baseline=renewed)
        return name

    def _correct(self, name: str, text: str, **changes: Any) -> None:
        self._writer.log(events.StepCorrected(name, **changes), f"Step {name}: {text}.")

    def _begin(self, name: str, sensor: str | None) -> None:
        rows = self._rows.pop(name)

        def first(key: str) -> Any:
            return next((value for row in rows if (value := getattr(row, key)) is not None), None)

        before = self._successor(name, sensor)
        if before and name not in self._numbers:
            self._warn(f"Step {name} was put before {before}, as it is listed.")
        has_temperatures = all(row.temperature_c is not None for row in rows)
        details = {
            "planned_load_kn": first("planned_load_kn"),
            "reached_load_kn": first("load_kn"),
            "state": first("state"),
            "temperature_c": first("temperature_c") if has_temperatures else None,
            "held": any(row.held for row in rows),
            "time_utc": None,
        }
        self._writer.begin_step(name, before=before, **details | self._exported.get(name, {}))

    def _successor(self, name: str, sensor: str | None) -> str | None:
        places = self._writer.ledger.step_order
        number = self._numbers.get(name, math.inf)
        if self._numbers and (later := [step for step in places if self._numbers.get(step, -1) > number]):
            return later[0]
        if (after := self._given.next_known(name, places)) or self._listed is None:
            return after
        for order in (self._listed, self._sensor_orders[sensor]):
            before, after = order.last_known(name, places), order.next_known(name, places)
            if after in self._unmeasured:
                return after
            # A list may well begin with the newest step, so only a place between two known ones counts.
            is_between = before and after and places[before] < places[after]
            # Listed sensor by sensor, a step that the first sensor lacks only seems to come late.
            if is_between and not any(
                other.lists_in_order(after, name) for other in self._sensor_orders.values()
            ):
                return after
        return None
