"""Prints from a thread of its own. A click in a Windows console, or Ctrl-S, blocks whoever is printing."""

import contextlib
import queue
import threading


class Printer:
    def __init__(self) -> None:
        self._texts: queue.Queue[tuple[str, bool]] = queue.Queue()
        self._status_width = 0
        threading.Thread(target=self._work, daemon=True).start()

    def write(self, text: str) -> None:
        self._texts.put((text, False))

    def show_status(self, line: str) -> None:
        """Replaces the last status line, and is dropped while printing is behind."""
        if self._texts.empty():
            self._texts.put((line, True))

    def flush(self) -> None:
        self.write("")
        self._texts.join()

    def _work(self) -> None:
        while True:
            text, is_status = self._texts.get()
            erase = f"\r{' ' * self._status_width}\r" if self._status_width else ""
            self._status_width = len(text) if is_status else 0
            # A closed pipe or terminal must not end the test.
            with contextlib.suppress(OSError, ValueError):
                print(erase + text, end="", flush=True)
            self._texts.task_done()
