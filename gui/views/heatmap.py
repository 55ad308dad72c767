"""Every sensor at every step."""

import functools
import math

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from ...analysis.drawing.marks import LOOKS, Mark
from ...analysis.drawing.scale import ChangeScale
from ...analysis.timeline import Timeline
from ...analysis.verdicts.wording import percent
from ..theme import blend, shade
from ..widgets import tooltip
from .frame import Frame, Selection
from .marks import colour_of, draw_mark, key_of, write
from .panel import Panel, scale

_NARROWEST_PX = 7
_ROOMY_PX, _LARGEST_PX = 20, 44
_GLYPH_CENTRE = QPointF(8, 8)
# The room for step names is set by this many of them.
_MEASURED = 50


class HeatMap(Panel):
    def __init__(self, selection: Selection) -> None:
        self.cells = _Cells(selection)
        super().__init__(self.cells)

    def draw(self, frame: Frame) -> None:
        grid = frame.timeline.grid
        changes = grid.scale(frame.step)
        self.cells.shown = frame, changes
        self.cells.update()
        key = key_of(np.flatnonzero(np.bincount(grid.marks.ravel())[1:]) + 1, frame.theme)
        if changes:
            key.append(
                scale(percent(changes.lowest_percent), frame.theme.heat, percent(changes.highest_percent))
            )
        self.describe("Sensors by step", *key)


