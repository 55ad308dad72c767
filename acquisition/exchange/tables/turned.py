"""Tables that hold a sweep in each row, under a row of frequencies."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from ...errors import InputError
from .blocks import Cell, Row, Table, find_tables, text_of, value_of
from .dialect import Dialect

_FREQUENCY = re.compile(r"f\b.*|f_.*|fr[eé][cq].*", re.IGNORECASE)
_STATE = re.compile(r"state|step|condition|label|name|case|load\b.*|sweep", re.IGNORECASE)
_SUMMARY = re.compile(r"(total|sum|mean|average|avg|median|std\w*|min|max)\W*", re.IGNORECASE)
_AXIS_CELL = re.compile(r"[\deE\W]*|.*\d:\d\d.*|[\d.,]+ ?[mµu]?s")
_MAX_TITLE_ROWS = 20
_MIN_POINTS = 5
# Rising numbers below this, with no heading that calls them frequencies, number the channels.
_LOWEST_HZ = 1000


def turned_tables(rows: Iterable[Row], dialect: Dialect, sheet: str = "") -> list[Table]:
    """The table with its rows as columns. Empty if the file is not of this kind."""
    filled = ((line, _trimmed(cells)) for line, cells in rows if any(cell != "" for cell in cells))
    for _, axis in islice(filled, _MAX_TITLE_ROWS):
        if _is_frequency_row(axis, dialect):
            break
        if len(axis) > 1 and value_of(axis[0], dialect) is not None:
            return []
    else:
        return []
    if not (sweeps := _sweep_rows(axis, filled)):
        return []
    is_named = _FREQUENCY.fullmatch(text_of(axis[0]))
    headings = [axis[0] if is_named else "frequency", *(text_of(cells[0]) for cells in sweeps)]
    points = list(zip(axis, *sweeps, strict=True))[1:]
    tables = find_tables(enumerate([headings, *points], 1), dialect, sheet)
    return [replace(table, line_word="column") for table in tables]


def _sweep_rows(axis: list[Cell], rows: Iterable[tuple[int, list[Cell]]]) -> list[list[Cell]]:
    """Empty if the rows show that the table is an ordinary one, whose headings are numbers."""
    has_states = _STATE.fullmatch(text_of(axis[0]))
    sweeps = []
    for line, cells in rows:
        name = text_of(cells[0])
        if not has_states and (_AXIS_CELL.fullmatch(name) or len(cells) != len(axis)):
            return []
        if len(cells) != len(axis):
            raise InputError(
                f"row {line} has {len(cells) - 1} values for {len(axis) - 1} frequencies. Correct it."
            )
        if _SUMMARY.fullmatch(name):
            raise InputError(
                f"row {line}, {name!r}, is no measured sweep. Delete it, or give it a state's name."
            )
        sweeps += [cells] if cells != axis else []
    return sweeps


def _trimmed(cells: Sequence[Cell]) -> list[Cell]:
    return list(cells[: max(index for index, cell in enumerate(cells) if cell != "") + 1])


def _is_frequency_row(cells: Sequence[Cell], dialect: Dialect) -> bool:
    corner = text_of(cells[0])
    if len(cells) <= _MIN_POINTS or value_of(cells[0], dialect) is not None:
        return False
    numbers = np.array([value_of(cell, dialect) for cell in cells[1:]], float)
    steps = np.diff(numbers)
    is_monotonic = (steps > 0).all() or (steps < 0).all()
    return bool(is_monotonic and (_FREQUENCY.fullmatch(corner) or numbers.max() >= _LOWEST_HZ))
