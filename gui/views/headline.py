"""The finding, in type that can be read from the loading frame."""

from PyQt6.QtCore import QPointF
from PyQt6.QtGui import QPainter, QPaintEvent
from PyQt6.QtWidgets import QFrame, QSizePolicy

from ...analysis.verdicts import Finding, finding_at
from ..following.scene import Mark
from ..theme import Theme, blend
from ..widgets import column, fill, label, row, say, tooltip
from .frame import Frame
from .marks import colour_of, draw_mark
from .panel import short

_MARK_PX = 30
_LONGEST_DETAIL = 330


def standing_finding(frame: Frame) -> Finding:
    verdicts = frame.scene.verdicts
    if verdicts is None:
        return Finding("no_verdict", "No verdict yet", "The measurements are yet to be judged.")
    is_replay = frame.step < frame.scene.last_step
    return finding_at(verdicts, frame.step_name) if is_replay else verdicts.latest


class Headline(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.headline, self.detail = label(role="headline", wrap=True), label(role="lead", wrap=True)
        self.step, self.badge = label(role="large"), label(role="badge")
        words = row((self.headline, 1), row(self.badge, self.step, spacing=12))
        self.badge.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        # Room for two lines, so that the plots do not jump as the sentence grows and shrinks.
        self.detail.setMinimumHeight(38)
        fill(self, column(words, self.detail, spacing=0))
        self.setContentsMargins(2 * _MARK_PX + 36, 4, 14, 6)
        self._look: tuple[Mark, Theme] | None = None

    def show_frame(self, frame: Frame) -> None:
        found, theme = standing_finding(frame), frame.theme
        mark = Mark[found.status.upper()]
        self.headline.setText(found.headline)
        self.detail.setText(short(found.text, _LONGEST_DETAIL))
        self.setToolTip(tooltip(found.text))
        opening = "Replay: " if frame.step < frame.scene.last_step else ""
        say(self.step, f"{opening}{short(frame.step_name, 20)}")
        say(self.badge, "SIMULATED" if frame.scene.simulated else "")
        if self._look != (mark, theme):
            self._look = mark, theme
            colour = colour_of(mark, theme)
            ink = colour if mark >= Mark.UNCHANGED else theme.text
            self.setStyleSheet(
                f"Headline {{ background: {blend(theme.card, colour, 0.13)}; border-radius: 8px; }}"
                f"QLabel[role=headline] {{ color: {ink}; }}"
            )

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        if self._look:
            mark, theme = self._look
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                centre = QPointF(_MARK_PX + 18, self.height() / 2)
                draw_mark(painter, mark, centre, _MARK_PX, colour_of(mark, theme), theme.card)
