"""What the runner does for someone who is not there: messages, and a report in the mirror folder."""

import contextlib
import queue
from collections.abc import Iterable, Iterator
from pathlib import Path

import typer

from ..acquisition import InputError, Status
from ..analysis.messages import Notifier
from ..analysis.mirror_report import MirrorReport
from ..instruments import InstrumentError
from .commentary import Commentary
from .terminal import Terminal


class ReportingTerminal(Terminal):
    """The attendant of `loadstep run`, whether a terminal or the window started it."""

    def __init__(self, path: Path, has_window: bool, lines: Iterable[bytes] | None = None) -> None:
        super().__init__(has_window, lines)
        self._warnings: queue.SimpleQueue[str] = queue.SimpleQueue()
        self.commentary = commentary = Commentary(path, self.say)
        self._notifier = Notifier(path, lambda: commentary.judged, self._warnings.put)
        self._report = MirrorReport(path, self._warnings.put)

    @contextlib.contextmanager
    def attending(self) -> Iterator[None]:
        fault = None
        try:
            with super().attending():
                yield
        except typer.Exit:
            raise
        except Exception as error:
            is_worded = isinstance(error, InputError | InstrumentError | OSError)
            fault = str(error) if is_worded else f"The runner failed with {error!r}. Nothing saved is lost."
            raise
        finally:
            self._take_leave(fault)

    def show(self, status: Status) -> None:
        super().show(status)
        self._notifier.show(status)
        self._report.show(status)

    def warnings(self) -> list[str]:
        self._notifier.start()
        self._report.tend()
        return self._new_warnings()

    def _new_warnings(self) -> list[str]:
        return [self._warnings.get() for _ in range(self._warnings.qsize())]

    def _take_leave(self, fault: str | None) -> None:
        if self.commentary:
            self.commentary.finish(with_finding=False)
        is_delivered = self._notifier.close(fault)
        for warning in self._new_warnings():
            self.say(warning)
        if not is_delivered:
            self.say("Messages are still being sent. That goes on in the background, for up to an hour.")
        if target := self._report.close():
            self.say(f"{target} is being brought up to date in the background.")
        self._printer.flush()
