"""The runs that were opened lately, with those that are unfinished on top."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from ...acquisition import InputError
from ...acquisition.running import RunOutline, outline_of
from ..following.curves import Loader
from ..widgets import column, fill, label, tooltip
from .remembered import WindowSettings

_POLL_MS = 50
_ACTIVITIES = {
    "live": "Running",
    "stopped": "Unfinished, stopped",
    "crashed": "Unfinished, interrupted",
    "copied": "Unfinished copy",
    "finished": "Finished",
}


class RecentRuns(QWidget):
    chosen = pyqtSignal(Path)

    def __init__(self, settings: WindowSettings) -> None:
        super().__init__()
        self._settings, self.loader, self._showings = settings, Loader(), 0
        self._heading, self.list = label("Recent runs: click one to open it", "title"), QListWidget()
        self.list.setAccessibleName("Recent runs")
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setSpacing(3)
        self.list.setCursor(Qt.CursorShape.PointingHandCursor)
        for signal in (self.list.itemClicked, self.list.itemActivated):
            signal.connect(self._choose)
        fill(self, column(self._heading, (self.list, 1), spacing=4))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._show_runs)
        self._shown: object = None
        for widget in (self._heading, self.list):
            widget.hide()

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._showings += 1
        self._timer.start(_POLL_MS)

    def let_go(self) -> None:
        self._timer.blockSignals(True)
        self.loader.close()

    def _choose(self, item: QListWidgetItem) -> None:
        # One click is both signals on some desktops.
        if self.isVisible():
            self.chosen.emit(Path(item.data(Qt.ItemDataRole.UserRole)))

    def _show_runs(self) -> None:
        """Each run is read in a thread, since its disk may be slow or away."""
        if not self.isVisible():
            self._timer.stop()
            return
        found = {
            path: self.loader.request(path, self._showings, partial(_looked_at, path))
            for path in self._settings.recent_runs
        }
        for widget in (self._heading, self.list):
            widget.setVisible(bool(found))
        if None not in found.values():
            self._timer.stop()
        if found == self._shown:
            return
        self._shown = found
        self.list.clear()
        for path in sorted(found, key=lambda path: not _is_unfinished(found[path])):
            item = QListWidgetItem(f"{_in_words(found[path], path)}\n{path}", self.list)
            item.setData(Qt.ItemDataRole.UserRole, str(path))
            item.setToolTip(tooltip(str(path)))
            font = self.list.font()
            font.setBold(_is_unfinished(found[path]))
            item.setFont(font)


def _looked_at(path: Path) -> RunOutline | str:
    try:
        return outline_of(path)
    except (InputError, OSError) as error:
        return str(error)


def _is_unfinished(outline: RunOutline | str | None) -> bool:
    return isinstance(outline, RunOutline) and outline.activity != "finished"


def _in_words(outline: RunOutline | str | None, path: Path) -> str:
    if not isinstance(outline, RunOutline):
        return f"{path.name} · {outline or '…'}"
    place = f" · at step {outline.newest_step}" if _is_unfinished(outline) and outline.newest_step else ""
    title = f"{outline.title or path.name}{' (simulated)' * outline.simulated}"
    return f"{_ACTIVITIES[outline.activity]} · {title}{place}"
