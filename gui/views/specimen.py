"""The specimen from the side: its patches on it, its accelerometers beneath, and where the change lies."""

from collections.abc import Sequence

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from ...analysis.drawing.marks import Mark
from ...analysis.drawing.outline import Point
from ...analysis.drawing.sketch import Sketch, Spot, sketch_at
from ...analysis.timeline import Floats
from ..theme import THEMES, Theme, blend
from .frame import Frame, Selection
from .marks import colour_of, draw_mark, key_of, write
from .outline import ACCELEROMETER, LOAD, SUPPORT, OutlinePainter
from .panel import Panel, short, swatch

_MARGIN_PX = 28
_NAME_PX, _BODY_PX, _SCALE_PX, _ACCELEROMETERS_PX = 16, 44, 20, 36
_BENEATH_PX = 11
_SHORT_NAME_LETTERS = 3


class SpecimenView(Panel):
    def __init__(self, selection: Selection) -> None:
        self.drawing = _ChoosingDrawing(selection)
        super().__init__(self.drawing)

    def draw(self, frame: Frame) -> None:
        sketch, theme = sketch_at(frame.timeline, frame.step), frame.theme
        self.drawing.show_sketch(sketch, theme, frame.sensor)
        spots = (*sketch.patches, *sketch.accelerometers)
        key = key_of((spot.mark for spot in spots), theme)
        if outline := sketch.outline:
            symbols = {
                (ACCELEROMETER, "accelerometer"): any(outline.accelerometers),
                (SUPPORT, "support"): outline.supports,
                (LOAD, "load"): outline.load_points,
            }
            key += [swatch(glyph, theme.text, name) for (glyph, name), shown in symbols.items() if shown]
        if sketch.has_patch_place:
            key.append(swatch("■", place_colour(theme), "place of the change"))
        if sketch.vibration_words:
            key.append(
                swatch(
                    "━" * bool(sketch.vibration_place), theme.alarm, f"vibration: {sketch.vibration_words}"
                )
            )
        faults = [f"{short(spot.name)} {spot.fault}" for spot in spots if spot.fault]
        if faults:
            key.append(swatch("!", theme.warning, short(", ".join(faults), 60)))
        key += [swatch("", theme.muted, short(remark, 50)) for remark in sketch.remarks]
        self.describe(
            "Specimen" if sketch.is_to_scale or outline else "Sensors in order (positions are not known)",
            *key,
        )


