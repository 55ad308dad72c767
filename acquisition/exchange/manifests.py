"""Lists of files to import, with their labels and reading options."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from ..errors import InputError
from .files import listed, naming
from .labels import COUNTS, FLAGS, Labels, clean_name, column_key, flag
from .tables import WORKBOOK_SUFFIXES, Dialect, number_style, read_rows

MAX_MANIFEST_MB = 20
_NUMBERS = ("load_kn", "temperature_c", "position_m", "sample_rate_hz", "sensitivity_mv_per_g")
_NUMBERS += ("planned_load_kn", *COUNTS)
_UNIT_AFTER_NUMBER = {
    "load_kn": "kn",
    "planned_load_kn": "kn",
    "temperature_c": "(°|deg)? ?c",
    "position_m": "m",
    "sample_rate_hz": "hz",
}


@dataclass(frozen=True)
class ReadOptions:
    """What a file does not say itself. Each is a command option and a manifest column."""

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


@dataclass(frozen=True)
class Listing:
    """One row of a manifest. A row with no file only places a sensor."""

    path: Path | None
    labels: Labels
    options: ReadOptions


_LABEL_KEYS = [field.name for field in fields(Labels)]
_OPTION_KEYS = [field.name for field in fields(ReadOptions)]
_KEYS = ["file", *_LABEL_KEYS, *_OPTION_KEYS]


def read_manifest(path: Path, warn: Callable[[str], None]) -> list[Listing] | None:
    """None if the file is not a manifest."""
    with naming(path):
        is_table = path.suffix.lower() in (".csv", ".txt", ".tsv", *WORKBOOK_SUFFIXES)
        if path.stat().st_size > MAX_MANIFEST_MB * 1e6 or not is_table:
            return None
        rows = read_rows(path, _is_header)
        if not rows:
            return None
        keys = [column_key(cell) for cell in rows[0][1]]
        if "file" not in keys:
            raise InputError("a manifest needs the columns file, sensor and step. Add the column file.")
        if twice := [key for key in _KEYS if keys.count(key) > 1]:
            raise InputError(f"it has two columns named {twice[0]}. Remove one.")
        if unknown := [cell for cell, key in zip(rows[0][1], keys, strict=True) if cell and key not in _KEYS]:
            warn(f"{path.name}: these columns are not used: {listed(unknown)}.")
        records = _records(rows[1:], keys)
        numbers = [record.get(key, "") for _, record in records for key in _NUMBERS]
        dialect = number_style(numbers, None, advice="Add a 0 after decimals, or take the comma out.")
        listings = [_listing(line, record, path.parent, dialect) for line, record in records]
        if not any(listing.path for listing in listings):
            raise InputError("it lists no files. Add a row for each.")
        return listings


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
    return {"sensor", "step"} <= keys and not any(re.match(r"f$|f_|freq|time", key) for key in keys)


def _records(rows: Iterable[tuple[int, list[str]]], keys: list[str]) -> list[tuple[int, dict[str, str]]]:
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
            if cell and key in _KEYS
        }
        if len(cells) < len(keys) and {"sensor", "step"} & set(keys[len(cells) :]) and "file" in record:
            raise InputError(f"line {line} has {len(cells)} of {len(keys)} cells. Complete or delete it.")
        records.append((line, record))
    return records


def _listing(line: int, record: dict[str, str], folder: Path, dialect: Dialect) -> Listing:
    try:
        values = typed_values(record, dialect)
        if "file" not in record and not {"sensor", "position_m"} <= record.keys():
            raise InputError("it names no file. Add one, or delete the row.")
        path = _located(folder, record["file"]) if "file" in record else None
    except InputError as error:
        raise InputError(f"line {line}: {error}") from error
    labels = Labels(**{key: values[key] for key in _LABEL_KEYS if key in values})
    return Listing(path, labels, ReadOptions(**{key: values[key] for key in _OPTION_KEYS if key in values}))


def _located(folder: Path, name: str) -> Path:
    """A manifest from Windows has backslashes, and may differ from the files in letter case."""
    path = folder
    for part in Path(name.replace("\\", "/").replace("\0", "")).parts:
        if not (path / part).exists() and path.is_dir():
            alike = [entry.name for entry in path.iterdir() if _folded(entry.name) == _folded(part)]
            part = alike[0] if len(alike) == 1 else part
        path /= part
    if not path.is_file():
        raise InputError(f"there is no file {path}. Give its path from the manifest's folder.")
    return path


def _folded(name: str) -> str:
    return clean_name(name).casefold()
