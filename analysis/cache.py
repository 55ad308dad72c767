"""Results kept in a folder beside the run. Deleting it, or damage to it, costs time and nothing else."""

import contextlib
import errno
import hashlib
import shutil
from pathlib import Path
from typing import Any

from ..acquisition import InputError
from .archive import load_archive, save_archive

# The last of a disk is for measurements. This is some thousand sweeps.
_RESERVED_BYTES = 200_000_000


def stored(run_path: Path, name: object, inputs: object) -> Any:
    """The result stored under `name` if it came from the same `inputs` and code; otherwise None."""
    try:
        # The archive refuses what other code wrote.
        entry = load_archive(_path_of(run_path, name))
    except (OSError, InputError):
        return None
    return entry.get(_digest((name, inputs))) if isinstance(entry, dict) else None


def store(run_path: Path, name: object, inputs: object, result: object) -> None:
    path = _path_of(run_path, name)
    # Runs are also read from archives and shares that cannot be written to.
    with contextlib.suppress(OSError):
        require_room(run_path)
        path.parent.mkdir(exist_ok=True)
        save_archive(path, {_digest((name, inputs)): result})


def require_room(run_path: Path) -> None:
    """Raises OSError where the run's disk is too full for what can be worked out again."""
    if shutil.disk_usage(run_path.parent).free < _RESERVED_BYTES:
        raise OSError(errno.ENOSPC, "what room is left is kept for measurements")


def make_room(run_path: Path) -> None:
    """Deletes the cache if the run's disk is that full."""
    try:
        require_room(run_path)
    except OSError:
        shutil.rmtree(cache_folder(run_path), ignore_errors=True)


def cache_folder(run_path: Path) -> Path:
    return run_path.with_name(f"{run_path.name}.cache")


def _path_of(run_path: Path, name: object) -> Path:
    """One file a name, so that a growing run replaces its old results."""
    return cache_folder(run_path) / f"{_digest(name)[:16]}.safetensors"


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()
