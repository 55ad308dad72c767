"""The sweeps among a file's named arrays. Each becomes a table that is headed by the arrays' names."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ..files import listed
from ..headings import parse_names
from ..labels import Labels
from ..ordering import baseline_first
from ..tables import Dialect, Table
from ..variables import Variables, named, stated_unit
from .columns import Hints
from .conversion import NAME_THEM
from .sweeps import FileSweep, is_monotonic, sweeps_in
from .vocabulary import parse_heading

_PARTS = {"|Z|": ("R", "X"), "|Y|": ("G", "B")}
_SENSOR_NAMES = r"(sensor|probe|patch|pzt)(s|_?names?)?"
_STEP_NAMES = r"(step|state|condition)(s|_?names?)?|time"
# A matrix with more columns than this holds channels or sweeps, not the quantities of one.
_MAX_COLUMNS = 16


def named_frequencies(variables: Variables, hints: Hints) -> list[NDArray[Any]]:
    """The axes among the `variables` over which an impedance is named, by itself or by the `hints`."""
    return [np.real(variables[axis]) for axis, _ in _sets(variables, hints)]


def possible_frequencies(variables: Variables) -> list[NDArray[Any]]:
    """The axes that any of the `variables` runs over, or else the rising first columns of matrices."""
    axes = named_frequencies(variables, Hints(quantity="any"))
    return axes or [_columns(matrix)[0] for matrix in _matrices(variables).values()]


def array_sweeps(variables: Variables, hints: Hints) -> list[FileSweep]:
    sets, matrices = _sets(variables, hints), _matrices(variables)
    if sets and not (hints.columns and matrices):
        found = [(_label(names), _set_sweeps(variables, axis, names, hints)) for axis, names in sets]
    elif matrices and (hints.columns or hints.quantity):
        found = [
            (name, sweeps_in([_table([], _columns(matrix))], hints)) for name, matrix in matrices.items()
        ]
    elif matrices:
        count = len(_columns(next(iter(matrices.values()))))
        raise InputError(
            f"nothing says what the {count} columns of its array hold. {NAME_THEM} If it is a time history, "
            "give --sample-rate-hz."
        )
    else:
        raise InputError(
            f"its arrays {listed(name for name in variables if '@' not in name)} hold no frequency with an "
            "impedance. Name them such as frequency_hz and Z, or give --quantity 'R, X'."
        )
    # HDF5 lists its arrays by the alphabet, which must not choose the baseline.
    if len(found) > 1 and [label for label, _ in found] == sorted(label for label, _ in found):
        found.sort(key=lambda item: baseline_first(item[0]))
    simulated = any(
        flag.all() for flag in named(variables, "simulated").values() if flag.dtype.kind in "biuf"
    )
    return [
        replace(
            sweep,
            label=label if len(found) > 1 else sweep.label,
            labels=replace(sweep.labels, simulated=simulated or None),
        )
        for label, sweeps in found
        for sweep in sweeps
    ]


def _own_name(name: str) -> str:
    return name.rpartition(".")[2]


def _group(name: str) -> str:
    return name.rpartition(".")[0]


def _label(names: list[str]) -> str:
    return f"{_group(names[0])} {parse_heading(_own_name(names[0])).label}".strip()


def _sets(variables: Variables, hints: Hints) -> list[tuple[str, list[str]]]:
    """Each frequency axis with the arrays that belong together over it: those of one group and state."""
    arrays = {
        name: array for name, array in variables.items() if array.dtype.kind in "fiuc" and array.size > 1
    }
    axes = [
        name
        for name, array in arrays.items()
        if parse_heading(_own_name(name)).quantity == "frequency"
        and array.ndim == 1
        and is_monotonic(np.real(array))
    ]
    sets: dict[tuple[object, ...], tuple[str, list[str]]] = {}
    for name, array in arrays.items():
        heading = parse_heading(_own_name(name))
        near = [axis for axis in axes if name.startswith(_group(axis)) and len(arrays[axis]) in array.shape]
        is_sweep = heading.quantity and not (heading.is_doubtful and np.isrealobj(array) and array.ndim > 1)
        if near and name not in axes and (is_sweep or hints.quantity):
            # The axis of its own group, and there the one of its own state.
            axis = max(
                near, key=lambda a: (len(_group(a)), parse_heading(_own_name(a)).label == heading.label)
            )
            sets.setdefault((_group(name), heading.label, array.shape), (axis, []))[1].append(name)
    return list(sets.values())


def _matrices(variables: Variables) -> Variables:
    """The arrays whose first column could be frequencies."""
    return {
        name: array
        for name, array in variables.items()
        if array.dtype.kind in "fiuc" and array.ndim == 2 and 1 < min(array.shape) <= _MAX_COLUMNS
        if is_monotonic(first := _columns(array)[0]) and first.min() > 0
    }


def _columns(matrix: NDArray[Any]) -> list[NDArray[Any]]:
    columns = matrix.T if len(matrix) >= len(matrix.T) else matrix
    return [
        part
        for values in columns
        for part in ([values.real, values.imag] if values.imag.any() else [values.real])
    ]


def _table(headings: list[str], columns: list[NDArray[Any]]) -> Table:
    values = np.array(columns, float)
    lines = np.arange(1, values.shape[1] + 1)
    return Table("", [headings] if headings else [], values, lines, {}, {}, Dialect(";"), line_word="point")


def _set_sweeps(variables: Variables, axis: str, names: list[str], hints: Hints) -> list[FileSweep]:
    frequency = np.real(variables[axis])
    parts = [part for name in names for part in _real_parts(variables, name, hints)]
    shape = variables[names[0]].shape
    point_axis = max(index for index, size in enumerate(shape) if size == len(frequency))
    arrays = [np.moveaxis(array, point_axis, -1) for _, array in parts]
    headings = [_heading(variables, axis), *(heading for heading, _ in parts)]
    return [
        replace(
            sweep, labels=labels, reading=f"arrays {listed(map(_own_name, (axis, *names)))}: {sweep.reading}"
        )
        for index, labels in _places(variables, names[0], arrays[0].shape[:-1])
        for sweep in sweeps_in([_table(headings, [frequency, *(array[index] for array in arrays)])], hints)
    ]


def _heading(variables: Variables, name: str) -> str:
    unit = stated_unit(variables, name)
    return f"{_own_name(name)} ({unit})" if unit else _own_name(name)


def _real_parts(variables: Variables, name: str, hints: Hints) -> list[tuple[str, NDArray[Any]]]:
    array, text = variables[name], _heading(variables, name)
    if np.isrealobj(array):
        return [(text, array)]
    heading = parse_heading(text)
    is_said = len(parse_names(hints.quantity)) == 2 if hints.quantity else heading.quantity in _PARTS
    if not is_said and not hints.columns:
        raise InputError(f"its array {name} is complex. Say what it holds with --quantity 'R, X' or 'G, B'.")
    real, imaginary = _PARTS.get(heading.quantity or "", ("real", "imaginary"))
    unit = f" ({heading.unit})" if heading.unit else ""
    return [(real + unit, np.real(array)), (imaginary + unit, np.imag(array))]


def _places(
    variables: Variables, name: str, shape: tuple[int, ...]
) -> Iterator[tuple[tuple[int, ...], Labels]]:
    """Lists of sensors and steps name the other axes. One axis that nothing names holds repeats."""
    free = list(range(len(shape)))
    lists: dict[str, tuple[int, list[str]]] = {}
    own = {other: array for other, array in variables.items() if _group(other) in ("", _group(name))}
    for key, pattern in (("sensor", _SENSOR_NAMES), ("step", _STEP_NAMES)):
        for array in named(own, pattern).values():
            fitting = [axis for axis in free if (shape[axis],) == array.shape]
            if fitting and key not in lists:
                free.remove(fitting[0])
                lists[key] = (
                    fitting[0],
                    [f"{x:g}" if isinstance(x, float) else str(x).strip() for x in array.tolist()],
                )
    if sum(shape[axis] > 1 for axis in free) > 1:
        raise InputError(
            f"nothing says what the axes of {name} are. Save lists named sensor and step beside it, or save "
            "one [repeat, point] array for each sensor and step."
        )
    for index in np.ndindex(shape):
        texts: dict[str, Any] = {key: texts[index[axis]] for key, (axis, texts) in lists.items()}
        yield index, Labels(**texts)
