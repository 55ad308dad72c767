"""Paints a slab, a column or a beam with two faces, to scale."""

import math
from itertools import combinations, starmap

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPen

from ...analysis.drawing.labels import leader_lines, place_labels
from ...analysis.drawing.marks import Mark
from ...analysis.drawing.outline import Box, Outline, Point
from ...analysis.drawing.sketch import Sketch, Spot
from ..theme import Theme, blend
from .marks import colour_of, draw_mark, write

SUPPORT, LOAD, ACCELEROMETER = "+", "↓", "□"
_MARGIN_PX, _SIZES_PX, _NAME_PX, _WIDEST_NAME_PX = 16, 90, 14, 150
_SMALLEST_RADIUS_PX, _LARGEST_RADIUS_PX = 7, 12


class OutlinePainter:
    def __init__(self, sketch: Sketch, outline: Outline, width_px: int, height_px: int) -> None:
        self._sketch, self._outline = sketch, outline
        self._sides_m = np.subtract(outline.body[1], outline.body[0])
        self._size_px = width_px, height_px
        # The sides' lengths stand beside the specimen or beneath it, whichever leaves it larger.
        rooms_px = np.subtract(self._size_px, [(_SIZES_PX, 12), (0, 12 + _NAME_PX)])
        scales = (np.maximum(rooms_px - 2 * _MARGIN_PX, 10) / self._sides_m).min(axis=1)
        self._px_per_m, self._has_sizes_beside = float(scales.max()), scales[0] >= scales[1]
        spare_px = (_SIZES_PX, 0) if self._has_sizes_beside else (0, _NAME_PX)
        self._centre = QPointF(width_px - spare_px[0], height_px - spare_px[1]) / 2
        spacing_m = min(starmap(math.dist, combinations(outline.patches, 2)), default=math.inf)
        self._radius_px = float(
            np.clip(0.2 * spacing_m * self._px_per_m, _SMALLEST_RADIUS_PX, _LARGEST_RADIUS_PX)
        )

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
        radius_px = self._radius_px
        shakers = [
            (s, point)
            for s, point in zip(sketch.accelerometers, outline.accelerometers, strict=True)
            if point
        ]
        patches = list(zip(sketch.patches, outline.patches, strict=True))
        named = [(*pair, theme.text) for pair in patches] + [(*pair, theme.muted) for pair in shakers]
        self._paint_names(
            painter,
            theme,
            [
                (s, at, theme.warning if s.fault else theme.accent if s.name == chosen else ink)
                for s, at, ink in named
            ],
        )
        for spot, point in shakers:
            self._paint_mark(painter, theme, spot, point, 0.7)
            _frame(painter, self.to_px(point), radius_px + 1, QPen(QColor(theme.muted), 1))
        changes = np.nan_to_num([spot.change_percent for spot in sketch.patches])
        for (spot, point), change in zip(patches, changes, strict=True):
            # When every sensor has changed, size still says where.
            size = 0.55 + 0.5 * change / (changes.max() or 1) if spot.mark == Mark.CHANGED else 0.8
            self._paint_mark(painter, theme, spot, point, size)
        for spot, point, _ in named:
            if spot.name == chosen:
                _frame(painter, self.to_px(point), radius_px + 3, QPen(QColor(theme.accent), 2), 5)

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
        sides = zip("→↑", self._outline.axis_names, self._sides_m, strict=True)
        sizes = [f"{arrow} {name}: {side_m:.3g} m" for arrow, name, side_m in sides if name]
        if self._has_sizes_beside:
            for line, text in enumerate(sizes):
                area = QRectF(body.right() + _MARGIN_PX, body.center().y() + (line - 1) * 16, _SIZES_PX, 16)
                write(painter, area, text, theme.muted)
        else:
            area = QRectF(0, body.bottom() + _MARGIN_PX + 4, self._size_px[0], 16)
            write(painter, area, "    ".join(sizes), theme.muted)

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

    def _paint_mark(self, painter: QPainter, theme: Theme, spot: Spot, point: Point, size: float) -> None:
        radius_px = size * self._radius_px
        draw_mark(painter, spot.mark, self.to_px(point), radius_px, colour_of(spot.mark, theme), theme.card)

    def _paint_names(self, painter: QPainter, theme: Theme, named: list[tuple[Spot, Point, str]]) -> None:
        if not named:
            return
        measure, font = painter.fontMetrics().horizontalAdvance, painter.font()
        # With y upwards.
        points = np.array([(at.x(), -at.y()) for at in (self.to_px(point) for _, point, _ in named)])
        sizes = np.array([(min(measure(spot.name) + 4, _WIDEST_NAME_PX), _NAME_PX) for spot, _, _ in named])
        (width_px, height_px), clearance_px = self._size_px, self._radius_px + 3
        centres = place_labels(points, sizes, clearance_px, [(0, -height_px), (width_px, 0)])
        painter.setPen(QColor(theme.muted))
        for (x1, y1), (x2, y2) in leader_lines(points, sizes, clearance_px, centres):
            painter.drawLine(QPointF(x1, -y1), QPointF(x2, -y2))
        for (spot, _, ink), centre, size in zip(named, centres, sizes, strict=True):
            font.setStrikeOut(spot.retired)
            painter.setFont(font)
            write(painter, QRectF(centre[0] - size[0] / 2, -centre[1] - size[1] / 2, *size), spot.name, ink)

    def _rectangle(self, box: Box) -> QRectF:
        return QRectF(self.to_px(box[0]), self.to_px(box[1])).normalized()


def _frame(painter: QPainter, at: QPointF, half_px: float, pen: QPen, rounding_px: float = 0) -> None:
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    corner = QPointF(half_px, half_px)
    painter.drawRoundedRect(QRectF(at - corner, at + corner), rounding_px, rounding_px)
