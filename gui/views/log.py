"""The run's log."""

from datetime import datetime

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QPlainTextEdit

from ...acquisition import Entry
from .frame import Frame
from .panel import Panel


class LogText(QPlainTextEdit):
    """The newest `most` entries, in local time."""

    def __init__(self, time_format: str, most: int) -> None:
        super().__init__()
        self.setReadOnly(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMaximumBlockCount(most)
        self._time_format, self._most, self._count = time_format, most, 0

    def show_entries(self, log: list[Entry]) -> None:
        lines = [
            f"{datetime.fromisoformat(entry.time_utc).astimezone():{self._time_format}}   {entry.text}"
            for entry in log[self._count :][-self._most :]
        ]
        if lines:
            self.appendPlainText("\n".join(lines))
            if not (self._count and self.hasFocus()):
                self.moveCursor(self.textCursor().MoveOperation.End)
        self._count = len(log)


class Log(Panel):
    def __init__(self) -> None:
        self.text = LogText("%Y-%m-%d %H:%M:%S", 5000)
        super().__init__(self.text)

    def draw(self, frame: Frame) -> None:
        self.text.show_entries(frame.scene.log)
        self.describe("Log, in local time")
