"""What our plots need that pyqtgraph lacks: an axis of names, and dots that are quick to replace."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen, QPolygonF
from PyQt6.QtWidgets import QGraphicsPolygonItem, QGraphicsTextItem

from ...analysis.timeline import Floats
from .marks import DIAMOND, TRIANGLE
from .panel import PLOT_LETTERS, short

_RIBBON_COLUMNS = 200
_RING = [(math.cos(turn * math.tau / 24), math.sin(turn * math.tau / 24)) for turn in range(24)]
_OUTLINES = {"triangle": TRIANGLE, "diamond": DIAMOND, "ring": _RING}


class Axis(pg.AxisItem):
    """Shows numbers or, given `names`, as many of those as there is room for."""

    label: QGraphicsTextItem

    def __init__(self, side: str, font: QFont) -> None:
        super().__init__(side, maxTickLength=4)
        self.names: Sequence[str] = ()
        self._metrics = QFontMetrics(font)
        self.setStyle(tickFont=font, maxTextLevel=0, maxTickLevel=0, tickTextOffset=3)
        self.enableAutoSIPrefix(False)
        self.label.setFont(font)

    def tickValues(self, minVal: float, maxVal: float, size: float) -> list[Any]:
        if self.logMode and maxVal - minVal > 0.8:
            return [(1, _round_logs(minVal, maxVal, size))]
        if not self.names:
            return super().tickValues(minVal, maxVal, size)
        widest = self._metrics.horizontalAdvance(short(max(self.names, key=len), PLOT_LETTERS)) + 10
        needed_px = widest if self.orientation == "bottom" else self._metrics.height()
        spacing = max(1, math.ceil((maxVal - minVal) * needed_px / max(size, 1)))
        return [(spacing, [at for at in range(0, len(self.names), spacing) if minVal <= at <= maxVal])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.names:
            texts = [short(self.names[int(value)], PLOT_LETTERS) for value in values]
        else:
            texts = [
                f"{10**value:.3g}" if self.logMode else f"{round(value, 14) + 0:.7g}" for value in values
            ]
        if self.orientation == "left" and texts:
            # It only ever widens, so that the plot stands still as the numbers change.
            needed_px = 26 + max(map(self._metrics.horizontalAdvance, texts))
            if needed_px > (self.fixedWidth or 0):
                self.setWidth(needed_px)
        return texts


class Dots(pg.GraphicsObject):
    """pyqtgraph's scatter plot would render and record each symbol anew for each frame."""

    def set_dots(self, x: Floats, y: Floats, colours: Sequence[str], size: int, shape: str) -> None:
        x, y = x.reshape(len(colours), -1), y.reshape(len(colours), -1)
        # A long run's neighbouring steps share a colour, and each group costs the same whatever its size.
        starts = [row for row, colour in enumerate(colours) if not row or colour != colours[row - 1]]
        self._groups = [
            (QColor(colours[start]), _polygon(x[start:end], y[start:end]))
            for start, end in pairwise([*starts, len(colours)])
        ]
        self._size, self._shape = size, shape

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def paint(self, painter: QPainter | None, *_: object, **__: object) -> None:
        if painter is None:
            return
        to_pixels = self.sceneTransform()
        painter.setTransform(to_pixels.inverted()[0], combine=True)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, self._size > 3)
        cap = Qt.PenCapStyle.RoundCap if self._size > 3 else Qt.PenCapStyle.SquareCap
        half = self._size / 2
        outline = QPolygonF([QPointF(x, y) * 0.9 * half for x, y in _OUTLINES.get(self._shape, ())])
        for colour, points in self._groups:
            painter.setPen(QPen(colour, self._size if self._shape == "dot" else 1.2, cap=cap))
            painter.setBrush(Qt.BrushStyle.NoBrush if self._shape == "ring" else colour)
            if self._shape == "dot":
                painter.drawPoints(to_pixels.map(points))
            else:
                for point in to_pixels.map(points):
                    painter.drawPolygon(outline.translated(point))


class Ribbon(QGraphicsPolygonItem):
    """The area between two curves."""

    def set_edges(self, x: Floats, low: Floats, high: Floats, colour: str) -> None:
        if len(x) > _RIBBON_COLUMNS:
            # Filling takes time for every edge, so a long run's are joined into their envelope.
            starts = np.linspace(0, len(x), _RIBBON_COLUMNS, endpoint=False).astype(int)
            x = np.r_[x[starts[:-1]], x[-1]]
            low, high = np.fmin.reduceat(low, starts), np.fmax.reduceat(high, starts)
        self.setPolygon(_polygon(np.r_[x, x[::-1]], np.r_[low, high[::-1]]))
        self.setBrush(QColor(colour))
        # A single step has no area, and shows as a bar.
        self.setPen(pg.mkPen(QColor(colour), width=6) if len(x) == 1 else QPen(Qt.PenStyle.NoPen))


def _polygon(x: Floats, y: Floats) -> QPolygonF:
    known = np.isfinite(x + y)
    return pg.functions.arrayToQPolygonF(x[known], y[known])


def _round_logs(low: float, high: float, size_px: float) -> list[float]:
    """Ticks at 1, 2 and 5, or at as many decades as there is room for."""
    decade_px = max(size_px, 1) / (high - low)
    decades = range(math.floor(low), math.ceil(high) + 1, math.ceil(22 / decade_px))
    logs = [decade + math.log10(m) for decade in decades for m in ((1, 2, 5) if decade_px > 55 else (1,))]
    return [value for value in logs if low <= value <= high]
