"""Changes a run in another process, so that the window neither freezes nor ever holds the run."""

import contextlib
import multiprocessing
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from typing import Any

from PyQt6.QtCore import QObject, QTimer
from PyQt6.QtWidgets import QWidget

from ..widgets import confirm
from .work import Work, serve

_POLL_MS = 30
YES = "Yes, that is right"


class Job(QObject):
    """One piece of work at a time. Its questions are put to the operator, over `parent`."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._owner, self._yes = parent, YES
        self._running: tuple[BaseProcess, Any, Callable[[bool, str], object]] | None = None
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._listen)

    @property
    def is_running(self) -> bool:
        return self._running is not None

    def start(self, work: Work, on_end: Callable[[bool, str], object], yes: str = YES) -> None:
        """`work` has to survive pickling. `on_end` hears whether it succeeded, and its words.

        `yes` is the button that confirms a question.
        """
        self._yes = yes
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        with theirs:
            process = context.Process(target=serve, args=(theirs, work))
            process.start()
        self._running = process, ours, on_end
        self._timer.start(_POLL_MS)

    def stop(self) -> None:
        """A run loses nothing when its writer is killed."""
        if self._running:
            self._running[0].kill()
            self._running[0].join()
            self._release()

    def _release(self) -> None:
        if self._running:
            self._running[1].close()
        self._running = None
        self._timer.stop()

    def _listen(self) -> None:
        if self._running is None:
            return
        _, connection, on_end = self._running
        try:
            if not connection.poll():
                return
            outcome, text = connection.recv()
        except (EOFError, OSError):
            outcome, text = "refused", "It ended unexpectedly. Look in the run's log before you repeat it."
        if outcome == "question":
            confirm(self._owner, text, self._yes, lambda: self._answer(True), lambda: self._answer(False))
        else:
            self._release()
            on_end(outcome == "done", text)

    def _answer(self, is_confirmed: bool) -> None:
        # If the process has died, `_listen` says so.
        with contextlib.suppress(OSError):
            if self._running:
                self._running[1].send(is_confirmed)
