"""Puts labelled measurements into a run, and notices those that do not belong."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .. import events
from ..errors import InputError
from ..storage import RunWriter
from .files import listed
from .impedance import FileSweep
from .labels import Labels
from .manifests import ReadOptions
from .vibration import Trace, to_stored_unit

_BLOCK_VALUES, _STRETCH = 2**23, 2**18
_Grid = tuple[NDArray[np.float64], tuple[str, ...]]


@dataclass
class Imported:
    """What an import did, for the user to check."""

    sweep_count: int = 0
    recording_count: int = 0
    # All steps of the run, in order.
    steps: list[str] = field(default_factory=list)
    # Each way in which files were read, and those files.
    readings: dict[str, list[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class Filler:
    def __init__(self, writer: RunWriter, result: Imported, listed_labels: Iterable[Labels]) -> None:
        self._writer, self._result = writer, result
        run = writer.run
        self._steps = {step.name: asdict(step) for step in run.steps}
        self._orders = {frozenset(r.channels): r.channels for r in run.recordings}
        self._rows: dict[str | None, list[Labels]] = {}
        self._positions_m: dict[str, float] = {}
        self._note_labels(listed_labels)
        self._misfits: list[str] = []
        self._repeats: dict[tuple[str, str], set[int]] = {}
        # For the digest of each measurement's numbers: its file, sensor and step.
        self._seen: dict[str, list[tuple[str, str, str]]] = {}
        for sweep in run.sweeps:
            self._remember(sweep.source, [sweep.sensor], sweep.step, sweep.repeat)
        for recording in run.recordings:
            self._remember(recording.source, _tagged(recording.channels), recording.step, recording.repeat)
        examples = {sweep.sensor: sweep for sweep in run.sweeps}
        self._grids: dict[str, _Grid] = {
            sensor: (run.spectra([sweep]).frequency_hz, sweep.quantities)
            for sensor, sweep in examples.items()
        }

    def add_file(
        self, path: Path, sweeps: list[FileSweep], traces: list[Trace], options: ReadOptions
    ) -> None:
        labels = [item.labels for item in (*sweeps, *traces)]
        if any(bool(label.simulated) != self._writer.run.simulated for label in labels):
            raise InputError("simulated and real data never share a run. Import them into separate ones.")
        self._note_labels(label for label in labels if sweeps or label.step not in self._steps)
        readings = [self._add_sweep(path, sweep) for sweep in sweeps]
        readings += [self._add_recording(path, channels, options) for channels in _sampled_together(traces)]
        for reading in dict.fromkeys(readings):
            self._result.readings.setdefault(reading, []).append(path.name)

    def finish(self, skip_other_grids: bool) -> None:
        if self._misfits and not skip_other_grids:
            raise InputError(
                "Nothing was imported, because these sweeps cannot be compared with their sensor's first:\n  "
                + "\n  ".join(self._misfits[:20])
                + f"\nTo leave out all {len(self._misfits)}, add --skip-other-grids. "
                "To keep them, give them another sensor name."
            )
        run, result = self._writer.run, self._result
        result.warnings += [f"Left out {misfit}." for misfit in self._misfits]
        for sensor in run.sensors + run.accelerometers:
            position_m = self._positions_m.pop(sensor.name, sensor.position_m)
            if position_m != sensor.position_m:
                self._writer.describe_sensor(sensor.name, position_m, accelerometer=sensor not in run.sensors)
        if self._positions_m:
            result.warnings.append(f"These have a position but no data: {listed(self._positions_m)}.")
        result.steps = [step.name for step in run.steps]
        first_steps = {sweep.sensor: sweep.baseline_step for sweep in reversed(run.sweeps)}
        for sensor, step in first_steps.items():
            if step != result.steps[0]:
                result.warnings.append(
                    f"Sensor {sensor} has no sweep in step {result.steps[0]}: its baseline is {step}."
                )
        for warning in result.warnings:
            self._writer.log(events.ImportWarned(), warning)
        self._writer.log(
            events.Imported(),
            f"Imported {result.sweep_count} sweeps and {result.recording_count} recordings.",
        )

    def _note_labels(self, labels: Iterable[Labels]) -> None:
        for label in labels:
            self._rows.setdefault(label.step, []).append(label)
            if label.sensor and label.position_m is not None:
                self._positions_m[label.sensor] = label.position_m

    def _enter_step(self, labels: Labels) -> str:
        name = labels.step or ""
        if name not in self._steps:
            rows = self._rows[name]
            load_kn, state, temperature_c = (
                next((value for row in rows if (value := getattr(row, key)) is not None), None)
                for key in ("load_kn", "state", "temperature_c")
            )
            self._steps[name] = {"reached_load_kn": load_kn, "state": state}
            self._writer.begin_step(
                name,
                reached_load_kn=load_kn,
                state=state,
                temperature_c=temperature_c if all(row.temperature_c is not None for row in rows) else None,
                held=any(row.held for row in rows),
                new_baseline=sorted({row.sensor for row in rows if row.new_baseline and row.sensor}),
                time_utc=None,
            )
        for key, value in (("reached_load_kn", labels.load_kn), ("state", labels.state)):
            stored = self._steps[name][key]
            if value is not None and stored is None:
                self._steps[name][key] = value
                self._writer.log(
                    events.StepCorrected(name, **{key: value}), f"Step {name}: {key} is {value}."
                )
            elif value is not None and value != stored:
                what = key.removeprefix("reached_")
                raise InputError(
                    f"it gives step {name!r} the {what} {value}, not {stored}. Give it a step of its own."
                )
        return name

    def _add_sweep(self, path: Path, sweep: FileSweep) -> str:
        sensor, grid = sweep.labels.sensor or "", (sweep.frequency_hz, tuple(sweep.quantities))
        frequency_hz, quantities = self._grids.setdefault(sensor, grid)
        source = {
            "file": _shown(path),
            "read_as": sweep.reading,
            "digest": _digest(sweep.quantities.values()),
        }
        if quantities != grid[1] or not _is_same_grid(frequency_hz, sweep.frequency_hz):
            first = _describe((frequency_hz, quantities))
            self._misfits.append(
                f"{_shown(path)}: {_describe(grid)}, on another grid than sensor {sensor}'s {first}"
            )
        elif (repeat := self._place(source, [sensor], sweep.labels)) is not None:
            step, temperature_c = self._enter_step(sweep.labels), sweep.labels.temperature_c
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
        return f"{_span(sweep.frequency_hz)}; {sweep.reading}"

    def _add_recording(self, path: Path, traces: list[Trace], options: ReadOptions) -> str:
        # Files may hold the same channels in another order.
        by_name = {trace.name: trace for trace in traces}
        names = list(self._orders.setdefault(frozenset(by_name), tuple(by_name)))
        first, traces = traces[0], [by_name[name] for name in names]
        units, factors = zip(
            *(_conversion(trace.unit, options.sensitivity_mv_per_g) for trace in traces), strict=True
        )
        # Three stretches tell long recordings apart, and spare a second pass over a large file.
        starts = {0, *(max(len(first.samples) - _STRETCH, 0) // part for part in (1, 2))}
        digest = _digest(t.samples[start : start + _STRETCH] for t in traces for start in sorted(starts))
        source = {"file": _shown(path), "read_as": first.reading, "digest": digest}
        if (repeat := self._place(source, _tagged(names), first.labels)) is not None:
            about = {
                "temperature_c": first.labels.temperature_c,
                "time_utc": first.time_utc,
                "source": source,
            }
            step = self._enter_step(first.labels)
            with self._writer.recording(step, repeat, names, units, first.sample_rate_hz, **about) as record:
                for block in _blocks(traces, factors):
                    for start, stop, is_gap in _stretches(np.isnan(block[0])):
                        if is_gap and np.isnan(block[:, start:stop]).all():
                            record.gap(stop - start)
                        else:
                            record.add(block[:, start:stop])
            self._result.recording_count += 1
        if first.labels.position_m is not None:
            self._positions_m.pop(first.labels.sensor or "", None)
            self._positions_m |= dict.fromkeys(names, first.labels.position_m)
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


def _shown(path: Path) -> str:
    """With its folder, as each day's folder often has the same names."""
    return f"{path.resolve().parent.name}/{path.name}"


