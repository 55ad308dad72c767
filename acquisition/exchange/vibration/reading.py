"""Reads time histories from a file of any supported kind."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from ...errors import InputError
from ..files import listed, naming
from ..headings import parse_names
from ..tables import Table, read_tables
from ..variables import ARRAY_SUFFIXES, Variables, read_variables
from .arrays import array_traces
from .channels import Channel, FileChannel, VibrationHints
from .loggers import open_tdms, read_uff
from .rates import GIVE_RATE
from .records import numbered, table_traces, with_count_checked
from .slow_logs import refuse_slow_log
from .units import is_acceleration

_UFF_SUFFIXES = (".uff", ".unv", ".uff58", ".uf")
LOGGER_SUFFIXES = (".tdms", *_UFF_SUFFIXES)


def read_vibration(
    path: Path | str,
    *,
    sample_rate_hz: float | None = None,
    unit: str | None = None,
    channels: str | None = None,
    columns: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> list[Channel]:
    """The time histories at `path`, in the file's own units. The options supply what it does not say.

    `sample_rate_hz` overrides the file's. `unit` is for channels that state none. `channels` picks by name,
    as in "ai0, deck*". `columns` names all columns of a table in order, as in "time (ms), deck (g)", with "-"
    for one to skip. `sheet` is the only one of a workbook to read, and `decimal` is "." or ",".
    """
    path = Path(path)
    hints = VibrationHints(sample_rate_hz, unit, channels, columns)
    with naming(path), open_traces(path, hints, sheet, decimal) as traces:
        return [_loaded(trace) for trace in traces]


@contextmanager
def open_traces(
    path: Path, hints: VibrationHints, sheet: str | None = None, decimal: str | None = None
) -> Iterator[list[FileChannel]]:
    """The channels at `path`. Those of a TDMS file can be read only inside the block.

    `hints`, `sheet` and `decimal` hold the options of `read_vibration`.
    """
    suffix = path.suffix.lower()
    if suffix == ".tdms":
        with open_tdms(path) as traces:
            yield _settled(traces, hints)
    elif suffix in _UFF_SUFFIXES:
        yield _settled(read_uff(path), hints)
    elif suffix in ARRAY_SUFFIXES:
        yield traces_among(read_variables(path), hints)
    else:
        yield traces_in(read_tables(path, sheet, decimal), hints)


def traces_in(tables: list[Table], hints: VibrationHints) -> list[FileChannel]:
    """The channels in the `tables` of a file. `hints` supplies what they do not say."""
    return _settled(table_traces(tables, hints), hints)


def traces_of_records(
    records: list[list[FileChannel]], table: Table, row_count: int, hints: VibrationHints
) -> list[FileChannel]:
    """As `traces_in` with `hints`, for the `records` of a `table` of `row_count` rows read in pieces."""
    return _settled(
        numbered([with_count_checked(each, table, row_count, row_count) for each in records]), hints
    )


def traces_among(variables: Variables, hints: VibrationHints) -> list[FileChannel]:
    """The channels among the `variables` of a file of arrays. `hints` supplies what they do not say."""
    return _settled(array_traces(variables, wants_all=bool(hints.channels)), hints)


def _loaded(trace: FileChannel) -> Channel:
    samples = np.asarray(trace.samples[:])
    samples = np.ascontiguousarray(samples, np.result_type(samples, np.float32))
    return Channel(
        trace.name,
        trace.sample_rate_hz,
        trace.unit,
        samples,
        trace.reading,
        trace.record,
        trace.time_utc,
        trace.warnings,
    )


def _settled(traces: list[FileChannel], hints: VibrationHints) -> list[FileChannel]:
    """Picks the channels, and fills in what the options supply."""
    traces = [trace for trace in _uniquely_named(traces) if len(trace.samples) > 1]
    if not traces:
        raise InputError("it holds no time history. Export the raw time record instead.")
    if not (hints.channels or hints.keeps_slow):
        refuse_slow_log(traces, hints)
    kept = chosen_traces(traces, hints.channels) if hints.channels else _without_slow_readings(traces)
    kept_names = {trace.name for trace in kept}
    left_out = {trace.name: None for trace in traces if trace.name not in kept_names}
    note = f"; left out {listed(left_out)} (see --channels)" if left_out and not hints.channels else ""
    settled = []
    for trace in kept:
        rate_hz, reading = trace.sample_rate_hz, trace.reading
        if hints.sample_rate_hz is not None:
            rate_hz = hints.sample_rate_hz
            differs = trace.sample_rate_hz not in (0, rate_hz)
            reading = "rate as given" + (f", not the file's {trace.sample_rate_hz:g} Hz" if differs else "")
        if not 0 < rate_hz < math.inf:
            raise InputError(f"the sample rate of channel {trace.name!r} is unknown. {GIVE_RATE}")
        unit = trace.unit or hints.unit or ""
        reading += "" if unit else "; no unit is given (see --unit)"
        settled.append(replace(trace, sample_rate_hz=float(rate_hz), unit=unit, reading=reading + note))
    return _apart_by_start(settled)


def _apart_by_start(traces: list[FileChannel]) -> list[FileChannel]:
    """Channels that start over half a sample apart share no time axis, so each start is a record."""
    timed = sorted((trace for trace in traces if trace.start), key=lambda trace: trace.start or 0)
    firsts: list[FileChannel] = []
    records = {}
    for trace in timed:
        if not firsts or _seconds_between(firsts[-1], trace) > 0.5 / trace.sample_rate_hz:
            firsts.append(trace)
        records[id(trace)] = len(firsts) - 1
    if len(firsts) < 2:
        return traces
    warning = (
        f"{firsts[1].name} starts {_seconds_between(*firsts[:2]):g} s after {firsts[0].name}, so channels "
        "with different starts are kept as separate recordings"
    )
    return [
        replace(trace, record=records.get(id(trace), 0), warnings=(*trace.warnings, warning))
        for trace in traces
    ]


def _seconds_between(earlier: FileChannel, later: FileChannel) -> float:
    return (later.start - earlier.start).total_seconds() if earlier.start and later.start else 0


def _uniquely_named(traces: list[FileChannel]) -> Iterator[FileChannel]:
    counts: Counter[tuple[int, str]] = Counter()
    for trace in traces:
        counts[trace.record, trace.name] += 1
        count = counts[trace.record, trace.name]
        yield replace(trace, name=f"{trace.name} ({count})") if count > 1 else trace


def chosen_traces(traces: list[FileChannel], channels: str | None) -> list[FileChannel]:
    if not channels:
        return traces

    def matches(trace: FileChannel, pattern: str) -> bool:
        return fnmatchcase(trace.name.lower(), pattern.lower().replace("[", "[[]"))

    patterns = parse_names(channels)
    for pattern in patterns:
        if not any(matches(trace, pattern) for trace in traces):
            names = listed({trace.name: None for trace in traces}, 20)
            raise InputError(f"it has no channel {pattern!r}. Choose from {names}.")
    return [trace for trace in traces if any(matches(trace, pattern) for pattern in patterns)]


def _without_slow_readings(traces: list[FileChannel]) -> list[FileChannel]:
    """Loggers put a few values of temperature or wind beside the records."""
    longest: dict[int, int] = {}
    for trace in traces:
        longest[trace.record] = max(longest.get(trace.record, 0), len(trace.samples))
    return [t for t in traces if 100 * len(t.samples) > longest[t.record] or is_acceleration(t.unit)]
