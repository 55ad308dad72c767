"""Blocks of numbers, and the text above them, from delimited text and workbooks."""

from .blocks import Table, interruption
from .dialect import Dialect, number_style, split_line
from .reading import WORKBOOK_SUFFIXES, read_rows, read_tables

__all__ = [
    "WORKBOOK_SUFFIXES",
    "Dialect",
    "Table",
    "interruption",
    "number_style",
    "read_rows",
    "read_tables",
    "split_line",
]
