"""Dataclasses, arrays and plain values in safetensors form. Reading runs no code from the data.

A model is a user's file, and every later Loadstep opens it: its classes go by their `STORED_NAMES`.
An archive is for caches and other processes: it takes any dataclass of ours, and only the same code opens it.
"""

import dataclasses
import enum
import functools
import hashlib
import json
import pkgutil
import uuid
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ..acquisition import InputError

Fields = dict[str, Any]
# From a class and the values of its fields to what JSON holds of them.
_RecordForm = Callable[[type, list[Any]], Any]

# The names on the left are in users' files and never change. When a class moves, change the right.
STORED_NAMES = {
    "Baseline": "latent.baseline:MapBaseline",
    "Coder": "autoencoders.network:Coder",
    "Discriminant": "classify.features:Discriminant",
    "Indicators": "latent.results:Indicators",
    "Layers": "autoencoders.sparse_loss:Layers",
    "Layout": "classify.windows:WindowLayout",
    "MapModel": "latent.model:MapModel",
    "Network": "autoencoders.network:Network",
    "SavedMaps": "latent.saved:SavedMaps",
    "SeriesMap": "latent.results:SeriesMap",
    "Span": "autoencoders.span:Span",
    "WeatherModel": "verdicts.impedance.weather:WeatherModel",
}
# Raise it in the first release that saves anything that the release before could not read.
MODEL_VERSION = 2
# By (version, stored name): takes a record's fields from the version before to that one.
# A new field needs none if its default suits the old files.
MIGRATIONS: dict[tuple[int, str], Callable[[Fields], Fields]] = {
    # The first classifiers ignored whatever lay 30 dB below the mean power, and the channels' levels.
    (2, "Discriminant"): lambda fields: fields | {"least_power": 1e-3, "with_levels": False},
}

_PACKAGE = __name__.partition(".")[0]
_ARCHIVED_PACKAGES = ("instruments", "acquisition", "analysis", "gui")
_TREE, _CHECKSUM, _VERSION, _CODE = "tree", "checksum", "version", "code"
PLAIN = frozenset({type(None), bool, int, float, str})
_COLLECTIONS = {"tuple": tuple, "dict": dict, "set": set, "frozenset": frozenset}
_UNREADABLE = (safetensors.SafetensorError, LookupError, ValueError, TypeError, AttributeError, ImportError)


def save_model(path: Path | str, value: Any) -> None:
    _replace(Path(path), _pack(value, _named_fields, {_VERSION: np.array([MODEL_VERSION])}))


def load_model(path: Path | str) -> Any:
    content = Path(path).read_bytes()
    try:
        arrays = _unpack(content)
        version = arrays[_VERSION].item() if _VERSION in arrays else 1
        if version <= MODEL_VERSION:
            return _rebuild(arrays, functools.partial(_stored_record, version))
    except _UNREADABLE as error:
        raise InputError(
            f"{path} is not a model saved by Loadstep ({error}). Fit and save it again."
        ) from error
    raise InputError(f"{path} was saved by a newer Loadstep. Upgrade this one to open it.")


def to_bytes(value: Any) -> bytes:
    return _pack(value, _listed_fields, {_CODE: np.frombuffer(code_digest(), np.uint8)})


def from_bytes(content: bytes) -> Any:
    """Raises InputError if the bytes are damaged, or other code made them."""
    try:
        arrays = _unpack(content)
        if arrays[_CODE].tobytes() != code_digest():
            raise ValueError("another version of Loadstep wrote them")
        return _rebuild(arrays, _archived_record)
    except _UNREADABLE as error:
        raise InputError(f"The stored results cannot be read ({error}).") from error


def save_archive(path: Path | str, value: Any) -> None:
    _replace(Path(path), to_bytes(value))


def load_archive(path: Path | str) -> Any:
    return from_bytes(Path(path).read_bytes())


