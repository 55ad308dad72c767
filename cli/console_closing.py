"""Windows ends a program as soon as its console is closed, unless a handler keeps it waiting."""

import _thread
import contextlib
import sys
import threading
from collections.abc import Callable, Iterator

# CTRL_CLOSE_EVENT, CTRL_LOGOFF_EVENT and CTRL_SHUTDOWN_EVENT.
_CLOSING_EVENTS = (2, 5, 6)
# Windows waits five seconds.
_GRACE_S = 4.8


def closing_handler(
    before_interrupt: Callable[[], object], has_ended: threading.Event
) -> Callable[[int], bool]:
    """Windows calls it on a thread of its own. There is no time to wait for a safe point."""

    def handle(event: int) -> bool:
        if event not in _CLOSING_EVENTS:
            return False
        before_interrupt()
        _thread.interrupt_main()
        has_ended.wait(_GRACE_S)
        return True

    return handle


@contextlib.contextmanager
def interrupt_when_closed(before_interrupt: Callable[[], object]) -> Iterator[None]:
    """Closing the console acts as Ctrl-C, and lets the block unwind, which opens the switch."""
    has_ended = threading.Event()
    with contextlib.ExitStack() as exits:
        if sys.platform == "win32":
            import ctypes

            handler_type = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)
            handler = handler_type(closing_handler(before_interrupt, has_ended))
            set_handler = ctypes.windll.kernel32.SetConsoleCtrlHandler
            set_handler(handler, True)
            exits.callback(set_handler, handler, False)
        exits.callback(has_ended.set)
        yield
