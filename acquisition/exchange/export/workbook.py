"""Writes sheets of millions of cells. XlsxWriter makes the empty workbook, as it is slow with each cell."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, cycle, islice
from typing import Any, BinaryIO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import xlsxwriter
from numpy.typing import NDArray
from xlsxwriter.utility import xl_col_to_name, xl_range

from ...storage.ahead import reading_ahead

SHEET_COLUMNS = 16_384
_SHEET_ROWS, _NAME_LENGTH, _TEXT_LENGTH = 1_048_576, 31, 32_767
_CELLS_AT_ONCE = 2**15
# More might pass the 2 GB of a plain zip entry.
_MANY_CELLS = 10_000_000
_NOT_FINITE = re.compile(r'<c r="\w+"><v>-?(NAN|INF)</v></c>')
# What XML cannot hold is written as _xHHHH_, and so is the first letter of text that looks like that.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")
NO_NUMBERS = np.empty((1, 0))

# Rows that begin with the same cells of any kind, and go on with numbers: [row, column].
Block = tuple[Sequence[Any], NDArray[np.floating]]


@dataclass(frozen=True)
class SheetContent:
    """Rows past the end of a sheet go on in the next, under the `header` again."""

    name: str
    header: Sequence[Sequence[str]]
    row_count: int
    blocks: Iterable[Block]


def write_workbook(contents: Sequence[SheetContent], file: BinaryIO) -> None:
    frame, sheets = io.BytesIO(), {}
    with xlsxwriter.Workbook(frame, {"in_memory": True}) as book:
        for content in contents:
            header, room = content.header, _SHEET_ROWS - len(content.header)
            rows = _rows(content.blocks, cycle(range(len(header) + 1, _SHEET_ROWS + 1)))
            for start in range(0, content.row_count, room):
                sheet = book.add_worksheet(_free_name(book, content.name))
                sheet.freeze_panes(len(header), 0)
                sheet.set_column(0, len(header[-1]) - 1, 16)
                top = _rows([(cells, NO_NUMBERS) for cells in header], iter(range(1, len(header) + 1)))
                shape = len(header) + min(room, content.row_count - start), len(header[-1])
                sheets[f"xl/worksheets/sheet{len(sheets) + 1}.xml"] = chain(top, islice(rows, room)), shape
    # The usual level takes several times as long, for a file that is a sixth smaller.
    with ZipFile(frame) as empty, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as filled:
        for name in empty.namelist():
            if name in sheets:
                _fill_sheet(filled, name, empty.read(name).decode(), *sheets[name])
            else:
                filled.writestr(name, empty.read(name))


def _fill_sheet(archive: ZipFile, name: str, empty: str, rows: Iterator[str], shape: tuple[int, int]) -> None:
    extent = xl_range(0, 0, shape[0] - 1, shape[1] - 1)
    opening, ending = empty.replace('<dimension ref="A1"', f'<dimension ref="{extent}"').split("<sheetData/>")
    middle = iter(lambda: "".join(islice(rows, _CELLS_AT_ONCE // shape[1])), "")
    texts = chain([opening, "<sheetData>"], middle, ["</sheetData>", ending])
    with (
        archive.open(name, "w", force_zip64=math.prod(shape) > _MANY_CELLS) as entry,
        reading_ahead(entry.write, map(str.encode, texts)) as writes,
    ):
        for _, written in writes:
            written.result()


def _rows(blocks: Iterable[Block], row_numbers: Iterator[int]) -> Iterator[str]:
    for cells, numbers in blocks:
        same = [_cell(xl_col_to_name(column), cell) for column, cell in enumerate(cells)]
        columns = map(xl_col_to_name, range(len(cells), len(cells) + numbers.shape[1]))
        # No text has a NUL, so that can stand for the row's number.
        own = [f'<c r="{column}\0"><v>%.16G</v></c>' for column in columns]
        template = f'<row r="\0">{"".join(same).replace("%", "%%")}{"".join(own)}</row>'
        is_finite = np.isfinite(numbers).all()
        for values in numbers:
            text = template.replace("\0", str(next(row_numbers))) % tuple(values.tolist())
            yield text if is_finite else _NOT_FINITE.sub("", text)


def _cell(column: str, value: Any) -> str:
    """Text stays text: it never becomes a formula or a link."""
    if isinstance(value, str):
        text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(value[:_TEXT_LENGTH]))
        return f'<c r="{column}\0" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
    if isinstance(value, bool):
        return f'<c r="{column}\0" t="b"><v>{value:d}</v></c>'
    return f'<c r="{column}\0"><v>{value:.16G}</v></c>' if value is not None and math.isfinite(value) else ""


def _free_name(book: Any, wanted: str) -> str:
    taken = {sheet.name.lower() for sheet in book.worksheets()}
    stem = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", "_", wanted)
    suffixes = ["", *(f" ({number})" for number in range(2, len(taken) + 2))]
    return next(
        name for end in suffixes if (name := stem[: _NAME_LENGTH - len(end)] + end).lower() not in taken
    )
