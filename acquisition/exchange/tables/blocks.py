"""Sorts rows into blocks of numbers and the text around them."""

import math
import re
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from .dialect import COMMAS_TWICE, Dialect

# Workbooks give numbers as such; text files give only strings.
Cell = str | float
Row = tuple[int, Sequence[Cell]]

MAX_TEXT_ROWS = 10_000
_NAME_HEADING = re.compile(
    r"sensor|step|state|patch|specimen|condition|label|name|id|held|simulated|new_baseline", re.IGNORECASE
)
_FIRST_HEADING = re.compile(f"{_NAME_HEADING.pattern}|sample|test|run|sweep", re.IGNORECASE)
_CLOCK = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}|\d{1,2}:\d\d")
_COMMENT = re.compile(r"[#!%]|//")


@dataclass(frozen=True)
class Table:
    """One block of numbers in a file, with the text above and below it."""

    sheet: str
    # The rows of text since the block before: titles, settings, headings and units.
    header: list[list[str]]
    # [column, row], NaN where a cell holds no number.
    values: NDArray[np.float64]
    lines: NDArray[np.int64]
    # Columns of names or dates.
    words: dict[int, NDArray[np.object_]]
    # For each column, the line and text of the first cell that is not a number.
    flaws: dict[int, tuple[int, str]]
    dialect: Dialect
    footer: list[list[str]] = field(default_factory=list)
    # What `lines` counts, where that is neither a text file's lines nor a sheet's rows.
    line_word: str = ""

    @staticmethod
    def stacked(pieces: Sequence["Table"]) -> "Table":
        """Tables of one width, below one another, under the first one's header."""
        first = pieces[0]
        if len(pieces) == 1:
            return first
        return replace(
            first,
            values=np.concatenate([piece.values for piece in pieces], axis=1),
            lines=np.concatenate([piece.lines for piece in pieces]),
            words={
                column: np.concatenate([piece.words[column] for piece in pieces])
                for column in first.words
                if all(column in piece.words for piece in pieces)
            },
            flaws={column: flaw for piece in pieces[::-1] for column, flaw in piece.flaws.items()},
        )

    def rows(self, chosen: slice | NDArray[np.bool_]) -> "Table":
        words = {column: texts[chosen] for column, texts in self.words.items()}
        return replace(self, values=self.values[:, chosen], lines=self.lines[chosen], words=words)

    @cached_property
    def numeric_columns(self) -> list[int]:
        return [index for index, values in enumerate(self.values) if has_number(values)]

    def is_like(self, other: "Table") -> bool:
        return (self.sheet, len(self.values)) == (other.sheet, len(other.values))

    def repeats_header_of(self, other: "Table") -> bool:
        """Whether only repeated rows and comments stand above these numbers."""
        return all(row in other.header or _COMMENT.match(row[0]) for row in self.header)

    def place(self, line: int) -> str:
        if self.sheet:
            return f"sheet {self.sheet!r}, {self.line_word or 'row'} {line}"
        return f"{self.line_word or 'line'} {line}"

    def numbers(self, column: int) -> NDArray[np.float64]:
        """A column that is needed, so that text in it is an error."""
        if column in self.flaws:
            line, text = self.flaws[column]
            cell = self.place(line) if self.line_word else f"{self.place(line)}, column {column + 1}"
            raise InputError(f"{cell}: {text[:40]!r} is not a number. Correct or empty that cell.")
        return self.values[column]


class TableBuilder:
    """A table that is still being filled. Its first row settles which columns hold words."""

    def __init__(self, sheet: str, header: list[list[str]], first: Sequence[Cell], dialect: Dialect) -> None:
        self.sheet, self.header, self.dialect = sheet, header, dialect
        self.width = len(first)
        rows = [row for row in header[-2:] if len(row) == self.width]
        self.named = {
            column for row in rows for column, cell in enumerate(row) if _NAME_HEADING.fullmatch(cell)
        }
        self.words: dict[int, list[str]] = {
            column: []
            for column, cell in enumerate(first)
            if column in self.named or (cell != "" and value_of(cell, dialect) is None)
        }
        self._values, self._lines = array("d"), array("q")
        self._flaws: dict[int, tuple[int, str]] = {}
        self._span = 0
        self._short_row: tuple[int, int, int] | None = None

    def takes(self, cells: Sequence[Cell], numbers: Sequence[float | None]) -> bool:
        for column, cell in enumerate(cells):
            if cell != "" and column not in self.words:
                return numbers[column] is not None
        return False

    def add(self, line: int, cells: Sequence[Cell], numbers: Sequence[float | None]) -> None:
        self._check_width(line, numbers)
        for column, words in self.words.items():
            words.append(text_of(cells[column]) if column < len(cells) else "")
        row = [math.nan] * self.width
        for column, (cell, number) in enumerate(zip(cells[: self.width], numbers, strict=False)):
            if number is not None:
                row[column] = number
            elif cell != "":
                self._flaws.setdefault(column, (line, str(cell)))
        self._values.extend(row)
        self._lines.append(line)

    def table(self) -> Table:
        self._refuse_short_row()
        values = np.frombuffer(self._values).reshape(-1, self.width).T
        words = {column: np.array(texts, dtype=object) for column, texts in self.words.items()}
        return Table(self.sheet, self.header, values, np.array(self._lines), words, self._flaws, self.dialect)

    def _check_width(self, line: int, numbers: Sequence[float | None]) -> None:
        """A column may end early, but a single row that differs from its neighbours is damaged."""
        if self._short_row and self._short_row[1] != len(numbers):
            self._refuse_short_row()
        self._short_row = (line, len(numbers), self._span) if len(numbers) < self._span else None
        self._span = len(numbers)
        while self._span and numbers[self._span - 1] is None:
            self._span -= 1
        if self._span > self.width:
            raise InputError(
                f"line {line} has {self._span} values where the rows above have {self.width}. "
                f"Correct that line.{self._comma_advice}"
            )

    def _refuse_short_row(self) -> None:
        if self._short_row:
            line, count, expected = self._short_row
            raise InputError(
                f"line {line} has {count} of {expected} values, so the file is cut or damaged. Copy it "
                f"again, or delete that line.{self._comma_advice}"
            )

    @property
    def _comma_advice(self) -> str:
        is_too_wide = self.header and sum(map(bool, self.header[-1])) < max(self.width, self._span)
        return f" {COMMAS_TWICE}" if is_too_wide and self.dialect == Dialect() else ""


