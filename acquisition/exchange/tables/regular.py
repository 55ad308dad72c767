"""The usual text file, one regular block of numbers, parsed at C speed."""

import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from ...errors import InputError
from .blocks import MAX_TEXT_ROWS, Table, TableBuilder, opens_block, value_of
from .dialect import Dialect, split_line

MAX_LINE_LENGTH = 1_000_000
PIECE_LENGTH = 2**23
_MAX_FOOTER_LINES = 20


def lines_of(text: str, start: int = 0) -> Iterator[str]:
    while start < len(text):
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        if end - start > MAX_LINE_LENGTH:
            raise InputError(f"it has a line of over {MAX_LINE_LENGTH:,} characters. Is it the right file?")
        yield text[start:end]
        start = end + 1


def cells_of(line: str, dialect: Dialect) -> list[str]:
    if (dialect.separator, dialect.decimal) == (" ", ","):
        # A comma beside a space marks no decimals.
        line = re.sub(r", | ,(?!\d)", " ", line)
    return split_line(line.replace("\r", ""), dialect.separator)


def single_table(text: str, dialect: Dialect) -> list[Table]:
    """Empty if the file is irregular."""
    if not (opening := first_block(text, dialect)):
        return []
    block, start, line = opening
    end, footer = footer_of(text, start, dialect)
    pieces = []
    # Some megabytes at a time, so that a large file is not held several times over.
    while start < end:
        stop = text.find("\n", start + PIECE_LENGTH, end) + 1 or end
        if not (parsed := parse_rows(text[start:stop].encode(), block, line)):
            return []
        piece, line = parsed
        pieces.append(piece)
        start = stop
    table = Table.stacked(pieces)
    return [replace(table, footer=footer)] if len(table.lines) else []


def first_block(text: str, dialect: Dialect) -> tuple[TableBuilder, int, int] | None:
    """The block that the first row of numbers opens, with that row's place in the text and its line."""
    header: list[list[str]] = []
    start = 0
    for number, line in enumerate(itertools.islice(lines_of(text), MAX_TEXT_ROWS), 1):
        cells = cells_of(line, dialect)
        if opens_block(cells, [value_of(cell, dialect) for cell in cells], header):
            return TableBuilder("", header, cells, dialect), start, number
        header += [cells] if any(cells) else []
        start += len(line) + 1
    return None


def footer_of(text: str, start: int, dialect: Dialect) -> tuple[int, list[list[str]]]:
    """Where the numbers end, and the last few rows after them, such as END."""
    end, footer = len(text), []
    for _ in range(_MAX_FOOTER_LINES):
        line_start = text.rfind("\n", start, end - 1) + 1
        line = text[line_start:end].rstrip("\n")
        if line_start <= start or re.search(r"\d", line):
            break
        footer += [cells] if any(cells := cells_of(line, dialect)) else []
        end = line_start
    return end, footer[::-1]


def parse_rows(data: bytes, block: TableBuilder, first_line: int) -> tuple[Table, int] | None:
    """The rows as a table and the number of the line after them, or None if one does not fit the block."""
    if (parsed := _parsed(data, block)) is None:
        return None
    dialect = block.dialect
    values = np.empty((block.width, parsed.num_rows))
    words, flaws = {}, {}
    for column, chunks in enumerate(parsed.columns):
        if column in block.words:
            coded = chunks.combine_chunks()
            texts = np.array([text.strip() for text in coded.dictionary.to_pylist()], dtype=object)
            is_named = column in block.named
            if not is_named and any(dialect.number(text) is not None for text in texts[1:4]):
                return None
            codes = np.from_dlpack(coded.indices).astype(np.intp)
            words[column] = texts.take(codes)
            values[column] = (
                np.array([*map(dialect.number, texts)], float).take(codes) if is_named else np.nan
            )
            if (is_text := np.isnan(values[column])).any():
                row = int(np.argmax(is_text))
                flaws[column] = (first_line + row, words[column][row])
        elif chunks.null_count:
            values[column] = chunks.to_numpy()
        else:
            np.concatenate([np.from_dlpack(chunk) for chunk in chunks.chunks], out=values[column])
    next_line = first_line + parsed.num_rows
    table = Table("", block.header, values, np.arange(first_line, next_line), words, flaws, dialect)
    is_blank = np.isnan(values[-1])
    if is_blank.any():
        is_blank = np.asarray(np.isnan(values).all(axis=0))
    return table.rows(~is_blank) if is_blank.any() else table, next_line


def _parsed(data: bytes, block: TableBuilder) -> pa.Table | None:
    dialect = block.dialect
    if dialect.grouping:
        return None
    if dialect.separator == " " and (b"  " in data or b"\n " in data or data.startswith(b" ")):
        data = b"".join(b" ".join(line.split()) + b"\n" for line in io.BytesIO(data))
    names = [str(column) for column in range(block.width)]
    word = pa.dictionary(pa.int32(), pa.string())
    types = {name: word if column in block.words else pa.float64() for column, name in enumerate(names)}
    try:
        return arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=len(data) > 2**22),
            arrow_csv.ParseOptions(delimiter=dialect.separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=types, decimal_point=dialect.decimal, null_values=[""]),
        )
    except pa.ArrowInvalid:
        return None
