"""Cuts tables into sweeps."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ..labels import Labels, label_columns, label_runs, label_starts
from ..tables import Table, has_number, interruption, thousands_error
from .columns import Group, Hints, find_groups, missing_headings
from .conversion import Values, stored_quantities
from .physics import check_columns, phase_like_radians

# SCPI instruments write 9.9e37 for an overflow.
_OVERFLOW = 9e37


@dataclass(frozen=True)
class FileSweep:
    """One sweep as read from a file, in ascending frequency. Invalid points are NaN."""

    frequency_hz: Values
    # `resistance_ohm` and `reactance_ohm`, or the one quantity that the file has, such as `conductance_s`.
    quantities: Mapping[str, Values]
    # How the file was read, in plain words.
    reading: str
    # The heading above the sweep's columns, or else its sheet.
    label: str = ""
    labels: Labels = field(default_factory=Labels)
    warnings: tuple[str, ...] = ()

    @property
    def impedance_ohm(self) -> NDArray[np.complex128] | None:
        if len(self.quantities) == 1:
            return None
        return self.quantities["resistance_ohm"] + 1j * self.quantities["reactance_ohm"]

    @property
    def values(self) -> Values:
        """What is analysed: R, or the file's one quantity."""
        return next(iter(self.quantities.values()))


def sweeps_in(tables: list[Table], hints: Hints) -> list[FileSweep]:
    sweeps: list[FileSweep] = []
    joined, skipped = _joined([_without_column_numbers(table) for table in tables], hints)
    for table, groups in joined:
        names = label_columns(table, hints.columns)
        for group in groups:
            sweeps += _group_sweeps(table, group, names)
    if len({table.sheet for table, _ in joined}) == 1:
        sweeps = [replace(s, label="") if s.label and s.label == joined[0][0].sheet else s for s in sweeps]
    notes = "".join(f"; left out the numbers at {table.place(table.lines[0])}" for table in skipped[:3])
    return [replace(sweep, reading=sweep.reading + notes) for sweep in sweeps] if notes else sweeps


def _without_column_numbers(table: Table) -> Table:
    """pandas heads unnamed columns 0, 1, 2, which would pass for a point at 0 Hz."""
    if len(table.lines) < 3 or table.words or table.values[:, 0].tolist() != [*range(len(table.values))]:
        return table
    return replace(table, values=table.values[:, 1:], lines=table.lines[1:])


def is_monotonic(values: NDArray[np.floating]) -> bool:
    steps = np.diff(values)
    return len(steps) > 0 and bool((steps > 0).all() or (steps < 0).all())


def make_sweep(frequency_hz: Values, given: dict[str, Values], reading: str) -> FileSweep:
    order = slice(None, None, -1 if frequency_hz[0] > frequency_hz[-1] else 1)
    frequency_hz = np.ascontiguousarray(frequency_hz[order])
    given = {name: _without_overflows(values)[order] for name, values in given.items()}
    if not 0 <= frequency_hz[0] <= frequency_hz[-1] < _OVERFLOW:
        raise InputError(
            f"its frequencies run from {frequency_hz[0]:g} to {frequency_hz[-1]:g} Hz. Correct them."
        )
    check_columns(given)
    warning = phase_like_radians(frequency_hz, given)
    quantities = stored_quantities(frequency_hz, given)
    sweep = FileSweep(frequency_hz, quantities, reading, warnings=(warning,) if warning else ())
    invalid_count = np.count_nonzero(~np.isfinite(sweep.values))
    if invalid_count == len(frequency_hz):
        raise InputError("a sweep in it has no valid point. Check the file, or leave it out.")
    return replace(sweep, reading=f"{reading}; {invalid_count} invalid points") if invalid_count else sweep


def _without_overflows(values: Values) -> Values:
    is_valid = np.abs(values) < _OVERFLOW
    return values if is_valid.all() else np.where(is_valid, values, np.nan)


def _joined(tables: list[Table], hints: Hints) -> tuple[list[tuple[Table, list[Group]]], list[Table]]:
    """The tables that hold sweeps, joined again where a repeated header parted them, and the others."""
    parts: list[tuple[list[Table], list[Group]]] = []
    skipped = []
    for table in tables:
        pieces, groups = parts[-1] if parts and parts[-1][0][0].sheet == table.sheet else ([], [])
        if pieces and _is_summary(table, groups[0].frequency.index):
            skipped.append(table)
        elif pieces and table.is_like(pieces[0]):
            found = find_groups(table, hints)
            if table.repeats_header_of(pieces[0]) and _layout(found) in ([], _layout(groups)):
                pieces.append(table)
                continue
            _refuse_interruption(pieces, table, groups[0].frequency.index)
            title = " ".join(table.header[-1]).strip()
            parts.append(([table], found or [replace(group, label=title) for group in groups]))
        elif found := find_groups(table, hints):
            parts.append(([table], found))
        else:
            skipped.append(table)
    if not parts:
        raise missing_headings(max(tables, key=lambda table: len(table.lines)))
    return [(Table.stacked(pieces), groups) for pieces, groups in parts], skipped


def _layout(groups: list[Group]) -> list[tuple[int, str, float]]:
    return [(c.index, c.quantity, c.factor) for group in groups for c in (group.frequency, *group.columns)]


def _is_summary(table: Table, frequency_index: int) -> bool:
    """Formulas under the data have no frequency."""
    return len(table.lines) < 10 and frequency_index not in table.numeric_columns


