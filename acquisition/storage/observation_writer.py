"""The part of the run's writer that adds readings, photos and the test's details."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import events
from ..clock import now_utc
from ..errors import InputError
from ..names import NOT_ON_ONE_LINE, checked_name
from ..readings import ReadingChannel
from ..records import Photo
from .ledger import Ledger
from .parts import Arrays
from .photos import read_photo

_MAX_READING_ROWS = 2**14


class ObservationWriter(ABC):
    ledger: Ledger

    @abstractmethod
    def log(self, event: events.Event, text: str) -> int: ...

    @abstractmethod
    def append(self, kind: str, arrays: Arrays | None = None, **fields: Any) -> int: ...

    def describe_reading(self, channel: ReadingChannel) -> None:
        """Declares a `channel`, before any of its values. Its unit can never change."""
        checked_name(channel.name, "reading")
        known = self.ledger.reading_channels.get(channel.name)
        if known and known.unit != channel.unit:
            raise InputError(
                f"The run has {channel.name} in {known.unit}, not {channel.unit}. Give this one another name."
            )
        if known != channel:
            zero = f", zeroed at {channel.offset:g}" if channel.offset else ""
            text = f"{channel.name} is read{f' in {channel.unit}' * bool(channel.unit)}{zero}."
            self.log(events.ReadingDescribed(**asdict(channel)), text)

    def add_readings(
        self, step: str | None, time_s: ArrayLike, values: Mapping[str, ArrayLike], journal: str | None = None
    ) -> None:
        """Adds rows to the log of readings, under a `step` or under none.

        `time_s` is since 1970, UTC. `values` has each channel's by its name, in its unit, with its offset
        taken off. `journal` names the runner's journal that the rows come from.
        """
        units = [self._channel(name).unit for name in values]
        rows = np.array([time_s, *values.values()], "<f8")
        if rows.ndim != 2 or not values or not np.isfinite(rows[0]).all():
            raise ValueError("Readings need a time for each row, and a value of each channel")
        rows[np.isinf(rows)] = np.nan
        for start in range(0, rows.shape[1], _MAX_READING_ROWS):
            block = np.ascontiguousarray(rows[:, start : start + _MAX_READING_ROWS])
            fields = {"step": step, "channels": list(values), "units": units, "count": block.shape[1]}
            self.append("readings", {"rows": block}, journal=journal, **fields)

    def set_step_readings(
        self, step: str, readings: Mapping[str, float], peaks: Mapping[str, float] | None = None
    ) -> None:
        """Gives a `step` its `readings` when measured and its `peaks` under load, each in its channel's unit.

        Values that are NaN are left out. Those of other channels stay as they were.
        """
        self._require_step(step)
        readings, peaks = finite_values(readings), finite_values(peaks)
        if said := self._said_readings(readings, peaks):
            self.log(events.StepRead(step, readings, peaks), f"Readings of step {step}: {said}.")

    def _said_readings(self, readings: Mapping[str, float], peaks: Mapping[str, float]) -> str:
        return "; ".join(
            lead + ", ".join(f"{name} {self._channel(name).spoken(value)}" for name, value in values.items())
            for lead, values in (("", readings), ("at the peak ", peaks))
            if values
        )

    def add_photo(self, step: str | None, path: str | Path) -> Photo:
        """Keeps the JPEG or PNG file at `path` with a `step` or, if that is None, with the specimen."""
        if step is not None:
            self._require_step(step)
        image, name = np.frombuffer(read_photo(Path(path)), "u1"), NOT_ON_ONE_LINE.sub(" ", Path(path).name)
        sequence = self.append("photo", {"image": image}, step=step, name=name, time_utc=now_utc())
        subject = "the specimen" if step is None else f"step {step}"
        self.log(events.PhotoAdded(sequence), f"A photo of {subject} was added: {name}")
        return Photo(name, sequence)

    def set_details(
        self,
        operator: str | None = None,
        specimen: str | None = None,
        project: str | None = None,
        fields: Mapping[str, str] | None = None,
    ) -> None:
        """Names the `operator`, the `specimen`, the `project` and any free `fields`.

        What is None stays as it was, and so do other free fields. Empty text takes one away.
        """
        named = {"operator": operator, "specimen": specimen, "project": project}
        given = [*named.items(), *(fields or {}).items()]
        if said := [f"{key}: {text or 'none'}" for key, text in given if text is not None]:
            event = events.DetailsGiven(operator, specimen, project, dict(fields) if fields else None)
            self.log(event, f"Details of the test: {'; '.join(said)}.")

    def set_failure_load(self, load_kn: float) -> None:
        """Logs that the specimen failed at `load_kn`."""
        self.log(events.FailureLoadGiven(float(load_kn)), f"The specimen failed at {load_kn:g} kN.")

    def _channel(self, name: str) -> ReadingChannel:
        if name not in self.ledger.reading_channels:
            raise InputError(f"The run has no reading named {name!r}.")
        return self.ledger.reading_channels[name]

    def _require_step(self, name: str) -> None:
        if name not in self.ledger.steps:
            raise InputError(f"The run has no step named {name!r}.")


def finite_values(values: Mapping[str, float] | None) -> dict[str, float]:
    return {name: float(value) for name, value in (values or {}).items() if math.isfinite(value)}
