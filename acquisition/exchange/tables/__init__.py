"""Blocks of numbers, and the text above them, from delimited text and workbooks."""

from .blocks import Table, has_number, interruption
from .dialect import COMMAS_TWICE, Dialect, number_style, split_line, thousands_error
from .reading import (
    WORKBOOK_SUFFIXES,
    IrregularTableError,
    read_pieces,
    read_rows,
    read_table_text,
    read_tables,
    read_unparsed,
    refuse_cut_number,
)
from .together import UnparsedTable, parse_together

__all__ = [
    "COMMAS_TWICE",
    "WORKBOOK_SUFFIXES",
    "Dialect",
    "IrregularTableError",
    "Table",
    "UnparsedTable",
    "has_number",
    "interruption",
    "number_style",
    "parse_together",
    "read_pieces",
    "read_rows",
    "read_table_text",
    "read_tables",
    "read_unparsed",
    "refuse_cut_number",
    "split_line",
    "thousands_error",
]
