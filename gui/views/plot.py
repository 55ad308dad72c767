"""A pyqtgraph plot that is described afresh for each frame, and reuses its items from one to the next."""

import contextlib
import html
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QFont, QPainter

from ..theme import Theme
from .frame import Selection
from .items import Axis, Dots, Ribbon
from .panel import PLOT_LETTERS, short

# Longer curves are drawn one pixel wide, which is many times faster.
_DENSE_POINTS = 400
_PICK_PX = 18
_AXIS_PX = 56


class Plot(pg.PlotWidget):
    """Drag to pan, scroll to zoom, double-click to see all, click a point to choose its sensor and step."""

    centralWidget: Any
    sceneObj: Any

    def __init__(self, selection: Selection, view_box: pg.ViewBox | None = None) -> None:
        font = QFont()
        font.setPixelSize(12)
        self.axes = {side: Axis(side, font) for side in ("bottom", "left")}
        self.box = view_box or pg.ViewBox(enableMenu=False)
        super().__init__(viewBox=self.box, axisItems=self.axes, enableMenu=False)
        self._selection, self._font = selection, font
        self.axes["left"].setWidth(_AXIS_PX)
        self.axes["bottom"].setHeight(36)
        self.axes["bottom"].setStyle(hideOverlappingLabels=45)
        self.centralWidget.layout.setContentsMargins(0, 8, 10, 2)
        self.hideButtons()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.box.disableAutoRange()
        self.box.sigRangeChangedManually.connect(self._note_zoom)
        self.box.sigResized.connect(self._fit)
        self.sceneObj.sigMouseClicked.connect(self._click)
        self._pools: dict[type, list[Any]] = {}
        self._used: dict[type, int] = {}
        self._look: tuple[Theme, str, str, bool] | None = None
        self._extents: list[np.ndarray] = []
        self._picks: list[tuple[np.ndarray, str | None, np.ndarray]] = []
        self._is_zoomed = False
        self.texts: list[tuple[float, float, str, str]] = []
        self.label_side: Literal["any", "right", "below"] = "any"
        # Shown in place of the data, to say why there is none.
        self.note = ""

    @contextlib.contextmanager
    def drawing(
        self, theme: Theme, x_label: str, y_label: str, x_names: Sequence[str] = (), log_y: bool = False
    ) -> Iterator[None]:
        if self._look != (theme, x_label, y_label, log_y):
            self._look, self._is_zoomed = (theme, x_label, y_label, log_y), False
            self.setBackground(theme.card)
            for axis, text in zip(self.axes.values(), (x_label, y_label), strict=True):
                axis.setPen(theme.faint)
                axis.setTextPen(theme.muted)
                axis.setLabel(html.escape(text), color=theme.muted)
                # This is what centres the label.
                axis.resizeEvent()
            self.axes["left"].logMode = log_y
        self.name_ticks("bottom", x_names)
        had_note = bool(self.note)
        self._used, self._extents, self._picks, self.texts, self.note = {}, [], [], [], ""
        yield
        for kind, pool in self._pools.items():
            for index, item in enumerate(pool):
                item.setVisible(index < self._used.get(kind, 0))
        if had_note != bool(self.note):
            for axis in self.axes.values():
                axis.setStyle(showValues=not self.note, tickLength=0 if self.note else 4)
        self._fit()
        self.sceneObj.update()

    def name_ticks(self, side: str, names: Sequence[str]) -> None:
        axis = self.axes[side]
        if axis.names != names:
            axis.names, axis.picture = names, None

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 1, dashed: bool = False) -> None:
        x, y = self.include(x, y)
        dense = len(x) > _DENSE_POINTS
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        pen = pg.mkPen(colour, width=1 if dense else width * self.devicePixelRatio(), style=style)
        self._item(pg.PlotCurveItem).setData(x, y, pen=pen, connect="finite", antialias=True)

    def points(
        self, x: ArrayLike, y: ArrayLike, colours: str | Sequence[str], size: int = 7, shape: str = "dot"
    ) -> None:
        """With several colours, `x` and `y` have a value or a row of values for each."""
        x, y = self.include(x, y)
        if x.size:
            self._item(Dots).set_dots(x, y, [colours] if isinstance(colours, str) else colours, size, shape)

    def ribbon(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> None:
        (x, low), (_, high) = self.include(x, low), self.include(x, high)
        if x.size:
            self._item(Ribbon).set_edges(x, low, high, colour)

    def rule(self, colour: str, x: float | None = None, y: float | None = None) -> None:
        """A dashed level, or a thin upright line."""
        item = self._item(pg.InfiniteLine)
        item.setAngle(0 if x is None else 90)
        item.setPos((x or 0, self.include([np.nan], [np.nan if y is None else y])[1][0] if x is None else 0))
        item.setPen(colour, style=Qt.PenStyle.DashLine if x is None else Qt.PenStyle.SolidLine)

    def band(self, low: float, high: float, colour: str) -> None:
        item = self._item(pg.LinearRegionItem)
        item.setMovable(False)
        item.setRegion((low, high))
        item.setBrush(QColor(colour))
        for edge in item.lines:
            edge.setPen(None)

    def image(self, values: np.ndarray, colours: Sequence[str]) -> None:
        """[x, y] from 0 to 1, each pixel centred on its index."""
        item = self._item(pg.ImageItem)
        item.setImage(values, levels=(0, 1), lut=np.array([QColor(c).getRgb() for c in colours], np.uint8))
        item.setRect(-0.5, -0.5, *values.shape)
        self.include([-0.5, values.shape[0] - 0.5], [-0.5, values.shape[1] - 0.5])

    def text(self, x: float, y: float, text: str, colour: str) -> None:
        """Labels a point. Where labels would overlap, the one given first stays."""
        self.texts.append((x, float(self._scaled(np.array(y))), short(text, PLOT_LETTERS), colour))

    def pickable(self, x: ArrayLike, y: ArrayLike, sensor: str | None, steps: ArrayLike) -> None:
        self._picks.append((np.column_stack(self.include(x, y)), sensor, np.asarray(steps)))

    def include(self, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Keeps these points in view, and gives them in the plot's coordinates."""
        pair = np.asarray(x, float), self._scaled(np.asarray(y, float))
        if pair[0].size:
            self._extents.append(np.array([(np.fmin.reduce(v, None), np.fmax.reduce(v, None)) for v in pair]))
        return pair

    def show_all(self) -> None:
        self._is_zoomed = False
        ends = np.hstack([np.full((2, 1), np.nan), *self._extents])
        ranges = []
        for values in ends:
            known = values[np.isfinite(values)]
            low, high = (known.min(), known.max()) if known.size else (0, 1)
            margin = 0.05 * (high - low) or 0.05 * abs(high) or 1
            ranges.append((low - margin, high + margin))
        measure, names = self.fontMetrics().horizontalAdvance, self.axes["bottom"].names
        # The last step's name is centred on it.
        room_px = measure(short(names[-1], PLOT_LETTERS)) / 2 - 10 if names else 0
        if self.label_side == "right" and self.texts:
            room_px = max(room_px, 12 + max(measure(text) for _, _, text, _ in self.texts))
        share = min(max(room_px, 0) / max(self.box.width(), 1), 0.4)
        ranges[0] = (ranges[0][0], ranges[0][1] + (ranges[0][1] - ranges[0][0]) * share / (1 - share))
        self.box.setRange(xRange=ranges[0], yRange=ranges[1], padding=0)

    def drawForeground(self, painter: QPainter | None, rect: QRectF) -> None:
        if not (painter and self._look):
            return
        area, taken = self.box.sceneBoundingRect(), []
        painter.setFont(self._font)
        painter.setPen(QColor(self._look[0].muted))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.note)
        for x, y, text, colour in self.texts:
            at = self.box.mapViewToScene(QPointF(x, y))
            width = painter.fontMetrics().horizontalAdvance(text) + 2
            corners = {
                "any": ((7, -18), (7, 3), (-width - 7, -18), (-width - 7, 3)),
                "right": ((9, -8),),
                "below": ((-width / 2, 0),),
            }[self.label_side]
            for place in (QRectF(at.x() + dx, at.y() + dy, width, 15) for dx, dy in corners):
                if area.adjusted(0, -8, 10, 8).contains(place) and not any(
                    place.intersects(other) for other in taken
                ):
                    taken.append(place)
                    painter.fillRect(place, QColor(see_through(self._look[0].card, 0.7)))
                    painter.setPen(QColor(colour))
                    painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)
                    break

    def _scaled(self, y: np.ndarray) -> np.ndarray:
        y = np.where(np.isfinite(y), y, np.nan)
        return np.log10(np.where(y > 0, y, np.nan)) if self.axes["left"].logMode else y

    def _item(self, kind: type) -> Any:
        pool, index = self._pools.setdefault(kind, []), self._used.get(kind, 0)
        if index == len(pool):
            pool.append(kind())
            self.box.addItem(pool[-1], ignoreBounds=True)
        pool[index].setZValue(sum(self._used.values()))
        self._used[kind] = index + 1
        return pool[index]

    def _fit(self) -> None:
        if not self._is_zoomed:
            self.show_all()

    def _note_zoom(self) -> None:
        self._is_zoomed = True

    def _click(self, event: Any) -> None:
        if event.double():
            self.show_all()
        elif event.button() == Qt.MouseButton.LeftButton:
            at = self.box.mapSceneToView(event.scenePos())
            nearest_px, choice = _PICK_PX, None
            for points, sensor, steps in self._picks:
                distances_px = np.hypot(*((points - (at.x(), at.y())) / self.box.viewPixelSize()).T)
                if np.any(distances_px <= nearest_px):
                    index = np.nanargmin(distances_px)
                    nearest_px, choice = distances_px[index], (sensor, int(steps[index]))
            if choice:
                self._selection.choose(*choice)


def see_through(colour: str, opacity: float) -> str:
    return f"#{round(255 * opacity):02x}{colour[1:]}"
