"""The part of the run file that holds readings, photos and the test's details."""

from collections.abc import Callable
from dataclasses import asdict

import h5py
import numpy as np

from .columns import column, empty_dataset, group_name, storable
from .ledger import Ledger
from .parts import Arrays, Header
from .runfile import Locations

_BLOCKS_AT_ONCE = 64


def write_readings(file: h5py.File, ledger: Ledger, load: Callable[[Header], Arrays]) -> Locations:
    _write_channels(file, ledger)
    by_channels: dict[tuple[str, ...], list[Header]] = {}
    for header in ledger.headers.values():
        if header["kind"] == "readings":
            root = "readings/logs" if header["sequence"] in ledger.reading_blocks else "superseded/readings"
            by_channels.setdefault((root, *header["channels"]), []).append(header)
    locations = {}
    for (root, *_), headers in by_channels.items():
        logs = file.require_group(root)
        locations |= _write_log(logs.create_group(str(len(logs) + 1)), headers, ledger, load)
    return locations


def _write_channels(file: h5py.File, ledger: Ledger) -> None:
    if not (channels := list(ledger.reading_channels.values())):
        return
    table = file.create_group("readings/channels")
    for name in ("name", "unit", "kind"):
        column(table, name, [getattr(channel, name) for channel in channels])
    column(table, "offset", [channel.offset for channel in channels], "as the channel")
    steps = ledger.steps.values()
    for name, by_step in (
        ("steps", [s.readings for s in steps]),
        ("peaks", [s.peak_readings for s in steps]),
    ):
        group = file.create_group(f"readings/{name}", track_order=True)
        for channel in channels:
            dataset = empty_dataset(group, group_name(channel.name), (len(steps),), "<f8", channel.unit)
            dataset[:] = np.array([values.get(channel.name) for values in by_step], float)


def _write_log(
    group: h5py.Group, headers: list[Header], ledger: Ledger, load: Callable[[Header], Arrays]
) -> Locations:
    counts = [header["count"] for header in headers]
    starts = np.cumsum([0, *counts]).tolist()
    shape, values = (starts[-1],), group.create_group("values", track_order=True)
    datasets = [empty_dataset(group, "time_s", shape, "<f8", "s since 1970-01-01 UTC")]
    for name, unit in zip(headers[0]["channels"], headers[0]["units"], strict=True):
        datasets.append(empty_dataset(values, group_name(name), shape, "<f8", unit))
    step_rows = empty_dataset(group, "step_index", shape, "<i4", "1")
    for first in range(0, len(headers), _BLOCKS_AT_ONCE):
        batch = headers[first : first + _BLOCKS_AT_ONCE]
        span = slice(starts[first], starts[first + len(batch)])
        for dataset, row in zip(datasets, np.hstack([load(h)["rows"] for h in batch]), strict=True):
            dataset[span] = row
        indices = [ledger.step_order.get(header["step"], -1) for header in batch]
        step_rows[span] = np.repeat(indices, counts[first : first + len(batch)])
    path = str(group.name).lstrip("/")
    return {header["sequence"]: (path, start) for header, start in zip(headers, starts, strict=False)}


def write_photos(file: h5py.File, ledger: Ledger, load: Callable[[Header], Arrays]) -> Locations:
    locations = {}
    for sequence, header in ledger.headers.items():
        if header["kind"] == "photo":
            path = f"{'photos' if sequence in ledger.photos else 'superseded/photos'}/{sequence}"
            group = file.create_group(path)
            column(group, "image", load(header)["image"], "byte", "u1")
            group.attrs.update({key: storable(header[key] or "") for key in ("name", "step", "time_utc")})
            locations[sequence] = (path, 0)
    return locations


def write_details(file: h5py.File, ledger: Ledger) -> None:
    group, details = file.create_group("test"), asdict(ledger.details)
    fields = details.pop("fields")
    group.attrs.update({key: storable(text) for key, text in details.items()}, failed=int(ledger.has_failed))
    column(group, "field_name", list(fields))
    column(group, "field_text", list(fields.values()))
    column(group, "failure_load_kn", ledger.failure_load_kn, "kN")
