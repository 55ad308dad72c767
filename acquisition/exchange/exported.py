"""Reads back the small tables of a CSV export: its steps, channels, positions and details."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast, get_args

from ..errors import InputError
from ..readings import ReadingChannel, ReadingKind
from .files import listed, naming
from .labels import Labels, flag
from .manifests import MAX_MANIFEST_MB, reading_values, typed_values
from .step_readings import ReadingHeading, reading_heading
from .tables import Dialect, number_style, read_rows
from .text import restored

# Heads the list of an export's tables. Files of an older export may lie beside them, and are not on it.
CONTENTS_HEADING = "exported_table"
FAILURE_LOAD = "failure_load_kn"
# The first headings of each table.
_HEADINGS = {
    "steps": ["name", "planned_load_kn", "reached_load_kn"],
    "details": ["name", "value"],
    "reading_channels": ["name", "unit", "kind", "offset"],
    "positions": ["sensor", "kind", "position_m"],
}
_FIRST_HEADING = re.compile(rb"\W*(name|sensor\W+kind|exported_table)")
_STEP_NUMBERS = ("planned_load_kn", "reached_load_kn", "planned_displacement_mm", "temperature_c")
_STEP_TEXTS = ("notes", "state", "time_utc")
_Row = dict[str, str]


@dataclass
class ExportedRecords:
    paths: list[Path] = field(default_factory=list)
    simulated: bool = False
    # By step, in order: fields of `Step`, and its readings.
    steps: dict[str, dict[str, Any]] = field(default_factory=dict)
    readings: dict[str, dict[ReadingHeading, float]] = field(default_factory=dict)
    channels: list[ReadingChannel] = field(default_factory=list)
    positions: list[Labels] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)
    failure_load_kn: float | None = None

    def take(self, path: Path) -> bool:
        """False if the file is none of these tables."""
        with naming(path):
            headings, rows = _table(path, lambda cells: _kind_of(cells) is not None)
            if not (kind := _kind_of(headings)):
                return False
            texts = [
                cell for row in rows for key, cell in row.items() if key not in ("name", "notes", "value")
            ]
            dialect = number_style(texts, None, advice="Add a 0 after decimals, or take the comma out.")
            for row in rows:
                self.simulated |= flag(row.get("simulated", ""), "simulated")
                getattr(self, f"_take_{kind}")(row, dialect)
        self.paths.append(path)
        return True

    def _take_steps(self, row: _Row, dialect: Dialect) -> None:
        name = row.get("name", "")
        self.steps[name] = {key: _number(row, key, dialect) for key in _STEP_NUMBERS}
        self.steps[name] |= {key: row[key] for key in _STEP_TEXTS if key in row}
        self.steps[name]["held"] = flag(row.get("held", ""), "held")
        cells = {heading: cell for key, cell in row.items() if (heading := reading_heading(key))}
        self.readings[name] = reading_values(cells, dialect)

    def _take_details(self, row: _Row, dialect: Dialect) -> None:
        if row.get("name") == FAILURE_LOAD:
            self.failure_load_kn = _number(row, "value", number_style([row.get("value", "")], None))
        elif "name" in row:
            self.details[row["name"]] = row.get("value", "")

    def _take_reading_channels(self, row: _Row, dialect: Dialect) -> None:
        if (kind := row.get("kind")) not in get_args(ReadingKind):
            raise InputError(f"the kind {kind!r} is none of {', '.join(get_args(ReadingKind))}. Correct it.")
        offset = _number(row, "offset", dialect) or 0.0
        self.channels.append(
            ReadingChannel(row.get("name", ""), row.get("unit", ""), cast(ReadingKind, kind), offset)
        )

    def _take_positions(self, row: _Row, dialect: Dialect) -> None:
        keys = [key for key in row if key not in ("kind", "simulated") and hasattr(Labels, key)]
        self.positions.append(Labels(**typed_values({key: row[key] for key in keys}, dialect)))


def with_their_records(paths: Sequence[Path], warn: Callable[[str], None]) -> list[Path]:
    """The tables that complete an exported CSV come with it. Its results, if named too, are left out."""
    beside: dict[Path, str] = {}
    for path in paths:
        contents = path.with_stem(f"{path.stem}_contents") if path.suffix.lower() == ".csv" else None
        if contents and contents.is_file():
            with naming(contents):
                _, rows = _table(contents, lambda cells: cells[:1] == [CONTENTS_HEADING])
            names = [row.get(CONTENTS_HEADING, "") for row in rows]
            names = [name for name in names if name.isidentifier()]
            beside |= {path.with_stem(f"{path.stem}_{name}"): name for name in [*names, "contents"] if names}
    records = [path for path, name in beside.items() if name in (*_HEADINGS, "readings")]
    results = [p for p in paths if p in beside and p not in records and not beside[p].startswith("vibration")]
    if results:
        warn(f"Left out, as they hold no measurements: {listed(path.name for path in results)}.")
    if missing := [path.name for path in records if not path.is_file()]:
        warn(f"These files of the export are missing, and so is what they held: {listed(missing)}.")
    added = [path for path in records if path.is_file() and path not in paths]
    return [path for path in (*paths, *added) if path not in results]


def _kind_of(cells: list[str]) -> str | None:
    return next((kind for kind, first in _HEADINGS.items() if cells[: len(first)] == first), None)


def _table(path: Path, is_header: Callable[[list[str]], bool]) -> tuple[list[str], list[_Row]]:
    if path.suffix.lower() != ".csv" or not path.is_file() or path.stat().st_size > MAX_MANIFEST_MB * 1e6:
        return [], []
    with path.open("rb") as file:
        # Most files are sweeps, which are not worth reading twice.
        if not _FIRST_HEADING.match(file.read(40)):
            return [], []
    headings, *rows = [[restored(cell) for cell in cells] for _, cells in read_rows(path, is_header)] or [[]]
    return headings, [
        {k: cell for k, cell in zip(headings, row, strict=False) if cell} for row in rows if any(row)
    ]


def _number(row: _Row, key: str, dialect: Dialect) -> float | None:
    if key not in row:
        return None
    number = dialect.number(row[key])
    if number is None or not abs(number) < float("inf"):
        raise InputError(f"{key} is {row[key]!r}, which is not a number. Correct it.")
    return number
