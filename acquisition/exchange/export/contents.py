"""What an export holds, whatever its format."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...geometry import position_columns
from ...records import ReadingLog, Recording, Step, Sweep
from ...storage import Run
from ..exported import FAILURE_LOAD
from ..labels import COORDINATES
from ..logs.reading import EXPORTED_TIME

# Flat rows of text, numbers, booleans and None, by the table's name.
Tables = dict[str, list[dict[str, Any]]]
_BLOCK_SAMPLES = 2**17


@dataclass(frozen=True)
class Contents:
    run: Run
    # Both in the order of their steps.
    sweeps: list[Sweep]
    recordings: list[Recording]
    has_log_and_photos: bool = False

    @cached_property
    def log(self) -> ReadingLog | None:
        """None if it is empty or not wanted."""
        log = self.run.reading_log() if self.has_log_and_photos else None
        return log if log and log.time_s.size else None

    @cached_property
    def log_columns(self) -> dict[str, NDArray[np.float64]]:
        """The numbers of the log by their headings."""
        if not self.log:
            return {}
        values = {f"{c.name} ({c.unit})": self.log.values[c.name] for c in self.run.reading_channels}
        return {EXPORTED_TIME: self.log.time_s} | {k: v for k, v in values.items() if not np.isnan(v).all()}

    def log_by_step(self) -> list[tuple[str, list[NDArray[np.float64]]]]:
        """The `log_columns`, cut wherever the step changes."""
        steps = self.log.step if self.log else np.array([])
        edges = [0, *(np.flatnonzero(steps[1:] != steps[:-1]) + 1).tolist(), steps.size]
        return [
            (str(steps[start]), [values[start:stop] for values in self.log_columns.values()])
            for start, stop in pairwise(edges)
        ]

    def by_grid(self) -> list[list[Sweep]]:
        """Each sensor's sweeps, in several lists if they have several grids."""
        groups: dict[object, list[Sweep]] = {}
        for sweep in self.sweeps:
            groups.setdefault((sweep.sensor, sweep.grid), []).append(sweep)
        return list(groups.values())

    def by_channels(self) -> list[list[Recording]]:
        groups: dict[object, list[Recording]] = {}
        for recording in self.recordings:
            groups.setdefault((recording.channels, recording.units), []).append(recording)
        return list(groups.values())

    def quantities(self, sweeps: list[Sweep]) -> tuple[NDArray[np.float64], dict[str, NDArray[np.float64]]]:
        """The frequencies of one list of `by_grid`, and [sweep, point] of each quantity."""
        spectra = self.run.spectra(sweeps)
        quantities = {spectra.quantity: spectra.values}
        if spectra.impedance_ohm is not None:
            quantities["reactance_ohm"] = spectra.impedance_ohm.imag
        return spectra.frequency_hz, quantities

    def is_measured(self, sweeps: list[Sweep]) -> NDArray[np.bool_] | None:
        """[sweep, point], or None where all are whole."""
        return None if all(sweep.is_whole for sweep in sweeps) else self.run.spectra(sweeps).is_measured

    def blocks(self, recording: Recording) -> Iterator[NDArray[np.floating]]:
        """[time and channels, sample], a piece at a time."""
        for start in range(0, recording.sample_count, _BLOCK_SAMPLES):
            samples = self.run.samples(recording, start, start + _BLOCK_SAMPLES)
            yield np.vstack([np.arange(start, start + samples.shape[1]) / recording.sample_rate_hz, samples])

    def labels(self, items: list[Sweep] | list[Recording]) -> list[dict[str, Any]]:
        """The columns that place each measurement in the run, as `import` reads them, but no empty ones."""
        steps = {step.name: step for step in self.run.steps}
        positions_m = {sensor.name: sensor.position_m for sensor in self.run.sensors}
        numbers = self._step_numbers
        rows = []
        for item in items:
            step = steps[item.step]
            row: dict[str, Any] = {"sensor": item.sensor} if isinstance(item, Sweep) else {}
            row |= {"step": item.step, "repeat": item.repeat, "load_kn": step.reached_load_kn}
            row |= {
                "temperature_c": item.temperature_c,
                "state": step.state,
                "held": "yes" if step.held else None,
                **dict.fromkeys(COORDINATES),
                **position_columns(positions_m[item.sensor] if isinstance(item, Sweep) else None),
                "new_baseline": "yes" if item.sequence in self._renewed else None,
                "simulated": "yes" if self.run.simulated else None,
                "planned_load_kn": step.planned_load_kn if step.held else None,
                "step_number": numbers.get(item.step),
            }
            rows.append(row)
        used = [key for key in rows[0] if any(row[key] is not None for row in rows)]
        return [{key: row[key] for key in used} for row in rows]

    @cached_property
    def _step_numbers(self) -> dict[str, int]:
        """Empty where every file of the export has every step, and so shows their order by itself."""
        steps = [{item.step for item in items} for items in (self.sweeps, *self.by_channels()) if items]
        is_evident = all(each == steps[0] for each in steps)
        return {} if is_evident else {step.name: number for number, step in enumerate(self.run.steps)}

    @cached_property
    def _renewed(self) -> set[int]:
        """The sequences of the measurements in a sensor's first step since its new baseline began."""
        places = {step.name: place for place, step in enumerate(self.run.steps)}
        renewals = [(name, places[step.name]) for step in self.run.steps for name in step.new_baseline]
        renewed = set()
        for name, place in renewals:
            sweeps = [sweep for sweep in self.sweeps if sweep.sensor == name]
            for items in (sweeps, [each for each in self.recordings if name in each.channels]):
                since = [item for item in items if places[item.step] >= place]
                renewed |= {item.sequence for item in since if item.step == since[0].step}
        return renewed