class _Cells(QWidget):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self.shown: tuple[Frame, ChangeScale | None] | None = None
        self._first_cell = QRectF(0, 0, 1, 1)
        self.setMouseTracking(True)

    def centre_of(self, row: int, step: int) -> QPointF:
        cell = self._first_cell
        return cell.center() + QPointF(step * cell.width(), row * cell.height())

    def mousePressEvent(self, a0: QMouseEvent | None) -> None:
        self.mouseMoveEvent(a0)

    def mouseMoveEvent(self, a0: QMouseEvent | None) -> None:
        if not (a0 and self.shown):
            return
        timeline, cell = self.shown[0].timeline, self._first_cell
        at, (rows, steps) = a0.position() - cell.topLeft(), timeline.grid.marks.shape
        row, step = math.floor(at.y() / cell.height()), math.floor(at.x() / cell.width())
        if not (0 <= row < rows and 0 <= step < steps):
            self.setToolTip("")
            return
        sensor = timeline.sensors[row].name if row < len(timeline.sensors) else None
        status = LOOKS[Mark(timeline.grid.marks[row, step])].label
        who = f"Sensor {sensor}" if sensor else timeline.row_names[row]
        self.setToolTip(
            tooltip(f"{who} at {timeline.steps[step].name}: {status}\n{_summary(timeline, sensor, step)}")
        )
        if a0.buttons() & Qt.MouseButton.LeftButton:
            self._selection.choose(sensor, step)

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        if not self.shown:
            return
        frame, changes = self.shown
        rows, steps = frame.timeline.grid.marks.shape
        with QPainter(self) as painter:
            font = painter.font()
            font.setPixelSize(12)
            painter.setFont(font)
            if not rows * steps:
                write(painter, QRectF(self.rect()), frame.no_map, frame.theme.muted)
                return
            measure = painter.fontMetrics().horizontalAdvance
            names_px = max(90, min(self.width() - steps * _ROOMY_PX, self.width() / 2))
            left = min(names_px, max(map(measure, frame.timeline.row_names)) + 8)
            unused_px = self.height() - rows * _LARGEST_PX - 4
            below = min(max(96, unused_px), max(map(measure, frame.timeline.step_labels[:_MEASURED])) + 10)
            width = min((self.width() - left - 2) / steps, _LARGEST_PX)
            height = min(max(self.height() - below - 2, 1) / rows, _LARGEST_PX)
            self._first_cell = QRectF(left, 2, max(width, 1e-3), height)
            self._paint_cells(painter, frame, changes)
            self._paint_names(painter, frame, below)

    def _paint_cells(self, painter: QPainter, frame: Frame, changes: ChangeScale | None) -> None:
        theme, first, grid = frame.theme, self._first_cell, frame.timeline.grid
        rows, steps = grid.marks.shape
        # Steps that must share a column show their worst, so that no alarm falls between pixels.
        group = math.ceil(_NARROWEST_PX / first.width())
        starts = np.arange(0, steps, group)
        marks = np.maximum.reduceat(grid.marks, starts, axis=1)
        sizes = np.fmax.reduceat(grid.signs_percent, starts, axis=1)
        shares = changes.shares(sizes) if changes else np.nan * sizes
        gap = 1 if first.width() > 8 else 0
        plain = {mark: blend(theme.card, colour_of(mark, theme), 0.2) for mark in Mark}
        plain[Mark.CHANGED] = shade(theme.heat, 0.2)
        radius = round(min(6, 1.3 + 0.18 * min(group * first.width(), first.height())), 1)
        for row, column in np.argwhere(marks).tolist():
            mark, share, start = Mark(marks[row, column]), shares[row, column], column * group
            fill = plain[mark] if math.isnan(share) else shade(theme.heat, share)
            cell = first.translated(start * first.width(), row * first.height())
            cell.setWidth(min(group, steps - start) * first.width())
            painter.fillRect(cell.adjusted(0, 0, -gap, -1), QColor(fill))
            if radius >= 3 or mark > Mark.UNCHANGED:
                ink = "#161e29" if QColor(fill).lightness() > 140 else "#ffffff"
                # On a shaded cell, a mark's own colour could be lost.
                ink = colour_of(mark, theme) if math.isnan(share) and mark != Mark.CHANGED else ink
                glyph = _glyph(
                    mark, radius, ink, ink if mark == Mark.CHANGED else fill, self.devicePixelRatio()
                )
                painter.drawImage(cell.center() - _GLYPH_CENTRE, glyph)
        chosen = QRectF(
            first.x() + frame.step * first.width(), first.y(), first.width(), rows * first.height()
        )
        later = QRectF(chosen.topRight(), QPointF(self.width(), chosen.bottom()))
        veil = QColor(theme.card)
        veil.setAlphaF(0.75)
        painter.fillRect(later, veil)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(QColor(theme.accent), 1))
        painter.drawRect(chosen.adjusted(-1, -1, 0, 0))
        if frame.row is not None:
            painter.setPen(QPen(QColor(theme.text), 2))
            painter.drawRect(first.translated(frame.step * first.width(), frame.row * first.height()))

    def _paint_names(self, painter: QPainter, frame: Frame, below: float) -> None:
        theme, first, names = frame.theme, self._first_cell, frame.timeline.row_names
        for row in _spaced(len(names), first.height(), frame.row or 0):
            area = QRectF(0, self.centre_of(row, 0).y() - 8, first.x() - 6, 16)
            write(painter, area, names[row], theme.accent if row == frame.row else theme.muted, right=True)
        painter.translate(0, first.y() + len(names) * first.height())
        painter.rotate(-90)
        for step in _spaced(len(frame.timeline.steps), first.width(), frame.step):
            area = QRectF(-below, min(self.centre_of(0, step).x() - 8, self.width() - 16), below - 5, 16)
            name = frame.timeline.step_labels[step]
            write(painter, area, name, theme.accent if step == frame.step else theme.muted, right=True)


@functools.lru_cache(maxsize=256)
def _glyph(mark: Mark, radius: float, fill: str, ink: str, pixel_ratio: float) -> QImage:
    side = round(2 * _GLYPH_CENTRE.x() * pixel_ratio)
    image = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_mark(painter, mark, _GLYPH_CENTRE, radius, fill, ink)
    return image


def _spaced(count: int, pitch_px: float, chosen: int) -> range:
    """As many labels as fit, the chosen one among them."""
    stride = math.ceil((13 if pitch_px > 6 else 28) / pitch_px)
    return range(chosen % stride, count, stride)


def _summary(timeline: Timeline, sensor: str | None, step: int) -> str:
    verdict = timeline.step_verdict(step)
    if sensor is None:
        return verdict.kinds["vibration"].summary if verdict and "vibration" in verdict.kinds else ""
    sweeps = timeline.sweeps_of(sensor, step)
    found = timeline.verdicts.sweeps.get(sweeps[-1].sequence) if timeline.verdicts and sweeps else None
    return found.summary if found else ""
