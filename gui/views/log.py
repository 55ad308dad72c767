"""The run's log."""

from datetime import datetime

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QPlainTextEdit

from ...acquisition import Entry
from .frame import Frame
from .panel import Panel

_MOST_ENTRIES = 5000


class LogText(QPlainTextEdit):
    """The last `most` entries, the newest on top, in local time."""

    def __init__(self, time_format: str, most: int) -> None:
        super().__init__()
        self.setReadOnly(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._time_format, self._most = time_format, most
        self._lines: list[str] = []
        self._count = 0

    def show_entries(self, log: list[Entry]) -> None:
        if len(log) != self._count:
            new = [
                f"{datetime.fromisoformat(entry.time_utc).astimezone():{self._time_format}}   {entry.text}"
                for entry in reversed(log[self._count :][-self._most :])
            ]
            self._lines, self._count = (new + self._lines)[: self._most], len(log)
            self.setPlainText("\n".join(self._lines))


class Log(Panel):
    def __init__(self) -> None:
        self.text = LogText("%Y-%m-%d %H:%M:%S", _MOST_ENTRIES)
        super().__init__(self.text)

    def draw(self, frame: Frame) -> None:
        self.text.show_entries(frame.timeline.log)
        which = f"the last {_MOST_ENTRIES} entries, " if len(frame.timeline.log) > _MOST_ENTRIES else ""
        self.describe(f"Log: {which}newest first, in local time")