def _refuse_interruption(pieces: list[Table], table: Table, frequency_index: int) -> None:
    """Text in the middle of a sweep, unless it repeats the headings, stands where a point should be."""
    around = np.array([*pieces[-1].values[frequency_index][-2:], *table.values[frequency_index][:2]])
    if is_monotonic(around) and not any(row in pieces[0].header for row in table.header):
        raise interruption(pieces[-1], table)


def _refuse_thousands(table: Table, frequency_hz: Values) -> None:
    """Patches are swept in kilohertz, so 20,000 in a column of hertz is more likely twenty thousand."""
    if table.dialect.maybe_thousands and not (frequency_hz >= 1000).any():
        for cell in table.dialect.maybe_thousands:
            if table.dialect.number(cell) in frequency_hz:
                raise thousands_error(cell, "the sweep would otherwise end below 1 kHz")


def _group_sweeps(table: Table, group: Group, names: dict[str, int]) -> Iterator[FileSweep]:
    frequency_hz = table.numbers(group.frequency.index) * group.frequency.factor
    _refuse_thousands(table, frequency_hz)
    given = {column.quantity: table.numbers(column.index) * column.factor for column in group.columns}
    reading = ", ".join(column.description for column in (group.frequency, *group.columns))
    reading += group.frequency.note
    has_frequency = ~np.isnan(frequency_hz)
    rows = np.flatnonzero(has_frequency)
    if not len(rows):
        raise InputError(f"the frequency column from {table.place(table.lines[0])} on is empty. Fill it.")
    if len(rows) < len(frequency_hz):
        has_value = ~np.isnan(list(given.values())).all(axis=0)
        orphans = np.flatnonzero(has_value & ~has_frequency)
        if len(orphans) and orphans[0] < rows[-1]:
            raise InputError(
                f"{table.place(table.lines[int(orphans[0])])} has no frequency. Correct or delete it."
            )
        if len(orphans):
            reading += f"; left out {table.place(table.lines[int(orphans[0])])} onward, with no frequency"
    # Sweeps that were measured in segments repeat a point at each joint.
    listed_hz = _at(frequency_hz, rows)
    is_repeated = listed_hz[1:] == listed_hz[:-1]
    if 0 < np.count_nonzero(is_repeated) < len(rows) / 4:
        reading += f"; left out {np.count_nonzero(is_repeated)} rows that repeat a frequency"
        rows = rows[np.r_[True, ~is_repeated]]
    for labels, run in label_runs(table, names, rows):
        for points in _monotonic_runs(table, frequency_hz, run):
            chosen = {name: _at(values, points) for name, values in given.items()}
            present = {name: values for name, values in chosen.items() if has_number(values)}
            sweep = make_sweep(
                _at(frequency_hz, points), present or {"R": np.full(len(points), np.nan)}, reading
            )
            yield replace(sweep, label=group.label or table.sheet, labels=labels)


def _at(values: Values, rows: NDArray[np.intp]) -> Values:
    """`rows` rise, and most files are one sweep, which needs no copy."""
    return values if len(rows) == len(values) else values[rows]


def _monotonic_runs(table: Table, frequency_hz: Values, rows: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    """A sweep ends where the frequency starts again."""
    values = _at(frequency_hz, rows)
    if len(rows) > 1 and (values[1:] > values[:-1]).all():
        yield rows
        return
    steps = np.diff(values)
    direction = 1 if 2 * np.count_nonzero(steps > 0) >= np.count_nonzero(steps) else -1
    starts = [0, *(np.flatnonzero(steps * direction <= 0) + 1).tolist(), len(rows)]
    for start, stop in pairwise(starts):
        place = table.place(table.lines[int(rows[start])])
        # Each further sweep starts about where the first did. Anything else is a damaged or misplaced row.
        if start and (values[start] - values[min(1, starts[1] - 1)]) * direction > 0:
            raise InputError(
                f"{place}: the frequency {values[start]:g} Hz follows {values[start - 1]:g} Hz, out of "
                "order. Correct or delete one of the two rows."
            )
        if stop - start < 2:
            raise InputError(f"{place} is a sweep of a single point. Correct or delete that row.")
        yield rows[start:stop]


def last_sweep_start(table: Table, hints: Hints) -> int:
    """The row where the last sweep of the `table` begins, read with these `hints`; 0 if it cannot be cut."""
    axes = {group.frequency.index for group in find_groups(table, hints)}
    # Whether a file with a BEGIN line is whole shows only at its end.
    if len(axes) != 1 or is_opened(table):
        return 0
    frequency = table.values[axes.pop()]
    steps = np.diff(frequency)
    direction = 1 if np.count_nonzero(steps > 0) >= np.count_nonzero(steps < 0) else -1
    starts = np.flatnonzero(steps * direction < 0) + 1
    # A row that is merely out of order does not go back as far as the sweeps before it began.
    if len(starts) > 1 and frequency[starts[-1]] == frequency[starts[-2]]:
        return int(starts[-1])
    return label_starts(table, label_columns(table, hints.columns), np.arange(len(frequency)))[-1]


def is_opened(table: Table) -> bool:
    return any(row[0].upper().startswith("BEGIN") for row in table.header)


def declared_points(table: Table) -> int | None:
    """The count that the header promises, as in `NUMBER of POINTS: 201`."""
    for row in table.header:
        pattern = r"\W*(?:(?:number|no\.?|num) of )?(?:data |sweep )?points\W+(\d{1,9})\W*"
        if match := re.fullmatch(pattern, " ".join(row), re.IGNORECASE):
            return int(match[1])
    return None
