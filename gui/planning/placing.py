"""The drawing of the plan's specimen, on which a click places a sensor and a drag moves it."""

import math
from dataclasses import replace
from typing import Any

from PyQt6.QtCore import QPointF, Qt, pyqtSignal
from PyQt6.QtGui import QMouseEvent

from ...acquisition import Sensor
from ...acquisition.geometry import AXES, as_position, coordinates
from ...acquisition.plans.draft import as_written, plain_number
from ...analysis.drawing.sketch import sketch_of
from ..theme import THEMES, Theme
from ..views.specimen import SpecimenDrawing
from .source import PlanSource
from .table import EntryTable

# How near a click must be to take a sensor, how far beside the specimen it may fall, and the shortest drag.
_GRIP_PX, _BESIDE_PX, _DRAG_PX = 14, 40, 4
# Positions are rounded to a power of ten that gives the longest side at least so many notches.
_NOTCHES = 100


class PlacingDrawing(SpecimenDrawing):
    # What a click would do, or why none can.
    advised = pyqtSignal(str)

    def __init__(self, source: PlanSource) -> None:
        super().__init__()
        self._source, self._plan_theme = source, THEMES["dark"]
        self._table: EntryTable | None = None
        # The row that is held, and where the press was.
        self._held: tuple[int, QPointF] | None = None
        self._dragged_to: Any = None
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(260, 130)

    def refresh(self, theme: Theme, table: EntryTable | None) -> None:
        """Clicks place the sensors of `table`."""
        self._plan_theme, self._table = theme, table
        self._draw()

    def mousePressEvent(self, a0: QMouseEvent | None) -> None:
        if not (a0 and a0.button() == Qt.MouseButton.LeftButton and (table := self._table)):
            return
        table.commit()
        sensors, distances_px = self._sensors(table.key), self.distances_px(a0.position())
        near = [(distances_px.get(s.name, math.inf), number) for number, s in enumerate(sensors)]
        if near and min(near)[0] <= _GRIP_PX:
            self._held = min(near)[1], a0.position()
            table.choose_row(self._held[0])
        elif self._is_on_specimen(a0.position()):
            number = self._next_to_place(table)
            position_m = self._position_at(a0.position(), table.key, number)
            if number is None:
                table.add_entry(position_m=position_m)
            else:
                self._source.edit(lambda draft: draft.set((table.key, number, "position_m"), position_m))
                table.choose_row(number)

    def mouseMoveEvent(self, a0: QMouseEvent | None) -> None:
        if not (a0 and self._held and self._table and self._source.draft.specimen.size_m):
            return
        number, start = self._held
        if self._dragged_to is not None or (a0.position() - start).manhattanLength() >= _DRAG_PX:
            self._dragged_to = self._position_at(a0.position(), self._table.key, number)
            self._draw()

    def mouseReleaseEvent(self, a0: QMouseEvent | None) -> None:
        held, position_m, table = self._held, self._dragged_to, self._table
        self._held = self._dragged_to = None
        if held and table and position_m is not None:
            self._source.edit(lambda draft: draft.set((table.key, held[0], "position_m"), position_m))

    def _sensors(self, key: str) -> list[Sensor]:
        draft = self._source.draft
        return list(map(Sensor, map(str, draft.column(key, "name")), draft.positions_m(key)))

    def _draw(self) -> None:
        draft, table, chosen = self._source.draft, self._table, None
        sensors = {key: self._sensors(key) for key in ("sensors", "accelerometers")}
        if table and (number := table.current_row) is not None and number < len(sensors[table.key]):
            own = sensors[table.key]
            chosen = own[number].name
            if self._dragged_to is not None:
                own[number] = replace(own[number], position_m=as_position(self._dragged_to))
        patches, accelerometers = ([s for s in own if s.position_m is not None] for own in sensors.values())
        is_known = draft.specimen.size_m or patches or accelerometers
        sketch = sketch_of(draft.specimen, patches, accelerometers) if is_known else None
        self.show_sketch(sketch, self._plan_theme, chosen)
        self.advised.emit(self._advice([sensor for own in sensors.values() for sensor in own]))

    def _advice(self, sensors: list[Sensor]) -> str:
        draft, table = self._source.draft, self._table
        if not draft.specimen.size_m:
            return "Once the specimen has a size it is drawn here, and sensors can be placed by clicking."
        if self._dragged_to is not None:
            return f"To {', '.join(f'{number:g}' for number in coordinates(self._dragged_to))} m"
        if not table:
            count = sum(sensor.position_m is None for sensor in sensors)
            return f"Sensors without a position are not drawn: {count}." if count else ""
        number = self._next_to_place(table)
        if number is not None:
            return f"Click on the specimen to place {self._sensors(table.key)[number].name}."
        noun = "a patch" if table.key == "sensors" else "an accelerometer"
        return f"Click on the specimen to add {noun}, and drag one to move it."

    def _next_to_place(self, table: EntryTable) -> int | None:
        """The chosen sensor if it has no position, or else the first such."""
        sensors = self._sensors(table.key)
        unplaced = [number for number, sensor in enumerate(sensors) if sensor.position_m is None]
        return table.current_row if table.current_row in unplaced else next(iter(unplaced), None)

    def _is_on_specimen(self, at: QPointF) -> bool:
        if not (self.sketch and self._source.draft.specimen.size_m):
            return False
        start, end = self.sketch.span
        corners = self.sketch.outline.body if self.sketch.outline else ((start, 0), (end, 0))
        low, high = map(self.to_px, corners)
        is_across = low.x() - _BESIDE_PX <= at.x() <= high.x() + _BESIDE_PX
        return is_across and high.y() - _BESIDE_PX <= at.y() <= low.y() + _BESIDE_PX

    def _position_at(self, at: QPointF, key: str, number: int | None) -> Any:
        """Along an axis that is not drawn, a sensor stays where it is, or joins the others."""
        draft = self._source.draft
        size_m, count, sensors = draft.specimen.size_m, draft.axis_count(key), self._sensors(key)
        models = sensors if number is None else [sensors[number], *sensors]
        known_m = next((coordinates(s.position_m) for s in models if s.position_m is not None), ())
        position_m = [*known_m, 0, 0, 0][:count]
        outline = self.sketch and self.sketch.outline
        decimals = -math.floor(math.log10(max(size_m) / _NOTCHES))
        for name, at_m in zip(outline.axis_names if outline else "x", self.point_at(at), strict=False):
            if name and (axis := AXES.index(name)) < count:
                end_m = size_m[axis] if axis < len(size_m) else math.inf
                position_m[axis] = min(max(round(at_m, decimals), 0), end_m)
        return as_written([plain_number(each) for each in position_m])
