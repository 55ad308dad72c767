"""Reads impedance sweeps from a file of any supported kind."""

from pathlib import Path

from ...errors import InputError
from ..files import naming
from ..tables import Table, read_tables
from . import makers
from .columns import Hints
from .sweeps import FileSweep, declared_points, sweeps_in


def read_impedance(
    path: Path | str,
    *,
    columns: str | None = None,
    quantity: str | None = None,
    frequency_unit: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> list[FileSweep]:
    """Every sweep in the file. The options supply what the file does not say.

    `columns` names all columns in order, as in "frequency (kHz), G (S)", with "-" for one to skip. `quantity`
    says what the columns after the frequency hold where their headings are only states, as in "R, X".
    """
    path = Path(path)
    with naming(path):
        return impedance_in(read_tables(path, sheet, decimal), Hints(columns, quantity, frequency_unit))


def impedance_in(tables: list[Table], hints: Hints) -> list[FileSweep]:
    if makers.is_4294a(tables):
        sweeps = makers.read_4294a(tables)
    elif options := makers.touchstone_options(tables):
        sweeps = makers.read_touchstone(tables, options)
    else:
        sweeps = sweeps_in(tables, hints)
    _check_complete(tables, sweeps)
    return sweeps


def _check_complete(tables: list[Table], sweeps: list[FileSweep]) -> None:
    declared, count = declared_points(tables[0]), len(sweeps[0].frequency_hz)
    if declared is not None and count != declared:
        raise InputError(
            f"it declares {declared} points but has {count}, so it is cut or was edited. Copy it again, or "
            "correct the count."
        )
    is_opened = any(row[0].upper().startswith("BEGIN") for row in tables[-1].header)
    if is_opened and not any(row[0].upper().startswith("END") for row in tables[-1].footer):
        raise InputError("it has a BEGIN line but no END, so it is cut. Copy it again.")
