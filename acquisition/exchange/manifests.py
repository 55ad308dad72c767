"""Lists of files to import, with their labels and reading options."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..readings import reading_kind
from .files import listed, naming
from .labels import COORDINATES, COUNTS, FLAGS, Labels, clean_name, column_key, flag
from .step_readings import ReadingHeading, reading_heading
from .tables import WORKBOOK_SUFFIXES, Dialect, number_style, read_rows

MAX_MANIFEST_MB = 20
_MOST_TYPED_STEPS = 200
_AXIS = re.compile(r"f$|f_|freq|t_|(.*_)?(time|date|zeit)")
_STARTS_AS_NUMBER = re.compile(r"[+\-−]?[.,]?\d")
_NUMBERS = ("load_kn", "temperature_c", *COORDINATES, "sample_rate_hz", "sensitivity_mv_per_g")
_NUMBERS += ("planned_load_kn", *COUNTS)
_UNIT_AFTER_NUMBER = {
    "load_kn": "kn",
    "planned_load_kn": "kn",
    "temperature_c": "(°|deg)? ?c",
    **dict.fromkeys(COORDINATES, "m"),
    "sample_rate_hz": "hz",
}


@dataclass(frozen=True)
class ReadOptions:
    """What a file does not say itself. Each is a command option and a manifest column.

    `columns`, `quantity`, `frequency_unit`, `sheet` and `decimal` are as for `read_impedance`, and
    `sample_rate_hz`, `unit` and `channels` as for `read_vibration`. `sweep` picks one of a file's sweeps by
    name or number, or is "all" for repeats. `sensitivity_mv_per_g` converts channels in volts.

    `read_as` is "readings" or "vibration", for a time history that could be either. For a log of readings,
    `start` is the time of its first row, and `join` is "time" or "cycles".
    """

    columns: str | None = None
    quantity: str | None = None
    frequency_unit: str | None = None
    sweep: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    sample_rate_hz: float | None = None
    unit: str | None = None
    channels: str | None = None
    sensitivity_mv_per_g: float | None = None
    read_as: str | None = None
    start: str | None = None
    join: str | None = None


@dataclass(frozen=True)
class ManifestRow:
    """One row of a manifest. A row with no file places a sensor, or gives a step's readings."""

    path: Path | None
    labels: Labels
    options: ReadOptions
    readings: dict[ReadingHeading, float] = field(default_factory=dict)


_LABEL_KEYS = [each.name for each in fields(Labels)]
_OPTION_KEYS = [each.name for each in fields(ReadOptions)]
_KEYS = ["file", *_LABEL_KEYS, *_OPTION_KEYS]


def read_manifest(path: Path, warn: Callable[[str], None]) -> list[ManifestRow] | None:
    """None if the file is not a manifest."""
    with naming(path):
        is_table = path.suffix.lower() in (".csv", ".txt", ".tsv", *WORKBOOK_SUFFIXES)
        if path.stat().st_size > MAX_MANIFEST_MB * 1e6 or not is_table:
            return None
        rows = read_rows(path, _is_header)
        if not rows:
            return None
        headings = rows[0][1]
        keys = [column_key(cell) for cell in headings]
        if "file" not in keys and not _is_header_of_readings(headings):
            raise InputError("a manifest needs the columns file, sensor and step. Add the column file.")
        if "file" not in keys and not _has_a_row_a_step(rows[1:], keys.index("step")):
            return None
        readings = _reading_columns(headings, [cells for _, cells in rows[1:]])
        keys = [cell if cell in readings else key for cell, key in zip(headings, keys, strict=True)]
        used = [*_KEYS, *readings]
        if twice := [key for key in used if keys.count(key) > 1]:
            raise InputError(f"it has two columns named {twice[0]}. Remove one.")
        if unknown := [cell for cell, key in zip(headings, keys, strict=True) if cell and key not in used]:
            warn(f"{path.name}: these columns are not used: {listed(unknown)}.")
        records = _records(rows[1:], keys, used)
        numbers = [record.get(key, "") for _, record in records for key in (*_NUMBERS, *readings)]
        dialect = number_style(numbers, None, advice="Add a 0 after decimals, or take the comma out.")
        listings = [_listing(line, record, readings, path.parent, dialect) for line, record in records]
        if not any(listing.path or listing.readings for listing in listings):
            raise InputError("it lists no files. Add a row for each.")
        return listings


def reading_values(cells: Mapping[ReadingHeading, str], dialect: Dialect) -> dict[ReadingHeading, float]:
    values = {}
    for heading, text in cells.items():
        number = dialect.number(text.removesuffix(heading.unit).strip())
        if number is None or math.isinf(number):
            raise InputError(f"{heading.name} is {text!r}, which is not a number. Correct or empty it.")
        if not math.isnan(number):
            values[heading] = number
    return values


