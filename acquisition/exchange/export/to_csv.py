"""One row a point, with the columns that `import` needs to rebuild the run."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from ...quantities import QUANTITY_UNITS
from ...records import Recording
from ...storage.ahead import reading_ahead
from ..exported import CONTENTS_HEADING
from ..text import defused
from .contents import Contents, Tables, channel_headings, headings_of

_BATCH_SWEEPS = 256
# Arrow turns numbers into text without the interpreter.
_THREADS = 2
# The cells that begin every row, the columns of numbers, and which rows were measured if not all.
_Block = tuple[bytes, Iterable[NDArray[np.floating]], Any]


def csv_writers(out: Path, contents: Contents, tables: Tables) -> dict[Path, Callable[[BinaryIO], None]]:
    """The first table goes to `out`, and the others beside it."""
    writers: dict[str, Callable[[BinaryIO], None]] = {}
    if contents.sweeps:
        writers["impedance"] = partial(_write_sweeps, contents)
    for index, recordings in enumerate(contents.by_channels(), 1):
        writers["vibration" if index == 1 else f"vibration_{index}"] = partial(
            _write_recordings, contents, recordings
        )
    if contents.log:
        writers["readings"] = partial(_write_log, contents)
    writers |= {name: partial(_write_table, rows) for name, rows in tables.items()}
    writers["contents"] = partial(_write_table, [{CONTENTS_HEADING: name} for name in list(writers)[1:]])
    return {
        out.with_stem(f"{out.stem}_{name}") if index else out: write
        for index, (name, write) in enumerate(writers.items())
    }


def _write_sweeps(contents: Contents, file: BinaryIO) -> None:
    labels = contents.labels(contents.sweeps)
    names = [name for name in QUANTITY_UNITS if any(name in sweep.quantities for sweep in contents.sweeps)]
    prefixes = [_line(row.values()) for row in labels]
    _write_heading(file, [*labels[0], "frequency_hz", *names], prefixes)

    def blocks() -> Iterator[_Block]:
        for prefix, (grid_hz, quantities, is_measured) in zip(prefixes, _each_sweep(contents), strict=True):
            blank = np.full(len(grid_hz), np.nan)
            yield prefix, [grid_hz, *(quantities.get(name, blank) for name in names)], is_measured

    _write_blocks(file, blocks())


def _each_sweep(contents: Contents) -> Iterator[tuple[Any, dict[str, NDArray[np.float64]], Any]]:
    """Loads a batch at a time, as each look into the run file has a cost."""
    for start in range(0, len(contents.sweeps), _BATCH_SWEEPS):
        batch = Contents(contents.run, contents.sweeps[start : start + _BATCH_SWEEPS], [])
        loaded = {}
        for sweeps in batch.by_grid():
            frequency_hz, quantities = batch.quantities(sweeps)
            is_measured = batch.is_measured(sweeps)
            for index, sweep in enumerate(sweeps):
                loaded[sweep.sequence] = (
                    frequency_hz,
                    {name: values[index] for name, values in quantities.items()},
                    None if is_measured is None else is_measured[index],
                )
        yield from (loaded[sweep.sequence] for sweep in batch.sweeps)


def _write_recordings(contents: Contents, recordings: list[Recording], file: BinaryIO) -> None:
    labels = contents.labels(recordings)
    prefixes = [_line(row.values()) for row in labels]
    _write_heading(file, [*labels[0], *channel_headings(recordings[0])], prefixes)
    pairs = zip(prefixes, recordings, strict=True)
    _write_blocks(file, ((prefix, block, None) for prefix, each in pairs for block in contents.blocks(each)))


def _write_log(contents: Contents, file: BinaryIO) -> None:
    mark = {"simulated": "yes"} if contents.run.simulated else {}
    blocks = [(_line([step, *mark.values()]), columns, None) for step, columns in contents.log_by_step()]
    _write_heading(file, ["step", *mark, *contents.log_columns], [prefix for prefix, _, _ in blocks])
    _write_blocks(file, blocks)


def _write_table(rows: list[dict[str, Any]], file: BinaryIO) -> None:
    headings = headings_of(rows)
    lines = [_line(row.get(key) for key in headings) for row in rows]
    _write_heading(file, headings, lines)
    file.writelines(line + b"\n" for line in lines)


def _write_heading(file: BinaryIO, headings: list[str], texts: list[bytes]) -> None:
    line = _line(headings)
    # Excel needs this mark to read UTF-8. Plain scripts trip over it, so it is there only where needed.
    mark = b"" if all(text.isascii() for text in (line, *texts)) else "\ufeff".encode()
    file.write(mark + line + b"\n")


def _line(cells: Iterable[Any]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(defused(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue().removesuffix("\r\n").encode()


def _write_blocks(file: BinaryIO, blocks: Iterable[_Block]) -> None:
    with reading_ahead(_rows_text, blocks, 2 * _THREADS, _THREADS) as texts:
        for _, text in texts:
            file.writelines(text.result())


def _rows_text(block: _Block) -> list[bytes]:
    """Past the first column, a cell that was not measured is empty, and an invalid one is nan."""
    prefix, columns, is_measured = block
    bits = None if is_measured is None else pa.py_buffer(np.packbits(is_measured, bitorder="little"))
    arrays = [
        pa.Array.from_buffers(
            pa.float64(),
            len(values),
            [bits if index else None, pa.py_buffer(np.ascontiguousarray(values, float))],
        )
        for index, values in enumerate(columns)
    ]
    numbers = io.BytesIO()
    table = pa.Table.from_arrays(arrays, names=[""] * len(arrays))
    arrow_csv.write_csv(table, numbers, arrow_csv.WriteOptions(include_header=False, batch_size=8192))
    return [prefix, b",", numbers.getvalue()[:-1].replace(b"\n", b"\n" + prefix + b","), b"\n"]
