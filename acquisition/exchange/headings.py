"""Finds the rows that head a table, and takes a heading apart."""

import re

from ..errors import InputError
from .tables import COMMAS_TWICE, Table, split_line
from .text import restored

_MAX_HEADING = 300
_PLAIN = str.maketrans("\uff08\uff09\uff3b\uff3d\u00a0", "()[] ")
_BRACKETS = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")


def heading_rows(table: Table, depth: int = 6) -> list[list[str]]:
    """The last rows above the numbers, with a cell for each column."""
    width = len(table.values)
    rows = ([_plain(cell) for cell in row] for row in table.header[-depth:])
    return [(_realigned(row, table) + [""] * width)[:width] for row in rows]


def given_names(table: Table, columns: str) -> list[str]:
    """The headings that the user gave instead."""
    names, count = parse_names(columns), max([*table.words, *table.numeric_columns]) + 1
    if len(names) != count:
        raise InputError(
            f"--columns names {len(names)} columns, but the table has {count}. Write - for one to skip."
        )
    return names


def refuse_surplus_columns(table: Table) -> None:
    """With more numbers in a line than headings, any of them may stand under the wrong one."""
    rows = [_realigned(row, table) for row in table.header[-3:]]
    numeric = table.numeric_columns
    if table.sheet or not rows or not numeric:
        return
    count = max(len(row) for row in rows)
    named_count = max(index + 1 for row in rows for index, cell in enumerate(row) if cell or not index)
    has_commas = table.dialect.separator == "," and table.dialect.decimal == "."
    # Decimals that were parted from their numbers leave only whole numbers.
    if has_commas and numeric[-1] >= named_count and not (table.values[:, :1000] % 1 > 0).any():
        count = named_count
    if numeric[-1] >= count:
        cause = f"{COMMAS_TWICE} " if has_commas else ""
        raise InputError(
            f"{table.place(table.lines[0])} has {numeric[-1] + 1} columns under {named_count} headings, so "
            f"which is which is unknown. {cause}Name every column with --columns (manifest column columns), "
            "with - for one to skip."
        )


def unit_candidates(heading: str) -> list[tuple[str, str]]:
    """Each way to read the heading as (rest, unit): `R (ohm)`, `R/ohm`, `R in ohm`, `R_ohm`, `ohm`."""
    found = [
        (f"{heading[: match.start()]} {heading[match.end() :]}".strip(), match[1].strip())
        for match in reversed(list(_BRACKETS.finditer(heading)))
    ]
    found += [
        (heading[: match.start()], heading[match.end() :])
        for match in re.finditer(r"\s+in\s+|\s*[/_,:\s]\s*", heading)
    ]
    return [*found, ("", heading)]


def name_and_unit(heading: str) -> tuple[str, str] | None:
    """From `Name (unit)` or `Name [unit]`. The name may have brackets of its own."""
    found = re.fullmatch(r"(.*\S)\s*[(\[]([^()\[\]]*)[)\]]", _plain(heading))
    return (restored(found[1]), found[2].strip()) if found else None


def bracketed(heading: str) -> list[str]:
    return [text.strip() for text in _BRACKETS.findall(heading)]


def parse_names(text: str) -> list[str]:
    """A list typed in an option or a manifest cell."""
    return split_line(text, ";" if ";" in text else ",")


def _plain(heading: str) -> str:
    heading = heading[:_MAX_HEADING]
    return heading if heading.isascii() else heading.translate(_PLAIN)


def _realigned(row: list[str], table: Table) -> list[str]:
    """Headings are often commented out, or separated otherwise than the numbers."""
    row = [re.sub(r"^(#|!|%|\*|//)+\s*(?=\S)", "", row[0]), *row[1:]]
    width = len(table.values)
    is_spaced = table.dialect.separator == " "
    if table.sheet or (not is_spaced and (len(row) > 1 or width == 1)):
        return row
    line = " ".join(row[1:] if row[0] in ("#", "!", "%", "*", "//") else row)
    if width == 1:
        return [line]
    splits = [split_line(line.rstrip(mark), mark) for mark in ",;\t"]
    # Between words, but not before a unit; or else only after a unit.
    splits += [re.split(gap, line) for gap in (r"\s+(?![\s(\[/])(?<!/ )", r"(?<=[)\]])\s+(?![\s(\[])")]
    return next((cells for cells in splits if len(cells) == width), row if len(row) == width else [line])


def setting(table: Table, name: str) -> list[str]:
    """The cells after `name` in the header, such as LabVIEW's Y_Unit_Label."""
    return next((row[1:] for row in reversed(table.header) if row[0].lower() == name), [])
