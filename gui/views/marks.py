"""Draws the marks of the statuses."""

from collections.abc import Iterable

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF

from ...analysis.drawing.marks import LOOKS, TICK, Mark
from ..theme import Theme
from .panel import swatch

# Corners, from -1 to 1.
TRIANGLE = ((0, -1), (1.1, 0.9), (-1.1, 0.9))
DIAMOND = ((0, -1.1), (1.1, 0), (0, 1.1), (-1.1, 0))
_OUTLINES = {Mark.CHANGED: TRIANGLE, Mark.CARRIED: TRIANGLE, Mark.UNCONFIRMED: DIAMOND}


def colour_of(mark: Mark, theme: Theme) -> str:
    return getattr(theme, LOOKS[mark].tone)


def key_of(marks: Iterable[int], theme: Theme) -> list[str]:
    present = set(marks)
    return [
        swatch(look.glyph, colour_of(mark, theme), look.label)
        for mark, look in LOOKS.items()
        if mark in present
    ]


def draw_mark(painter: QPainter, mark: Mark, centre: QPointF, radius: float, fill: str, ink: str) -> None:
    """The shapes are drawn, not typed, so that they do not depend on the computer's fonts."""

    def outline(*corners: tuple[float, float]) -> QPolygonF:
        return QPolygonF(centre + QPointF(x, y) * radius for x, y in corners)

    def stroke(colour: str, share: float = 0.2) -> None:
        pen = QPen(QColor(colour), max(1.2, share * radius), cap=Qt.PenCapStyle.RoundCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        painter.setPen(pen)

    stroke(fill, 0.1)
    painter.setBrush(QColor(ink if mark in (Mark.UNMEASURED, Mark.CARRIED, Mark.PARTIAL) else fill))
    disc = QRectF(centre - QPointF(radius, radius) * 0.9, centre + QPointF(radius, radius) * 0.9)
    if mark in _OUTLINES:
        painter.drawPolygon(outline(*_OUTLINES[mark]))
    else:
        painter.drawEllipse(disc)
    if mark == Mark.PARTIAL:
        painter.setBrush(QColor(fill))
        painter.drawChord(disc, 90 * 16, 180 * 16)
    stroke(ink)
    if mark == Mark.UNCHANGED:
        painter.drawPolyline(outline(*((x, -y) for x, y in TICK)))
    elif mark == Mark.NO_VERDICT:
        painter.drawPolyline(outline((-0.45, 0), (0.45, 0)))
    elif mark == Mark.CHANGED:
        painter.drawPolyline(outline((0, -0.3), (0, 0.25)))
        painter.drawPoint(centre + QPointF(0, 0.6 * radius))


def write(painter: QPainter, area: QRectF, text: str, colour: str, right: bool = False) -> None:
    across = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignHCenter
    fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(area.width()))
    painter.setPen(QColor(colour))
    painter.drawText(area, across | Qt.AlignmentFlag.AlignVCenter, fitted)
