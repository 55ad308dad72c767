"""Spares a process needless work on its memory."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from typing import TypeVar

Function = TypeVar("Function", bound=Callable[..., object])

_KEPT_BYTES = 2**25
# A frame this large gets a block of twice its size, whose other half holds the deepest of our imports.
_ROOMY_FRAME_SLOTS = 2**14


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


def with_roomy_stack(function: Function) -> Function:
    """For a process's outermost function. All that it calls then has its frames in one block of memory.

    Otherwise a loop that happens to lie at the end of a block maps and frees another at each call, which can
    add half to an import's time (github.com/python/cpython/issues/142183, mended in later Pythons).
    """
    function.__code__ = function.__code__.replace(co_stacksize=_ROOMY_FRAME_SLOTS)
    return function
