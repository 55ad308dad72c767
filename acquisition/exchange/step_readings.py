"""Gives steps their readings, from a manifest's columns or from a log."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..errors import InputError
from ..names import name_key
from ..readings import ReadingChannel, reading_kind
from ..storage import RunWriter
from .headings import name_and_unit

AT_PEAK = " at peak"


@dataclass(frozen=True)
class ReadingHeading:
    name: str
    unit: str
    is_peak: bool


def reading_heading(cell: str) -> ReadingHeading | None:
    """From `Name (unit)` or `Name at peak (unit)`."""
    if not (parts := name_and_unit(cell)):
        return None
    name, unit = parts
    is_peak = name.casefold().endswith(AT_PEAK)
    return ReadingHeading(name[: -len(AT_PEAK)] if is_peak else name, unit, is_peak)


class StepReadings:
    def __init__(self, writer: RunWriter, warn: Callable[[str], None]) -> None:
        self._writer, self._warn = writer, warn
        self._listed: dict[tuple[str, str, bool], float] = {}
        # The steps that this import has given a reading.
        self.steps: dict[str, None] = {}

    def channel(self, name: str, unit: str) -> ReadingChannel:
        """The run's channel of that name, which is added if need be."""
        for known in self._writer.ledger.reading_channels.values():
            if name_key(known.name) == name_key(name):
                if name_key(known.unit) != name_key(unit):
                    raise InputError(
                        f"the run has {known.name} in {known.unit}, not {unit}. Give this one another name."
                    )
                return known
        channel = ReadingChannel(name, unit, reading_kind(name, unit))
        self._writer.describe_reading(channel)
        return channel

    def set_listed(self, step: str, values: Mapping[ReadingHeading, float]) -> None:
        """Of several rows of one step the first counts, since a reading is as the step began."""
        found: dict[bool, dict[str, float]] = {False: {}, True: {}}
        for heading, value in values.items():
            name = self.channel(heading.name, heading.unit).name
            key = step, name, heading.is_peak
            if key not in self._listed:
                self._listed[key] = found[heading.is_peak][name] = value
            elif self._listed[key] != value:
                self._warn(f"Step {step} has several values of {name}. Its reading is {self._listed[key]:g}.")
        self._set(step, found[False], found[True])

    def set_from_log(self, step: str, readings: Mapping[str, float], peaks: Mapping[str, float]) -> None:
        """What a manifest says of the step comes first."""
        self._set(
            step,
            {name: value for name, value in readings.items() if (step, name, False) not in self._listed},
            {name: value for name, value in peaks.items() if (step, name, True) not in self._listed},
        )

    def _set(self, name: str, readings: Mapping[str, float], peaks: Mapping[str, float]) -> None:
        step = self._writer.ledger.steps[name]
        new_readings, new_peaks = (
            {key: value for key, value in new.items() if math.isfinite(value) and old.get(key) != value}
            for new, old in ((readings, step.readings), (peaks, step.peak_readings))
        )
        if replaced := sorted(
            (new_readings.keys() & step.readings) | (new_peaks.keys() & step.peak_readings)
        ):
            self._warn(f"Step {name} had other readings of {', '.join(replaced)}, which were replaced.")
        if new_readings or new_peaks:
            self._writer.set_step_readings(name, new_readings, new_peaks)
            self.steps[name] = None
