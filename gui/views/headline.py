"""The finding, in type that can be read from the loading frame."""

from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QFrame, QSizePolicy

from ...analysis.drawing.marks import LOOKS, Mark
from ..theme import Theme, blend
from ..widgets import column, fill, label, row, say, tooltip
from .frame import Frame
from .marks import colour_of, draw_mark, write
from .panel import short

_MARK_PX = 26
_LEFT_PX = 116
_HEADLINE_SIZES_PX = (42, 36, 30, 24)
_DETAIL_LINES = 2
_MORE = "… (more under Finding)"


class Headline(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.headline, self.detail = label(role="headline"), label(role="lead", wrap=True)
        self.step, self.badge = label(role="large"), label(role="badge")
        self.headline.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.badge.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.detail.setAlignment(Qt.AlignmentFlag.AlignTop)
        # Fixed, so that the plots do not jump as the words grow and shrink.
        self.headline.setFixedHeight(52)
        self.detail.setFixedHeight(20 * _DETAIL_LINES + 2)
        words = row((self.headline, 1), row(self.badge, self.step, spacing=12))
        fill(self, column(words, self.detail, spacing=0))
        self.setContentsMargins(_LEFT_PX, 2, 14, 2)
        self._frame: Frame | None = None
        self._look: tuple[Mark, Theme, int] | None = None

    def show_frame(self, frame: Frame) -> None:
        self._frame, finding, theme = frame, frame.finding, frame.theme
        mark = Mark.of(finding.status)
        self.setProperty("status", finding.status)
        opening = "Replay: " if frame.is_replay else "As of " if frame.is_loading else ""
        say(self.step, f"{opening}{short(frame.step_name, 20)}" if frame.step_name else "")
        say(self.badge, "SIMULATED" if frame.timeline.simulated else "")
        beside_px = sum(each.sizeHint().width() + 12 for each in (self.step, self.badge) if each.text())
        room_px = self.contentsRect().width()
        text, size_px = self._fitted_headline(finding.headline, room_px - beside_px - 8)
        self.headline.setText(text)
        self.detail.setText(self._fitted_detail(finding.text, room_px))
        self.setToolTip(tooltip(finding.text))
        self.setAccessibleName(f"{LOOKS[mark].label}: {finding.headline}")
        if self._look != (mark, theme, size_px):
            self._look, colour = (mark, theme, size_px), colour_of(mark, theme)
            ink = theme.text if LOOKS[mark].tone == "muted" else colour
            self.setStyleSheet(
                f"Headline {{ background: {blend(theme.card, colour, 0.13)}; border-radius: 8px; }}"
                f"QLabel[role=headline] {{ color: {ink}; font-size: {size_px}px; }}"
            )

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        if self._frame:
            self.show_frame(self._frame)

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        if self._look:
            mark, theme, _ = self._look
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                colour, centre = colour_of(mark, theme), QPointF(_LEFT_PX / 2, _MARK_PX + 12)
                draw_mark(painter, mark, centre, _MARK_PX, colour, theme.card)
                painter.setFont(_bold(self.font(), 14))
                area = self.rect().toRectF()
                area.setRect(0, 2 * _MARK_PX + 18, _LEFT_PX, 20)
                write(painter, area, LOOKS[mark].label, colour)

    def _fitted_headline(self, text: str, room_px: int) -> tuple[str, int]:
        metrics = {size: QFontMetrics(_bold(self.font(), size)) for size in _HEADLINE_SIZES_PX}
        fitting = (size for size in metrics if metrics[size].horizontalAdvance(text) <= room_px)
        size = next(fitting, _HEADLINE_SIZES_PX[-1])
        return metrics[size].elidedText(text, Qt.TextElideMode.ElideMiddle, room_px), size

    def _fitted_detail(self, text: str, room_px: int) -> str:
        self.detail.ensurePolished()
        metrics = self.detail.fontMetrics()
        # A line's last word seldom fills it.
        room_px = _DETAIL_LINES * (room_px - 50)
        if metrics.horizontalAdvance(text) <= room_px:
            return text
        start = metrics.elidedText(
            text, Qt.TextElideMode.ElideRight, room_px - metrics.horizontalAdvance(_MORE)
        )
        return start.rpartition(" ")[0].rstrip(".,:") + _MORE


def _bold(font: QFont, size_px: int) -> QFont:
    font.setPixelSize(size_px)
    font.setBold(True)
    return font
