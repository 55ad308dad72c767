"""Opens text files and workbooks as tables."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv
from python_calamine import CalamineWorkbook

from ...errors import InputError
from ..files import check_size, library_errors
from ..text import read_text
from .blocks import MAX_TEXT_ROWS, Block, Cell, Row, Table, find_tables, opens_block, text_of, value_of
from .dialect import Dialect, detect_dialect, number_style, split_line
from .turned import turned_tables

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_TEXT_MB = 1500
MAX_WORKBOOK_MB = 200
MAX_LINE_LENGTH = 1_000_000
_SAMPLE_LINES = 23
_PIECE_LENGTH = 2**24


def read_tables(path: Path, sheet: str | None = None, decimal: str | None = None) -> list[Table]:
    """Every block of numbers in the file, in order."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        tables = []
        for name, rows in _sheets(path, sheet):
            texts = [cell for row in rows[:200] for cell in row if isinstance(cell, str)]
            dialect = number_style(texts, decimal)
            turned = turned_tables(enumerate(rows, 1), dialect, name)
            tables += turned or find_tables(enumerate(rows, 1), dialect, name)
    else:
        text = read_table_text(path)
        dialect = detect_dialect(_sample(text), decimal)
        refuse_cut_number(text, dialect)
        tables = (
            turned_tables(_rows(text, dialect), dialect)
            or _single_table(text, dialect)
            or find_tables(_rows(text, dialect), dialect)
        )
    if not tables:
        raise InputError("it holds no table of numbers. Is it the right file?")
    return tables


