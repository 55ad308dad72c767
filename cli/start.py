"""Sets the process up, and runs the command. Worker processes import this too, so it loads little."""

import atexit
import gc
import io
import os
import sys

from ..acquisition.memory import keep_freed_memory, with_roomy_stack

OBJECTS_BETWEEN_COLLECTIONS = 20_000


def _hold_h5py() -> None:
    """Python's exit freezes daemon threads. One frozen inside h5py would keep its lock, and hang the exit."""
    if objects := sys.modules.get("h5py._objects"):
        objects.phil.acquire()


@with_roomy_stack
def main() -> None:
    """The `loadstep` command. Bad input and faults of instruments or disks end it without a traceback."""
    # Libraries and runs are many objects that last, so the usual frequent collections find nothing.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    # Nor is one needed on the way out.
    atexit.register(gc.freeze)
    atexit.register(_hold_h5py)
    keep_freed_memory()
    for stream in (sys.stdout, sys.stderr):
        # On Windows a file or pipe would get a narrow code page. No odd letter in a name may end a test.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    # OpenBLAS's idle threads would spin for 2**26 cycles, on the cores that our other processes need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    from .app import app

    try:
        app(prog_name="loadstep", windows_expand_args=False)
    except Exception as error:
        from ..acquisition import InputError
        from ..instruments import InstrumentError

        if not isinstance(error, InputError | InstrumentError | OSError):
            raise
        sys.exit("\n".join([f"Error: {error}", *getattr(error, "__notes__", ())]))
