"""Writes a run's records as one ordinary HDF5 file. docs/file-format.md describes the result."""

import json
from collections.abc import Callable, Container

import h5py
import numpy as np

from ..quantities import QUANTITY_UNITS
from .ahead import reading_ahead
from .columns import column, empty_dataset, group_name, storable
from .durable import DeferredErrorFile
from .headers import gaps_between, grid_of
from .ledger import Ledger
from .merge_readings import write_details, write_photos, write_readings
from .parts import HDF5_1_8, Arrays, Header, checksum
from .runfile import FORMAT_VERSION, Locations

_INCOMPLETE = (
    "incomplete: the test had not ended when this file was written; later records are in its .parts folder"
)
_VALUES_AT_ONCE = 2**17

Load = Callable[[Header], Arrays]


def write_run_file(target: DeferredErrorFile, ledger: Ledger, last_sequence: int, load: Load) -> Locations:
    def load_unless_failed(header: Header) -> Arrays:
        target.raise_error()
        return load(header)

    with h5py.File(target, "w", libver=HDF5_1_8) as file:
        file.attrs.update(
            format="loadstep",
            format_version=FORMAT_VERSION,
            run_id=ledger.about["run_id"],
            title=storable(ledger.about["title"]),
            simulated=int(ledger.about["simulated"]),
            complete=int(ledger.finished),
            status="complete" if ledger.finished else _INCOMPLETE,
            versions=json.dumps(ledger.about["versions"]),
            last_sequence=last_sequence,
        )
        locations = _write_sweeps(file, ledger, load_unless_failed)
        locations |= _write_recordings(file, ledger, load_unless_failed)
        locations |= write_readings(file, ledger, load_unless_failed)
        locations |= write_photos(file, ledger, load_unless_failed)
        write_details(file, ledger)
        _write_tables(file, ledger, locations)
    target.raise_error()
    return locations


def _sweep_groups(ledger: Ledger, current: Container[int]) -> dict[str, list[Header]]:
    """By path. Sweeps on another grid than the first in their group get a group of their own."""
    by_path: dict[str, dict[int, list[Header]]] = {}
    for header in ledger.headers.values():
        if header["kind"] == "sweep":
            root = "" if header["sequence"] in current else "superseded/"
            root += "partial" if "measured_points" in header else "impedance"
            path = f"{root}/{group_name(ledger.sensor_of(header))}"
        elif header["kind"] == "fixture":
            path = f"{'superseded/' * (header['sequence'] in ledger.undone)}fixture/{header['sensor']}"
        else:
            continue
        by_path.setdefault(path, {}).setdefault(grid_of(header), []).append(header)
    return {
        path if number == 1 else f"other_grids/{path}/{number}": headers
        for path, by_grid in by_path.items()
        for number, headers in enumerate(by_grid.values(), 1)
    }


def _write_sweeps(file: h5py.File, ledger: Ledger, load: Load) -> Locations:
    current = {sweep.sequence: sweep for sweep in ledger.sweeps.values()}
    locations = {}
    file.create_group("impedance", track_order=True)
    for path, headers in _sweep_groups(ledger, current).items():
        headers.sort(key=lambda header: (ledger.step_order.get(header["step"], 0), header["repeat"]))
        group = file.require_group(path)
        name = ledger.sensor_of(headers[0])
        group.attrs["name"] = storable(name)
        if name in ledger.sensors and ledger.sensors[name].position_m is not None:
            group.attrs["position_m"] = ledger.sensors[name].position_m
        frequency_hz = load(headers[0])["frequency_hz"]
        column(group, "frequency_hz", frequency_hz, "Hz")
        datasets = {
            quantity: empty_dataset(
                group, quantity, (len(headers), frequency_hz.size), "<f8", QUANTITY_UNITS[quantity]
            )
            for quantity in headers[0]["quantities"]
        }
        if "measured_points" in headers[0]:
            shape = len(headers), frequency_hz.size
            datasets["is_measured"] = empty_dataset(group, "is_measured", shape, "u1", "1")
        _write_rows(datasets, headers, load)
        locations |= {header["sequence"]: (path, row) for row, header in enumerate(headers)}

        sweeps = [current.get(header["sequence"]) for header in headers]
        column(group, "step", [header["step"] for header in headers])
        column(group, "repeat", [header["repeat"] for header in headers], "1", "<i8")
        column(group, "sequence", [header["sequence"] for header in headers], "1", "<i8")
        column(group, "time_utc", [header["time_utc"] for header in headers])
        column(group, "source", [json.dumps(header["source"]) for header in headers])
        if headers[0]["sequence"] in current:
            column(group, "temperature_c", [sweep and sweep.temperature_c for sweep in sweeps], "degC")
            column(group, "baseline_step", [sweep and sweep.baseline_step for sweep in sweeps])
        elif headers[0]["kind"] == "sweep":
            column(group, "reason", [_reason(header, ledger) for header in headers])
    return locations


