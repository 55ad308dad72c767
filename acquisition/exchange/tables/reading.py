"""Opens text files and workbooks as tables."""

import csv
import itertools
import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineWorkbook

from ...errors import InputError
from ..files import check_size, library_errors
from ..text import open_text, read_text
from . import regular
from .blocks import Cell, Row, Table, find_tables, text_of
from .dialect import Dialect, detect_dialect, number_style
from .regular import cells_of, first_block, footer_of, lines_of, parse_rows, single_table
from .together import UnparsedTable
from .turned import turned_tables

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_TEXT_MB = 1500
MAX_WORKBOOK_MB = 200
_SAMPLE_LINES = 23


class IrregularTableError(Exception):
    """The file is not one regular block of numbers, and so cannot be read in pieces."""


def read_tables(path: Path, sheet: str | None = None, decimal: str | None = None) -> list[Table]:
    """Every block of numbers at `path`, in order: of one `sheet` and with this `decimal` mark, if given."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        tables = []
        for name, rows in _sheets(path, sheet):
            texts = [cell for row in rows[:200] for cell in row if isinstance(cell, str)]
            dialect = number_style(texts, decimal)
            turned = turned_tables(enumerate(rows, 1), dialect, name)
            tables += turned or find_tables(enumerate(rows, 1), dialect, name)
    else:
        text, dialect = _text_and_dialect(path, decimal)
        tables = (
            _turned(text, dialect)
            or single_table(text, dialect)
            or find_tables(_rows(text, dialect), dialect)
        )
    if not tables:
        raise InputError("it holds no table of numbers. Is it the right file?")
    return tables


def read_unparsed(path: Path, decimal: str | None = None) -> UnparsedTable | None:
    """For `parse_together`. None unless the text file at `path` opens with a block of numbers.

    `decimal` is the decimal mark, where the numbers leave it open.
    """
    text, dialect = _text_and_dialect(path, decimal)
    if _turned(text, dialect) or not (opening := first_block(text, dialect)):
        return None
    block, start, line = opening
    end, footer = footer_of(text, start, dialect)
    return UnparsedTable(block, text[start:end].encode(), line, footer)


def _text_and_dialect(path: Path, decimal: str | None) -> tuple[str, Dialect]:
    text = read_table_text(path)
    dialect = detect_dialect(_sample(text), decimal)
    refuse_cut_number(text, dialect)
    return text, dialect


def read_pieces(path: Path, decimal: str | None = None) -> Generator[Table]:
    """The one block of the text file at `path`, some megabytes at a time. Each piece has the header.

    `decimal` is the decimal mark, where the numbers leave it open.
    """
    check_size(path, MAX_TEXT_MB)
    try:
        with open_text(path) as file:
            texts = iter(lambda: file.read(regular.PIECE_LENGTH) + file.readline(regular.MAX_LINE_LENGTH), "")
            yield from _pieces(texts, decimal)
    except UnicodeError as error:
        raise IrregularTableError from error


def _pieces(texts: Iterator[str], decimal: str | None) -> Iterator[Table]:
    text = next(texts, "")
    dialect = detect_dialect(_sample(text), decimal)
    opening = first_block(text, dialect)
    if not opening or _turned(text, dialect):
        raise IrregularTableError
    block, start, line = opening
    for following in itertools.chain(texts, [""]):
        end, footer = (len(text), []) if following else footer_of(text, start, dialect)
        if not following:
            refuse_cut_number(text[start:], dialect, line)
        parsed = parse_rows(text[start:end].encode(), block, line)
        if not parsed or not len(parsed[0].lines) or (following and not text.endswith("\n")):
            raise IrregularTableError
        yield replace(parsed[0], footer=footer)
        text, start, line = following, 0, parsed[1]


def _turned(text: str, dialect: Dialect) -> list[Table]:
    return turned_tables(_rows(text, dialect), dialect)


def read_rows(path: Path, is_header: Callable[[list[str]], bool]) -> list[tuple[int, list[str]]]:
    """The rows of text at `path` with their line numbers, from the first that `is_header` accepts.

    Empty if there is no such row near the top.
    """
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
    lines = (line.replace("\r", "") + "\n" for line in lines_of(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)


def read_table_text(path: Path) -> str:
    """The text at `path`, in lines that end with LF or CRLF. A file past the size limit is refused."""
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


def _rows(text: str, dialect: Dialect) -> Iterator[Row]:
    return enumerate((cells_of(line, dialect) for line in lines_of(text)), 1)


def _sample(text: str) -> list[str]:
    """The text at the top, and lines from all over the file."""
    if len(text) < 4000:
        return text.splitlines()
    starts = (text.find("\n", len(text) * part // _SAMPLE_LINES) + 1 for part in range(_SAMPLE_LINES))
    titles = [line for line in text[:4000].split("\n", 40)[:-1] if line[:1].isalpha() or line[:1] in '"#']
    lines = [*titles, *(next(lines_of(text, start), "") for start in starts)]
    return [line.replace("\r", "") for line in lines]


def refuse_cut_number(text: str, dialect: Dialect, first_line: int = 1) -> None:
    """Where all rows write their last number alike, a shorter one with no line end after it was cut.

    `text` is the end of a file in this `dialect`, from its line `first_line` on.
    """
    if text[-1:].isspace():
        return
    ends = [cells[-1] for line in text[-2000:].splitlines()[1:] if (cells := cells_of(line, dialect))]
    shapes = [re.sub(r"^[+-]?0*", "", re.sub(r"\d", "0", end)).replace("-", "+") for end in ends]
    if len(shapes) > 8 and len(set(shapes[:-1])) == 1 and shapes[0].startswith(shapes[-1]):
        # Spreadsheets drop trailing zeros, so plain decimals may be a digit or two short.
        is_short = len(shapes[0]) - len(shapes[-1]) > (0 if "e" in shapes[0].lower() else 2)
        if is_short and dialect.number(ends[0]) is not None:
            line = first_line + text.count("\n")
            raise InputError(
                f"line {line} stops at {ends[-1]!r}, in the middle of a number, so the file is cut. Copy it "
                "again, or delete that line."
            )
