"""MATLAB and NumPy files: named arrays, of which some are time histories."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ..files import check_size, library_errors
from ..labels import Labels
from .channels import Trace, is_ramp
from .rates import INTERVAL_NAME, RATE_NAME, rate_from_interval, time_rate

MAX_ARRAYS_MB = 2000
_MIN_SAMPLES = 16
Variables = dict[str, NDArray[Any]]


def read_arrays(path: Path, wants_all: bool) -> list[Trace]:
    check_size(path, MAX_ARRAYS_MB)
    is_matlab = path.suffix.lower() == ".mat"
    with library_errors("a MATLAB file" if is_matlab else "a NumPy file"):
        variables = dict(_matlab_variables(path) if is_matlab else _numpy_variables(path))
    arrays = {name: array for name, array in variables.items() if array.dtype.kind in "fiu" and array.size}
    long = {name: array for name, array in arrays.items() if max(array.shape, default=0) >= _MIN_SAMPLES}
    time_name = next(iter(_named(long, r"t|t_m?s|.*time.*", axes_only=True)), None)
    rate_hz, reading = _rate(arrays, time_name)
    if time_name:
        signals = {
            n: array for n, array in long.items() if n != time_name and len(long[time_name]) in array.shape
        }
    else:
        spectrum_sizes = {len(axis) for axis in _named(long, r"f|.*freq.*", axes_only=True).values()}
        signals = {name: array for name, array in long.items() if max(array.shape) not in spectrum_sizes}
    signals = signals if wants_all else _named(signals, "acc.*") or signals
    return [trace for name in signals for trace in _traces(name, variables, rate_hz, reading)]


def _numpy_variables(path: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    if path.suffix.lower() == ".npy":
        yield "channel", np.load(path, mmap_mode="r", allow_pickle=False).squeeze().copy()
        return
    with zipfile.ZipFile(path) as archive:
        _check_unpacked(sum(member.file_size for member in archive.infolist()))
    with np.load(path, allow_pickle=False) as arrays:
        for name, array in arrays.items():
            yield name, array if array.ndim == 3 else array.squeeze()


def _matlab_variables(path: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    import h5py
    from scipy.io import loadmat, whosmat

    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            datasets: dict[str, Any] = {}
            file.visititems(
                lambda name, item: datasets.update({name: item} if isinstance(item, h5py.Dataset) else {})
            )
            _check_unpacked(sum(dataset.nbytes for dataset in datasets.values()))
            for name, dataset in datasets.items():
                if not name.startswith("#") and dataset.attrs.get("MATLAB_class") != b"char":
                    yield name.replace("/", "."), np.asarray(dataset).T.squeeze()
    else:
        with path.open("rb") as stream:
            _check_unpacked(sum(8 * np.prod(shape, dtype=float) for _, shape, _ in whosmat(stream)))
            yield from _flattened(loadmat(stream, simplify_cells=True))


def _flattened(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif not name.startswith("__"):
            array = np.asarray(value)
            is_texts = array.dtype == object and all(isinstance(item, str) for item in array.flat)
            yield prefix + name, array.astype(str) if is_texts else array


def _check_unpacked(size_bytes: float) -> None:
    if size_bytes > MAX_ARRAYS_MB * 1e6:
        raise InputError(
            f"its arrays take {size_bytes / 1e6:,.0f} MB, over the limit of {MAX_ARRAYS_MB:,} MB. Split it."
        )


def _named(variables: Variables, pattern: str, axes_only: bool = False) -> Variables:
    return {
        name: array
        for name, array in variables.items()
        if re.fullmatch(pattern, name.rpartition(".")[2], re.IGNORECASE)
        and (not axes_only or (array.ndim == 1 and (array[1:] > array[:-1]).all()))
    }


def _rate(arrays: Variables, time_name: str | None) -> tuple[float, str]:
    scalars = {name: array for name, array in arrays.items() if array.size == 1 and 0 < array.item() < np.inf}
    rates = {
        name: float(value.item()) for name, value in _named(scalars, rf"(.*_)?({RATE_NAME})(_?hz)?").items()
    }
    rates |= {
        name: rate_from_interval(value.item())
        for name, value in _named(scalars, rf"({INTERVAL_NAME})(_s)?").items()
    }
    name, stated_hz = next(iter(rates.items()), ("", 0.0))
    if stated_hz and all(np.isclose(rate_hz, stated_hz, rtol=1e-4) for rate_hz in rates.values()):
        return stated_hz, f"rate from variable {name!r}"
    if not time_name:
        return 0, ""
    scale = 1e-3 if time_name.lower().endswith("_ms") else 1
    rate_hz = time_rate(arrays[time_name] * scale, lambda row: f"{time_name}, value {row + 1}", None)
    # As in tables, a coarse step with no unit may as well be a counter or in milliseconds.
    return (
        rate_hz if rate_hz > 10 else 0,
        f"rate from variable {time_name!r}, in {'ms' if scale < 1 else 'seconds'}",
    )


def _traces(name: str, variables: Variables, rate_hz: float, reading: str) -> Iterator[Trace]:
    """The longest axis is time. Three axes are [record, channel, sample]."""
    array = variables[name]
    if array.ndim > 3:
        return
    records = np.moveaxis(array, int(np.argmax(array.shape)), -1)
    records = records.reshape((1,) * (3 - records.ndim) + records.shape)
    record_count, channel_count, _ = records.shape
    numbered = [f"{name} {number + 1}" for number in range(channel_count)] if channel_count > 1 else [name]
    names = _texts(variables, r"(channel|sensor)?_?(names|labels)|channels", channel_count) or numbered
    units = (
        _texts(variables, r"units?", channel_count)
        or (_texts(variables, r"units?", 1) or [""]) * channel_count
    )
    states = _texts(variables, "state", record_count)
    for record, channels in enumerate(records):
        labels = Labels(state=states[record] if states else None)
        for channel, unit, samples in zip(names, units, channels, strict=True):
            if not is_ramp(samples):
                yield Trace(channel, rate_hz, unit, samples, reading, record, labels=labels)


def _texts(variables: Variables, pattern: str, count: int) -> list[str]:
    found = (array for array in _named(variables, pattern).values() if array.size == count)
    return [str(text).strip() for text in next(found, np.empty(0)).flat]
