"""A MAT file of structs. The names of sensors and steps are values in it, never field names."""

import re
import unicodedata
from itertools import count
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from scipy.io import savemat

from ...errors import InputError
from .contents import Contents, Tables, headings_of

# The format ends at 2 GB a variable.
MAX_VALUES = 200_000_000
# MATLAB allows 63, and some are left for a number.
_FIELD_LETTERS = 58
_IN_ASCII = str.maketrans(
    {"\N{GREEK SMALL LETTER MU}": "u", "\N{GREEK SMALL LETTER EPSILON}": "e", "%": "percent"}
)


def check_matlab(contents: Contents, value_count: int) -> None:
    if value_count > MAX_VALUES:
        raise InputError(
            f"The run has {value_count:,} values, over the limit of {MAX_VALUES:,} for a MAT file. Read "
            f"{contents.run.path.name} itself with MATLAB's h5read, or export less with --sensor or "
            "--results-only."
        )


def write_matlab(contents: Contents, tables: Tables, file: BinaryIO) -> None:
    run = contents.run
    impedance, vibration = [], []
    for sweeps in contents.by_grid():
        frequency_hz, quantities = contents.quantities(sweeps)
        about = _columns(contents.labels(sweeps))
        if (is_measured := contents.is_measured(sweeps)) is not None:
            about["is_measured"] = is_measured
        impedance.append(about | {"sensor": sweeps[0].sensor, "frequency_hz": frequency_hz, **quantities})
    labels = contents.labels(contents.recordings) if contents.recordings else []
    for recording, row in zip(contents.recordings, labels, strict=True):
        names = {"channels": np.array(recording.channels, object), "units": np.array(recording.units, object)}
        vibration.append(
            row | names | {"sample_rate_hz": recording.sample_rate_hz, "samples": run.samples(recording)}
        )
    variables = {"run_title": run.title, "simulated": run.simulated}
    variables |= {
        name: _struct_array(items)
        for name, items in (("impedance", impedance), ("vibration", vibration))
        if items
    }
    # A variable named log would hide MATLAB's function.
    variables |= {"run_log" if name == "log" else name: _columns(rows) for name, rows in tables.items()}
    if contents.log:
        variables["readings"] = _with_field_names({"step": contents.log.step, **contents.log_columns})
    savemat(file, variables, long_field_names=True, oned_as="column")


def _columns(rows: list[dict[str, Any]]) -> dict[str, NDArray[Any]]:
    """A struct of columns, as `struct2table` takes it. An unknown number is NaN."""
    columns = {}
    for key in headings_of(rows):
        cells = [row.get(key) for row in rows]
        is_text = any(isinstance(cell, str) for cell in cells)
        columns[key] = (
            np.array(["" if cell is None else cell for cell in cells], object)
            if is_text
            else np.array(cells, float)
        )
    return _with_field_names(columns)


def _with_field_names(columns: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """`Load (kN)` becomes `Load_kN`. The table reading_channels keeps the names and units as they are."""
    renamed: dict[str, NDArray[Any]] = {}
    for heading, values in columns.items():
        plain = unicodedata.normalize("NFKD", heading).translate(_IN_ASCII).encode("ascii", "ignore").decode()
        stem = re.sub(r"^(?![A-Za-z])", "x", re.sub(r"\W+", "_", plain).strip("_"))[:_FIELD_LETTERS]
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        renamed[next(name for name in names if name not in renamed)] = values
    return renamed


def _struct_array(items: list[dict[str, Any]]) -> NDArray[Any]:
    keys = headings_of(items)
    structs = np.empty(len(items), [(key, object) for key in keys])
    for index, item in enumerate(items):
        for key in keys:
            structs[key][index] = np.empty((0, 0)) if item.get(key) is None else item[key]
    return structs
