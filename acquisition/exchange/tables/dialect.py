"""How a text file separates its cells and writes its numbers."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from ...errors import InputError

_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}({re.escape(mark)}\d{{3}})+") for mark in (".", ",")}
_SPACED = re.compile(r"[+-]?\d{1,3}([ '’\u00a0\u202f]\d{3})+([.,]\d+)?")
_NUMBER_LIKE = re.compile(r"[+\-−]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")
_NO_DIGITS = dict.fromkeys(b"0123456789")
_ONE_COMMA = re.compile(r"[+-]?\d+(,\d+([eE][+-]?\d+)?)?")
_GIVE_MARK = "Give the decimal mark with --decimal (manifest column decimal)."
COMMAS_TWICE = "If commas mark both the decimals and the columns, give --decimal ','."
_INVALID = re.compile(
    r"#?n/?a|null|none|-+|\?+|ol|ovf|over\w*|under\w*|#(num|value|div/0)!|-?1\.#\w+", re.IGNORECASE
)


@dataclass(frozen=True)
class Dialect:
    """How a file parts its cells and writes its numbers."""

    # A space stands for any run of blanks.
    separator: str = ","
    decimal: str = "."
    grouping: str = ""
    # Some cells such as 20,000, whose comma is taken for the decimal mark only because other cells have one.
    maybe_thousands: tuple[str, ...] = field(default=(), compare=False)

    def number(self, cell: str) -> float | None:
        """The cell's value: NaN if it marks an invalid reading, None if it is blank or text."""
        plain = cell
        if self.grouping and self.grouping in cell:
            if not _GROUPED[self.grouping].fullmatch(cell.partition(self.decimal)[0]):
                return None
            plain = cell.replace(self.grouping, "")
        if self.decimal == ",":
            if "." in plain:
                return None
            plain = plain.replace(",", ".")
        try:
            return None if "_" in plain else float(plain)
        except ValueError:
            if "−" in cell:
                return self.number(cell.replace("−", "-"))
            if _SPACED.fullmatch(cell):
                return self.number(re.sub(r"[^\d.,+-]", "", cell))
            return math.nan if _INVALID.fullmatch(cell) else None


def split_line(line: str, separator: str) -> list[str]:
    """The cells of a `line`, less quotes and outer spaces. A space as `separator` is any run of blanks."""
    if separator == "|":
        # The bars of a heading such as |Z| part no cells.
        line = re.sub(r"(^|\|) ?\|([ZYzy])\|(?![A-Za-z])", r"\1\2", line)
    if '"' in line:
        spaced = line.replace("\t", " ").strip() if separator == " " else line
        cells = next(csv.reader([spaced], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    return [cell.strip() for cell in cells]


def detect_dialect(lines: Sequence[str], decimal: str | None) -> Dialect:
    """Judges from a sample of the file's lines."""
    rows = [line for line in lines if _is_mostly_digits(line)] or lines
    is_headed_by_two = any("," in line for line in lines if line not in rows)
    if (
        decimal is None
        and not is_headed_by_two
        and all(map(_ONE_COMMA.fullmatch, rows))
        and "," in "".join(rows)
    ):
        if not any(re.search(r"^-0,|,0\d", row) for row in rows):
            raise InputError(f"{rows[-1]!r} could be one number or two. {_GIVE_MARK}")
        decimal = ","
    separator = _separator(rows, decimal)
    if decimal is None and not any(('"' if separator == "," else ",") in line for line in rows):
        return Dialect(separator)
    table = [split_line(line, separator) for line in rows]
    dialect = number_style([cell for cells in table for cell in cells], decimal, separator)
    if dialect.maybe_thousands:
        for column in zip_longest(*table, fillvalue=""):
            _refuse_mixed_commas(column)
    return dialect


def thousands_error(cell: str, cause: str) -> InputError:
    """The error for a `cell` whose comma may mark thousands, because of `cause`."""
    return InputError(
        f"the comma in {cell!r} could mark thousands, since {cause}, or decimals, as elsewhere in the "
        "file. If it marks decimals, give --decimal ',' (manifest column decimal). If not, take it out."
    )


def _refuse_mixed_commas(column: Sequence[str]) -> None:
    """A program that writes twenty as 20,000 does not write five hundred as 500."""
    numbers = [cell for cell in column if _NUMBER_LIKE.fullmatch(cell)]
    padded = [cell for cell in numbers if _GROUPED[","].fullmatch(cell) and cell.endswith("0")]
    wholes = [cell for cell in numbers if re.fullmatch(r"[+-]?[1-9]\d*", cell)]
    if padded and wholes and not any(_proves_decimal(cell, ",") for cell in numbers if "," in cell):
        raise thousands_error(padded[0], f"its column also has {wholes[0]!r} and no other decimals")


def number_style(
    cells: Sequence[str], decimal: str | None, separator: str = ",", advice: str = _GIVE_MARK
) -> Dialect:
    """The dialect of these `cells`, with this `separator` and, unless it is None, this `decimal` mark.

    Where a comma could mark decimals or thousands, it raises an InputError that ends in `advice`.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    numbers = [cell for cell in cells if _NUMBER_LIKE.fullmatch(cell)]
    maybe_thousands: tuple[str, ...] = ()
    if decimal is None:
        point, comma = (sum(_proves_decimal(cell, mark) for cell in numbers if mark in cell) for mark in ".,")
        doubtful = next((cell for cell in numbers if "," in cell), None)
        if doubtful and not point and not comma:
            raise InputError(f"the comma in {doubtful!r} could mark decimals or thousands. {advice}")
        decimal = "," if comma > point else "."
        maybe_thousands = tuple(filter(_GROUPED[","].fullmatch, numbers)) if decimal == "," else ()
    other = "." if decimal == "," else ","
    wholes = [cell.partition(decimal)[0] for cell in numbers if other in cell]
    is_grouped = bool(wholes) and all(_GROUPED[other].fullmatch(whole) for whole in wholes)
    return Dialect(separator, decimal, other if is_grouped else "", maybe_thousands)


def _proves_decimal(cell: str, mark: str) -> bool:
    is_last_mark = cell.rfind(mark) > cell.rfind("." if mark == "," else ",")
    return is_last_mark and cell.count(mark) == 1 and not _GROUPED[mark].fullmatch(cell)


def _is_mostly_digits(line: str) -> bool:
    start = line[:500]
    others = start.translate(_NO_DIGITS)
    return len(start) - len(others) > sum(map(str.isalpha, others))


def _separator(lines: Sequence[str], decimal: str | None) -> str:
    def score(separator: str) -> int:
        cells = (cell for line in lines for cell in split_line(line, separator) if cell)
        return sum(
            1
            if (_NUMBER_LIKE.fullmatch(cell) and cell[-1] != ",")
            or (separator in "\t;|" and _SPACED.fullmatch(cell))
            else -1
            for cell in cells
        )

    present = [mark for mark in "\t;|," if 2 * sum(mark in line for line in lines) > len(lines)]
    if decimal == "," and present == [","] and not any('"' in line for line in lines):
        return " "
    if present == [","] and any(" " in line for line in lines):
        return max(", ", key=score)
    # A mark other than the comma is never part of a number, so it wins unless it only pads the cells.
    return max(present, key=score) if len(present) > 1 else [*present, " "][0]
