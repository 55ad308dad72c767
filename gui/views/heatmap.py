"""Every sensor at every step."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from ..following.scene import Floats, Integers, Mark, Scene
from ..theme import Theme, blend, ramp, shade
from ..widgets import tooltip
from .frame import Frame, Selection
from .marks import colour_of, draw_mark, key_of, word, write
from .panel import Panel, scale, short

_NARROWEST_PX = 7
_LARGEST_PX = 44
_GLYPH_CENTRE = QPointF(8, 8)
# The room for step names is set by this many of them.
_MEASURED = 50


@dataclass(frozen=True)
class _Table:
    """The sensors' rows and then, if there are recordings, one for the vibration."""

    names: list[str]
    marks: Integers
    values: Floats
    # Without verdicts the cells show RMSD.
    is_judged: bool
    # Up to the step on show.
    largest: float


class HeatMap(Panel):
    def __init__(self, selection: Selection) -> None:
        self.cells = _Cells(selection)
        super().__init__(self.cells)

    def draw(self, frame: Frame) -> None:
        table = _table(frame.scene, frame.step)
        self.cells.shown = frame, table
        self.cells.update()
        key = key_of(np.unique(table.marks[table.marks > Mark.UNMEASURED]).tolist(), frame.theme)
        if table.largest:
            name = "change" if table.is_judged else "RMSD"
            key.append(scale(f"{name} 0", _colours(table, frame.theme), f"{table.largest:.3g} %"))
        self.describe("Sensors by step", *key)


class _Cells(QWidget):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self.shown: tuple[Frame, _Table] | None = None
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
        (frame, table), cell = self.shown, self._first_cell
        at = a0.position() - cell.topLeft()
        row, step = math.floor(at.y() / cell.height()), math.floor(at.x() / cell.width())
        if not (0 <= row < len(table.names) and 0 <= step < table.marks.shape[1]):
            self.setToolTip("")
            return
        sensor = table.names[row] if row < len(frame.scene.sensors) else None
        text = f"{table.names[row]} at {frame.scene.steps[step].name}: {word(Mark(table.marks[row, step]))}"
        self.setToolTip(
            tooltip(f"Sensor {text}\n{frame.scene.sweep_summary(sensor, step)}" if sensor else text)
        )
        if a0.buttons() & Qt.MouseButton.LeftButton:
            self._selection.choose(sensor, step)

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        if not self.shown:
            return
        frame, table = self.shown
        rows, steps = table.marks.shape
        with QPainter(self) as painter:
            font = painter.font()
            font.setPixelSize(12)
            painter.setFont(font)
            if not table.marks.size:
                write(painter, QRectF(self.rect()), frame.no_map, frame.theme.muted)
                return
            measure = painter.fontMetrics().horizontalAdvance
            left = min(90, max(map(measure, table.names)) + 8)
            below = min(96, max(measure(step.name) for step in frame.scene.steps[:_MEASURED]) + 10)
            width = min((self.width() - left - 2) / steps, _LARGEST_PX)
            height = min(max(self.height() - below - 2, 1) / rows, _LARGEST_PX)
            self._first_cell = QRectF(left, 2, max(width, 1e-3), height)
            self._paint_cells(painter, frame, table)
            self._paint_names(painter, frame, table, below)

    def _paint_cells(self, painter: QPainter, frame: Frame, table: _Table) -> None:
        theme, first, (rows, steps) = frame.theme, self._first_cell, table.marks.shape
        # Steps that must share a column show their worst, so that no alarm falls between pixels.
        group = math.ceil(_NARROWEST_PX / first.width())
        starts = np.arange(0, steps, group)
        marks = np.maximum.reduceat(table.marks, starts, axis=1)
        shares = np.fmax.reduceat(table.values, starts, axis=1) / (table.largest or 1)
        colours, gap = _colours(table, theme), 1 if first.width() > 8 else 0
        plain = {mark: blend(theme.card, colour_of(mark, theme), 0.2) for mark in Mark}
        plain |= {
            Mark.CHANGED: shade(theme.heat, 0.2),
            Mark.UNCONFIRMED: blend(theme.card, theme.warning, 0.5),
        }
        radius = round(min(6, 1.3 + 0.18 * min(group * first.width(), first.height())), 1)
        for row, column in np.argwhere(marks).tolist():
            mark, share, start = Mark(marks[row, column]), shares[row, column], column * group
            fill = plain[mark] if math.isnan(share) else shade(colours, share)
            cell = first.translated(start * first.width(), row * first.height())
            cell.setWidth(min(group, steps - start) * first.width())
            painter.fillRect(cell.adjusted(0, 0, -gap, -1), QColor(fill))
            if radius >= 3 or mark in (Mark.CHANGED, Mark.UNCONFIRMED):
                ink = "#161e29" if QColor(fill).lightness() > 140 else "#ffffff"
                ink = ink if mark == Mark.CHANGED or not math.isnan(share) else colour_of(mark, theme)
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

    def _paint_names(self, painter: QPainter, frame: Frame, table: _Table, below: float) -> None:
        theme, first = frame.theme, self._first_cell
        for row in _spaced(len(table.names), first.height(), frame.row or 0):
            area = QRectF(0, self.centre_of(row, 0).y() - 8, first.x() - 6, 16)
            write(
                painter, area, table.names[row], theme.accent if row == frame.row else theme.muted, right=True
            )
        painter.translate(0, first.y() + len(table.names) * first.height())
        painter.rotate(-90)
        for step in _spaced(table.marks.shape[1], first.width(), frame.step):
            area = QRectF(-below, min(self.centre_of(0, step).x() - 8, self.width() - 16), below - 5, 16)
            name = short(frame.scene.steps[step].name)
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


def _colours(table: _Table, theme: Theme) -> tuple[str, ...]:
    return theme.heat if table.is_judged else ramp(blend(theme.card, theme.accent, 0.15), theme.accent)


def _table(scene: Scene, until: int) -> _Table:
    grid, shown = scene.grid, slice(scene.last_step + 1)
    names, marks = [sensor.name for sensor in scene.sensors], grid.marks[:, shown]
    is_judged = bool(np.isfinite(grid.change_percent).any())
    values = (grid.change_percent if is_judged else grid.rmsd_percent)[:, shown]
    values = np.where(marks == (Mark.CHANGED if is_judged else Mark.NO_VERDICT), values, np.nan)
    if scene.recordings:
        extra = np.zeros(marks.shape[1], int)
        for step in scene.recordings:
            kind = (verdict := scene.step_verdict(step)) and verdict.kinds.get("vibration")
            extra[step] = Mark[kind.status.upper()] if kind else Mark.NO_VERDICT
        names, marks, values = (
            [*names, "vibr."],
            np.vstack([marks, extra]),
            np.vstack([values, extra * np.nan]),
        )
    return _Table(names, marks, values, is_judged, np.nan_to_num(values[:, : until + 1]).max(initial=0))
