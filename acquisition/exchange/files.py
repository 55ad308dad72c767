"""What every reader does round its work: check the file, and name it in any error."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..errors import InputError, StorageError


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name before the errors raised while it is read."""
    try:
        # A garbled number can be infinite. The readers' own checks name that.
        with np.errstate(invalid="ignore", over="ignore"):
            yield
    except (InputError, csv.Error) as error:
        text = str(error)
        raise InputError(text if text.startswith(str(path)) else f"{path}: {text}") from error
    except StorageError:
        raise
    except OSError as error:
        raise InputError(f"{path} cannot be opened ({error.strerror or error}). Check its name.") from error


@contextmanager
def library_errors(kind: str) -> Iterator[None]:
    """Readers of binary formats fail on a damaged file in ways that they do not document."""
    try:
        yield
    except (InputError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise InputError(
            f"it cannot be read as {kind} ({error}). It may be cut or damaged: copy or save it again."
        ) from error


def check_size(path: Path, limit_mb: int) -> None:
    size_mb = path.stat().st_size / 1e6
    if size_mb > limit_mb:
        raise InputError(
            f"it has {size_mb:,.0f} MB, over the limit of {limit_mb:,} MB for its kind. Split it."
        )


def listed(names: Iterable[str], limit: int = 5) -> str:
    names = list(names)
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")
