"""The finding, in type that can be read from the loading frame."""

import bisect
from dataclasses import dataclass

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent, QPen, QPolygonF, QResizeEvent
from PyQt6.QtWidgets import QFrame, QSizePolicy

from ...analysis.drawing.marks import LOOKS, Mark
from ...analysis.verdicts import Finding
from ...analysis.verdicts.wording import percent, sentences
from ..theme import Theme, blend
from ..widgets import column, fill, label, row, say, tooltip
from .frame import Frame
from .marks import colour_of, draw_mark, write
from .panel import short

_MARK_PX = 26
_LEFT_PX, _GAUGE_PX = 116, 104
_HEADLINE_SIZES_PX = (42, 36, 30, 24)
_LINE_PX = 22
_MORE = "… (more under Finding)"
# The sizes at which the gauge's bars fill. It is the same for every test, so that it can be learnt.
GAUGE_PERCENT = (0, 0.3, 1, 3, 10)
# The ground's share of the colour, by the filled bars plus the trend's weight. Past these it is solid.
_TINTS = (0.13, 0.13, 0.26, 0.45)
_TREND_WEIGHTS = {"growing": 1, "jumped": 2}
# Each trend as a line through the test, from -1 to 1 with y upwards.
_TREND_LINES = {
    "stable": ((-1, 0), (1, 0)),
    "growing": ((-1, -0.7), (1, 0.7)),
    "jumped": ((-1, -0.7), (-0.1, -0.7), (-0.1, 0.7), (1, 0.7)),
    "receding": ((-1, 0.7), (1, -0.7)),
}
_CROSS = (((-0.8, -0.8), (0.8, 0.8)), ((-0.8, 0.8), (0.8, -0.8)))


@dataclass(frozen=True)
class BannerColours:
    ground: str
    edge: str
    headline: str
    text: str
    sign: str


def banner_colours(finding: Finding, theme: Theme) -> BannerColours:
    """A graver finding has a heavier ground, so that lightness tells them apart where hue cannot."""
    mark, glance = Mark.of(finding.status), finding.glance
    colour = colour_of(mark, theme)
    if glance.has_failed:
        return BannerColours(theme.text, theme.alarm, theme.card, theme.card, theme.card)
    weight = _filled_bars(glance.change_percent or 0) + _TREND_WEIGHTS.get(glance.trend or "", 0)
    if weight > len(_TINTS):
        return BannerColours(colour, colour, theme.card, theme.card, theme.card)
    ground = blend(theme.card, colour, _TINTS[weight - 1])
    if _TINTS[weight - 1] > _TINTS[0]:
        return BannerColours(ground, colour, theme.text, theme.text, theme.text)
    ink = theme.text if LOOKS[mark].tone == "muted" else colour
    return BannerColours(ground, ground, ink, theme.text, colour)


