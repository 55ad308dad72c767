"""Small parts that every page uses. Text given to them stays text: none of it is read as markup."""

import html
import re
from collections.abc import Callable, Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QStackedWidget,
    QWidget,
)

# A widget or layout, alone or with its share of the spare room; None is empty room.
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


class Stack(QStackedWidget):
    """Takes the room that it is given. Otherwise each wrapped label lays the whole window out anew."""

    def hasHeightForWidth(self) -> bool:
        return False


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    if wrap:
        made.setWordWrap(True)
        # However long a name is, it must not widen the window.
        policy = made.sizePolicy()
        policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
        made.setSizePolicy(policy)
    return made


def say(target: QLabel, text: str, role: str | None = None) -> None:
    """Sets the text of a label that takes no room while it has none, and perhaps its role."""
    target.setText(text)
    target.setVisible(bool(text))
    if role is not None:
        set_role(target, role)


def set_role(widget: QWidget, role: str) -> None:
    """Changes which of the theme's styles a widget has."""
    if widget.property("role") != role and (style := widget.style()):
        widget.setProperty("role", role)
        style.unpolish(widget)
        style.polish(widget)


def breakable(text: str) -> str:
    """Lets a narrow label wrap inside paths and addresses, which it would otherwise cut off."""
    return re.sub(r"(::|[/\\])", "\\1\u200b", text)


def tooltip(text: str) -> str:
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def button(text: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(text.replace("&", "&&"))
    made.setProperty("role", role)
    # Enter never presses a button.
    made.setAutoDefault(False)
    made.clicked.connect(lambda: on_click())
    return made


def choice_box(names: Sequence[str], on_choice: Callable[[], object]) -> QComboBox:
    """`on_choice` hears of the operator's choices only."""
    made = QComboBox()
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    made.setMaximumWidth(190)
    made.addItems(names)
    made.activated.connect(lambda: on_choice())
    return made


def offer(box: QComboBox, names: Sequence[str]) -> None:
    """Replaces the entries, and keeps the chosen one if it is still there."""
    if list(names) != [box.itemText(index) for index in range(box.count())]:
        chosen = box.currentText()
        box.clear()
        box.addItems(names)
        box.setCurrentText(chosen)


def row(*parts: Part, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, spacing)


def column(*parts: Part, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, spacing)


def fill(widget: QWidget, layout: QLayout, margin: int = 0) -> None:
    layout.setContentsMargins(margin, margin, margin, margin)
    widget.setLayout(layout)


def card(layout: QLayout, role: str = "card") -> QFrame:
    frame = QFrame()
    frame.setProperty("role", role)
    fill(frame, layout, 10)
    return frame


def confirm(
    parent: QWidget,
    text: str,
    yes: str,
    on_yes: Callable[[], object],
    on_cancel: Callable[[], object] = lambda: None,
) -> None:
    """Asks without blocking the window. Enter and Escape both cancel."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "Loadstep", text, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.addButton(yes.replace("&", "&&"), QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    box.accepted.connect(on_yes)
    box.rejected.connect(on_cancel)
    box.open()


def _box(direction: QBoxLayout.Direction, parts: tuple[Part, ...], spacing: int) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setSpacing(spacing)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item, stretch)
        else:
            box.addWidget(item, stretch)
    return box
