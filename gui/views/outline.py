"""Paints a slab, a column or a beam with two faces, to scale."""

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPen

from ...analysis.drawing.marks import Mark
from ...analysis.drawing.outline import Box, Outline, Point
from ...analysis.drawing.sketch import Sketch, Spot
from ..theme import Theme, blend
from .marks import colour_of, draw_mark, write

SUPPORT, LOAD, ACCELEROMETER = "+", "↓", "□"
_MARGIN_PX, _SIZES_PX, _NAME_PX, _RADIUS_PX = 16, 90, 14, 7


class OutlinePainter:
    def __init__(self, sketch: Sketch, outline: Outline, width_px: int, height_px: int) -> None:
        self._sketch, self._outline = sketch, outline
        self._sides_m = np.subtract(outline.body[1], outline.body[0])
        room_px = np.maximum([width_px - 2 * _MARGIN_PX - _SIZES_PX, height_px - 2 * _MARGIN_PX - 12], 10)
        self._px_per_m = float((room_px / self._sides_m).min())
        self._centre = QPointF((width_px - _SIZES_PX) / 2, height_px / 2)

    def to_px(self, point: Point) -> QPointF:
        right, up = (np.array(point) - np.mean(self._outline.body, axis=0)) * self._px_per_m
        return self._centre + QPointF(right, -up)

    def point_at(self, at: QPointF) -> Point:
        offset = (at - self._centre) / self._px_per_m
        right_m, up_m = np.mean(self._outline.body, axis=0)
        return float(right_m + offset.x()), float(up_m - offset.y())

    def paint(self, painter: QPainter, theme: Theme, chosen: str | None) -> None:
        sketch, outline = self._sketch, self._outline
        font = painter.font()
        font.setPixelSize(12)
        painter.setFont(font)
        self._paint_body(painter, theme)
        if ends := sketch.vibration_ends:
            painter.setPen(QPen(QColor(theme.alarm), 4))
            painter.drawLine(self.to_px(ends[0]), self.to_px(ends[1]))
        self._paint_fixtures(painter, theme)
        for spot, point in zip(sketch.accelerometers, outline.accelerometers, strict=True):
            if point:
                ink = theme.accent if spot.name == chosen else theme.muted
                self._paint_spot(painter, theme, spot, point, 0.7, ink, is_above=False)
                _frame(painter, self.to_px(point), _RADIUS_PX + 1, QPen(QColor(ink), 1))
        changes = np.nan_to_num([spot.change_percent for spot in sketch.patches])
        for spot, point, change in zip(sketch.patches, outline.patches, changes, strict=True):
            # When every sensor has changed, size still says where.
            size = 0.65 + 0.6 * change / (changes.max() or 1) if spot.mark == Mark.CHANGED else 0.85
            is_chosen = spot.name == chosen
            self._paint_spot(
                painter, theme, spot, point, size, theme.accent if is_chosen else theme.text, is_above=True
            )
            if is_chosen:
                _frame(painter, self.to_px(point), _RADIUS_PX + 3, QPen(QColor(theme.accent), 2), 5)

    def _paint_body(self, painter: QPainter, theme: Theme) -> None:
        body, pixels = self._rectangle(self._outline.body), self._sketch.backdrop
        painter.setPen(QColor(theme.faint))
        painter.setBrush(QColor(blend(theme.card, theme.faint, 0.18)))
        painter.drawRect(body)
        if pixels is not None:
            data, (rows, columns, _) = pixels.tobytes(), pixels.shape
            painter.setOpacity(0.45)
            painter.drawImage(body, QImage(data, columns, rows, 3 * columns, QImage.Format.Format_RGB888))
        if region := self._outline.region:
            painter.setOpacity(0.28)
            painter.fillRect(self._rectangle(region), QColor(theme.alarm))
        painter.setOpacity(1)
        for line, (name, side_m) in enumerate(zip(self._outline.axis_names, self._sides_m, strict=True)):
            area = QRectF(body.right() + _MARGIN_PX, body.center().y() + (line - 1) * 16, _SIZES_PX, 16)
            write(painter, area, name and f"{'→↑'[line]} {name}: {side_m:.3g} m", theme.muted)

    def _paint_fixtures(self, painter: QPainter, theme: Theme) -> None:
        painter.setPen(QPen(QColor(theme.text), 1.5))
        strokes = (
            (self._outline.supports, ((-5, 0, 5, 0), (0, -5, 0, 5))),
            (self._outline.load_points, ((0, -14, 0, 0), (-4, -5, 0, 0), (4, -5, 0, 0))),
        )
        for points, lines in strokes:
            for at in map(self.to_px, points):
                for x1, y1, x2, y2 in lines:
                    painter.drawLine(at + QPointF(x1, y1), at + QPointF(x2, y2))

    def _paint_spot(
        self, painter: QPainter, theme: Theme, spot: Spot, point: Point, size: float, ink: str, is_above: bool
    ) -> None:
        at, font = self.to_px(point), painter.font()
        draw_mark(painter, spot.mark, at, size * _RADIUS_PX, colour_of(spot.mark, theme), theme.card)
        font.setStrikeOut(spot.retired)
        painter.setFont(font)
        top = at.y() - _RADIUS_PX - 2 - _NAME_PX if is_above else at.y() + _RADIUS_PX + 1
        write(
            painter, QRectF(at.x() - 30, top, 60, _NAME_PX), spot.name, theme.warning if spot.fault else ink
        )

    def _rectangle(self, box: Box) -> QRectF:
        return QRectF(self.to_px(box[0]), self.to_px(box[1])).normalized()


def _frame(painter: QPainter, at: QPointF, half_px: float, pen: QPen, rounding_px: float = 0) -> None:
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    corner = QPointF(half_px, half_px)
    painter.drawRoundedRect(QRectF(at - corner, at + corner), rounding_px, rounding_px)
