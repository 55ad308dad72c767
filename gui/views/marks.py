"""How each verdict looks. Shape and words carry it as well as colour."""

from collections.abc import Iterable

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF

from ..following.scene import Mark
from ..theme import Theme
from .panel import swatch

_KEY = {
    Mark.CHANGED: ("▲", "changed"),
    Mark.UNCONFIRMED: ("◆", "to confirm"),
    Mark.PARTIAL: ("◐", "partial"),
    Mark.UNCHANGED: ("✓", "no change"),
    Mark.NO_VERDICT: ("–", "no verdict"),
    Mark.BASELINE: ("●", "baseline"),
    Mark.UNMEASURED: ("○", "not measured"),
}
# Corners, from -1 to 1.
_TRIANGLE = ((0, -1), (1.1, 0.9), (-1.1, 0.9))
_DIAMOND = ((0, -1.1), (1.1, 0), (0, 1.1), (-1.1, 0))
_TICK = ((-0.5, 0.05), (-0.15, 0.42), (0.52, -0.38))


def word(mark: Mark) -> str:
    return _KEY[mark][1]


def colour_of(mark: Mark, theme: Theme) -> str:
    colours = {Mark.CHANGED: theme.alarm, Mark.UNCONFIRMED: theme.warning, Mark.UNCHANGED: theme.good}
    return (colours | {Mark.PARTIAL: theme.accent}).get(mark, theme.muted)


def key_of(marks: Iterable[int], theme: Theme) -> list[str]:
    present = set(marks)
    return [
        swatch(glyph, colour_of(mark, theme), text) for mark, (glyph, text) in _KEY.items() if mark in present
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
    painter.setBrush(QColor(ink if mark == Mark.UNMEASURED else fill))
    if mark in (Mark.CHANGED, Mark.UNCONFIRMED):
        painter.drawPolygon(outline(*(_TRIANGLE if mark == Mark.CHANGED else _DIAMOND)))
    else:
        painter.drawEllipse(centre, radius * 0.9, radius * 0.9)
    stroke(ink)
    if mark == Mark.UNCHANGED:
        painter.drawPolyline(outline(*_TICK))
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
