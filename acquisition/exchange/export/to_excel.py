"""A workbook with the results first, then a sheet for each sensor and each set of channels."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO

import numpy as np
import xlsxwriter

from ...errors import InputError
from ...records import Recording, Sweep
from ..labels import SIMULATED_TITLE
from .contents import Contents, Tables, channel_headings, headings_of

MAX_CELLS = 50_000_000
_SHEET_ROWS, _SHEET_COLUMNS, _NAME_LENGTH = 1_048_576, 16_384, 31
Rows = Iterable[Sequence[Any]]


def check_excel(contents: Contents, value_count: int) -> None:
    widths = [1 + len(sweeps) * len(sweeps[0].quantities) for sweeps in contents.by_grid()]
    if value_count > MAX_CELLS or max(widths, default=0) > _SHEET_COLUMNS:
        raise InputError(
            f"The run is too large for a workbook ({value_count:,} values; the limits are {MAX_CELLS:,}, and "
            f"{_SHEET_COLUMNS:,} columns for a sensor). "
            "Export to .csv, or less of it with --sensor or --results-only."
        )


def write_excel(contents: Contents, tables: Tables, file: BinaryIO) -> None:
    title = [[SIMULATED_TITLE]] if contents.run.simulated else []
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        for name, rows in tables.items():
            headings = headings_of(rows)
            _add_sheets(book, name, [headings], ([row.get(key) for key in headings] for row in rows))
        if contents.log:
            columns = [contents.log.step, *contents.log_columns.values()]
            _add_sheets(
                book, "readings", [*title, ["step", *contents.log_columns]], zip(*columns, strict=True)
            )
        for sweeps in contents.by_grid():
            header, points = _sensor_table(contents, sweeps)
            _add_sheets(book, f"sensor {sweeps[0].sensor}", title + header, points)
        for recordings in contents.by_channels():
            labels = contents.labels(recordings)
            header = [[*labels[0], *channel_headings(recordings[0])]]
            _add_sheets(book, "vibration", header, _sample_rows(contents, recordings, labels))


def _sensor_table(contents: Contents, sweeps: list[Sweep]) -> tuple[list[list[str]], Rows]:
    frequency_hz, quantities = contents.quantities(sweeps)
    has_repeats = any(sweep.repeat for sweep in sweeps)
    names = [f"{sweep.step}, repeat {sweep.repeat}" if has_repeats else sweep.step for sweep in sweeps]
    header = [
        ["", *(name for name in names for _ in quantities)],
        ["frequency_hz", *list(quantities) * len(sweeps)],
    ]
    columns = np.stack(list(quantities.values()), axis=1).reshape(-1, len(frequency_hz))
    return header, (
        [frequency, *values.tolist()]
        for frequency, values in zip(frequency_hz.tolist(), columns.T, strict=True)
    )


def _sample_rows(
    contents: Contents, recordings: list[Recording], labels: list[dict[str, Any]]
) -> Iterator[list[Any]]:
    for recording, row in zip(recordings, labels, strict=True):
        for block in contents.blocks(recording):
            yield from ([*row.values(), *samples] for samples in block.T.tolist())


def _add_sheets(book: Any, name: str, header: Sequence[Sequence[str]], rows: Rows) -> None:
    """Rows past the end of a sheet go on in the next."""
    rows = iter(rows)
    for first in rows:
        sheet = book.add_worksheet(_free_name(book, name))
        sheet.freeze_panes(len(header), 0)
        sheet.set_column(0, len(header[-1]) - 1, 16)
        write_number = sheet.write_number
        for row, cells in enumerate(islice(chain(header, [first], rows), _SHEET_ROWS)):
            for column, cell in enumerate(cells):
                if isinstance(cell, str):
                    # Never the general `write`, which makes formulas and links of text.
                    sheet.write_string(row, column, cell)
                elif isinstance(cell, bool):
                    sheet.write_boolean(row, column, cell)
                elif cell is not None and math.isfinite(cell):
                    write_number(row, column, cell)


def _free_name(book: Any, wanted: str) -> str:
    taken = {sheet.name.lower() for sheet in book.worksheets()}
    stem = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", "_", wanted)
    suffixes = ["", *(f" ({number})" for number in range(2, len(taken) + 2))]
    return next(
        name for end in suffixes if (name := stem[: _NAME_LENGTH - len(end)] + end).lower() not in taken
    )
