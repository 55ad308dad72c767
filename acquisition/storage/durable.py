"""Writes that either reach the disk whole or leave no trace."""

import contextlib
import errno
import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from ..errors import StorageError

Result = TypeVar("Result")

# On Windows a file cannot be replaced while it is open, nor opened while it is being renamed or deleted.
# Loadstep's readers, its writer and virus scanners soon let go.
_IN_USE_WITHIN_S = 2.0
_TRY_EVERY_S = 0.005
_MOVEFILE_REPLACE_EXISTING, _MOVEFILE_WRITE_THROUGH = 0x1, 0x8


class DeferredErrorFile(io.FileIO):
    """Keeps the first disk error for later, because the HDF5 library crashes when it meets one.

    What is written after the error stays in memory, so that the library reads back what it expects.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self.error: OSError | None = None
        self._unwritten: list[tuple[int, bytes]] = []

    def write(self, data: Any, /) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        with self._deferring():
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        if rest:
            self._unwritten.append((self.tell(), bytes(rest)))
        return size

    def readinto(self, buffer: Any, /) -> int:
        view, start, count = memoryview(buffer).cast("B"), self.tell(), 0
        with self._deferring():
            count = super().readinto(view) or 0
        # The library takes whatever lies past the end of the file to be zeros.
        view[count:] = bytes(len(view) - count)
        for offset, data in self._unwritten:
            first, last = max(start, offset), min(start + len(view), offset + len(data))
            if first < last:
                view[first - start : last - start] = data[first - offset : last - offset]
        return len(view)

    def truncate(self, size: int | None = None, /) -> int:
        with self._deferring():
            super().truncate(size)
        return size or 0

    def raise_error(self) -> None:
        if self.error:
            raise self.error

    @contextlib.contextmanager
    def syncing(self) -> Iterator[None]:
        """Meanwhile, what was written goes to the disk."""
        with ThreadPoolExecutor(1) as pool:
            synced = pool.submit(os.fsync, self.fileno())
            yield
            synced.result()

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
        with DeferredErrorFile(temporary) as file:
            yield file
            file.raise_error()
            os.fsync(file.fileno())
        patiently(lambda: _rename(temporary, path))
    except BaseException:
        with contextlib.suppress(OSError):
            temporary.unlink()
        raise
    sync_folder(path.parent)


def patiently(action: Callable[[], Result]) -> Result:
    """Tries again for a moment while Windows refuses a file that is in use."""
    until_s = time.monotonic() + _IN_USE_WITHIN_S
    while time.monotonic() < until_s:
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(_TRY_EVERY_S)
    return action()


def _rename(source: Path, target: Path) -> None:
    if sys.platform == "win32":
        import ctypes

        # A folder cannot be synced there, so the rename itself must reach the disk.
        move = ctypes.windll.kernel32.MoveFileExW
        if not move(str(source), str(target), _MOVEFILE_REPLACE_EXISTING | _MOVEFILE_WRITE_THROUGH):
            raise ctypes.WinError()
    else:
        source.replace(target)


def sync_folder(folder: Path) -> None:
    """Makes new names survive a power cut. Windows and some network drives have no such call."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


@contextlib.contextmanager
def named_fault(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            cause = "the disk is full. Free some space"
        elif isinstance(error, FileNotFoundError):
            cause = "its folder has gone. Reconnect the disk or put the folder back"
        elif isinstance(error, PermissionError):
            cause = "another program holds it, or it is read-only. Close any viewer that has it open"
        else:
            cause = f"{error.strerror or error}. Check the disk"
        raise StorageError(f"Cannot write {path}: {cause}. Everything saved so far is intact.") from error
