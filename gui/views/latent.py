"""The latent space, projected by hand so that it turns on a computer without OpenGL."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QWidget

from ...analysis.drawing.trails import Trail
from ...analysis.thinning import evenly
from ...analysis.timeline import Floats, Integers
from ..widgets import button, choice_box
from .frame import Frame, Selection, step_colours
from .panel import Panel, scale, short, swatch
from .plot import Plot, see_through

_RADIANS_PER_PX = 0.01
_TRAIL_POINTS = 120
_CLOUD_POINTS = 1200
_CLOUDS = 20


class _TurningBox(pg.ViewBox):
    dragged = pyqtSignal(float, float)

    def mouseDragEvent(self, ev: Any, axis: int | None = None) -> None:
        if ev.button() != Qt.MouseButton.LeftButton or ev.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            super().mouseDragEvent(ev, axis)
            return
        ev.accept()
        moved = ev.pos() - ev.lastPos()
        self.dragged.emit(moved.x() * _RADIANS_PER_PX, moved.y() * _RADIANS_PER_PX)


class Space(Panel):
    """Trails through a space of three dimensions."""

    def __init__(self, selection: Selection, *controls: QWidget) -> None:
        box = _TurningBox(lockAspect=True, enableMenu=False)
        box.dragged.connect(self.turn)
        self.plot = Plot(selection, box)
        self._face_on = button("Face on", self.face_on, "small")
        super().__init__(self.plot, self._face_on, *controls)
        self._face_on.hide()
        self.plot.setToolTip("Drag to turn, Shift-drag to move, scroll to zoom")
        self._rotation = np.eye(3)

    def turn(self, across: float, down: float) -> None:
        (cos_a, cos_d), (sin_a, sin_d) = np.cos([across, down]), np.sin([across, down])
        about_y = np.array([[cos_a, 0, sin_a], [0, 1, 0], [-sin_a, 0, cos_a]])
        about_x = np.array([[1, 0, 0], [0, cos_d, -sin_d], [0, sin_d, cos_d]])
        self._look_from(about_x @ about_y @ self._rotation)

    def face_on(self) -> None:
        self._look_from(np.eye(3))

    @property
    def is_turned(self) -> bool:
        return not np.array_equal(self._rotation, np.eye(3))

    def project(self, points: Floats) -> tuple[Floats, Floats]:
        return points @ self._rotation[0], points @ self._rotation[1]

    def axis_labels(self, unit: str) -> tuple[str, str]:
        names = ("Turned view, across", "Turned view, up") if self.is_turned else ("Latent 1", "Latent 2")
        return names[0] + unit, names[1] + unit

    def draw_trails(self, frame: Frame, trails: list[Trail], chosen: str | None, colours: list[str]) -> None:
        plot, theme = self.plot, frame.theme
        if self.is_turned:
            reach = max(np.abs(t.latent[t.steps <= frame.step]).max(initial=0) for t in trails) / 2
            for number, axis in enumerate(np.eye(3), 1):
                x, y = self.project(np.array([0 * axis, reach * axis]))
                plot.line(x, y, theme.muted, dashed=True)
                plot.text(x[1], y[1], f"latent {number}", theme.muted)
        ends = []
        for trail in sorted(trails, key=lambda trail: trail.sensor == chosen):
            shown = evenly(int(np.searchsorted(trail.steps, frame.step, "right")), _TRAIL_POINTS)
            if not len(shown):
                continue
            (x, y), steps, is_chosen = (
                self.project(trail.latent[shown]),
                trail.steps[shown],
                trail.sensor == chosen,
            )
            plot.line(x, y, theme.text if is_chosen else theme.faint, 1.5 if is_chosen else 1)
            if is_chosen:
                plot.points(x[-1:], y[-1:], theme.text, 16)
            plot.points(x, y, [colours[step] for step in steps], 10 if is_chosen else 5)
            plot.pickable(x, y, trail.sensor or None, steps)
            ends.append((x[-1], y[-1], trail.label, theme.accent if is_chosen else theme.text))
        for end in reversed(ends):
            plot.text(*end)

    def draw_clouds(self, frame: Frame, clouds: Floats, steps: Integers, colours: list[str]) -> None:
        """`clouds` is [group, sample, 3] and `steps` has each group's."""
        drawn = evenly(len(steps), _CLOUDS)
        clouds, steps = clouds[drawn, : _CLOUD_POINTS // len(drawn)], steps[drawn]
        shown = steps <= frame.step
        self.plot.points(
            *self.project(clouds[shown]), [see_through(colours[s], 0.5) for s in steps[shown]], 2
        )

    def _look_from(self, rotation: Floats) -> None:
        self._rotation = rotation
        self._face_on.setVisible(self.is_turned)
        if self.frame:
            self.draw(self.frame)


class LatentMap(Space):
    def __init__(self, selection: Selection) -> None:
        self.scope = choice_box(("Each sensor", "One sensor", "Joint model"), selection.changed.emit)
        self.scope.setToolTip("Each sensor's own model, overlaid or alone, or one model of all sensors")
        super().__init__(selection, self.scope)

    def draw(self, frame: Frame) -> None:
        scope, theme = self.scope.currentText(), frame.theme
        is_joint = scope == "Joint model"
        trails = frame.timeline.joint_trails if is_joint else frame.timeline.trails
        trails = [trail for trail in trails if scope != "One sensor" or trail.sensor == frame.sensor]
        with self.plot.drawing(theme, *self.axis_labels(" (no unit)" if is_joint else " (% of baseline)")):
            if not trails:
                self.plot.note = frame.no_map
                self.describe("Latent drift")
                return
            colours, low, high = step_colours(frame)
            key = [scale(low, theme.loads, high)]
            if is_joint:
                self._draw_joint_clouds(frame, colours)
            chosen = [trail.map for trail in trails if trail.sensor == frame.sensor and trail.map]
            for found in chosen:
                steps = np.array([frame.timeline.step_index[name] for name in found.steps])
                self.draw_clouds(frame, found.clouds, steps, colours)
            self.draw_trails(frame, trails, frame.sensor, colours)
            for found in chosen:
                # The outline lies in the plane of the first two axes.
                outline = found.ellipse(0)
                self.plot.line(
                    *self.project(np.c_[outline, np.zeros(len(outline))]), theme.text, 1.5, dashed=True
                )
        key += [swatch("◌", theme.text, "undamaged range")] if chosen else []
        key += [swatch("∴", theme.muted, f"synthetic, sensor {short(frame.sensor or '')}")]
        key += [swatch("", theme.muted, t.weather_words) for t in trails if t.sensor == frame.sensor][-1:]
        self.describe("Latent drift", *key)

    def _draw_joint_clouds(self, frame: Frame, colours: list[str]) -> None:
        if frame.timeline.models and (joint := frame.timeline.models.joint):
            groups = [index for index, (sensor, _) in enumerate(joint.groups) if sensor == frame.sensor]
            if groups:
                steps = np.array([frame.timeline.step_index[joint.groups[index][1]] for index in groups])
                self.draw_clouds(frame, joint.clouds[groups], steps, colours)