def read_rows(path: Path, is_header: Callable[[list[str]], bool]) -> list[tuple[int, list[str]]]:
    """A table of text with its line numbers, from its headings on. Empty if they are not near the top."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        sheets = (rows for _, rows in _sheets(path, None))
        candidates = (enumerate(([text_of(cell) for cell in row] for row in rows), 1) for rows in sheets)
    else:
        text = read_table_text(path)
        candidates = [_quoted_rows(text, separator) for separator in ",;\t|"]
    for rows in candidates:
        if header := next((row for row in itertools.islice(rows, 50) if is_header(row[1])), None):
            return [header, *rows]
    return []


def _quoted_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = (line.replace("\r", "") + "\n" for line in _lines(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)


def read_table_text(path: Path) -> str:
    check_size(path, MAX_TEXT_MB)
    text = read_text(path)
    # Old loggers end with Ctrl-Z. Lines end with LF or CRLF, except on old Macs.
    return (text if "\n" in text else text.replace("\r", "\n")).removesuffix("\x1a")


def _sheets(path: Path, wanted: str | None) -> Iterator[tuple[str, list[list[Cell]]]]:
    check_size(path, MAX_WORKBOOK_MB)
    with library_errors("a workbook"), CalamineWorkbook.from_path(path) as book:
        names = [name for name in book.sheet_names if wanted is None or name.lower() == wanted.lower()]
        if not names:
            raise InputError(f"it has no sheet {wanted!r}. Its sheets are {', '.join(book.sheet_names)}.")
        for name in names:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            yield (
                name,
                [[_cell(c) for c in row] for row in rows],
            )


def _cell(value: object) -> Cell:
    return (
        float(value) if isinstance(value, int | float) and not isinstance(value, bool) else str(value).strip()
    )


def _lines(text: str, start: int = 0) -> Iterator[str]:
    while start < len(text):
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        if end - start > MAX_LINE_LENGTH:
            raise InputError(f"it has a line of over {MAX_LINE_LENGTH:,} characters. Is it the right file?")
        yield text[start:end]
        start = end + 1


def _cells(line: str, dialect: Dialect) -> list[str]:
    if (dialect.separator, dialect.decimal) == (" ", ","):
        # A comma beside a space marks no decimals.
        line = re.sub(r", | ,(?!\d)", " ", line)
    return split_line(line.replace("\r", ""), dialect.separator)


def _rows(text: str, dialect: Dialect) -> Iterator[Row]:
    return enumerate((_cells(line, dialect) for line in _lines(text)), 1)


def _sample(text: str) -> list[str]:
    """The text at the top, and lines from all over the file."""
    if len(text) < 4000:
        return text.splitlines()
    starts = (text.find("\n", len(text) * part // _SAMPLE_LINES) + 1 for part in range(_SAMPLE_LINES))
    titles = (line for line in itertools.islice(_lines(text), 40) if line[:1].isalpha() or line[:1] in '"#')
    lines = [*titles, *(next(_lines(text, start), "") for start in starts)]
    return [line.replace("\r", "") for line in lines]


def refuse_cut_number(text: str, dialect: Dialect) -> None:
    """Where all rows write their last number alike, a shorter one with no line end after it was cut."""
    if text[-1:].isspace():
        return
    ends = [cells[-1] for line in text[-2000:].splitlines()[1:] if (cells := _cells(line, dialect))]
    shapes = [re.sub(r"^[+-]?0*", "", re.sub(r"\d", "0", end)).replace("-", "+") for end in ends]
    if len(shapes) > 8 and len(set(shapes[:-1])) == 1 and shapes[0].startswith(shapes[-1]):
        # Spreadsheets drop trailing zeros, so plain decimals may be a digit or two short.
        is_short = len(shapes[0]) - len(shapes[-1]) > (0 if "e" in shapes[0].lower() else 2)
        if is_short and dialect.number(ends[0]) is not None:
            raise InputError(
                f"line {text.count(chr(10)) + 1} stops at {ends[-1]!r}, in the middle of a number, so the "
                "file is cut. Copy it again, or delete that line."
            )


def _single_table(text: str, dialect: Dialect) -> list[Table] | None:
    """The usual file, one regular block, parsed at C speed. Anything else is left to `find_tables`."""
    header: list[list[str]] = []
    start = 0
    for first_line, line in enumerate(itertools.islice(_lines(text), MAX_TEXT_ROWS), 1):
        cells = _cells(line, dialect)
        if opens_block(cells, [value_of(cell, dialect) for cell in cells], header):
            block = Block("", header, cells, dialect)
            end, footer = _footer(text, start, dialect)
            table = _as_table(_pieces(text, start, end), block, first_line, _line_count(text, start, end))
            return table and [replace(table, footer=footer)]
        header += [cells] if any(cells) else []
        start += len(line) + 1
    return None


def _footer(text: str, start: int, dialect: Dialect) -> tuple[int, list[list[str]]]:
    """Where the numbers end, and the last few rows after them, such as END."""
    end, footer = len(text), []
    for _ in range(20):
        line_start = text.rfind("\n", start, end - 1) + 1
        line = text[line_start:end].rstrip("\n")
        if line_start <= start or re.search(r"\d", line):
            break
        footer += [cells] if any(cells := _cells(line, dialect)) else []
        end = line_start
    return end, footer[::-1]


def _line_count(text: str, start: int, end: int) -> int:
    return text.count("\n", start, end - 1) + 1


def _pieces(text: str, start: int, end: int) -> Iterator[bytes]:
    """Whole lines, some megabytes at a time, so that a large file is not held several times over."""
    while start < end:
        stop = text.find("\n", start + _PIECE_LENGTH, end) + 1 or end
        yield text[start:stop].encode()
        start = stop


def _parsed(data: bytes, block: Block) -> pa.Table | None:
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


def _as_table(pieces: Iterable[bytes], block: Block, first_line: int, line_count: int) -> Table | None:
    dialect = block.dialect
    values = np.full((block.width, line_count), np.nan)
    words = {column: np.empty(line_count, object) for column in block.words}
    rows = slice(0, 0)
    for piece in pieces:
        parsed = _parsed(piece, block)
        if parsed is None or rows.stop + parsed.num_rows > line_count:
            return None
        rows = slice(rows.stop, rows.stop + parsed.num_rows)
        for column, chunks in enumerate(parsed.columns):
            if column in words:
                coded = chunks.combine_chunks()
                texts = np.array([text.strip() for text in coded.dictionary.to_pylist()], dtype=object)
                if column not in block.named and any(dialect.number(t) is not None for t in texts[1:4]):
                    return None
                codes = np.from_dlpack(coded.indices).astype(np.intp)
                words[column][rows] = texts.take(codes)
                if column in block.named:
                    values[column, rows] = np.array([dialect.number(text) for text in texts], float).take(
                        codes
                    )
            elif chunks.null_count:
                values[column, rows] = chunks.to_numpy()
            else:
                np.concatenate([np.from_dlpack(chunk) for chunk in chunks.chunks], out=values[column, rows])
    flaws = {
        column: (first_line, texts[0]) for column, texts in words.items() if np.isnan(values[column]).any()
    }
    lines = np.arange(first_line, first_line + line_count)
    if not (filled := ~np.isnan(values).all(axis=0)).all():
        values, lines = values[:, filled], lines[filled]
        words = {column: texts[filled] for column, texts in words.items()}
    return Table("", block.header, values, lines, words, flaws, dialect) if len(lines) else None
