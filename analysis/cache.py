"""Results kept in a folder beside the run. Deleting it, or damage to it, costs time and nothing else."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ..acquisition import InputError
from .archive import load_archive, save_archive

Result = TypeVar("Result")


def cached(run_path: Path, name: object, inputs: object, compute: Callable[[], Result]) -> Result:
    """The result stored under `name` if it came from the same `inputs` and code; otherwise a new one."""
    path = run_path.with_name(f"{run_path.name}.cache") / f"{_digest(name)[:16]}.safetensors"
    key = _digest((name, inputs, _code_digest()))
    with contextlib.suppress(OSError, InputError):
        stored = load_archive(path)
        if isinstance(stored, dict) and stored.get("key") == key:
            return stored["result"]
    result = compute()
    # Runs are also read from archives and shares that cannot be written to.
    with contextlib.suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        save_archive(path, {"key": key, "result": result})
    return result


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


@functools.cache
def _code_digest() -> str:
    """Any change to the analysis, released or not, sets old results aside."""
    return _digest([path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))])
