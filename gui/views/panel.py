"""A titled card round one picture, with its key."""

import html
from collections.abc import Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QContextMenuEvent
from PyQt6.QtWidgets import QFrame, QMenu, QSizePolicy, QWidget

from ..widgets import column, fill, label, row, say
from .frame import Frame
from .picture import ask_and_save

# The most letters of a name within a plot.
PLOT_LETTERS = 16


class Panel(QFrame):
    def __init__(self, body: QWidget, *controls: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.title, self.key = label(role="title", wrap=True), label(role="key", wrap=True)
        self.key.setTextFormat(Qt.TextFormat.RichText)
        body.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        fill(self, column(row((self.title, 1), *controls), (body, 1), self.key, spacing=2), 8)
        self.frame: Frame | None = None

    def show_frame(self, frame: Frame) -> None:
        self.frame = frame
        self.draw(frame)

    def draw(self, frame: Frame) -> None:
        raise NotImplementedError

    def describe(self, title: str, *entries: str) -> None:
        """`entries` come from `swatch` and `scale`."""
        self.title.setText(title)
        say(self.key, " &nbsp; ".join(entries))

    def contextMenuEvent(self, a0: QContextMenuEvent | None) -> None:
        if a0 and (frame := self.frame):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Save this picture…", lambda: ask_and_save(self, frame))
            menu.popup(a0.globalPos())


def swatch(glyph: str, colour: str, text: str) -> str:
    return f"<b style='color:{colour}'>{glyph}</b>&nbsp;{_unbroken(text)}"


def scale(low: str, colours: Sequence[str], high: str) -> str:
    blocks = "".join(f"<span style='background:{colour}'>&nbsp;</span>" for colour in colours[::3])
    return f"{_unbroken(low)}&nbsp;{blocks}&nbsp;{_unbroken(high)}"


def short(name: str, length: int = 28) -> str:
    """Names often differ only at their end, so the middle goes."""
    end = length // 3
    return name if len(name) <= length else f"{name[: length - end - 1].rstrip()}…{name[-end:].lstrip()}"


def _unbroken(text: str) -> str:
    return html.escape(text).replace(" ", "&nbsp;")
