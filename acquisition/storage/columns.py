"""Names and datasets as the run file stores them."""

import re
from collections.abc import Sequence
from typing import Any

import h5py
import numpy as np


def group_name(name: str) -> str:
    """A user's name as one HDF5 link: never a path, and never the same for two names."""
    return re.sub(r"[%/\x00-\x1f]|^\.", lambda match: f"%{ord(match[0]):02X}", name)


def empty_dataset(
    group: h5py.Group, name: str, shape: tuple[int, ...], dtype: Any, units: str
) -> h5py.Dataset:
    dataset = group.create_dataset(name, shape, dtype)
    dataset.attrs["units"] = storable(units)
    return dataset


def column(
    group: h5py.Group, name: str, values: Sequence[Any] | Any, units: str = "text", dtype: str = "<f8"
) -> None:
    if units == "text":
        data = np.array([storable(value or "") for value in values], h5py.string_dtype())
    else:
        data = np.array(values, dtype)
    group.create_dataset(name, data=data).attrs["units"] = units


def storable(text: str) -> str:
    # An HDF5 string ends at a NUL. The exact text stays in /records.
    return text.replace("\0", " ").encode("utf-8", "replace").decode("utf-8")
