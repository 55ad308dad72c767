"""Cuts tables, LabVIEW's .lvm among them, into records of time histories."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ..headings import heading_rows, refuse_surplus_columns, setting
from ..labels import label_columns, label_runs, label_starts
from ..tables import Table, interruption
from .channels import FileChannel, VibrationHints, is_ramp
from .columns import ChannelColumn, clock_column, find_columns, has_headings
from .rates import clock_seconds, header_rate, time_rate
from .slow_logs import is_reading
from .units import seconds_in

_DAY_S = 86_400
_CHANNEL_HEADING = re.compile(r"(channel|sensor|axis)[ _]?(name|id|no\.?)?|variable", re.IGNORECASE)
# With more values than this, a column of that name holds the samples themselves.
_MAX_STACKED = 32


def table_traces(tables: list[Table], hints: VibrationHints) -> list[FileChannel]:
    records = []
    for pieces in segments_of(tables):
        counts = len(pieces[-1].lines), sum(len(piece.lines) for piece in pieces)
        found = records_in(Table.stacked(pieces), hints)
        records += [with_count_checked(record, pieces[-1], *counts) for _, record in found]
    return numbered(records)


def numbered(records: list[list[FileChannel]]) -> list[FileChannel]:
    return [replace(trace, record=number) for number, record in enumerate(records) for trace in record]


def last_record_start(table: Table, hints: VibrationHints) -> int:
    """The row where the last record of the `table` begins, read with these `hints`."""
    names, columns = _labels_and_columns(table, hints)
    start = label_starts(table, names, np.arange(len(table.lines)))[-1]
    times = _time_columns(table, columns)
    return (
        _restarts(table.values[times[0].index], slice(start, len(table.lines)))[-1].start if times else start
    )


def segments_of(tables: list[Table]) -> list[list[Table]]:
    """Blocks under the same headings are one table. Small blocks under others are notes or summaries."""
    longest = max(len(table.lines) for table in tables)
    groups: list[list[Table]] = []
    for table in tables:
        first = groups[-1][0] if groups else None
        if first and table.is_like(first):
            if first.header[-1:] == table.header[-1:] or table.repeats_header_of(first):
                groups[-1].append(table)
                continue
            if not any(column.is_time or column.unit for column in find_columns(table, VibrationHints())):
                raise interruption(groups[-1][-1], table)
        if len(table.lines) >= min(longest, 10):
            groups.append([table])
    return groups


def _with_numbers_as_headings(table: Table) -> Table:
    """A first row of 0, 1, 2, as pandas writes it, or of 1, 2, 3, numbers the channels and is no sample."""
    first = table.values[:, 0]
    numbers = first[~np.isnan(first)]
    if len(numbers) < 2 or numbers[0] not in (0, 1) or (np.diff(numbers) != 1).any() or table.words:
        return table
    is_named = any(column.name for column in find_columns(table, VibrationHints()))
    if is_named or is_ramp(table.values[0]) or not (table.values[:, 1:20] % 1 > 0).any():
        return table
    header = [*table.header, ["" if np.isnan(value) else f"{value:g}" for value in first]]
    return replace(table, header=header, values=table.values[:, 1:], lines=table.lines[1:])


def _refuse_stacked_channels(table: Table) -> None:
    """Read as one channel, their rows would be mixed, or pass for repeats."""
    for index, heading in enumerate([[], *heading_rows(table, 1)][-1]):
        if _CHANNEL_HEADING.fullmatch(heading):
            words = table.words.get(index)
            cells = np.nan_to_num(table.values[index]) if words is None else words
            if 1 < len(set(cells)) <= min(_MAX_STACKED, len(cells) / 16):
                raise InputError(
                    f"its column {heading!r} puts several channels below one another. Give each channel a "
                    "column of its own, beside one time column."
                )


def _labels_and_columns(table: Table, hints: VibrationHints) -> tuple[dict[str, int], list[ChannelColumn]]:
    names = label_columns(table, hints.columns)
    return names, [column for column in find_columns(table, hints) if column.index not in names.values()]


def _time_columns(table: Table, columns: list[ChannelColumn]) -> list[ChannelColumn]:
    # A column of dates beside the times may not change at all.
    return [c for c in columns if c.is_time and (table.values[c.index] != table.values[c.index, 0]).any()]


def records_in(table: Table, hints: VibrationHints) -> Iterator[tuple[slice, list[FileChannel]]]:
    """The rows and the channels of each record in the `table`, read with these `hints`."""
    table = _with_numbers_as_headings(table)
    if not hints.columns:
        _refuse_stacked_channels(table)
        if has_headings(table):
            refuse_surplus_columns(table)
    names, columns = _labels_and_columns(table, hints)
    is_over_frequency = not hints.columns and "".join(setting(table, "x_dimension")).lower().startswith(
        "freq"
    )
    if is_over_frequency or (columns and columns[0].is_frequency):
        raise InputError(
            "it holds a spectrum over frequency, not a time history. Import the raw record instead."
        )
    times = _time_columns(table, columns)
    clock = _Clock(
        table, header_rate(table), None if times else clock_column(table), bool(hints.sample_rate_hz)
    )
    for labels, run in label_runs(table, names, np.arange(len(table.lines))):
        whole = slice(run[0], run[-1] + 1)
        for rows in _restarts(table.values[times[0].index], whole) if times else [whole]:
            shared = clock.rate(times[0] if times else None, rows) if len(times) < 2 else None
            record = []
            for column in (column for column in columns if column.is_signal):
                samples = _without_padding(table.numbers(column.index)[rows])
                if not hints.columns and is_ramp(samples) and not is_reading(column.name, column.unit):
                    continue
                # With several time columns, each belongs to the channels after it.
                own = next((time for time in times[::-1] if time.index < column.index), None)
                rate_hz, reading = shared or clock.rate(
                    own or times[0], slice(rows.start, rows.start + len(samples))
                )
                name = column.name or f"column {column.index + 1}"
                record.append(FileChannel(name, rate_hz, column.unit, samples, reading, labels=labels))
            yield rows, record


def _without_padding(samples: NDArray[np.float64]) -> NDArray[np.float64]:
    """A channel may end before the table does."""
    is_valid = np.isfinite(samples)
    if is_valid.all():
        return samples
    return np.where(is_valid, samples, np.nan)[: np.max(np.flatnonzero(is_valid), initial=-1) + 1]


def _restarts(times: NDArray[np.float64], rows: slice) -> list[slice]:
    """A new record begins where the time goes back to where it began, and stays back."""
    times = times[rows]
    if not np.isfinite(times[0]):
        return [rows]
    starts = np.flatnonzero((times[1:-1] <= times[0]) & (times[2:] < times[:-2])) + 1
    edges = [0, *starts.tolist(), len(times)]
    return [slice(rows.start + start, rows.start + stop) for start, stop in pairwise(edges)]


@dataclass(frozen=True)
class _Clock:
    """All that a table says about time."""

    table: Table
    stated_hz: float | None
    dates: NDArray[np.object_] | None
    is_overridden: bool

    def rate(self, time: ChannelColumn | None, rows: slice) -> tuple[float, str]:
        def place(row: int) -> str:
            return self.table.place(self.table.lines[rows][row])

        stated_hz, scale = self.stated_hz, 1.0
        if self.is_overridden or rows.stop - rows.start < 2:
            return stated_hz or 0, "rate from the header"
        if time:
            times = self.table.numbers(time.index)[rows]
            scale = seconds_in(time.unit) or evident_scale(time, times)
            rate_hz = time_rate(times * (scale or 1), place, stated_hz)
        elif self.dates is not None:
            rate_hz = time_rate(clock_seconds(self.dates[rows], place), place, stated_hz)
        else:
            return stated_hz or 0, "rate from the header"
        if scale is None and rate_hz != stated_hz:
            # Only seconds give so fine a step. A step of 1 or 0.5 is as likely in milliseconds.
            if rate_hz > 10 and not stated_hz:
                return rate_hz, "rate from the time column (seconds assumed; see --sample-rate-hz)"
            if rate_hz <= 10:
                return stated_hz or 0, "rate from the header, as the time column has no unit"
        if stated_hz and abs(rate_hz / stated_hz - 1) > 0.01:
            return rate_hz, f"rate from the time column, not the header's {stated_hz:g} Hz"
        return rate_hz, "rate from the time column"


def evident_scale(time: ChannelColumn, values: NDArray[np.float64]) -> float | None:
    """Seconds in one unit of a column that states none: LabVIEW's, a spreadsheet's dates, or Unix times."""
    if time.name.lower() == "x_value":
        return 1.0
    if 30_000 < values[0] < 60_000 and values[-1] - values[0] < 2 * len(values) / _DAY_S:
        return _DAY_S
    return next((scale for scale in (1.0, 1e-3, 1e-6, 1e-9) if 1e9 < values[0] * scale < 5e9), None)


def with_count_checked(
    record: list[FileChannel], segment: Table, count: int, total_count: int
) -> list[FileChannel]:
    """Compares the last segment's rows with the count that a LabVIEW header declares."""
    declared = max((int(cell) for cell in setting(segment, "samples") if cell.isdecimal()), default=0)
    if not declared or not record or count % declared == 0 or total_count == declared:
        return record
    # Where the header's rate is stale too, the rows were thinned on purpose.
    if count < declared and "not the header" not in record[0].reading:
        raise InputError(
            f"it declares {declared} samples but has {count}, so it is cut or was edited. Copy it again, or "
            "correct the Samples line."
        )
    note = f"; {count} rows where the header declares {declared}"
    return [replace(trace, reading=trace.reading + note) for trace in record]
