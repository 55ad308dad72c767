"""Puts labelled measurements into a run, and notices those that do not belong."""

import difflib
import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .. import events
from ..errors import InputError
from ..geometry import Position
from ..names import name_key
from ..storage import RunWriter
from .exported import ExportedRecords
from .files import listed, naming
from .grids import MisfitError, SensorGrids, span
from .impedance import FileSweep
from .imported import Imported
from .labels import Labels
from .logs import FileLog, LogImporter
from .manifests import ReadOptions
from .measurements import Measurements
from .questions import questions_about
from .recordings import conversion, identifying_stretches, sampled_together, write_samples
from .spellings import Spellings, check_near_names
from .step_readings import ReadingHeading, StepReadings
from .steps import ImportedSteps
from .vibration import FileChannel


class Importer:
    def __init__(
        self,
        writer: RunWriter,
        result: Imported,
        listed_labels: Sequence[Labels],
        given_order: Sequence[str],
        exported: ExportedRecords,
        *,
        is_listed_in_order: bool,
        skip_other_grids: bool,
    ) -> None:
        self._skips_other_grids = skip_other_grids
        self._writer, self._result = writer, result
        run = writer.run
        self._spellings = Spellings(run)
        self._old_questions = set(questions_about(run))
        self._old_names = {each.name for each in (*run.sensors, *run.accelerometers, *run.steps)}
        listed_labels = [self._spellings.of_labels(labels, "step", "state") for labels in listed_labels]
        self._given_order = [self._spellings.of("step", name) for name in given_order]
        listed_order = [labels.step or "" for labels in listed_labels] if is_listed_in_order else None
        self._steps = ImportedSteps(writer, self._given_order, listed_order, result.warnings.append)
        self._positions_m: dict[str, Position] = {}
        self._exported = exported
        self._logs: list[tuple[Path, FileLog, str | None]] = []
        self._readings = StepReadings(writer, result.warnings.append)
        self._steps.note_exported({self._spellings.of("step", k): keys for k, keys in exported.steps.items()})
        self._note_labels([*listed_labels, *exported.positions])
        for channel in exported.channels:
            writer.describe_reading(channel)
        self._channel_orders = {frozenset(r.channels): r.channels for r in run.recordings}
        self._misfits: list[str] = []
        self._repeats: dict[tuple[str, str], set[int]] = {}
        # For the digest of each measurement's numbers: its file, sensor and step.
        self._seen: dict[str, list[tuple[str, str, str]]] = {}
        for sweep in run.sweeps:
            self._remember(sweep.source, [sweep.sensor], sweep.step, sweep.repeat)
        for recording in run.recordings:
            self._remember(recording.source, _tagged(recording.channels), recording.step, recording.repeat)
        self._grids = SensorGrids(run)
        self._folder_name = cache(lambda folder: folder.resolve().name)
        # For each note on another grid, the files that it holds for.
        self._grid_notes: dict[str, dict[str, None]] = {}

    def add_file(self, path: Path, found: Measurements, options: ReadOptions, stay_open: bool) -> None:
        """`stay_open` says that the traces can be read until the run is written."""
        self._check_origin(bool(label.simulated) for label in found.labels)
        if found.log:
            # It is joined once all steps are known. A step that it names keeps its place in the list.
            if found.log.labels.step:
                self._enter_step(found.log.labels)
            self._logs.append((path, found.log, options.join))
            return
        spelled, sweeps, traces = self._spellings.of_labels, found.sweeps, found.traces
        sweeps = [replace(sweep, labels=spelled(sweep.labels, "sensor", "step", "state")) for sweep in sweeps]
        traces = [
            replace(t, name=self._spellings.of("channel", t.name), labels=spelled(t.labels, "step", "state"))
            for t in traces
        ]
        self._note_labels([item.labels for item in (*sweeps, *traces)])
        # With its folder, as each day's folder often has the same names.
        shown = f"{self._folder_name(path.parent)}/{path.name}"
        readings = [self._add_sweep(shown, sweep) for sweep in sweeps]
        readings += [
            self._add_recording(shown, channels, options, stay_open) for channels in sampled_together(traces)
        ]
        for reading in dict.fromkeys(readings):
            self._result.readings.setdefault(reading, []).append(path.name)

    def add_readings(self, labels: Sequence[Labels], values: Mapping[ReadingHeading, float]) -> None:
        """`labels` are those of what the row's file holds, or else the row's own."""
        steps = {label.step: label for label in labels}
        if len(steps) != 1 or None in steps:
            raise InputError("a row with readings needs one step. Fill the manifest's column step.")
        self._check_origin(bool(label.simulated) for label in labels)
        self._readings.set_listed(self._enter_step(labels[0]), values)

    def finish(self, confirm: Callable[[str], bool]) -> None:
        if self._misfits and not self._skips_other_grids:
            raise InputError(
                "Nothing was imported, because these sweeps cannot be compared with their sensor's first:\n  "
                + "\n  ".join(self._misfits[:20])
                + f"\nTo leave out all {len(self._misfits)}, add --skip-other-grids. "
                "To keep them, give them another sensor name."
            )
        result = self._result
        self._add_exported()
        self._add_logs()
        result.read_steps = list(self._readings.steps)
        result.warnings += [f"Left out {misfit}." for misfit in self._misfits]
        result.warnings += [f"{note}: {listed(files)}." for note, files in self._grid_notes.items()]
        result.steps = [step.name for step in self._writer.run.steps]
        if unknown := [name for name in self._given_order if name not in result.steps]:
            raise InputError(
                f"No file has the step {unknown[0]!r}. The steps are {listed(result.steps, 30)}."
            )
        self._check_names()
        self._place_sensors()
        for question in questions_about(self._writer.run):
            if question not in self._old_questions:
                if not confirm(question):
                    raise InputError(f"{question} Nothing was imported. Correct it, and import again.")
                result.warnings.append(f"{question} It was imported as it is.")
        for warning in result.warnings:
            self._writer.log(events.ImportWarned(), warning)
        self._writer.log(events.ImportFinished(), f"Imported {result.summary}.")

    def _check_origin(self, are_simulated: Iterable[bool]) -> None:
        if any(is_simulated != self._writer.run.simulated for is_simulated in are_simulated):
            raise InputError("simulated and real data never share a run. Import them into separate ones.")

    def _enter_step(self, labels: Labels) -> str:
        labels = self._spellings.of_labels(replace(labels, sensor=None), "step", "state")
        self._steps.note([labels])
        return self._steps.enter(labels, [])

    def _add_exported(self) -> None:
        exported, run = self._exported, self._writer.run
        if not exported.paths:
            return
        self._check_origin([exported.simulated])
        self._result.readings["the records of an exported run"] = [path.name for path in exported.paths]
        for step, values in exported.readings.items():
            # A step may be empty only because the export was of some sensors.
            if values or not (run.sweeps or run.recordings):
                self._readings.set_listed(self._enter_step(Labels(step=step)), values)
        fields = dict(exported.details)
        named = [fields.pop(key, None) for key in ("operator", "specimen", "project")]
        self._writer.set_details(named[0], named[1], named[2], fields)
        if exported.failure_load_kn not in (None, run.failure_load_kn):
            self._writer.set_failure_load(exported.failure_load_kn or 0)

    def _add_logs(self) -> None:
        importer = LogImporter(self._writer, self._readings, self._enter_step, self._result.warnings.append)
        for path, log, join in self._logs:
            with naming(path):
                how = importer.add(
                    path.name, log, join, sets_steps=not (log.is_exported and self._exported.steps)
                )
            if how:
                self._result.row_count += log.time_s.size
                names = listed((f"{name} ({unit})" for name, unit in log.units.items()), 8)
                self._result.readings.setdefault(f"a log of {names}, joined {how}{log.reading}", []).append(
                    path.name
                )

    def _check_names(self) -> None:
        run, warn = self._writer.run, self._result.warnings.append
        swept: dict[str, set[str]] = {}
        recorded: dict[str, set[str]] = {}
        for sweep in run.sweeps:
            swept.setdefault(sweep.sensor, set()).add(sweep.step)
        for recording in run.recordings:
            for channel in recording.channels:
                recorded.setdefault(channel, set()).add(recording.step)
        for steps in (swept, recorded):
            check_near_names("sensor", steps, self._old_names, warn)
        sensors: dict[str, set[str]] = {step.name: set() for step in run.steps}
        for sensor, steps in (*swept.items(), *recorded.items()):
            for step in steps:
                sensors[step].add(sensor)
        check_near_names("step", sensors, self._old_names, warn)
        places = self._writer.ledger.step_order
        # A step before it may hold readings alone.
        baseline = next((name for name in self._result.steps if sensors[name]), "")
        for sensor, steps in swept.items():
            if (first := min(steps, key=places.__getitem__)) != baseline:
                absent = [other for other in swept if baseline in swept[other] and first not in swept[other]]
                near = "".join(
                    f" Is it sensor {name}?" for name in difflib.get_close_matches(sensor, absent, 1)
                )
                warn(f"Sensor {sensor} has no sweep in step {baseline}: its baseline is {first}.{near}")

    def _place_sensors(self) -> None:
        run = self._writer.run
        positions_m = {name_key(name): position_m for name, position_m in self._positions_m.items()}
        for sensor in run.sensors + run.accelerometers:
            position_m = positions_m.pop(name_key(sensor.name), sensor.position_m)
            if position_m != sensor.position_m:
                self._writer.describe_sensor(sensor.name, position_m, accelerometer=sensor not in run.sensors)
        if unused := [name for name in self._positions_m if name_key(name) in positions_m]:
            self._result.warnings.append(f"These have a position but no data: {listed(unused)}.")

    def _note_labels(self, labels: Sequence[Labels]) -> None:
        self._steps.note(labels)
        for label in labels:
            if label.sensor and (position_m := label.position()) is not None:
                self._positions_m[label.sensor] = position_m

    def _add_sweep(self, file: str, sweep: FileSweep) -> str:
        sensor = sweep.labels.sensor or ""
        source = {"file": file, "read_as": sweep.reading, "digest": _digest(sweep.quantities.values())}
        sweep = _without_dc(sweep)
        reading = f"{span(sweep.frequency_hz)}; {sweep.reading}"
        try:
            frequency_hz, note = self._grids.fit(sweep)
        except MisfitError as misfit:
            self._misfits.append(f"{file}: {misfit}")
            return reading
        if note and self._skips_other_grids:
            self._misfits.append(
                f"{file}: {span(frequency_hz)}, on another grid than sensor {sensor}'s baseline"
            )
        elif (repeat := self._place(source, [sensor], sweep.labels)) is not None:
            if note:
                self._grid_notes.setdefault(note, {})[file] = None
            step, temperature_c = self._steps.enter(sweep.labels, [sensor]), sweep.labels.temperature_c
            self._writer.add_sweep(
                sensor,
                step,
                repeat,
                frequency_hz,
                sweep.quantities,
                temperature_c=temperature_c,
                source=source,
            )
            self._result.sweep_count += 1
        return reading

    def _add_recording(
        self, file: str, traces: list[FileChannel], options: ReadOptions, stay_open: bool
    ) -> str:
        # Files may hold the same channels in another order.
        by_name = {trace.name: trace for trace in traces}
        if len(by_name) < len(traces):
            raise InputError(f"two of its channels {listed(by_name, 20)} have one name. Rename one of them.")
        names = list(self._channel_orders.setdefault(frozenset(by_name), tuple(by_name)))
        first, traces = traces[0], [by_name[name] for name in names]
        units, factors = zip(
            *(conversion(trace.unit, options.sensitivity_mv_per_g) for trace in traces), strict=True
        )
        source = {"file": file, "read_as": first.reading, "digest": _digest(identifying_stretches(traces))}
        if (repeat := self._place(source, _tagged(names), first.labels)) is not None:
            about = {
                "temperature_c": first.labels.temperature_c,
                "time_utc": first.time_utc,
                "source": source,
            }
            step = self._steps.enter(first.labels, names)
            with self._writer.recording(step, repeat, names, units, first.sample_rate_hz, **about) as record:
                write_samples(record, traces, factors, stay_open)
            self._result.recording_count += 1
        if (position_m := first.labels.position()) is not None:
            self._positions_m.pop(first.labels.sensor or "", None)
            self._positions_m |= dict.fromkeys(names, position_m)
        changes = {
            t.unit if t.unit == unit else f"{t.unit} as {unit}": None
            for t, unit in zip(traces, units, strict=True)
            if t.unit
        }
        shown = f"{listed(names, 8)} at {first.sample_rate_hz:g} Hz"
        return f"{shown}{' in ' if changes else ''}{', '.join(changes)}; {first.reading}"

    def _place(self, source: dict[str, str], sensors: list[str], labels: Labels) -> int | None:
        """The repeat to save it as, or None if its step already has these very numbers."""
        step = labels.step or ""
        taken = set().union(*(self._repeats.get((sensor, step), ()) for sensor in sensors))
        is_free = labels.repeat is not None and labels.repeat not in taken
        twins = self._seen.get(source["digest"], [])
        twin = next((name for name, *place in twins if place == [sensors[0], step]), None)
        if twin and not is_free:
            self._result.warnings.append(
                f"Duplicate, left out: {source['file']} has the same numbers as {twin}."
            )
            return None
        if (twins and twins[0][0] != source["file"]) or (twins and labels.repeat is None):
            name, sensor, other_step = twins[0]
            self._result.warnings.append(
                f"Duplicate: {source['file']} in step {step} has the same numbers as {name} ({sensor}, "
                f"step {other_step}). Both are in the run; check their labels."
            )
        repeat = labels.repeat if is_free and labels.repeat is not None else max(taken, default=-1) + 1
        self._remember(source, sensors, step, repeat)
        return repeat

    def _remember(self, source: dict[str, str], sensors: list[str], step: str, repeat: int) -> None:
        for sensor in sensors:
            self._repeats.setdefault((sensor, step), set()).add(repeat)
        if "digest" in source:
            self._seen.setdefault(source["digest"], []).append((source["file"], sensors[0], step))


def _tagged(channels: Iterable[str]) -> list[str]:
    """An accelerometer may have the same name as a patch."""
    return [f"channel {name}" for name in channels]


def _digest(arrays: Iterable[NDArray[np.generic]]) -> str:
    digest = hashlib.sha1(usedforsecurity=False)
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:20]


def _without_dc(sweep: FileSweep) -> FileSweep:
    """A spectrum from an FFT starts at 0 Hz, where a patch has no impedance."""
    if sweep.frequency_hz[0] > 0:
        return sweep
    quantities = {name: values[1:] for name, values in sweep.quantities.items()}
    reading = f"{sweep.reading}; left out the point at 0 Hz"
    return replace(sweep, frequency_hz=sweep.frequency_hz[1:], quantities=quantities, reading=reading)
