"""Dataclasses, arrays and plain values in one safetensors file. Reading one runs no code from it."""

import dataclasses
import importlib
import json
import uuid
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ..acquisition import InputError

_PACKAGE = __name__.partition(".")[0]
_TREE, _CHECKSUM = "tree", "checksum"


def save_archive(path: Path | str, value: Any) -> None:
    """Replaces the file in one step, so that a reader never sees half of it."""
    arrays: dict[str, np.ndarray] = {}
    tree = json.dumps(_flatten(value, arrays))
    arrays[_TREE] = np.frombuffer(tree.encode(), np.uint8)
    arrays[_CHECKSUM] = _checksum(arrays)
    path = Path(path)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(safetensors.numpy.save(arrays))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def load_archive(path: Path | str) -> Any:
    content = Path(path).read_bytes()
    try:
        arrays = safetensors.numpy.load(content)
        if not np.array_equal(arrays.pop(_CHECKSUM), _checksum(arrays)):
            raise ValueError("it is damaged")
        return _rebuild(json.loads(arrays[_TREE].tobytes()), arrays)
    except (
        safetensors.SafetensorError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        ImportError,
    ) as error:
        raise InputError(
            f"{path} is not a model saved by this version of Loadstep ({error}). Fit and save it again."
        ) from error


def _checksum(arrays: dict[str, np.ndarray]) -> np.ndarray:
    return np.array([zlib.crc32(arrays[name].tobytes()) for name in sorted(arrays)], np.int64)


def _flatten(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    match value:
        case np.generic():
            return value.item()
        case None | str() | int() | float():
            return value
        case np.ndarray():
            name = str(len(arrays))
            arrays[name] = np.asarray(value, order="C")
            return {"array": name}
        case list():
            return [_flatten(item, arrays) for item in value]
        case tuple():
            return {"tuple": [_flatten(item, arrays) for item in value]}
        case dict():
            return {"dict": [[_flatten(key, arrays), _flatten(item, arrays)] for key, item in value.items()]}
    fields = {field.name: _flatten(getattr(value, field.name), arrays) for field in dataclasses.fields(value)}
    return {"class": [type(value).__module__, type(value).__name__], "fields": fields}


def _rebuild(node: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(node, list):
        return [_rebuild(item, arrays) for item in node]
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return arrays[node["array"]]
    if "tuple" in node:
        return tuple(_rebuild(node["tuple"], arrays))
    if "dict" in node:
        return dict(_rebuild(node["dict"], arrays))
    return _record_class(*node["class"])(
        **{name: _rebuild(item, arrays) for name, item in node["fields"].items()}
    )


def _record_class(module: str, name: str) -> type:
    """Only this package's own dataclasses may be named by a file."""
    if module.startswith(f"{_PACKAGE}.analysis."):
        found = getattr(importlib.import_module(module), name)
        if isinstance(found, type) and dataclasses.is_dataclass(found) and found.__module__ == module:
            return found
    raise TypeError(f"{module}.{name} is not one of Loadstep's results")
