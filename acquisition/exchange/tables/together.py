"""Parses several small files in one call of Arrow, since each call costs a fifth as much as a sweep."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from .blocks import Table, TableBuilder
from .regular import parse_rows


@dataclass(frozen=True)
class UnparsedTable:
    """A text file that may be one regular block. `rows` is its text from `first_line` to its `footer`."""

    block: TableBuilder
    rows: bytes
    first_line: int
    footer: list[list[str]]


def parse_together(files: Sequence[UnparsedTable | None]) -> list[Table | None]:
    """The table of each of the `files`, or None where it is irregular. It hardly needs the interpreter."""
    given = [file for file in files if file]
    is_alike = len({(file.block.dialect, file.block.width) for file in given}) == 1
    tables = _joined(given) if is_alike and not any(file.block.words for file in given) else []
    found = iter(tables or map(_alone, given))
    return [file and _with_rows(next(found)) for file in files]


def _joined(files: list[UnparsedTable]) -> list[Table]:
    texts = [file.rows if file.rows.endswith(b"\n") else file.rows + b"\n" for file in files]
    # Five times as fast as `bytes.count`.
    starts = [0, *accumulate(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")) for text in texts)]
    parsed = parse_rows(b"".join(texts), files[0].block, 0)
    # Arrow also ends a row at a stray CR.
    if not parsed or parsed[1] != starts[-1]:
        return []
    whole, tables = parsed[0], []
    for file, start, span in zip(files, starts, pairwise(whole.lines.searchsorted(starts)), strict=False):
        block, rows = file.block, slice(*span)
        lines = whole.lines[rows] + (file.first_line - start)
        tables.append(
            Table("", block.header, whole.values[:, rows], lines, {}, {}, block.dialect, file.footer)
        )
    return tables


def _alone(file: UnparsedTable) -> Table | None:
    parsed = parse_rows(file.rows, file.block, file.first_line)
    return parsed and replace(parsed[0], footer=file.footer)


def _with_rows(table: Table | None) -> Table | None:
    return table if table and len(table.lines) else None
