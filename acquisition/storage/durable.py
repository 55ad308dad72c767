"""Writes that either reach the disk whole or leave no trace."""

import contextlib
import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


class DeferredErrorFile(io.FileIO):
    """Keeps the first disk error for later, because the HDF5 library crashes when it meets one."""

    error: OSError | None = None

    def write(self, data: Any, /) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        with self._deferring():
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        return size

    def truncate(self, size: int | None = None, /) -> int:
        with self._deferring():
            super().truncate(size)
        return size or 0

    def raise_error(self) -> None:
        if self.error:
            raise self.error

    @contextlib.contextmanager
    def _deferring(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = self.error or error


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[DeferredErrorFile]:
    """Yields a file that takes the name `path` once all of it is on the disk."""
    temporary = path.with_name(path.name + ".tmp")
    try:
        with DeferredErrorFile(temporary, "w+") as file:
            yield file
            file.raise_error()
            os.fsync(file.fileno())
        temporary.replace(path)
    except BaseException:
        with contextlib.suppress(OSError):
            temporary.unlink()
        raise
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Makes new names survive a power cut. Windows and some network drives have no such call."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
