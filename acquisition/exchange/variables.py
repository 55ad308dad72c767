"""MATLAB, NumPy and HDF5 files as named arrays. A dot parts a struct or a group from its members."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .files import check_size, library_errors

MAX_ARRAYS_MB = 2000
_KINDS = {".mat": "a MATLAB file", ".npy": "a NumPy file", ".npz": "a NumPy file"}
_KINDS |= dict.fromkeys((".h5", ".hdf5", ".hdf"), "an HDF5 file")
ARRAY_SUFFIXES = tuple(_KINDS)
Variables = dict[str, NDArray[Any]]


def read_variables(path: Path) -> Variables:
    import h5py

    check_size(path, MAX_ARRAYS_MB)
    suffix = path.suffix.lower()
    with library_errors(_KINDS[suffix]):
        if suffix in (".npy", ".npz"):
            return dict(_numpy_variables(path))
        if suffix == ".mat" and not h5py.is_hdf5(path):
            return dict(_matlab_variables(path))
        return dict(_hdf5_variables(path, is_matlab=suffix == ".mat"))


def stated_unit(variables: Variables, name: str) -> str:
    """The unit attribute of an HDF5 dataset."""
    return str(variables.get(f"{name}@unit", ""))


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
    from scipy.io import loadmat, whosmat

    with path.open("rb") as stream:
        _check_unpacked(sum(8 * np.prod(shape, dtype=float) for _, shape, _ in whosmat(stream)))
        yield from _flattened(loadmat(stream, simplify_cells=True))


def _hdf5_variables(path: Path, is_matlab: bool) -> Iterator[tuple[str, NDArray[Any]]]:
    import h5py

    with h5py.File(path) as file:
        if str(file.attrs.get("format")) == "loadstep":
            raise InputError(
                "it is a Loadstep run already. To copy its data, export it as CSV and import that."
            )
        items: dict[str, Any] = {"": file}
        file.visititems(lambda name, item: items.update({name.replace("/", "."): item}))
        datasets = {name: item for name, item in items.items() if isinstance(item, h5py.Dataset)}
        _check_unpacked(sum(dataset.nbytes for dataset in datasets.values()))
        for name, dataset in datasets.items():
            is_elsewhere = dataset.external or dataset.is_virtual
            if not (is_elsewhere or name.startswith("#") or dataset.attrs.get("MATLAB_class") == b"char"):
                array = _hdf5_array(dataset)
                yield (
                    name,
                    array
                    if array.ndim == 3 and not is_matlab
                    else (array.T if is_matlab else array).squeeze(),
                )
        for name, item in items.items() if not is_matlab else ():
            for key, value in item.attrs.items():
                if key.lower() in ("unit", "units") and name in datasets:
                    yield f"{name}@unit", np.asarray(value).astype(str).squeeze()
                elif np.size(value) == 1:
                    yield f"{name}.{key}".lstrip("."), np.asarray(value).squeeze()


def _hdf5_array(dataset: Any) -> NDArray[Any]:
    import h5py

    if h5py.check_string_dtype(dataset.dtype):
        return np.asarray(dataset.asstr()[()], str)
    array = np.asarray(dataset)
    return array["real"] + 1j * array["imag"] if array.dtype.names == ("real", "imag") else array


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


def named(variables: Variables, pattern: str, axes_only: bool = False) -> Variables:
    return {
        name: array
        for name, array in variables.items()
        if re.fullmatch(pattern, name.rpartition(".")[2], re.IGNORECASE)
        and (not axes_only or (array.ndim == 1 and (array[1:] > array[:-1]).all()))
    }
