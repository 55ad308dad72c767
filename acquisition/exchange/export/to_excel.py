"""A workbook with the results first, then a sheet for each sensor and each set of channels."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from ...errors import InputError
from ...records import Recording, Sweep
from ..labels import SIMULATED_TITLE
from .contents import Contents, Tables, channel_headings, headings_of
from .workbook import NO_NUMBERS, SHEET_COLUMNS, Block, SheetContent, write_workbook

MAX_CELLS = 50_000_000


def check_excel(contents: Contents, value_count: int) -> None:
    widths = [1 + len(sweeps) * len(sweeps[0].quantities) for sweeps in contents.by_grid()]
    if value_count > MAX_CELLS or max(widths, default=0) > SHEET_COLUMNS:
        raise InputError(
            f"The run is too large for a workbook ({value_count:,} values; the limits are {MAX_CELLS:,}, and "
            f"{SHEET_COLUMNS:,} columns for a sensor). "
            "Export to .csv, or less of it with --sensor or --results-only."
        )


def write_excel(contents: Contents, tables: Tables, file: BinaryIO) -> None:
    title = [[SIMULATED_TITLE]] if contents.run.simulated else []
    sheets = [_table_sheet(name, rows) for name, rows in tables.items()]
    if log := contents.log:
        header = [*title, ["step", *contents.log_columns]]
        blocks = (([step], np.transpose(columns)) for step, columns in contents.log_by_step())
        sheets.append(SheetContent("readings", header, log.step.size, blocks))
    sheets += [_sensor_sheet(contents, sweeps, title) for sweeps in contents.by_grid()]
    sheets += [_vibration_sheet(contents, recordings) for recordings in contents.by_channels()]
    write_workbook(sheets, file)


def _table_sheet(name: str, rows: list[dict[str, Any]]) -> SheetContent:
    headings = headings_of(rows)
    blocks = (([row.get(key) for key in headings], NO_NUMBERS) for row in rows)
    return SheetContent(name, [headings], len(rows), blocks)


def _sensor_sheet(contents: Contents, sweeps: list[Sweep], title: list[list[str]]) -> SheetContent:
    frequency_hz, quantities = contents.quantities(sweeps[:1])
    has_repeats = any(sweep.repeat for sweep in sweeps)
    names = [f"{sweep.step}, repeat {sweep.repeat}" if has_repeats else sweep.step for sweep in sweeps]
    header = [
        ["", *(name for name in names for _ in quantities)],
        ["frequency_hz", *list(quantities) * len(sweeps)],
    ]

    def points() -> Iterator[Block]:
        """Loaded when the sheet's turn comes."""
        values = np.stack(list(contents.quantities(sweeps)[1].values()), axis=1)
        yield [], np.vstack([frequency_hz, values.reshape(-1, len(frequency_hz))]).T

    return SheetContent(f"sensor {sweeps[0].sensor}", title + header, len(frequency_hz), points())


def _vibration_sheet(contents: Contents, recordings: list[Recording]) -> SheetContent:
    labels = contents.labels(recordings)
    blocks = (
        ([*row.values()], block.T)
        for recording, row in zip(recordings, labels, strict=True)
        for block in contents.blocks(recording)
    )
    header = [[*labels[0], *channel_headings(recordings[0])]]
    return SheetContent("vibration", header, sum(each.sample_count for each in recordings), blocks)