def has_number(values: NDArray[np.float64]) -> bool:
    """Whether any of the `values` is not NaN. The first mostly tells."""
    return bool(len(values)) and not (math.isnan(values[0]) and np.isnan(values).all())


def value_of(cell: Cell, dialect: Dialect) -> float | None:
    if not isinstance(cell, str):
        return cell
    return dialect.number(cell) if cell else None


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def opens_block(cells: Sequence[Cell], numbers: Sequence[float | None], header: list[list[str]]) -> bool:
    if not any(number is not None and math.isfinite(number) for number in numbers):
        return False
    column, first = next((column, cell) for column, cell in enumerate(cells) if cell != "")
    if numbers[column] is not None or _CLOCK.match(str(first)):
        return True
    # Under a full row of headings, a row may also start with a name, a date in words, or a damaged number.
    headings = [row[column] for row in header[-2:] if len(row) == len(cells) > 1]
    is_before_number = None not in numbers[column + 1 : column + 2]
    has_digits = re.search(r"^\d|\d.*\d" if is_before_number else r"^\d", str(first))
    return any(has_digits or (len(cells) > 2 and _FIRST_HEADING.fullmatch(text)) for text in headings)


def find_tables(rows: Iterable[Row], dialect: Dialect, sheet: str = "") -> list[Table]:
    tables: list[Table] = []
    header: list[list[str]] = []
    block: TableBuilder | None = None
    for line, cells in rows:
        if not any(cell != "" for cell in cells):
            continue
        numbers = [value_of(cell, dialect) for cell in cells]
        if block and (block.takes(cells, numbers) or _is_garbled(cells, numbers)):
            block.add(line, cells, numbers)
        elif not block and opens_block(cells, numbers, header):
            block = TableBuilder(sheet, header, cells, dialect)
            block.add(line, cells, numbers)
        else:
            if block:
                tables.append(block.table())
                block, header = None, []
            header.append([text_of(cell) for cell in cells])
            if len(header) > MAX_TEXT_ROWS:
                raise InputError(
                    f"it has over {MAX_TEXT_ROWS:,} rows of text in a row. Is it the right file?"
                )
    if block:
        tables.append(block.table())
    elif tables:
        tables[-1] = replace(tables[-1], footer=header)
    return _without_numeric_titles(tables)


def interruption(before: Table, after: Table) -> InputError:
    """The error for a line of text that parts the numbers `before` it from those `after` it."""
    return InputError(
        f"{before.place(before.lines[-1] + 1)} interrupts the numbers with "
        f"{', '.join(after.header[0])[:60]!r}. Correct or delete that line."
    )


def _is_garbled(cells: Sequence[Cell], numbers: Sequence[float | None]) -> bool:
    """A row that starts like a number and goes on with numbers belongs to the block, damaged or not."""
    return bool(re.match(r"[+-]?\.?\d", str(cells[0]))) and any(number is not None for number in numbers)


def _without_numeric_titles(tables: list[Table]) -> list[Table]:
    """A year, a serial number or a list of settings above the headings is part of the header."""
    while len(tables) > 1:
        title, table = tables[:2]
        if len(title.lines) > (50 if title.words else 3) or len(title.lines) >= len(table.lines):
            break
        if not any(_is_all_words(row, table.dialect) for row in table.header):
            break
        if any(row in title.header for row in table.header):
            break
        rows = [["" if math.isnan(value) else text_of(value) for value in row] for row in title.values.T]
        for column, words in title.words.items():
            for row, word in zip(rows, words, strict=True):
                row[column] = word
        tables[:2] = [replace(table, header=[*title.header, *rows, *table.header])]
    return tables


def _is_all_words(row: Sequence[str], dialect: Dialect) -> bool:
    return all(value_of(cell, dialect) is None for cell in row)