def _tagged(channels: Iterable[str]) -> list[str]:
    """An accelerometer may have the same name as a patch."""
    return [f"channel {name}" for name in channels]


def _digest(arrays: Iterable[NDArray[np.generic]]) -> str:
    digest = hashlib.sha1(usedforsecurity=False)
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:20]


def _is_same_grid(first_hz: NDArray[np.float64], other_hz: NDArray[np.float64]) -> bool:
    """Files may round one grid to different digits."""
    if len(first_hz) != len(other_hz) or np.array_equal(first_hz, other_hz):
        return len(first_hz) == len(other_hz)
    return bool(
        (np.abs(first_hz - other_hz) <= np.minimum(1e-4 * first_hz, 0.1 * np.gradient(first_hz))).all()
    )


def _span(frequency_hz: NDArray[np.float64]) -> str:
    return f"{len(frequency_hz)} points from {frequency_hz[0] / 1e3:g} to {frequency_hz[-1] / 1e3:g} kHz"


def _describe(grid: _Grid) -> str:
    return _span(grid[0]) + (f" of {grid[1][0]} alone" if len(grid[1]) == 1 else "")


def _sampled_together(traces: list[Trace]) -> Iterable[list[Trace]]:
    groups: dict[tuple[int, float, int], list[Trace]] = {}
    for trace in traces:
        groups.setdefault((trace.record, trace.sample_rate_hz, len(trace.samples)), []).append(trace)
    return groups.values()


def _conversion(unit: str, sensitivity_mv_per_g: float | None) -> tuple[str, float]:
    stored, factor = to_stored_unit(unit)
    if sensitivity_mv_per_g is None or stored == "g":
        return stored or "unknown", factor
    if stored != "V" or not sensitivity_mv_per_g > 0:
        raise InputError(
            "a sensitivity must be above 0, and needs channels in volts. Give --unit V if they are."
        )
    return "g", factor * 1000 / sensitivity_mv_per_g


def _blocks(traces: list[Trace], factors: Iterable[float]) -> Iterator[NDArray[np.floating]]:
    count, width = len(traces[0].samples), max(1, _BLOCK_VALUES // len(traces))
    dtype = np.result_type(np.float32, *(np.asarray(trace.samples[:1]).dtype for trace in traces))
    buffer = np.empty((len(traces), min(width, count)), dtype)
    for start in range(0, count, width):
        block = buffer[:, : count - start]
        for row, trace, factor in zip(block, traces, factors, strict=True):
            np.multiply(trace.samples[start : start + width], factor, out=row, casting="unsafe")
        yield block


def _stretches(flags: NDArray[np.bool_]) -> Iterator[tuple[int, int, bool]]:
    edges = [0, *(np.flatnonzero(flags[1:] != flags[:-1]) + 1).tolist(), len(flags)]
    # Scattered blanks stay in the samples as NaN, which spares a record for each.
    edges = edges if len(edges) < 100 else [0, len(flags)]
    return ((start, stop, bool(flags[start])) for start, stop in pairwise(edges))
