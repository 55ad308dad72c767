"""What the columns of a table of time histories are."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..headings import bracketed, given_names, heading_rows, setting, unit_candidates
from ..tables import Table
from ..text import restored
from .channels import VibrationHints
from .rates import header_rate, seconds_with_unit, stated_rate
from .slow_logs import is_reading
from .units import is_acceleration, is_unit, seconds_in

_TIME = re.compile(
    r"t|x_value|elapsed|seconds|time - .*|date|(rel\w*|elapsed|abs\w*|unix|date)?"
    r"[ _/]?(time|zeit|temps|tiempo)[ _]?(stamp|\d*)",
    re.IGNORECASE,
)
_COUNTER = re.compile(
    r"#|n|i|no\.?|nr\.?|idx|index|row|(sample|scan|point)s?[ _]?(no\.?|number|index|#)?", re.IGNORECASE
)
_FREQUENCY = re.compile(r"f|freq.*|.*[(\[/][km]?hz[)\]]?", re.IGNORECASE)


@dataclass(frozen=True)
class ChannelColumn:
    index: int
    name: str
    unit: str
    # A noisy column headed N, I or T is a direction or a temperature, and neither a counter nor the time.
    is_erratic: bool

    @property
    def is_time(self) -> bool:
        if self.name.lower() == "t" and not seconds_in(self.unit):
            return not self.unit and not self.is_erratic
        # Some loggers write microstrain as uS.
        return bool(_TIME.fullmatch(self.name) or (seconds_in(self.unit) and not self.is_erratic))

    @property
    def is_signal(self) -> bool:
        is_counter = _COUNTER.fullmatch(self.name + self.unit) and not self.is_erratic
        return self.name != "-" and not self.is_time and not is_counter

    @property
    def is_frequency(self) -> bool:
        return not self.unit and bool(_FREQUENCY.fullmatch(self.name))


def looks_like_time_history(tables: list[Table], hints: VibrationHints) -> bool:
    """Whether the `tables`, read with these `hints`, run over time and not over frequency."""
    table = max(tables, key=lambda table: len(table.lines))
    columns = find_columns(table, hints)
    if hints.sample_rate_hz or any(column.name and is_acceleration(column.unit) for column in columns):
        return True
    if any(column.is_frequency for column in columns):
        return False
    if hints.unit or hints.channels or hints.has_sensitivity or header_rate(table):
        return True
    if any(column.is_time or is_reading(column.name, column.unit) for column in columns):
        return True
    return clock_column(table) is not None or not any(
        _could_be_frequency(table.values[c.index]) for c in columns
    )


def _could_be_frequency(values: NDArray[np.float64]) -> bool:
    """It goes one way, except where a sweep starts again, and is no count of the rows."""
    steps = np.diff(values[np.isfinite(values)][:10_000])
    is_counter = len(steps) > 0 and values[0] in (0, 1) and (steps == 1).all()
    is_steady = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) <= len(steps) / 4
    return bool(is_steady and not is_counter and not (values < 0).any())


def find_columns(table: Table, hints: VibrationHints) -> list[ChannelColumn]:
    """The columns that hold numbers, or should."""
    names, units = (given_names(table, hints.columns), []) if hints.columns else _names_and_units(table)
    units = [*(units or ["", *setting(table, "y_unit_label")]), *[""] * len(names)]
    common_unit = next(filter(None, map(_common_unit, table.header)), "")
    columns = []
    for index, (heading, unit) in enumerate(zip(names, units, strict=False)):
        readings = (pair for pair in unit_candidates(heading) if pair[0] and _is_unit_of(heading, pair[1]))
        name, own_unit = next(readings, (heading, ""))
        column = ChannelColumn(index, restored(name), own_unit or unit, _is_erratic(table.values[index]))
        if column.is_signal and not column.unit:
            column = replace(column, unit=common_unit)
        is_damaged = bool(column.unit and re.search(r"\d", table.flaws.get(index, (0, ""))[1]))
        if index in table.numeric_columns or (is_damaged and column.is_signal):
            columns.append(column)
    return columns


def has_headings(table: Table) -> bool:
    """Whether the row above the numbers names a time or a unit of a channel, as a title would not."""
    cells = (
        table.header[-1]
        if table.header and not stated_rate(" ".join(table.header[-1]), table.dialect)
        else []
    )
    units = [unit for cell in cells for unit in bracketed(cell)]
    return (
        len(cells) > 1
        and table.dialect.separator != " "
        and (any(map(_TIME.fullmatch, cells)) or any(map(is_unit, units)))
    )


def clock_column(table: Table) -> NDArray[np.object_] | None:
    middles = ((words, words[len(words) // 2]) for words in table.words.values())
    clocks = (words for words, text in middles if re.search(r"\d:\d\d", text) or seconds_with_unit(text))
    return next((words for words in clocks if words[0] != words[-1]), None)


def _is_erratic(values: NDArray[np.float64]) -> bool:
    """Counters and times fall only where they start again, never twice running."""
    falls = np.diff(values[:10_000]) < 0
    return bool((falls[1:] & falls[:-1]).any())


def _common_unit(row: list[str]) -> str:
    """From a line such as `Units: g`."""
    match = re.fullmatch(r"\W*units?[\s:=]+(\S+)\s*", " ".join(row), re.IGNORECASE)
    return match[1] if match and is_unit(match[1]) else ""


def _is_unit_of(heading: str, unit: str) -> bool:
    """After a space or an underscore, a lone letter is more often a part of the name, as in `pier_N`."""
    is_marked = unit in bracketed(heading) or len(unit) > 1 or unit in ("g", "s", "V")
    return is_marked and is_unit(unit)


def _names_and_units(table: Table) -> tuple[list[str], list[str]]:
    rows, numeric = heading_rows(table), table.numeric_columns
    if setting(table, "writer_version"):
        return rows[-1], []
    # Titles and settings leave columns without a heading. Only the first column may go without.
    rows = [row for row in rows if all(row[index] for index in numeric[1:] or numeric)]
    rows = [row for row in rows if not stated_rate(" ".join(row), table.dialect) and not _common_unit(row)]
    blank = [""] * len(table.values)
    for index, row in reversed(list(enumerate(rows))):
        units = [re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell).strip("-") for cell in row]
        stated = [is_unit(units[i]) for i in numeric if units[i]] or [False]
        if 2 * sum(stated) >= len(stated) and not any(map(_TIME.fullmatch, row)):
            return rows[index - 1] if index else blank, units
    return next((row for row in rows[::-1] if any(map(_TIME.fullmatch, row))), [blank, *rows][-1]), []
