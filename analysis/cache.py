"""Results kept in a folder beside the run. Deleting it, or damage to it, costs time and nothing else."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ..acquisition import InputError
from .archive import load_archive, save_archive

Result = TypeVar("Result")


def cached(run_path: Path, name: object, inputs: object, compute: Callable[[], Result]) -> Result:
    """The result stored under `name` if it came from the same `inputs` and code; otherwise a new one."""
    result = stored(run_path, name, inputs)
    if result is None:
        result = compute()
        path, key = _locate(run_path, name, inputs)
        # Runs are also read from archives and shares that cannot be written to.
        with contextlib.suppress(OSError):
            path.parent.mkdir(exist_ok=True)
            save_archive(path, {key: result})
    return result


def stored(run_path: Path, name: object, inputs: object) -> Any:
    path, key = _locate(run_path, name, inputs)
    try:
        entry = load_archive(path)
    except (OSError, InputError):
        return None
    return entry.get(key) if isinstance(entry, dict) else None


def _locate(run_path: Path, name: object, inputs: object) -> tuple[Path, str]:
    """One file a name, so that a growing run replaces its old results."""
    path = run_path.with_name(f"{run_path.name}.cache") / f"{_digest(name)[:16]}.safetensors"
    return path, _digest((name, inputs, _code_digest()))


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


@functools.cache
def _code_digest() -> str:
    """Any change to the analysis, released or not, sets old results aside."""
    return _digest([path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))])
