"""TDMS and universal files."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ...errors import InputError
from ..files import check_size, library_errors, listed
from .channels import FileChannel
from .on_disk import OnDisk, has_short_segments
from .rates import rate_from_interval, time_rate
from .units import seconds_in

MAX_UFF_MB = 500
_TIME_RESPONSE, _TIME_AXIS = 1, 17
_UFF_VALUES_A_LINE = 6
_UFF_FUNCTIONS = {2: "an auto spectrum", 3: "a cross spectrum", 4: "a frequency response", 9: "a PSD"}


@contextmanager
def open_tdms(path: Path) -> Iterator[list[FileChannel]]:
    from nptdms import TdmsFile
    from nptdms.log import log_manager

    # What it would log about a cut file becomes a warning of ours.
    log_manager.set_level(logging.CRITICAL)
    with path.open("rb") as stream:
        with library_errors("TDMS"):
            file = TdmsFile.open(stream)
            can_stream = has_short_segments(stream)
            traces = [trace for group in file.groups() for trace in _group_traces(group, can_stream)]
            if file.file_status.incomplete_final_segment or file.file_status.channel_statuses:
                traces = _recovered(
                    traces, [c.name for g in file.groups() for c in g.channels() if len(c) < 2]
                )
        yield traces


def _group_traces(group: Any, can_stream: bool) -> Iterator[FileChannel]:
    channels = [channel for channel in group.channels() if len(channel) > 1]
    clock = next(
        (c for c in channels if c.dtype.kind == "M" or c.name.lower() in ("time", "t", "time (s)")), None
    )
    for channel in (c for c in channels if c is not clock and c.dtype.kind in "fiu"):
        about = {**group.properties, **channel.properties}
        if (
            str(about.get("wf_xunit_string", "")).lower() == "hz"
            or "freq" in str(about.get("wf_xname", "")).lower()
        ):
            continue
        # LabVIEW writes an increment of 1 for a plain array, which has none.
        interval_s = float(about.get("wf_increment", 1)) * (
            seconds_in(str(about.get("wf_xunit_string"))) or 1
        )
        rate_hz, reading = 0.0, "TDMS, rate from wf_increment"
        if interval_s > 0 and interval_s != 1:
            rate_hz = rate_from_interval(interval_s)
        elif clock is not None and len(clock) == len(channel):
            times = clock[: 2**20]
            scale = seconds_in(str(clock.properties.get("unit_string"))) or 1
            times_s = (
                (times - times[0]) / np.timedelta64(1, "s") if times.dtype.kind == "M" else times * scale
            )
            rate_hz = time_rate(times_s, lambda row: f"sample {row + 1}", None)
            reading = f"TDMS, rate from channel {clock.name!r}"
        unit = str(about.get("unit_string") or about.get("NI_UnitDescription") or "")
        samples = OnDisk(channel, len(channel), can_stream)
        yield FileChannel(channel.name, rate_hz, unit, samples, reading, start=_start(about))


def _start(properties: dict[str, Any]) -> datetime | None:
    start = properties.get("wf_start_time")
    # An unset time is LabVIEW's epoch, 1904.
    if not isinstance(start, np.datetime64) or start < np.datetime64("1971"):
        return None
    offset = timedelta(seconds=float(properties.get("wf_start_offset", 0)))
    return start.astype("datetime64[us]").item().replace(tzinfo=UTC) + offset


def _recovered(traces: list[FileChannel], empty_names: list[str]) -> list[FileChannel]:
    """A cut leaves channels with different lengths. They end together, unless that loses half."""
    recovered = []
    for trace in traces:
        counts = [len(other.samples) for other in traces if other.sample_rate_hz == trace.sample_rate_hz]
        count = min(len(trace.samples), *(count for count in counts if 2 * count >= max(counts)))
        warning = (
            "its last segment is incomplete, so it is cut or still being written. What it holds was read: "
            f"{count} samples" + (f", and none of {listed(empty_names)}" if empty_names else "")
        )
        recovered.append(replace(trace, samples=replace(trace.samples, count=count), warnings=(warning,)))  # type: ignore[type-var]
    return recovered


def read_uff(path: Path) -> list[FileChannel]:
    import pyuff

    check_size(path, MAX_UFF_MB)
    data = path.read_bytes()
    if not data[-200:].rstrip(b" \r\n\0\x1a").endswith(b"    -1"):
        raise InputError(
            "its last dataset has no end mark, so it is cut or no universal file. Copy it again."
        )
    with library_errors("a universal file"), TemporaryDirectory() as folder:
        # pyuff overlooks a last dataset that has no line end after it.
        copy = Path(folder, "copy.uff")
        copy.write_bytes(data + b"\n")
        del data
        file = pyuff.UFF(str(copy))
        sets: list[Any] = [file.read_sets(n) for n, kind in enumerate(file.get_set_types()) if kind == 58]
        histories = [data for data in sets if _is_time_history(data)]
        if not sets:
            raise InputError("it holds no dataset 58. Export the time records as UFF58.")
        if not histories:
            function = sets[0]["func_type"]
            raise InputError(
                f"it holds {_UFF_FUNCTIONS.get(function, 'a function')} (function type {function}), not a "
                "time history. Export the raw time record instead."
            )
        return [_uff_trace(data) for data in histories]


def _is_time_history(data: dict[str, Any]) -> bool:
    is_over_time = data["abscissa_spec_data_type"] == _TIME_AXIS
    is_history = data["func_type"] == _TIME_RESPONSE or (data["func_type"] == 0 and is_over_time)
    return is_history and not np.iscomplexobj(data["data"])


def _uff_trace(data: dict[str, Any]) -> FileChannel:
    count, values = data["num_pts"], data["data"]
    # Some writers fill the last line with zeros.
    if not 0 <= len(values) - count < _UFF_VALUES_A_LINE or values[count:].any():
        raise InputError(
            f"it declares {count} values but has {len(values)}, so it is cut or was edited. Copy it again."
        )
    scale = seconds_in(data["abscissa_axis_units_lab"]) or 1
    if data["abscissa_spacing"] and data["abscissa_inc"] > 0:
        # The increment has six digits.
        rate_hz = 1 / (data["abscissa_inc"] * scale)
        rate_hz = round(rate_hz) if abs(rate_hz - round(rate_hz)) < 5e-6 * rate_hz else rate_hz
    else:
        rate_hz = time_rate(data["x"][:count] * scale, lambda row: f"value {row + 1}", None)
    direction = {1: "X", 2: "Y", 3: "Z"}.get(abs(data["rsp_dir"]), "")
    point = f"{data['rsp_node']}{direction}" if data["rsp_node"] else ""
    names = [data["rsp_ent_name"], point, data["ordinate_axis_lab"], data["id1"]]
    name = next((name for name in names if name not in ("", "NONE")), "channel")
    unit = data["ordinate_axis_units_lab"].removeprefix("NONE")
    return FileChannel(
        name, float(rate_hz), unit, values[:count], "UFF58 time response, rate from the header"
    )
