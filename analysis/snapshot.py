"""The exact state of working objects, such as detectors, in a form that an archive can hold.

An archive rebuilds records from their fields. A snapshot keeps every attribute, which objects are shared,
and how each array lies in memory, since all of that can move a result's last bit. Restoring one calls no
method of the objects, and only Loadstep's own classes can be named.
"""

import enum
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .archive import PLAIN, import_name, own_class

_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}


@dataclass(frozen=True)
class Snapshot:
    """In `tree`, each JSON object is one value, as {tag: content}. Values are numbered as they close."""

    tree: str
    arrays: list[NDArray[Any]]

    @staticmethod
    def of(value: Any) -> "Snapshot":
        """Raises TypeError if `value` holds anything but our own objects, arrays and plain values."""
        writer = _SnapshotWriter()
        return Snapshot(json.dumps(writer.node(value), separators=(",", ":")), writer.arrays)

    def restore(self) -> Any:
        """A new copy of the value."""
        values: list[Any] = []

        def built(node: dict[str, Any]) -> Any:
            ((tag, content),) = node.items()
            if tag == "same":
                return values[content]
            values.append(self._value(tag, content))
            return values[-1]

        return json.loads(self.tree, object_hook=built)

    def _value(self, tag: str, content: list[Any]) -> Any:
        match tag:
            case "object":
                name, attributes, *values = content
                restored = object.__new__(own_class(name))
                vars(restored).update(zip(attributes, values, strict=True))
                return restored
            case "dict":
                return dict(zip(*content, strict=True))
            case "array":
                return _laid_out(self.arrays[content[0]], content[1:])
            case "float64":
                return np.float64(content[0])
            case "scalar":
                return self.arrays[content[0]][0]
            case "complex":
                return complex(*content)
            case "member":
                return own_class(content[0])[content[1]]
            case "named_tuple":
                return tuple.__new__(own_class(content[0]), content[1:])
        return _COLLECTIONS[tag](content)


class _SnapshotWriter:
    def __init__(self) -> None:
        self.arrays: list[NDArray[Any]] = []
        # By `id`. Each value is held, so that no other can take its `id`.
        self._numbered: dict[int, tuple[int, Any]] = {}

    def node(self, value: Any) -> Any:
        if type(value) in PLAIN:
            return value
        if id(value) in self._numbered:
            return {"same": self._numbered[id(value)][0]}
        node = self._new_node(value)
        self._numbered[id(value)] = len(self._numbered), value
        return node

    def _new_node(self, value: Any) -> dict[str, list[Any]]:
        kind = type(value)
        if kind in _COLLECTIONS.values():
            return {kind.__name__: self._each(value)}
        if kind is dict:
            return {"dict": [self._each(value), self._each(value.values())]}
        if kind is np.float64:
            return {"float64": [float(value)]}
        if kind is complex:
            return {"complex": [value.real, value.imag]}
        if kind is np.ndarray:
            return {"array": [self._set_aside(value), *value.strides]}
        if isinstance(value, np.generic):
            return {"scalar": [self._set_aside(np.array([value]))]}
        own_class(name := import_name(kind))
        if isinstance(value, enum.Enum):
            return {"member": [name, value.name]}
        if isinstance(value, tuple):
            return {"named_tuple": [name, *self._each(value)]}
        return {"object": [name, list(vars(value)), *self._each(vars(value).values())]}

    def _each(self, values: Any) -> list[Any]:
        return [value if type(value) in PLAIN else self.node(value) for value in values]

    def _set_aside(self, array: NDArray[Any]) -> int:
        if array.dtype.kind not in "biufc":
            raise TypeError(f"An array of {array.dtype} cannot be stored")
        self.arrays.append(array)
        return len(self.arrays) - 1


def _laid_out(values: NDArray[Any], strides: list[int]) -> NDArray[Any]:
    """NumPy and BLAS choose their order of summing by the strides."""
    if list(values.strides) == strides or not values.size:
        return values.copy()
    reaches = [stride * (count - 1) for stride, count in zip(strides, values.shape, strict=True)]
    memory = np.empty(sum(map(abs, reaches)) + values.itemsize, np.uint8)
    start = -sum(reach for reach in reaches if reach < 0)
    array = np.ndarray(values.shape, values.dtype, memory, start, strides)
    array[...] = values
    return array