def channel_headings(recording: Recording) -> list[str]:
    pairs = zip(recording.channels, recording.units, strict=True)
    return ["time_s", *(f"{name} ({unit})" for name, unit in pairs)]


def record_tables(run: Run, results: Tables) -> Tables:
    """The results, the steps and the log. Each row of a simulated run says so."""
    tables = dict(results)
    tables["steps"] = [_step_row(run, step) for step in run.steps]
    tables["details"] = _detail_rows(run)
    tables["reading_channels"] = [asdict(channel) for channel in run.reading_channels]
    tables["positions"] = [
        {"sensor": sensor.name, "kind": kind, **position_columns(sensor.position_m)}
        for kind, sensors in (("patch", run.sensors), ("accelerometer", run.accelerometers))
        for sensor in sensors
        if sensor.position_m is not None
    ]
    tables["log"] = [
        {"time_utc": entry.time_utc, "action": entry.action, "text": entry.text} for entry in run.log
    ]
    mark = {"simulated": "yes"} if run.simulated else {}
    return {name: [row | mark for row in rows] for name, rows in tables.items() if rows}


def reading_columns(run: Run, step: Step) -> dict[str, float | None]:
    """The readings of a `step` of the `run`, under the headings `Name (unit)` and `Name at peak (unit)`."""
    channels = run.reading_channels
    peaked = [c for c in channels if any(c.name in each.peak_readings for each in run.steps)]
    return {f"{c.name} ({c.unit})": step.readings.get(c.name) for c in channels} | {
        f"{c.name} at peak ({c.unit})": step.peak_readings.get(c.name) for c in peaked
    }


def _step_row(run: Run, step: Step) -> dict[str, Any]:
    row = {key: value for key, value in vars(step).items() if not isinstance(value, dict)}
    row |= {"new_baseline": ", ".join(step.new_baseline), "photos": ", ".join(p.name for p in step.photos)}
    return row | {"load_kn": step.load_kn} | reading_columns(run, step)


def _detail_rows(run: Run) -> list[dict[str, Any]]:
    details = run.details
    named = {"operator": details.operator, "specimen": details.specimen, "project": details.project}
    given = [*named.items(), *details.fields.items(), (FAILURE_LOAD, run.failure_load_kn)]
    return [{"name": name, "value": value} for name, value in given if value not in ("", None)]


def headings_of(rows: list[dict[str, Any]]) -> list[str]:
    return list({key: None for row in rows for key in row})
