"""A MAT file of structs. Names are values in it, never field names."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from scipy.io import savemat

from ...errors import InputError
from .contents import Contents, Tables, headings_of

# The format ends at 2 GB a variable.
MAX_VALUES = 200_000_000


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
    return columns


def _struct_array(items: list[dict[str, Any]]) -> NDArray[Any]:
    keys = headings_of(items)
    structs = np.empty(len(items), [(key, object) for key in keys])
    for index, item in enumerate(items):
        for key in keys:
            structs[key][index] = np.empty((0, 0)) if item.get(key) is None else item[key]
    return structs