class SpecimenDrawing(QWidget):
    """Draws a sketch, of a run or of a plan."""

    def __init__(self) -> None:
        super().__init__()
        self.sketch: Sketch | None = None
        self._theme, self._chosen = THEMES["dark"], None

    def show_sketch(self, sketch: Sketch | None, theme: Theme, chosen: str | None) -> None:
        """The sensor named `chosen` stands out."""
        self.sketch, self._theme, self._chosen = sketch, theme, chosen
        self.update()

    def centres_px(self, spots: Sequence[Spot]) -> Floats:
        return self._to_px([spot.position for spot in spots])

    def to_px(self, point: Point) -> QPointF:
        """Where a point of the specimen is drawn. On a line, only its first coordinate counts."""
        if outlined := self.outline_painter():
            return outlined.to_px(point)
        return QPointF(self._to_px(point[:1])[0], self._body().center().y())

    def point_at(self, at: QPointF) -> Point:
        """The inverse of `to_px`."""
        if outlined := self.outline_painter():
            return outlined.point_at(at)
        (low, high), body = self.sketch.span if self.sketch else (0, 1), self._body()
        return low + (at.x() - body.left()) / body.width() * (high - low), 0.0

    def distances_px(self, at: QPointF) -> dict[str, float]:
        """From each sensor that is drawn, by its name."""
        if not (sketch := self.sketch):
            return {}
        spots = (*sketch.patches, *sketch.accelerometers)
        if outline := sketch.outline:
            points = zip(spots, (*outline.patches, *outline.accelerometers), strict=True)
            centres = {spot.name: self.to_px(point) for spot, point in points if point}
        else:
            body = self._body()
            heights = [body.center().y()] * len(sketch.patches)
            heights += [body.bottom() + _BENEATH_PX] * len(sketch.accelerometers)
            placed = zip(spots, self.centres_px(spots), heights, strict=True)
            centres = {spot.name: QPointF(x, y) for spot, x, y in placed}
        return {name: QLineF(at, centre).length() for name, centre in centres.items()}

    def outline_painter(self) -> OutlinePainter | None:
        sketch = self.sketch
        return (
            OutlinePainter(sketch, sketch.outline, self.width(), self.height())
            if sketch and sketch.outline
            else None
        )

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        if not (sketch := self.sketch):
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if outlined := self.outline_painter():
                outlined.paint(painter, self._theme, self._chosen)
                return
            body = self._body()
            self._paint_body(painter, self._theme, sketch, body)
            if sketch.is_to_scale:
                scale_top = body.bottom() + _ACCELEROMETERS_PX * bool(sketch.accelerometers)
                self._paint_scale(painter, self._theme, sketch, scale_top)
            if sketch.accelerometers:
                self._paint_accelerometers(painter, self._theme, sketch, body.bottom())
            if sketch.patches:
                self._paint_patches(painter, self._theme, sketch.patches, body)

    def _body(self) -> QRectF:
        """Of a specimen that is drawn as a line."""
        if not (sketch := self.sketch):
            return QRectF(self.rect())
        above = (_NAME_PX * self._name_lines(sketch.patches) + 5) * bool(sketch.patches)
        below = _SCALE_PX * sketch.is_to_scale + _ACCELEROMETERS_PX * bool(sketch.accelerometers)
        is_thin = sketch.accelerometers and not sketch.patches
        height = min(max(self.height() - above - below - 2, 16), 16 if is_thin else _BODY_PX)
        top = max(0, self.height() - above - height - below) / 2 + above
        return QRectF(_MARGIN_PX, top, self.width() - 2 * _MARGIN_PX, height)

    def _paint_body(self, painter: QPainter, theme: Theme, sketch: Sketch, body: QRectF) -> None:
        painter.setPen(QColor(theme.faint))
        painter.setBrush(QColor(blend(theme.card, theme.faint, 0.18)))
        painter.drawRect(body)
        if sketch.patch_place:
            left, right = self._to_px(sketch.patch_place).clip(body.left(), body.right())
            painter.fillRect(
                QRectF(left, body.top(), right - left, body.height()), QColor(place_colour(theme))
            )

    def _paint_scale(self, painter: QPainter, theme: Theme, sketch: Sketch, top: float) -> None:
        low_m, high_m = sketch.span
        sizes_m = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10((high_m - low_m) / 8))
        spacing_m = sizes_m[np.argmax(sizes_m >= (high_m - low_m) / 8)]
        ticks_m = np.arange(np.ceil(low_m / spacing_m), high_m / spacing_m + 1e-9) * spacing_m
        for at_m, x in zip(ticks_m, self._to_px(ticks_m.tolist()), strict=True):
            write(painter, QRectF(x - 30, top + 4, 60, 16), f"{at_m + 0:g} m", theme.muted)
            painter.drawLine(QPointF(x, top), QPointF(x, top + 4))

    def _paint_accelerometers(self, painter: QPainter, theme: Theme, sketch: Sketch, top: float) -> None:
        centres, y = self.centres_px(sketch.accelerometers), top + _BENEATH_PX
        room = _room_px(centres)
        if sketch.vibration_place:
            left, right = self._to_px(sketch.vibration_place)
            painter.fillRect(QRectF(left, y - 2, right - left, 5), QColor(theme.alarm))
        for spot, x in zip(sketch.accelerometers, centres, strict=True):
            draw_mark(
                painter, spot.mark, QPointF(x, y), min(7, 0.4 * room), colour_of(spot.mark, theme), theme.card
            )
        colours = [
            theme.warning if spot.fault else theme.accent if spot.name == self._chosen else theme.muted
            for spot in sketch.accelerometers
        ]
        self._paint_names(painter, list(zip(sketch.accelerometers, colours, strict=True)), y + 8)

    def _paint_patches(self, painter: QPainter, theme: Theme, patches: Sequence[Spot], body: QRectF) -> None:
        centres = self.centres_px(patches)
        room, changes = _room_px(centres), np.nan_to_num([spot.change_percent for spot in patches])
        radius = min(0.36 * body.height(), 0.39 * room)
        for spot, change, x in zip(patches, changes, centres, strict=True):
            # When every sensor has changed, size still says where.
            size = 0.55 + 0.6 * change / (changes.max() or 1) if spot.mark == Mark.CHANGED else 0.85
            centre, is_chosen = QPointF(x, body.center().y()), spot.name == self._chosen
            draw_mark(painter, spot.mark, centre, radius * size, colour_of(spot.mark, theme), theme.card)
            if is_chosen:
                painter.setPen(QPen(QColor(theme.accent), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                outline = QRectF(x - radius - 8, body.top() - 2, 2 * radius + 16, body.height() + 4)
                painter.drawRoundedRect(outline, 6, 6)
        font, lines = painter.font(), self._name_lines(patches)
        font.setPixelSize(
            17 if room > 44 and all(len(s.name) <= _SHORT_NAME_LETTERS for s in patches) else 12
        )
        font.setBold(True)
        painter.setFont(font)
        named = [
            (spot, theme.warning if spot.fault else theme.accent if spot.name == self._chosen else theme.text)
            for spot in sorted(patches, key=lambda spot: spot.position)
        ]
        for line in range(lines):
            self._paint_names(painter, named[line::lines], body.top() - 4 - (line + 1) * _NAME_PX)

    def _name_lines(self, spots: Sequence[Spot]) -> int:
        """Names that would run into one another take turns on two lines."""
        widest = max((self.fontMetrics().horizontalAdvance(spot.name) for spot in spots), default=0)
        return 1 + (1.1 * widest > _room_px(self.centres_px(spots)))

    def _paint_names(self, painter: QPainter, named: list[tuple[Spot, str]], top: float) -> None:
        """Each name stands as near its sensor as it can, within half way to its neighbours."""
        named = sorted(named, key=lambda pair: pair[0].position)
        centres, font = self.centres_px([spot for spot, _ in named]), painter.font()
        edges = [0, *(centres[:-1] + centres[1:]) / 2, self.width()]
        for (spot, colour), x, left, right in zip(named, centres, edges, edges[1:], strict=False):
            font.setStrikeOut(spot.retired)
            painter.setFont(font)
            width = min(painter.fontMetrics().horizontalAdvance(spot.name) + 2, right - left - 2)
            start = min(max(x - width / 2, left + 1), right - 1 - width)
            write(painter, QRectF(start, top, width, _NAME_PX), spot.name, colour)
        font.setStrikeOut(False)
        painter.setFont(font)

    def _to_px(self, positions: Sequence[float]) -> Floats:
        low, high = self.sketch.span if self.sketch else (0, 1)
        return _MARGIN_PX + (np.array(positions) - low) / (high - low) * (self.width() - 2 * _MARGIN_PX)


class _ChoosingDrawing(SpecimenDrawing):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection

    def mousePressEvent(self, a0: QMouseEvent | None) -> None:
        names = [spot.name for spot in self.sketch.patches] if self.sketch else []
        if a0 and a0.button() == Qt.MouseButton.LeftButton and names:
            self._selection.choose(sensor=min(names, key=self.distances_px(a0.position()).__getitem__))


def place_colour(theme: Theme) -> str:
    return blend(theme.card, theme.alarm, 0.28)


def _room_px(centres_px: Floats) -> float:
    return float(np.diff(np.sort(centres_px)).min(initial=160))