def _filled_bars(change_percent: float) -> int:
    return bisect.bisect_right(GAUGE_PERCENT, max(change_percent, 0))


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.headline, self.gist = label(role="headline"), label(role="gist")
        self.detail, self.step, self.badge = (
            label(role="lead", wrap=True),
            label(role="large"),
            label(role="badge"),
        )
        for words in (self.headline, self.gist):
            words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.badge.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.detail.setAlignment(Qt.AlignmentFlag.AlignTop)
        # Fixed, so that the plots do not jump as the words grow and shrink.
        self.headline.setFixedHeight(52)
        self.gist.setFixedHeight(_LINE_PX + 2)
        self.setFixedHeight(58 + 2 * _LINE_PX + 2)
        words = row((self.headline, 1), row(self.badge, self.step, spacing=12))
        fill(self, column(words, self.gist, (self.detail, 1), spacing=0))
        self._frame: Frame | None = None
        self._look: tuple[BannerColours, int] | None = None

    def show_frame(self, frame: Frame) -> None:
        self._frame, finding, glance = frame, frame.finding, frame.finding.glance
        self.setProperty("status", finding.status)
        self.setContentsMargins(_LEFT_PX, 2, 14 if glance.change_percent is None else _GAUGE_PX, 2)
        opening = "Replay: " if frame.is_replay else "As of " if frame.is_loading else ""
        say(self.step, f"{opening}{short(frame.step_name, 22)}" if frame.step_name else "")
        say(self.badge, "SIMULATED" if frame.timeline.simulated else "")
        beside_px = sum(each.sizeHint().width() + 12 for each in (self.step, self.badge) if each.text())
        room_px = self.contentsRect().width()
        text, size_px = self._fitted_headline(glance.lead, room_px - beside_px - 8)
        self.headline.setText(text)
        self.gist.ensurePolished()
        gist = sentences([glance.gist])
        say(self.gist, self.gist.fontMetrics().elidedText(gist, Qt.TextElideMode.ElideRight, room_px))
        self.detail.setText(self._fitted_detail(finding.text, room_px - 4 if gist else 2 * (room_px - 50)))
        self.setToolTip(tooltip(finding.text))
        self.setAccessibleName(f"{LOOKS[Mark.of(finding.status)].label}: {finding.headline}")
        colours = banner_colours(finding, frame.theme)
        if self._look != (colours, size_px):
            self._look = colours, size_px
            self.setStyleSheet(
                f"QLabel[role=headline] {{ color: {colours.headline}; font-size: {size_px}px; }}"
                f"QLabel[role=gist], QLabel[role=lead], QLabel[role=large] {{ color: {colours.text}; }}"
            )
        self.update()

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        if self._frame:
            self.show_frame(self._frame)

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        if not (self._look and self._frame):
            return
        colours, finding = self._look[0], self._frame.finding
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours.edge), 3))
            painter.setBrush(QColor(colours.ground))
            painter.drawRoundedRect(self.rect().toRectF().adjusted(1.5, 1.5, -1.5, -1.5), 8, 8)
            painter.setFont(_bold(self.font(), 14))
            _paint_sign(painter, finding, colours)
            if finding.glance.change_percent is not None:
                _paint_gauge(painter, finding.glance.change_percent, self.width() - _GAUGE_PX, colours.sign)

    def _fitted_headline(self, text: str, room_px: int) -> tuple[str, int]:
        metrics = {size: QFontMetrics(_bold(self.font(), size)) for size in _HEADLINE_SIZES_PX}
        fitting = (size for size in metrics if metrics[size].horizontalAdvance(text) <= room_px)
        size = next(fitting, _HEADLINE_SIZES_PX[-1])
        return metrics[size].elidedText(text, Qt.TextElideMode.ElideMiddle, room_px), size

    def _fitted_detail(self, text: str, room_px: int) -> str:
        """`room_px` is that of all its lines, less what their last words leave empty."""
        self.detail.ensurePolished()
        metrics = self.detail.fontMetrics()
        if metrics.horizontalAdvance(text) <= room_px:
            return text
        start = metrics.elidedText(
            text, Qt.TextElideMode.ElideRight, room_px - metrics.horizontalAdvance(_MORE)
        )
        return start.rpartition(" ")[0].rstrip(".,:") + _MORE


def _paint_sign(painter: QPainter, finding: Finding, colours: BannerColours) -> None:
    """A cross for a failure, the line of a change's trend, and otherwise the status's mark."""
    mark, glance, centre = Mark.of(finding.status), finding.glance, QPointF(_LEFT_PX / 2, _MARK_PX + 14)
    lines = _CROSS if glance.has_failed else [_TREND_LINES[glance.trend]] if glance.trend else []
    pen = QPen(QColor(colours.sign), 10, cap=Qt.PenCapStyle.RoundCap)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    painter.setPen(pen)
    for line in lines:
        painter.drawPolyline(QPolygonF(centre + QPointF(1.2 * x, -y) * _MARK_PX for x, y in line))
    if not lines:
        draw_mark(painter, mark, centre, _MARK_PX, colours.sign, colours.ground)
    write(painter, QRectF(0, 2 * _MARK_PX + 20, _LEFT_PX, 20), LOOKS[mark].label, colours.sign)


def _paint_gauge(painter: QPainter, change_percent: float, left_px: int, colour: str) -> None:
    painter.setPen(QPen(QColor(colour), 1.2))
    for index in range(len(GAUGE_PERCENT)):
        painter.setBrush(QColor(colour) if index < _filled_bars(change_percent) else Qt.BrushStyle.NoBrush)
        height_px = 11 * (index + 1)
        painter.drawRect(QRectF(left_px + 16 + 15 * index, 66 - height_px, 11, height_px))
    write(painter, QRectF(left_px, 2 * _MARK_PX + 20, _GAUGE_PX, 20), percent(change_percent), colour)


def _bold(font: QFont, size_px: int) -> QFont:
    font.setPixelSize(size_px)
    font.setBold(True)
    return font
