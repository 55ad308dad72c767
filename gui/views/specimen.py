"""The specimen from the side, with each sensor marked by its verdict."""

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from ..following.scene import Floats, Mark, Scene
from ..theme import blend
from .frame import Frame, Selection
from .marks import colour_of, draw_mark, key_of, write
from .panel import Panel, swatch

_MARGIN_PX = 28


class Specimen(Panel):
    def __init__(self, selection: Selection) -> None:
        self.drawing = _Drawing(selection)
        super().__init__(self.drawing)

    def draw(self, frame: Frame) -> None:
        self.drawing.frame = frame
        self.drawing.update()
        key = key_of(_marks(frame), frame.theme)
        has_positions = _span_m(frame.scene) is not None
        if has_positions and frame.stretch_m:
            key.append(swatch("■", _stretch_colour(frame), "where the change lies"))
        self.describe("Specimen" if has_positions else "Sensors (positions are not known)", *key)


class _Drawing(QWidget):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self.frame: Frame | None = None

    def centres_px(self, scene: Scene) -> Floats:
        if span_m := _span_m(scene):
            centres = self._to_px(np.array([sensor.position_m for sensor in scene.sensors]), span_m)
            # Patches on two faces may share a position; they are set side by side.
            order, gap = (
                np.argsort(centres, kind="stable"),
                min(30, (self.width() - 2 * _MARGIN_PX) / len(centres)),
            )
            steps = gap * np.arange(len(centres))
            spread = np.maximum.accumulate(centres[order] - steps)
            centres[order] = np.minimum(spread, self.width() - _MARGIN_PX - steps[-1]) + steps
            return centres
        return (np.arange(len(scene.sensors)) + 0.5) * self.width() / max(len(scene.sensors), 1)

    def mousePressEvent(self, a0: QMouseEvent | None) -> None:
        if a0 and a0.button() == Qt.MouseButton.LeftButton and self.frame and self.frame.scene.sensors:
            nearest = np.abs(self.centres_px(self.frame.scene) - a0.position().x()).argmin()
            self._selection.choose(sensor=self.frame.scene.sensors[nearest].name)

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        if self.frame and self.frame.scene.sensors:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                top = max(0, self.height() - 104) / 2
                body = QRectF(_MARGIN_PX, top + 26, self.width() - 2 * _MARGIN_PX, 52)
                if span_m := _span_m(self.frame.scene):
                    self._paint_beam(painter, self.frame, body, span_m)
                self._paint_sensors(painter, self.frame, body)

    def _paint_beam(self, painter: QPainter, frame: Frame, body: QRectF, span_m: tuple[float, float]) -> None:
        theme = frame.theme
        painter.setPen(QColor(theme.faint))
        painter.setBrush(QColor(blend(theme.card, theme.faint, 0.18)))
        painter.drawRect(body)
        if frame.stretch_m:
            left, right = self._to_px(np.array(frame.stretch_m), span_m).clip(body.left(), body.right())
            painter.fillRect(
                QRectF(left, body.top(), right - left, body.height()), QColor(_stretch_colour(frame))
            )
        length_m = span_m[1] - span_m[0]
        sizes_m = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(length_m / 8))
        spacing_m = sizes_m[np.argmax(sizes_m >= length_m / 8)]
        ticks_m = np.arange(np.ceil(span_m[0] / spacing_m), span_m[1] / spacing_m + 1e-9) * spacing_m
        for at_m, x in zip(ticks_m, self._to_px(ticks_m, span_m), strict=True):
            write(painter, QRectF(x - 30, body.bottom() + 5, 60, 16), f"{at_m + 0:g} m", theme.muted)
            painter.drawLine(QPointF(x, body.bottom()), QPointF(x, body.bottom() + 4))

    def _paint_sensors(self, painter: QPainter, frame: Frame, body: QRectF) -> None:
        theme, centres = frame.theme, self.centres_px(frame.scene)
        room = float(np.diff(np.sort(centres)).min(initial=160))
        radius = min(17, 0.4 * room)
        changes = (
            np.nan_to_num(frame.scene.grid.change_percent[:, frame.step]) if frame.step >= 0 else 0 * centres
        )
        font = painter.font()
        font.setPixelSize(17 if room > 44 else 12)
        font.setBold(True)
        painter.setFont(font)
        for sensor, mark, change, x in zip(frame.scene.sensors, _marks(frame), changes, centres, strict=True):
            # When every sensor alarms, size still says where.
            size = 0.55 + 0.6 * change / (changes.max() or 1) if mark == Mark.CHANGED else 0.85
            draw_mark(
                painter,
                mark,
                QPointF(x, body.center().y()),
                radius * size,
                colour_of(mark, theme),
                theme.card,
            )
            is_chosen = sensor.name == frame.sensor
            font.setStrikeOut(sensor.retired)
            painter.setFont(font)
            if room > 16 or is_chosen:
                width = min(max(room, 40), 2 * x, 2 * (self.width() - x))
                area = QRectF(x - width / 2, body.top() - 26, width, 22)
                write(painter, area, sensor.name, theme.accent if is_chosen else theme.text)
            if is_chosen:
                painter.setPen(QPen(QColor(theme.accent), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(QRectF(x - radius - 8, body.top() - 2, 2 * radius + 16, 56), 6, 6)

    def _to_px(self, positions_m: Floats, span_m: tuple[float, float]) -> Floats:
        shares = (positions_m - span_m[0]) / (span_m[1] - span_m[0])
        return _MARGIN_PX + shares * (self.width() - 2 * _MARGIN_PX)


def _span_m(scene: Scene) -> tuple[float, float] | None:
    positions_m = [sensor.position_m for sensor in scene.sensors if sensor.position_m is not None]
    if not positions_m or len(positions_m) < len(scene.sensors):
        return None
    low_m, high_m = min(0, *positions_m), max(scene.length_m or 1.1 * max(positions_m), *positions_m)
    return (low_m, high_m) if high_m > low_m else None


def _marks(frame: Frame) -> list[Mark]:
    if frame.step < 0:
        return [Mark.UNMEASURED] * len(frame.scene.sensors)
    return [Mark(mark) for mark in frame.scene.grid.marks[:, frame.step]]


def _stretch_colour(frame: Frame) -> str:
    return blend(frame.theme.card, frame.theme.alarm, 0.28)
