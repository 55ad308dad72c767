"""Load against deflection, and the secant stiffness by step."""

import numpy as np

from ...acquisition import open_run
from ...analysis.drawing.loading import LoggedCurve, logged_curve
from ...analysis.drawing.marks import Mark
from .frame import Frame, Selection
from .marks import colour_of
from .panel import Panel, short, swatch
from .plot import Plot
from .trends import StepPlot


class LoadDeflection(Panel):
    def __init__(self, selection: Selection) -> None:
        self.plot = Plot(selection)
        super().__init__(self.plot)
        # Stays on show while a longer one is being read.
        self._curve: LoggedCurve | None = None

    def draw(self, frame: Frame) -> None:
        timeline, curve, key = frame.timeline, self._logged(frame), []
        points = timeline.step_points
        # Deflections after unloading do not lie on the logged curve.
        steps = points.steps[(points.steps <= frame.step) & (points.is_under_load or not curve)]
        with self.plot.drawing(
            frame.theme, "Deflection (mm)" if curve else points.deflection_label, "Load (kN)"
        ):
            if curve:
                rows = (
                    curve.rows_until(timeline.step_names[: frame.step + 1])
                    if frame.is_replay
                    else slice(None)
                )
                self.plot.line(curve.deflection_mm[rows], curve.load_kn[rows], frame.theme.muted)
                key.append(swatch("━", frame.theme.muted, "as logged"))
            if len(steps):
                x, y = points.deflection_mm[steps], points.load_kn[steps]
                if not curve:
                    self.plot.line(x, y, frame.theme.accent, 2)
                self.plot.points(x, y, frame.theme.accent)
                self.plot.pickable(x, y, None, steps)
                key.append(swatch("●", frame.theme.accent, "steps"))
            if key:
                self.plot.include([0], [0])
                key += self._mark_first_change(frame, steps) + self._mark_failure(frame)
            else:
                self.plot.note = frame.loader.problem or "No deflection has been read at a known load."
        self.describe("Load against deflection", *key)

    def _logged(self, frame: Frame) -> LoggedCurve | None:
        timeline = frame.timeline
        # The run is opened anew, since its lists belong to the thread that follows it.
        path, channels = timeline.run.path, timeline.reading_channels
        if channels:
            state = len(timeline.log), timeline.activity
            loaded = frame.loader.request(self, state, lambda: [logged_curve(open_run(path), channels)])
            self._curve = loaded[0] if loaded else self._curve
        return self._curve

    def _mark_first_change(self, frame: Frame, steps: np.ndarray) -> list[str]:
        first, points = frame.timeline.first_change, frame.timeline.step_points
        if first is None or first > frame.step or np.isnan(points.load_kn[first]):
            return []
        colour, words = (
            colour_of(Mark.CHANGED, frame.theme),
            f"first change, {short(frame.timeline.step_names[first])}",
        )
        if first not in steps:
            self.plot.rule(colour, y=points.load_kn[first])
            return [swatch("╌", colour, words)]
        self.plot.points(points.deflection_mm[[first]], points.load_kn[[first]], colour, 14, "triangle")
        return [swatch("▲", colour, words)]

    def _mark_failure(self, frame: Frame) -> list[str]:
        load_kn = frame.timeline.failure_load_kn
        if load_kn is None or frame.is_replay:
            return []
        self.plot.rule(frame.theme.text, y=load_kn)
        return [swatch("╌", frame.theme.text, f"failure, {load_kn:g} kN")]


class Stiffness(StepPlot):
    def draw(self, frame: Frame) -> None:
        stiffness = frame.timeline.step_points.stiffness_kn_per_mm
        with self.drawing(frame, "Stiffness (kN/mm)"):
            if np.isfinite(stiffness[: frame.step + 1]).any():
                self.draw_series(frame, None, np.arange(len(stiffness)), stiffness, frame.theme.accent)
                self.plot.include([np.nan], [0])
            else:
                self.plot.note = "No step has a deflection under load."
        self.describe("Secant stiffness")
