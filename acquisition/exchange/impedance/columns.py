"""Decides which columns of a table make up which sweep."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from ...errors import InputError
from ..files import listed
from ..headings import given_names, heading_rows, parse_names, refuse_surplus_columns
from ..labels import label_columns
from ..tables import Table
from .conversion import NAME_THEM
from .vocabulary import Heading, dimension_of, is_unit, parse_heading, unit_scale

# Read as kHz, a sweep that goes this high would end above 10 MHz, far beyond a patch's useful range.
_SURELY_HZ = 10_000
_BARE_PARTS = ("real", "imaginary", "magnitude")
_RATIO = re.compile(r"\b(db|s[12][12]|gain|return loss|gamma|rho)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Hints:
    """What the user says about a file that does not say it itself."""

    columns: str | None = None
    quantity: str | None = None
    frequency_unit: str | None = None


@dataclass(frozen=True)
class Column:
    index: int
    quantity: str
    factor: float
    description: str
    note: str = ""


@dataclass(frozen=True)
class Group:
    """The columns of one sweep, or of several below one another."""

    frequency: Column
    label: str
    columns: list[Column] = field(default_factory=list)


def find_groups(table: Table, hints: Hints) -> list[Group]:
    """Empty if nothing heads a column as frequency."""
    headings = _headings(table, hints)
    filled = table.numeric_columns
    used = [index for index, heading in enumerate(headings) if heading.quantity]
    used = [index for index in used if index in filled or index in table.flaws]
    used = _without_extras(headings, used) if not hints.columns else used
    frequencies = [index for index in used if headings[index].quantity == "frequency"]
    if not frequencies and used and filled and not headings[filled[0]].label and filled[0] not in used:
        frequencies = filled[:1]
        headings[filled[0]] = Heading("frequency")
    if not frequencies:
        return []
    if not hints.columns and not hints.quantity:
        refuse_surplus_columns(table)
    axes = {index: _column(table, index, headings[index], hints) for index in frequencies}
    others = sorted(set(filled) - {*range(min(axes)), *used, *label_columns(table, hints.columns).values()})
    names = {index: headings[index].label or headings[index].quantity for index in others}
    if unused := [name or f"column {index + 1}" for index, name in names.items() if name != "-"]:
        axes = {index: replace(axis, note=f"; not used: {listed(unused)}") for index, axis in axes.items()}
    groups = _grouped(table, headings, axes, [index for index in used if index not in axes], hints)
    if not groups:
        raise InputError(
            "no heading says what the columns beside the frequency hold. Say it with --quantity 'G (S)' or "
            "--quantity 'R (ohm), X (ohm)' (manifest column quantity)."
        )
    return _merged_if_one_sweep(groups)


def _grouped(
    table: Table, headings: list[Heading], axes: dict[int, Column], indices: list[int], hints: Hints
) -> list[Group]:
    # A state's name stands above the first column of its pair, or else above the last.
    step = -1 if indices and headings[indices[-1]].label and not headings[indices[0]].label else 1
    groups: list[Group] = []
    for index in indices[::step]:
        column, label = _column(table, index, headings[index], hints), headings[index].label
        axis = axes[max((other for other in axes if other < index), default=min(axes))]
        label = label or (headings[axis.index].label if len(axes) > 1 else "")
        _group_for(groups, axis, column, label).columns.append(column)
    return [replace(group, columns=group.columns[::step]) for group in groups[::step]]


def _without_extras(headings: list[Heading], used: list[int]) -> list[int]:
    """Leaves out what instruments write beside the impedance."""
    # A phase that follows a gain or a return loss belongs to that.
    used = [i for i in used if headings[i].quantity != "phase" or not _RATIO.search(headings[i - 1].label)]
    counts = Counter(headings[index].quantity for index in used)
    if counts["R"] == counts["X"] == 1 and not any(headings[index].label for index in used):
        return [index for index in used if headings[index].quantity != "phase"]
    if counts["phase"] > counts["|Z|"] + counts["|Y|"] > 0:
        raise InputError(
            f"it has more phases than magnitudes, so which belongs to it is unknown. {NAME_THEM}"
        )
    # The AD5933 writes its raw Real, Imaginary and Magnitude beside the calibrated impedance.
    if counts["|Z|"] and counts["phase"]:
        return [index for index in used if headings[index].quantity not in _BARE_PARTS]
    return used


def has_sweeps(tables: list[Table], hints: Hints) -> bool:
    """Whether the `tables` or the `hints` name a frequency and an impedance quantity."""
    names = [parse_names(hints.columns)] if hints.columns else heading_rows(tables[0], 3)
    found = {
        heading.quantity
        for row in names
        for heading in map(parse_heading, row)
        if heading.scale or not heading.unit
    }
    return "frequency" in found and bool(hints.quantity or found - {None, "frequency"})


def missing_headings(table: Table) -> InputError:
    above = f" The row above them is {', '.join(table.header[-1])[:80]!r}." if table.header else ""
    return InputError(
        f"no heading names a frequency column for the numbers at {table.place(table.lines[0])}.{above} "
        f"So their quantities and units are unknown. {NAME_THEM} If they are a time history, name the time "
        "column in that way, or give --sample-rate-hz."
    )


def _group_for(groups: list[Group], axis: Column, column: Column, label: str) -> Group:
    """A labelled column joins its namesake; an unlabelled one joins the labelled one before it."""
    is_neighbour = not label and groups and groups[-1].label
    candidates = groups[-1:] if is_neighbour else [group for group in groups if group.label == label]
    for group in candidates:
        if group.frequency == axis and all(column.quantity != other.quantity for other in group.columns):
            return group
    groups.append(Group(axis, label))
    return groups[-1]


def _merged_if_one_sweep(groups: list[Group]) -> list[Group]:
    """Where no quantity comes twice, extra words in the headings do not name states."""
    columns = [column for group in groups for column in group.columns]
    if len({column.quantity for column in columns}) < len(columns):
        return groups
    if any(group.frequency != groups[0].frequency for group in groups):
        return groups
    return [replace(groups[0], columns=columns)]


def _headings(table: Table, hints: Hints) -> list[Heading]:
    width = len(table.values)
    if hints.columns:
        return _given_headings(table, hints.columns)
    rows = heading_rows(table)
    is_units = [any(row) and all(is_unit(cell) or cell in ("", "-") for cell in row) for row in rows]
    units = next((row for row, flag in zip(rows[::-1], is_units[::-1], strict=True) if flag), [""] * width)
    rows = [row for row, flag in zip(rows, is_units, strict=True) if not flag] or [[""] * width]
    parsed = [[parse_heading(_with_unit(*pair)) for pair in zip(row, units, strict=True)] for row in rows]
    counts = [
        sum(bool(h.quantity and cell) - h.is_doubtful / 2 for h, cell in zip(*pair, strict=True))
        for pair in zip(parsed, rows, strict=True)
    ]
    best = max(range(len(rows)), key=lambda index: (counts[index], index))
    headings = parsed[best]
    # Beside a column headed "Healthy", "Damage B" is a state and not a susceptance.
    if hints.quantity or any(heading.label and not heading.quantity for heading in headings[1:]):
        pairs = zip(headings, rows[best], strict=True)
        headings = [Heading(label=cell) if heading.is_doubtful else heading for heading, cell in pairs]
    # The other rows next to the headings may name the states, or hold the frequency's heading.
    has_states = False
    for index in (*range(best + 1, len(rows)), *range(best)[-1:-3:-1]):
        # Only one row names them: a second would part the columns that share a name in the first.
        names_states = not has_states and _names_states(rows[index], parsed[index])
        for column, (cell, other) in enumerate(zip(rows[index], parsed[index], strict=True)):
            if other.quantity == "frequency" and not rows[best][column] and any(rows[index][1:]):
                headings[column] = other
            elif other.quantity in (*_BARE_PARTS, "phase") and not other.label:
                headings[column] = parse_heading(_with_unit(f"{rows[best][column]} {cell}", units[column]))
            elif cell and not headings[column].label and names_states:
                headings[column] = replace(headings[column], label=cell)
                has_states = has_states or column > 0
    if hints.quantity:
        return _with_quantity(table, headings, hints.quantity)
    return _with_magnitude(headings, units)


def _with_magnitude(headings: list[Heading], units: list[str]) -> list[Heading]:
    """Between a frequency and a phase, as in `Hz Ohms Deg`, a column headed only by ohms is |Z|."""
    if [heading.quantity for heading in headings] != ["frequency", None, "phase"] or headings[1].label:
        return headings
    unit = units[1].strip("()[]{} ")
    scale = unit_scale(unit, "ohm")
    return [headings[0], Heading("|Z|", scale, unit), headings[2]] if scale else headings


def _names_states(row: list[str], parsed: list[Heading]) -> bool:
    """Titles and settings start in the first column. A row of states leaves it free, or fills it too."""
    return (
        not row[0] or all(row) or parsed[0].quantity == "frequency" or 1 < sum(map(bool, row)) <= len(row) / 2
    )


def _with_unit(name: str, unit: str) -> str:
    unit = unit.strip("()[]{}- ")
    return f"{name} ({unit})" if unit else name


def _given_headings(table: Table, columns: str) -> list[Heading]:
    names = given_names(table, columns)
    headings = [Heading(label="-") if name in ("", "-") else _known(name) for name in names]
    if not any(heading.quantity == "frequency" for heading in headings):
        raise InputError("--columns names no frequency. Add it, as in 'frequency (kHz), G (S)'.")
    return headings


def _with_quantity(table: Table, headings: list[Heading], quantity: str) -> list[Heading]:
    """Gives the quantities, in turn, to the columns after the frequency."""
    given = [_known(name) for name in parse_names(quantity)]
    filled = [index for index, values in enumerate(table.values) if np.mean(np.isnan(values)) < 0.9]
    axes = [index for index in filled if headings[index].quantity == "frequency"] or filled[:1]
    others = [index for index in filled if index > axes[0] and index not in axes]
    if not others or len(others) % len(given):
        raise InputError(f"--quantity names {len(given)} quantities, which do not fit {len(others)} columns.")
    result = [Heading(label="-")] * len(headings)
    for index in axes:
        result[index] = replace(headings[index], quantity="frequency")
    for turn, index in enumerate(others):
        label = headings[index].label if turn % len(given) == 0 else ""
        result[index] = replace(given[turn % len(given)], label=label)
    return result


def _known(name: str) -> Heading:
    heading = parse_heading(name)
    if not heading.quantity:
        raise InputError(
            f"{name!r} is no known quantity. Use frequency, R, X, Z, phase, G, B, Y, Cp, Cs or D."
        )
    return heading


def _column(table: Table, index: int, heading: Heading, hints: Hints) -> Column:
    quantity = heading.quantity or ""
    where = f"column {index + 1} ({quantity})"
    scale, unit = heading.scale, heading.unit
    if quantity in _BARE_PARTS:
        raise InputError(f"{where} does not say whether it is an impedance or an admittance. {NAME_THEM}")
    if quantity == "frequency" and hints.frequency_unit and scale is None:
        scale, unit = unit_scale(hints.frequency_unit, "Hz"), hints.frequency_unit
        if scale is None:
            raise InputError(f"The frequency unit is Hz, kHz or MHz, not {unit!r}.")
    if scale is None and unit:
        raise InputError(f"{where} has the unit {unit!r}, which does not fit it. {NAME_THEM}")
    if scale is None:
        scale, unit = 1.0, _unstated_unit(where, quantity, table.numbers(index))
    elif scale == 1:
        unit = dimension_of(quantity)
    name = quantity if heading.sign > 0 else f"minus {quantity}"
    return Column(index, quantity, heading.sign * scale, f"{name} in {unit}" if unit else name)


def _unstated_unit(where: str, quantity: str, values: np.ndarray) -> str:
    """The base unit, where the numbers allow no other or a factor changes no index."""
    dimension = dimension_of(quantity)
    largest = np.nanmax(np.abs(values), initial=0)
    if dimension == "Hz" and largest < _SURELY_HZ:
        raise InputError(
            f"{where} has no unit, and values up to {largest:g} could be Hz, kHz or MHz. Give it with "
            "--frequency-unit (manifest column frequency_unit)."
        )
    if dimension == "deg" and largest <= 2 * np.pi:
        raise InputError(f"{where} has no unit, and could be in degrees or radians. {NAME_THEM}")
    option = "--frequency-unit" if dimension == "Hz" else "--columns"
    return dimension and f"{dimension} (assumed, as no unit is given; see {option})"
