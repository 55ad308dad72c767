"""Time histories from tables, LabVIEW's .lvm among them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ..headings import bracketed, heading_rows, parse_names, setting, unit_candidates
from ..labels import label_columns, label_runs, restored
from ..tables import Table, is_comment
from .channels import Hints, Trace
from .rates import clock_seconds, header_rate, time_rate
from .units import is_acceleration, is_unit, seconds_in

_TIME = re.compile(
    r"t|x_value|(rel\w*|elapsed|abs\w*|unix)?[ _]?(time|zeit|temps|tiempo|tempo)([ _]?(stamp|\d+))?|elapsed",
    re.I,
)
_COUNTER = re.compile(
    r"#|n|i|no\.?|nr\.?|idx|index|row|(sample|scan|point)s?[ _]?(no\.?|number|index|#)?|-", re.I
)
_FREQUENCY = re.compile(r"f|freq\w*.*|.*\b[km]?hz\b.*", re.IGNORECASE)


@dataclass(frozen=True)
class _Column:
    index: int
    name: str
    unit: str

    @property
    def is_time(self) -> bool:
        return bool(_TIME.fullmatch(self.name) or seconds_in(self.unit))


def looks_like_time_history(tables: list[Table], hints: Hints) -> bool:
    table = max(tables, key=lambda table: len(table.lines))
    columns = _columns(table, hints)
    if any(is_acceleration(column.unit) and column.name for column in columns) or hints.sample_rate_hz:
        return True
    if any(map(_is_frequency, columns)) and not setting(table, "y_unit_label"):
        return False
    return any(column.is_time for column in columns) or bool(_clock_column(table) or header_rate(table))


def table_traces(tables: list[Table], hints: Hints) -> list[Trace]:
    traces: list[Trace] = []
    for table, segment_count in _joined(tables, hints):
        for record in _records(table, hints):
            number = traces[-1].record + 1 if traces else 0
            traces += [replace(trace, record=number) for trace in _checked(table, record, segment_count)]
    return traces


def _joined(tables: list[Table], hints: Hints) -> list[tuple[Table, int]]:
    """Blocks under the same headings are one table. Small blocks under others are notes or summaries."""
    longest = max(len(table.lines) for table in tables)
    groups: list[list[Table]] = []
    for table in tables:
        first = groups[-1][0] if groups and groups[-1][0].sheet == table.sheet else None
        is_alike = first is not None and len(first.values) == len(table.values)
        if first and is_alike and (first.header[-1:] == table.header[-1:] or _only_repeats(table, first)):
            groups[-1].append(table)
        elif (
            first
            and is_alike
            and not any(c.is_time or c.unit for c in _columns(table, replace(hints, columns=None)))
        ):
            raise InputError(
                f"{first.place(groups[-1][-1].lines[-1] + 1)} interrupts the record with "
                f"{', '.join(table.header[0])[:60]!r}. Correct or delete that line."
            )
        elif len(table.lines) >= min(longest, 10):
            groups.append([table])
    return [(Table.stacked(group), len(group)) for group in groups]


def _only_repeats(table: Table, first: Table) -> bool:
    return all(row in first.header or is_comment(row) for row in table.header)


def _columns(table: Table, hints: Hints) -> list[_Column]:
    width = len(table.values)
    if hints.columns:
        names, units = parse_names(hints.columns), []
        if len(names) != table.filled_width:
            raise InputError(
                f"--columns names {len(names)} columns, but the table has {table.filled_width}. Write - for a "
                "column to skip."
            )
    else:
        names, units = _names_and_units(table)
    units = units or ["", *setting(table, "y_unit_label")]
    columns = []
    for index, (name, unit) in enumerate(zip(names[:width], [*units, *[""] * width], strict=False)):
        if not unit:
            known = (
                (rest, found) for rest, found in unit_candidates(name) if rest and _is_unit_of(name, found)
            )
            name, unit = next(known, (name, ""))
        columns.append(_Column(index, restored(name), unit))
    return columns


def _is_unit_of(name: str, unit: str) -> bool:
    """After a space or an underscore, a lone letter is more often a part of the name, as in `pier_N`."""
    is_marked = unit in bracketed(name) or len(unit) > 1 or unit in ("g", "s", "V")
    return is_marked and is_unit(unit)


def _names_and_units(table: Table) -> tuple[list[str], list[str]]:
    width = len(table.values)
    if setting(table, "writer_version"):
        return heading_rows(table)[-1], []
    numeric = [index for index in range(width) if not np.isnan(table.values[index]).all()]
    rows = [
        row for row in heading_rows(table) if sum(bool(row[i]) for i in numeric) >= max(len(numeric) - 1, 1)
    ]
    # A title or a setting that is as wide as a narrow table heads no column.
    rows = [
        row
        for row in rows
        if any(row[index] for index in numeric[-1:]) and not header_rate(replace(table, header=[row]))
    ]
    if not rows:
        return [""] * width, []
    bare = [[re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell) for cell in row] for row in rows]
    unit_counts = [sum(is_unit(row[index]) for index in numeric) for row in bare]
    last = max(range(len(rows)), key=lambda index: (2 * unit_counts[index] >= len(numeric), index))
    is_units = 2 * unit_counts[last] >= len(numeric) and not any(map(_TIME.fullmatch, rows[last]))
    if not is_units:
        return next((row for row in rows[::-1] if any(map(_TIME.match, row))), rows[-1]), []
    return rows[last - 1] if last else [""] * width, [cell.strip("-") for cell in bare[last]]


def _is_frequency(column: _Column) -> bool:
    return bool(_FREQUENCY.fullmatch(f"{column.name} {column.unit}".strip()))


def _clock_column(table: Table) -> list[str] | None:
    clocks = (words for words in table.words.values() if re.search(r"\d:\d\d", words[len(words) // 2]))
    return next((list(words) for words in clocks if words[0] != words[-1]), None)


def _records(table: Table, hints: Hints) -> Iterator[list[Trace]]:
    names = label_columns(table)
    columns = [column for column in _columns(table, hints) if column.index not in names.values()]
    dimension = setting(table, "x_dimension")
    if (columns and _is_frequency(columns[0])) or (dimension and dimension[0].lower().startswith("freq")):
        raise InputError(
            "it holds a spectrum over frequency, not a time history. Import the raw record instead."
        )
    times = [c for c in columns if c.is_time and c.index not in table.words and _has_numbers(table, c)]
    signals = [
        c for c in columns if not c.is_time and not _COUNTER.fullmatch(c.name) and _has_numbers(table, c)
    ]
    clock = None if times else _clock_column(table)
    all_s = (
        clock_seconds(clock, lambda row: table.place(table.lines[row]))
        if clock and not hints.sample_rate_hz
        else None
    )
    for labels, run in label_runs(table, names, np.arange(len(table.lines))):
        for rows in _restarts(table.values[times[0].index], run) if times else [slice(run[0], run[-1] + 1)]:
            record = []
            rates: dict[tuple[int, int], tuple[float, str]] = {}
            for column in signals:
                samples = table.numbers(column.index)[rows]
                samples = samples[: len(samples) - np.argmax(~np.isnan(samples[::-1]))]
                if np.isnan(samples).all() or (not hints.columns and _is_ramp(samples)):
                    continue
                time = max((t for t in times if t.index < column.index), key=lambda t: t.index, default=None)
                time = time or next(iter(times), None)
                key = (time.index if time else -1, len(samples) if len(times) > 1 else 0)
                if key not in rates:
                    used = slice(rows.start, rows.start + len(samples)) if len(times) > 1 else rows
                    rates[key] = _rate(table, time, all_s, used, hints)
                name = column.name or f"column {column.index + 1}"
                record.append(Trace(name, rates[key][0], column.unit, samples, rates[key][1], labels=labels))
            yield record


def _has_numbers(table: Table, column: _Column) -> bool:
    return not np.isnan(table.values[column.index]).all() or (
        column.index in table.flaws and bool(column.unit)
    )


def _is_ramp(samples: NDArray[np.float64]) -> bool:
    """A counter or a time axis that nothing heads as one."""
    return len(samples) >= 16 and bool((np.diff(samples[:16]) > 0).all()) and _is_straight(samples)


def _is_straight(samples: NDArray[np.float64]) -> bool:
    steps = np.diff(samples)
    return bool(steps.min() > 0.5 * steps.max())


def _restarts(times: NDArray[np.float64], run: NDArray[np.intp]) -> list[slice]:
    """A new record begins where the time goes back to where it began."""
    times = times[run[0] : run[-1] + 1]
    starts = (
        np.flatnonzero(
            (times[1:] < times[:-1]) & (times[1:] <= times[0]) & (np.append(times[2:], np.inf) < times[:-1])
        )
        + 1
    )
    return [
        slice(run[0] + start, run[0] + stop) for start, stop in pairwise([0, *starts.tolist(), len(times)])
    ]


def _rate(
    table: Table, time: _Column | None, clock_s: NDArray[np.float64] | None, rows: slice, hints: Hints
) -> tuple[float, str]:
    stated_hz = header_rate(table)
    if hints.sample_rate_hz or (time is None and clock_s is None):
        return stated_hz or 0, "rate from the header"

    def place(row: int) -> str:
        return table.place(table.lines[rows][row])

    if time is None:
        rate_hz = time_rate(np.asarray(clock_s)[rows], place, stated_hz)
    else:
        scale = seconds_in(time.unit) or (1.0 if time.name.lower() == "x_value" else None)
        rate_hz = time_rate(table.numbers(time.index)[rows] * (scale or 1), place, stated_hz)
        # With no unit, only seconds give a fine enough step: a step of 1 or 0.5 is as likely in milliseconds.
        if scale is None and rate_hz <= 10 and rate_hz != stated_hz:
            return stated_hz or 0, f"rate from the header, as column {time.name!r} has no unit"
        if scale is None and rate_hz != stated_hz:
            return rate_hz, f"rate from column {time.name!r}, assumed to be in seconds (see --sample-rate-hz)"
    if stated_hz and abs(rate_hz / stated_hz - 1) > 0.01:
        return rate_hz, f"rate from the time column, not the header's {stated_hz:g} Hz"
    return rate_hz, "rate from the time column"


def _checked(table: Table, record: list[Trace], segment_count: int) -> list[Trace]:
    """Compares the rows with the count that a LabVIEW header declares for each segment."""
    counts = [int(cell) for cell in setting(table, "samples") if cell.isdecimal()]
    if not counts or not max(counts) or not record or segment_count > 1:
        return record
    declared, count = max(counts), len(table.lines)
    if count % declared == 0:
        return record
    if count < declared and "not the header" not in record[0].reading:
        raise InputError(
            f"it declares {declared} samples but has {count}, so it is cut or was edited. Copy it again, or "
            "correct the Samples line."
        )
    return [
        replace(t, reading=f"{t.reading}; {count} rows where the header declares {declared}") for t in record
    ]
