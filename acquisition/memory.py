"""Spares a process needless work on its memory."""

import contextlib
import gc
from collections.abc import Iterator

_KEPT_BYTES = 2**25


def keep_freed_memory() -> None:
    """glibc keeps up to twice the largest block freed so far. Elsewhere this does nothing."""
    bytes(_KEPT_BYTES // 2)


@contextlib.contextmanager
def loading_libraries() -> Iterator[None]:
    """Their objects last, so the garbage collector is kept from searching them, now and later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