def _reading_columns(headings: list[str], rows: list[list[str]]) -> dict[str, ReadingHeading]:
    """A column such as `Notes (optional)` has no numbers."""
    return {
        cell: heading
        for index, cell in enumerate(headings)
        if column_key(cell) not in _KEYS
        and (heading := reading_heading(cell))
        and any(_STARTS_AS_NUMBER.match(row[index]) for row in rows if index < len(row))
    }


def _is_header_of_readings(cells: list[str]) -> bool:
    """Steps with their readings, and neither a time nor a frequency."""
    keys = [column_key(cell) for cell in cells]
    if "step" not in keys or any(_AXIS.match(key) or key in ("sensor", "repeat") for key in keys):
        return False
    headings = [reading_heading(cell) for cell, key in zip(cells, keys, strict=True) if key not in _KEYS]
    return any(heading and reading_kind(heading.name, heading.unit) != "other" for heading in headings)


def _has_a_row_a_step(rows: list[tuple[int, list[str]]], column: int) -> bool:
    """A log has many, and some loggers number their rows under that heading."""
    steps = [cells[column] for _, cells in rows if any(cells[column : column + 1])]
    return len(set(steps)) == len(steps) <= _MOST_TYPED_STEPS


def typed_values(texts: dict[str, str], dialect: Dialect) -> dict[str, Any]:
    values: dict[str, Any] = dict(texts)
    for key, text in texts.items():
        if key in FLAGS:
            values[key] = flag(text, key)
        elif key in _NUMBERS:
            number = dialect.number(re.sub(rf"(?i) ?{_UNIT_AFTER_NUMBER.get(key, '')}$", "", text))
            if (
                number is None
                or abs(number) == float("inf")
                or (key in COUNTS and (number % 1 or number < 0))
            ):
                raise InputError(f"{key} is {text!r}, which is not a number of that kind. Correct it.")
            values[key] = None if number != number else int(number) if key in COUNTS else number
    return values


def _is_header(cells: list[str]) -> bool:
    keys = {column_key(cell) for cell in cells}
    if "file" in keys:
        return len(keys & set(_KEYS)) > 1 or cells == ["file"]
    # A table of measurements may have these two as well.
    is_manifest = {"sensor", "step"} <= keys and not any(map(_AXIS.match, keys))
    return is_manifest or _is_header_of_readings(cells)


def _records(
    rows: Iterable[tuple[int, list[str]]], keys: list[str], used: Sequence[str]
) -> list[tuple[int, dict[str, str]]]:
    records = []
    for line, cells in rows:
        if not any(cells) or cells[0].startswith("# ") or _is_header(cells):
            continue
        if any(cells[len(keys) :]):
            raise InputError(
                f"line {line} has more cells than the headings. Put quotes round text with commas."
            )
        record = {
            key: cell if key == "file" else clean_name(cell)
            for key, cell in zip(keys, cells, strict=False)
            if cell and key in used
        }
        if len(cells) < len(keys) and {"sensor", "step"} & set(keys[len(cells) :]) and "file" in record:
            raise InputError(f"line {line} has {len(cells)} of {len(keys)} cells. Complete or delete it.")
        records.append((line, record))
    return records


def _listing(
    line: int, record: dict[str, str], readings: dict[str, ReadingHeading], folder: Path, dialect: Dialect
) -> ManifestRow:
    try:
        values = typed_values(record, dialect)
        read = reading_values({readings[key]: record[key] for key in readings if key in record}, dialect)
        is_of_step = "step" in record and "sensor" not in record and bool(readings)
        if not ("file" in record or is_of_step or {"sensor", "position_m"} <= record.keys()):
            raise InputError("it names no file. Add one, or delete the row.")
        path = _located(folder, record["file"]) if "file" in record else None
    except InputError as error:
        raise InputError(f"line {line}: {error}") from error
    labels = Labels(**{key: values[key] for key in _LABEL_KEYS if key in values})
    return ManifestRow(
        path, labels, ReadOptions(**{key: values[key] for key in _OPTION_KEYS if key in values}), read
    )


def _located(folder: Path, name: str) -> Path:
    """A manifest from Windows has backslashes, and may differ from the files in letter case."""
    name = name.replace("\\", "/").replace("\0", "")
    if (path := folder / name).is_file():
        return path
    path = folder
    for part in Path(name).parts:
        if not (path / part).exists() and path.is_dir():
            alike = [entry.name for entry in path.iterdir() if _folded(entry.name) == _folded(part)]
            part = alike[0] if len(alike) == 1 else part
        path /= part
    if not path.is_file():
        raise InputError(f"there is no file {path}. Give its path from the manifest's folder.")
    return path


def _folded(name: str) -> str:
    return clean_name(name).casefold()
