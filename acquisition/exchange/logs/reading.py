"""Reads a log of slow readings from a table, or from the channels of a logger's file."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ..files import listed
from ..headings import given_names, heading_rows, name_and_unit, refuse_surplus_columns
from ..labels import Labels, clean_name, column_key
from ..tables import Table
from ..vibration import FileChannel, VibrationHints
from ..vibration.columns import ChannelColumn, find_columns
from ..vibration.rates import header_rate
from ..vibration.reading import chosen_traces
from ..vibration.records import evident_scale, segments_of
from ..vibration.slow_logs import slow_traces
from ..vibration.units import seconds_in
from .clocks import DATE, TIME_OF_DAY, clock_times_s, start_time_s

# Heads the times in an exported log.
EXPORTED_TIME = "unix_time_s"
# Times from here on, in 2001, count from 1970 and not from the start of a test.
_EARLIEST_CLOCK_S = 1e9
# Spreadsheets count days from the end of 1899.
_SPREADSHEET_DAYS_TO_1970 = 25_569
_DAY_S = 86_400
_ROWS_THAT_SHOW_THE_PACE = 1000
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class FileLog:
    """Slow readings over time, as one file holds them."""

    # Since 1970, UTC, if it `has_clock`. Otherwise from any moment.
    time_s: Floats
    has_clock: bool
    # Both by the channel's name.
    values: dict[str, Floats]
    units: dict[str, str]
    # How the file was read, in plain words.
    reading: str
    # Each row's, where the file has such a column.
    steps: NDArray[np.str_] | None = None
    labels: Labels = Labels()  # noqa: RUF009
    is_exported: bool = False


def holds_log(tables: list[Table], hints: VibrationHints) -> bool:
    """Whether the `tables`, read with these `hints`, are slow readings and not vibration."""
    table = max(tables, key=lambda table: len(table.lines))
    keys = _keys(table)
    if EXPORTED_TIME in keys or "repeat" in keys:
        return EXPORTED_TIME in keys
    start = table.rows(slice(_ROWS_THAT_SHOW_THE_PACE))
    try:
        time_s, _, assumption = _times(start, hints, None)
        span_s = float(time_s[-1] - time_s[0])
    except InputError:
        span_s, assumption = 0, "unknown"
    rate_hz = 0 if assumption or not span_s > 0 else (len(start.lines) - 1) / span_s
    traces = [FileChannel(c.name, rate_hz, c.unit, table.values[c.index], "") for c in _signals(table, hints)]
    return bool(traces and slow_traces(chosen_traces(traces, hints.channels), hints))


def log_in(tables: list[Table], hints: VibrationHints, start: str | None) -> FileLog:
    """The log in the `tables`, read with these `hints`. `start` is the time of its first row, as typed."""
    first, *others = segments_of(tables)
    if others or len({table.sheet for table in first}) > 1:
        raise InputError("it holds several tables of readings. Put each in a file, or choose with --sheet.")
    table, start_s = Table.stacked(first), start_time_s(start) if start else None
    keys = _keys(table)
    if not hints.columns:
        refuse_surplus_columns(table)
    time_s, has_clock, assumption = _times(table, hints, start_s)
    if (is_wrong := ~(np.diff(time_s, prepend=time_s[0]) >= 0)).any():
        raise InputError(
            f"{table.place(table.lines[is_wrong.argmax()])}: the time is missing or goes back. "
            "Correct that line, or split the file there."
        )
    columns = [column for column in _signals(table, hints) if keys[column.index] not in ("step", "simulated")]
    traces = [FileChannel(c.name, 0, c.unit, np.array([c.index]), "") for c in columns]
    wanted = {int(trace.samples[:][0]) for trace in chosen_traces(traces, hints.channels)}
    is_exported = EXPORTED_TIME in keys
    values, units, note = _channels(
        [(c.name, c.unit or hints.unit or "", table.numbers(c.index)) for c in columns if c.index in wanted],
        needs_units=not is_exported,
    )
    steps = table.words.get(keys.index("step")) if "step" in keys else None
    log = FileLog(time_s, has_clock or is_exported, values, units, assumption + note, is_exported=is_exported)
    return replace(
        _started(log, start_s),
        steps=None if steps is None else np.array([clean_name(step) for step in steps]),
        labels=Labels(simulated="simulated" in keys or None),
    )


def log_of_traces(traces: list[FileChannel], start: str | None) -> FileLog:
    """The log that evenly sampled `traces` make. `start` is the time of its first row, as typed."""
    first = traces[0]
    if any((t.sample_rate_hz, len(t.samples)) != (first.sample_rate_hz, len(first.samples)) for t in traces):
        raise InputError("its readings differ in rate or length. Import each set apart, with --channels.")
    values, units, note = _channels([(t.name, t.unit, np.array(t.samples[:], float)) for t in traces])
    time_s = np.arange(len(first.samples)) / first.sample_rate_hz
    time_s += first.start.timestamp() if first.start else 0
    log = FileLog(time_s, first.start is not None, values, units, note)
    return _started(log, start_time_s(start) if start else None)


def _started(log: FileLog, start_s: float | None) -> FileLog:
    return (
        log if start_s is None else replace(log, time_s=log.time_s - log.time_s[0] + start_s, has_clock=True)
    )


def _channels(
    found: list[tuple[str, str, Floats]], needs_units: bool = True
) -> tuple[dict[str, Floats], dict[str, str], str]:
    """Frames also log their cycle count and their state, which have no unit."""
    kept = [channel for channel in found if channel[1] or not needs_units]
    if not kept:
        raise InputError(
            "it holds slow readings, like a test frame's log, but states no units. Name its columns with "
            "--columns (manifest column columns), as in 'time (s), load (kN), deflection (mm)'."
        )
    names = [name for name, _, _ in kept]
    if twins := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two of its readings are named {twins[0]!r}. Rename one, or use --columns.")
    others = [name for name, unit, _ in found if needs_units and not unit]
    note = f"; left out {listed(others)}, which state no unit (see --columns)" if others else ""
    values = {name: np.where(np.isinf(row), np.nan, row) for name, _, row in kept}
    return values, {name: unit for name, unit, _ in kept}, note


def _keys(table: Table) -> list[str]:
    return [column_key(cell) for cell in [[""] * len(table.values), *heading_rows(table, 1)][-1]]


def _time_column(table: Table, hints: VibrationHints) -> ChannelColumn | None:
    # Some loggers write microstrain as uS.
    return next((c for c in find_columns(table, hints) if c.is_time and c.unit not in ("uS", "µS")), None)


def _signals(table: Table, hints: VibrationHints) -> list[ChannelColumn]:
    """A reading may have any unit in brackets, and not only one that vibration has."""
    headings = given_names(table, hints.columns) if hints.columns else [[], *heading_rows(table, 1)][-1]
    is_exported = EXPORTED_TIME in _keys(table)
    signals = []
    for column in find_columns(table, hints):
        heading = name_and_unit(headings[column.index]) if headings else None
        if column.is_signal or column.unit in ("uS", "µS") or (is_exported and heading):
            name, unit = heading or (column.name or f"column {column.index + 1}", column.unit)
            signals.append(replace(column, name=name, unit=re.sub("^[uµ]S$", "µε", unit)))
    return signals


def _times(table: Table, hints: VibrationHints, start_s: float | None) -> tuple[Floats, bool, str]:
    """Also whether they are the clock's, and what had to be assumed."""
    rows, time = len(table.lines), _time_column(table, hints)
    if hints.sample_rate_hz:
        return np.arange(rows) / hints.sample_rate_hz, False, ""
    stamps = [words for words in table.words.values() if DATE.search(words[0]) or TIME_OF_DAY.match(words[0])]
    if any(TIME_OF_DAY.search(words[0] + words[rows // 2]) for words in stamps) or (stamps and not time):
        texts = [" ".join(cells) for cells in zip(*stamps, strict=True)]
        return *clock_times_s(texts, lambda row: table.place(table.lines[row]), start_s), ""
    if time:
        values = table.numbers(time.index)
        scale = seconds_in(time.unit) or evident_scale(time, values)
        if scale == _DAY_S:
            return _spreadsheet_times_s(values), True, ""
        time_s = values * (scale or 1)
        return time_s, bool(time_s[0] > _EARLIEST_CLOCK_S), "" if scale else "; times taken for seconds"
    if durations := [words for words in table.words.values() if re.fullmatch(r"[\d.,]+ ?m?s", words[0])]:
        return *clock_times_s(list(durations[0]), lambda row: table.place(table.lines[row]), start_s), ""
    if rate_hz := header_rate(table):
        return np.arange(rows) / rate_hz, False, ""
    return np.arange(rows, dtype=float), False, "; no times, so rows taken 1 s apart (see --sample-rate-hz)"


def _spreadsheet_times_s(days: Floats) -> Floats:
    """They are this computer's local times."""
    local_s = (days - _SPREADSHEET_DAYS_TO_1970) * _DAY_S
    first = str(np.datetime64(round(1000 * local_s[0]), "ms"))
    return local_s - local_s[0] + start_time_s(first)
