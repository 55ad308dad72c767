"""Reads impedance sweeps from a file of any supported kind."""

from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ..files import naming
from ..tables import Table, read_tables
from ..variables import ARRAY_SUFFIXES, Variables, read_variables
from .arrays import array_sweeps
from .columns import Hints
from .physics import negative_real_part
from .sweeps import FileSweep, declared_points, is_opened, sweeps_in
from .touchstone import TOUCHSTONE_SUFFIX, has_option_line, read_touchstone
from .traces import has_traces, header_text, read_traces


def read_impedance(
    path: Path | str,
    *,
    columns: str | None = None,
    quantity: str | None = None,
    frequency_unit: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> list[FileSweep]:
    """Every sweep in the file at `path`. The options supply what the file does not say.

    `columns` names all columns in order, as in "frequency (kHz), G (S)", with "-" for one to skip. `quantity`
    says what the columns after the frequency hold where their headings are only states, as in "R, X".
    `frequency_unit` is Hz, kHz or MHz. `sheet` is the only one of a workbook to read, and `decimal` is "." or
    ",".
    """
    path, hints = Path(path), Hints(columns, quantity, frequency_unit)
    with naming(path):
        if path.suffix.lower() in ARRAY_SUFFIXES:
            return sweeps_among(read_variables(path), hints)
        return touchstone_sweeps(path, hints) or impedance_in(path, read_tables(path, sheet, decimal), hints)


def touchstone_sweeps(path: Path, hints: Hints) -> list[FileSweep]:
    """Empty unless `path` is Touchstone by its ending and option line, and the `hints` name no columns."""
    is_touchstone = TOUCHSTONE_SUFFIX.fullmatch(path.suffix) and not hints.columns
    return _passive(read_touchstone(path), hints) if is_touchstone else []


def sweeps_among(variables: Variables, hints: Hints) -> list[FileSweep]:
    """The sweeps among the `variables` of a file of arrays. `hints` supplies what they do not say."""
    return _passive(array_sweeps(variables, hints), hints)


def impedance_in(path: Path, tables: list[Table], hints: Hints) -> list[FileSweep]:
    """The sweeps in the `tables` of the file at `path`. `hints` supplies what they do not say."""
    is_text = not tables[0].sheet
    if has_traces(tables):
        sweeps = read_traces(tables, hints)
    elif is_text and not hints.columns and has_option_line(header_text(tables[:1])):
        sweeps = read_touchstone(path) or sweeps_in(tables, hints)
    else:
        sweeps = sweeps_in(tables, hints)
    _check_complete(tables, sweeps)
    return _passive(sweeps, hints)


def _passive(sweeps: list[FileSweep], hints: Hints) -> list[FileSweep]:
    """A negative real part is refused. Where the user named the columns, it is taken with a warning."""
    checked = []
    for sweep in sweeps:
        finding = negative_real_part(sweep.quantities)
        if finding and not hints.columns:
            raise InputError(
                f"{finding}. Name the columns with --columns (manifest column columns): in their true "
                "order, with - for the phase to take |Z| alone, or as they are to take them all the same."
            )
        checked.append(replace(sweep, warnings=(*sweep.warnings, finding)) if finding else sweep)
    return checked


def _check_complete(tables: list[Table], sweeps: list[FileSweep]) -> None:
    declared, count = declared_points(tables[0]), len(sweeps[0].frequency_hz)
    if declared is not None and count != declared:
        raise InputError(
            f"it declares {declared} points but has {count}, so it is cut or was edited. Copy it again, or "
            "correct the count."
        )
    if is_opened(tables[-1]) and not any(row[0].upper().startswith("END") for row in tables[-1].footer):
        raise InputError("it has a BEGIN line but no END, so it is cut. Copy it again.")
