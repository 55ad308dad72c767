"""Columns that say, row by row, which sensor and step the numbers belong to."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..geometry import Position, as_position
from .headings import parse_names
from .tables import Table
from .text import restored

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_Record = TypeVar("_Record", bound="DataclassInstance")
_ALIASES = {
    "filename": "file",
    "file_name": "file",
    "path": "file",
    "load": "load_kn",
    "temperature": "temperature_c",
    "temp_c": "temperature_c",
    "temperature_degc": "temperature_c",
    "position": "position_m",
    "position_x_m": "position_m",
    "load_step": "step",
}
SIMULATED_TITLE = "Simulated data, not measurements"
FLAGS = ("held", "simulated", "new_baseline")
COUNTS = ("repeat", "step_number")
_NAMES = ("sensor", "step", "state", "repeat")
COORDINATES = ("position_m", "position_y_m", "position_z_m")
_KEYS = (*_NAMES, "load_kn", "temperature_c", *COORDINATES, "planned_load_kn", "step_number", *FLAGS)


@dataclass(frozen=True)
class Labels:
    """Where a measurement belongs in a run. None is unknown.

    `sensor`, `step` and `repeat`, counted from 0, place it. `load_kn` is the load reached, and `held` says
    that it was still on. `temperature_c` is the ambient's, `state` a name for the specimen's condition, and
    `simulated` marks data that was not measured. `position_m` is the sensor's; with `position_y_m` and
    `position_z_m` it is x.

    `new_baseline` says that the sensor was replaced, so this step is its baseline from here on.
    `planned_load_kn` tells apart held steps whose reached load nobody entered. `step_number` is the step's
    place in the test, where the order of the rows does not show it.
    """

    sensor: str | None = None
    step: str | None = None
    repeat: int | None = None
    load_kn: float | None = None
    temperature_c: float | None = None
    state: str | None = None
    position_m: float | None = None
    held: bool | None = None
    simulated: bool | None = None
    new_baseline: bool | None = None
    planned_load_kn: float | None = None
    step_number: int | None = None
    position_y_m: float | None = None
    position_z_m: float | None = None

    def position(self) -> Position | None:
        numbers = [getattr(self, key) for key in COORDINATES]
        while numbers and numbers[-1] is None:
            numbers.pop()
        if None in numbers:
            whose = f"sensor {self.sensor}" if self.sensor else "a sensor"
            raise InputError(f"The position of {whose} lacks {COORDINATES[numbers.index(None)]}. Fill it in.")
        return as_position(numbers) if numbers else None


def overlaid(below: _Record, above: _Record) -> _Record:
    """`below`, with every field that `above` knows taken from there."""
    known = {key: value for key, value in vars(above).items() if value is not None}
    return replace(below, **known) if known else below


@lru_cache(4096)
def column_key(heading: str) -> str:
    """`Load (kN)` is `load_kn`."""
    key = re.sub(r"[^a-z0-9]+", "_", heading.lower()).strip("_")
    return _ALIASES.get(key, key)


def clean_name(cell: str) -> str:
    """Names that look the same are the same."""
    return restored(re.sub(r"[\s\0]+", " ", unicodedata.normalize("NFC", cell)).strip())


def flag(text: str, key: str) -> bool:
    is_yes = text.lower() in ("yes", "y", "true", "1", "x")
    if not is_yes and text.lower() not in ("no", "n", "false", "0", ""):
        raise InputError(f"{key} is {text!r}. Write yes or no.")
    return is_yes


def label_columns(table: Table, columns: str | None = None) -> dict[str, int]:
    """By the file's headings, except where the user's `columns` give one another meaning."""
    renamed = {index for index, name in enumerate(parse_names(columns or "")) if name not in ("", "-")}
    rows = [row for row in table.header[-2:] if len(row) == len(table.values)]
    found = {
        key: index for row in rows for index, cell in enumerate(row) if (key := column_key(cell)) in _KEYS
    }
    found = {key: index for key, index in found.items() if index not in renamed}
    # Instruments number their points under "Step" too.
    if len(set(table.words.get(found.get("step", -1), [])[:3])) == 3:
        del found["step"]
    # Without steps, a load or a position is one more signal.
    return {
        key: index for key, index in found.items() if "step" in found or key in (*_NAMES, "temperature_c")
    }


def label_runs(
    table: Table, columns: dict[str, int], rows: NDArray[np.intp]
) -> Iterator[tuple[Labels, NDArray[np.intp]]]:
    """Cuts the rows wherever the sensor, step or repeat changes."""
    for start, stop in pairwise([*label_starts(table, columns, rows), len(rows)]):
        cells = {key: _label(table, key, index, rows[start]) for key, index in columns.items()}
        yield Labels(**cells), rows[start:stop]


def label_starts(table: Table, columns: dict[str, int], rows: NDArray[np.intp]) -> list[int]:
    if not columns:
        return [0]
    changes = np.zeros(max(len(rows) - 1, 0), bool)
    for index in (index for key, index in columns.items() if key in _NAMES):
        cells = table.words[index][rows] if index in table.words else np.nan_to_num(table.values[index][rows])
        changes |= cells[1:] != cells[:-1]
    return [0, *(np.flatnonzero(changes) + 1).tolist()]


def _label(table: Table, key: str, index: int, row: int) -> Any:
    if key in ("sensor", "step", "state"):
        return clean_name(table.words[index][row]) or None if index in table.words else None
    if key in FLAGS:
        return (
            flag(table.words[index][row], key)
            if index in table.words
            else bool(table.values[index][row] == 1)
        )
    value = float(table.numbers(index)[row])
    if not math.isfinite(value):
        return None
    return int(value) if key in COUNTS else value
