"""One program at a time on a bench: a second would flip relays in the middle of a sweep."""

import os
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .errors import InstrumentError


@contextmanager
def claim(resource: str, prologix: str | None = None) -> Iterator[None]:
    """Holds the `resource`, behind any `prologix` adapter, against other Loadsteps until the block ends."""
    key = zlib.crc32(f"{resource} {prologix}".upper().encode())
    with ExitStack() as held:
        try:
            _lock(Path(tempfile.gettempdir()) / f"loadstep-bench-{key:08x}", held)
        except (BlockingIOError, TimeoutError):
            raise InstrumentError(f"Another Loadstep is using {resource}. Stop that one first.") from None
        yield


def _lock(path: Path, held: ExitStack) -> None:
    if sys.platform == "win32":
        import filelock

        held.enter_context(filelock.FileLock(path.with_suffix(".lock"), timeout=0))
    else:
        import fcntl

        # Any account can lock a folder that it can read. filelock refuses another account's file in /tmp.
        with suppress(FileExistsError):
            path.mkdir()
            path.chmod(0o755)
        folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        held.callback(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
