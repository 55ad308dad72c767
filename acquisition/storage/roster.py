"""The part of the ledger that holds the sensors: where they are, which are retired, and their names."""

from dataclasses import replace
from typing import Any

from .. import events
from ..geometry import as_position
from ..records import Sensor
from .parts import Header


class Roster:
    def __init__(self) -> None:
        self.sensors: dict[str, Sensor] = {}
        self.accelerometers: dict[str, Sensor] = {}
        # The present name of each sweep's patch, by the sweep's sequence.
        self._labels: dict[int, str] = {}
        self._renames: list[tuple[int, events.Renamed]] = []
        # Those that joined the plan during the newest step.
        self._joined: set[str] = set()

    @property
    def retired(self) -> frozenset[str]:
        return frozenset(s.name for s in (*self.sensors.values(), *self.accelerometers.values()) if s.retired)

    def sensor_of(self, header: Header) -> str:
        return self._labels.get(header["sequence"]) or header["sensor"]

    def present_name(self, sensor: str, sequence: int) -> str:
        """Of the sensor that had this name at `sequence`."""
        for renamed_at, rename in self._renames:
            if renamed_at > sequence and sensor == rename.old:
                sensor = rename.new
        return sensor

    def _enrol(self, plan: dict[str, Any]) -> None:
        for key, group in (("sensors", self.sensors), ("accelerometers", self.accelerometers)):
            self._joined |= {sensor["name"] for sensor in plan[key]} - group.keys()
            for sensor in plan[key]:
                self._describe(group, sensor["name"], position_m=as_position(sensor["position_m"]))

    @staticmethod
    def _describe(group: dict[str, Sensor], name: str, **changes: Any) -> None:
        group[name] = replace(group.get(name) or Sensor(name), **changes)

    def _retire(self, name: str, retired: bool) -> None:
        for group in (self.sensors, self.accelerometers):
            if name in group:
                self._describe(group, name, retired=retired)

    def _rename_sensor(self, event: events.Renamed, sequence: int) -> None:
        def now(name: str) -> str:
            return event.new if name == event.old else name

        self._renames.append((sequence, event))
        self._joined = set(map(now, self._joined))
        self.sensors = {now(name): replace(sensor, name=now(name)) for name, sensor in self.sensors.items()}