@functools.cache
def code_digest() -> bytes:
    """Changes with any edit, released or not, to the code that makes results."""
    root, digest = Path(__file__).parents[1], hashlib.sha256()
    for package in _ARCHIVED_PACKAGES:
        for path in sorted((root / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.digest()


def _named_fields(kind: type, values: list[Any]) -> Any:
    return {"class": _stored_name(kind), "fields": dict(zip(_field_names(kind), values, strict=True))}


def _listed_fields(kind: type, values: list[Any]) -> Any:
    """The same code reads them, so their names are left out, which halves the size and the time."""
    return {"class": import_name(kind), "fields": values}


def _archived_record(name: str, values: list[Any]) -> Any:
    return _record_class(name)(*values)


@functools.cache
def _stored_name(kind: type) -> str:
    for name, place in STORED_NAMES.items():
        if import_name(kind) == f"{__package__}.{place}":
            return name
    raise TypeError(f"{import_name(kind)} cannot be saved in a model until it is listed in STORED_NAMES")


def _stored_record(version: int, name: Any, fields: Fields) -> Any:
    if version == 1:
        # It gave a module and a class. The classes' names of that time are the stored names.
        _, name = name
    for later in range(version + 1, MODEL_VERSION + 1):
        if migrate := MIGRATIONS.get((later, name)):
            fields = migrate(fields)
    return _record_class(f"{__package__}.{STORED_NAMES[name]}")(**fields)


@functools.cache
def import_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


@functools.cache
def own_class(name: str) -> Any:
    """The class of that `import_name`. Data may name only this package's own."""
    if name.startswith(tuple(f"{_PACKAGE}.{package}." for package in _ARCHIVED_PACKAGES)):
        found = pkgutil.resolve_name(name)
        if isinstance(found, type) and import_name(found) == name:
            return found
    raise TypeError(f"{name} is not one of Loadstep's results")


@functools.cache
def _record_class(name: str) -> Any:
    """Only records are built by calling their class."""
    found = own_class(name)
    if issubclass(found, enum.Enum) or _field_names(found):
        return found
    raise TypeError(f"{name} is not one of Loadstep's results")


@functools.cache
def _field_names(kind: type) -> tuple[str, ...]:
    """The arguments that build a dataclass or a named tuple. Other classes have none."""
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind) if field.init)
    return getattr(kind, "_fields", ())


def _replace(path: Path, content: bytes) -> None:
    """In one step, so that a reader never sees half of the file."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _pack(value: Any, record: _RecordForm, arrays: dict[str, np.ndarray]) -> bytes:
    tree = _Flattener(record, arrays).flatten(value)
    arrays[_TREE] = np.frombuffer(json.dumps(tree, separators=(",", ":")).encode(), np.uint8)
    arrays[_CHECKSUM] = _checksum(arrays)
    return safetensors.numpy.save(arrays)


def _unpack(content: bytes) -> dict[str, np.ndarray]:
    arrays = safetensors.numpy.load(content)
    if not np.array_equal(arrays.pop(_CHECKSUM), _checksum(arrays)):
        raise ValueError("it is damaged")
    return arrays


def _checksum(arrays: dict[str, np.ndarray]) -> np.ndarray:
    return np.array([zlib.crc32(arrays[name].tobytes()) for name in sorted(arrays)], np.int64)


class _Flattener:
    """Turns a value into what JSON can hold, and sets its arrays aside."""

    def __init__(self, record: _RecordForm, arrays: dict[str, np.ndarray]) -> None:
        self._record, self._arrays = record, arrays

    def flatten(self, value: Any) -> Any:
        kind = type(value)
        if kind in PLAIN:
            return value
        if names := _field_names(kind):
            return self._record(kind, self._each([getattr(value, name) for name in names]))
        match value:
            case list():
                return self._each(value)
            case tuple() | set() | frozenset():
                return {kind.__name__: self._each(value)}
            case dict():
                return {"dict": [self._each(pair) for pair in value.items()]}
            case np.ndarray():
                return self._array(value)
            case np.generic():
                return self.flatten(value.item())
            case complex():
                return {"complex": [value.real, value.imag]}
            case enum.Enum():
                return self._record(kind, self._each([value.value]))
        raise TypeError(f"A {kind.__name__} cannot be stored")

    def _each(self, values: Any) -> list[Any]:
        return [value if type(value) in PLAIN else self.flatten(value) for value in values]

    def _array(self, array: np.ndarray) -> Any:
        if np.iscomplexobj(array):
            return {"complex_array": self._array(np.stack([np.real(array), np.imag(array)], axis=-1))}
        name = str(len(self._arrays))
        self._arrays[name] = np.asarray(array, order="C")
        return {"array": name}


def _rebuild(arrays: dict[str, np.ndarray], record: Callable[[Any, Any], Any]) -> Any:
    def built(node: dict[str, Any]) -> Any:
        """Its values have been built already."""
        if "class" in node:
            return record(node["class"], node["fields"])
        content: Any
        tag, content = next(iter(node.items())) if len(node) == 1 else ("", node)
        match tag:
            case "array":
                return arrays[content]
            case "complex":
                return complex(*content)
            case "complex_array":
                return content.view(np.result_type(content, np.complex64))[..., 0]
        # Anything else is the fields of a model's record.
        return _COLLECTIONS[tag](content) if tag in _COLLECTIONS else node

    return json.loads(arrays[_TREE].tobytes(), object_hook=built)