def _write_rows(datasets: dict[str, h5py.Dataset], headers: list[Header], load: Load) -> None:
    def stacked(rows: slice) -> Arrays:
        batch = [load(header) for header in headers[rows]]
        return {name: np.stack([arrays[name] for arrays in batch]) for name in datasets}

    count = max(1, _VALUES_AT_ONCE // headers[0]["points"])
    with reading_ahead(stacked, (slice(at, at + count) for at in range(0, len(headers), count))) as batches:
        for rows, batch in batches:
            for name, values in batch.result().items():
                datasets[name][rows] = values


def _reason(header: Header, ledger: Ledger) -> str:
    if header["sequence"] in ledger.withdrawn:
        return "step undone" if header["sequence"] in ledger.undone else "withdrawn"
    return header["set_aside"] or _replacement(header, ledger)


def _replacement(header: Header, ledger: Ledger) -> str:
    sweep = ledger.sweeps.get((header["step"], ledger.sensor_of(header), header["repeat"]))
    return "swept in full" if "measured_points" in header and sweep and sweep.is_whole else "retaken"


def _write_recordings(file: h5py.File, ledger: Ledger, load: Load) -> Locations:
    current = {recording.sequence: recording for recording in ledger.recordings.values()}
    locations = {}
    for sequence, blocks in ledger.blocks.items():
        if not blocks:
            continue
        header, recording = ledger.start_of(sequence), current.get(sequence)
        path = f"superseded/vibration/{sequence}"
        sample_count = blocks[-1]["start"] + blocks[-1]["count"]
        if recording:
            path = f"vibration/{group_name(recording.step)}/{recording.repeat}"
            path += f"_{sequence}" if path in file else ""
            sample_count = recording.sample_count
        group = file.create_group(path)
        units = header["units"] if header else []
        dtype = np.result_type(*{block["dtype"] for block in blocks})
        shape = (blocks[0]["channel_count"], sample_count)
        samples = empty_dataset(group, "samples", shape, dtype, ", ".join(dict.fromkeys(units)) or "unknown")
        with reading_ahead(load, blocks) as loaded:
            for block, arrays in loaded:
                samples[:, block["start"] : block["start"] + block["count"]] = arrays.result()["samples"]
                locations[block["sequence"]] = (path, 0)
        gaps = gaps_between(blocks, sample_count)
        for start, count in gaps:
            samples[:, start : start + count] = np.nan
        column(group, "gaps", np.reshape(gaps, (-1, 2)), "sample", "<i8")
        if header:
            column(group, "channel", header["channels"])
            column(group, "unit", units)
            group.attrs.update(
                step=storable(header["step"]),
                repeat=header["repeat"],
                sample_rate_hz=header["sample_rate_hz"],
                time_utc=header["time_utc"] or "",
                source=json.dumps(header["source"]),
            )
        if recording:
            column(group, "clipped", [name in recording.clipped for name in recording.channels], "1", "u1")
    return locations


def _write_tables(file: h5py.File, ledger: Ledger, locations: Locations) -> None:
    if "toml" in ledger.about:
        file.create_dataset("plan", data=storable(ledger.about["toml"])).attrs["units"] = "text"

    steps = file.create_group("steps")
    for name, units in [
        ("name", "text"),
        ("planned_load_kn", "kN"),
        ("reached_load_kn", "kN"),
        ("peak_load_kn", "kN"),
        ("load_kn", "kN"),
        ("planned_displacement_mm", "mm"),
        ("temperature_c", "degC"),
        ("notes", "text"),
        ("state", "text"),
        ("time_utc", "text"),
    ]:
        column(steps, name, [getattr(step, name) for step in ledger.steps.values()], units)
    column(steps, "held", [step.held for step in ledger.steps.values()], "1", "u1")

    log = file.create_group("log")
    for name in ("time_utc", "action", "text"):
        column(log, name, [getattr(entry, name) for entry in ledger.log])

    records = file.create_group("records")
    lines = [json.dumps(header) for header in ledger.headers.values()]
    places = [locations.get(sequence, ("", 0)) for sequence in ledger.headers]
    records.attrs["crc32"] = checksum(line.encode("ascii") for line in lines)
    column(records, "header", lines)
    column(records, "group", [group for group, _ in places])
    column(records, "row", [row for _, row in places], "1", "<i8")
