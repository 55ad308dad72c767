"""Drift and verdict score as the test goes on."""

import numpy as np
from PyQt6.QtWidgets import QWidget

from ..following.scene import Floats, Integers, Mark
from ..widgets import choice_box
from .frame import Frame, Selection, loads_kn
from .marks import key_of
from .panel import Panel, short, swatch
from .plot import Plot

# Beyond this many steps, a dot for each would only thicken the line.
_MOST_DOTS = 80


class Trend(Panel):
    def __init__(self, selection: Selection, *controls: QWidget) -> None:
        self.plot = Plot(selection)
        self.plot.labels_beside = True
        super().__init__(self.plot, *controls)

    def draw_series(
        self,
        frame: Frame,
        sensor: str | None,
        steps: Integers,
        values: Floats,
        colour: str,
        across: Floats | None = None,
    ) -> None:
        """`across` places the run's steps, which are otherwise evenly spaced. Later ones only hold room."""
        x = steps if across is None else across[steps]
        self.plot.include(x, np.nan * x)
        shown = (steps <= frame.step) & np.isfinite(values)
        is_strong = colour != frame.theme.faint
        self.plot.line(x[shown], values[shown], colour, 2 if is_strong else 1)
        self.plot.pickable(x[shown], values[shown], sensor, steps[shown])
        if (is_strong and shown.sum() <= _MOST_DOTS) or shown.sum() == 1:
            self.plot.points(x[shown], values[shown], colour, 6)

    def mark_alarms(self, frame: Frame, x: Floats | Integers, values: Floats) -> None:
        if len(x):
            # Of a long stretch of alarms, enough to make it look unbroken.
            kept = np.unique(np.round(x / (np.ptp(x) or 1) * 200), return_index=True)[1]
            self.plot.points(x[kept], values[kept], frame.theme.alarm, 10, triangles=True)

    def draw_sensors(
        self, frame: Frame, curves: list[tuple[str, str, Integers, Floats]], across: Floats | None = None
    ) -> list[str]:
        """Each curve is a sensor, its label, steps and values. Gives the key."""
        theme, ends = frame.theme, []
        for sensor, name, steps, values in sorted(curves, key=lambda curve: curve[0] == frame.sensor):
            is_chosen = sensor == frame.sensor
            self.draw_series(frame, sensor, steps, values, theme.accent if is_chosen else theme.faint, across)
            x, shown = steps if across is None else across[steps], (steps <= frame.step) & np.isfinite(values)
            if shown.any() and len(curves) > 1:
                ends.append(
                    (x[shown][-1], values[shown][-1], name, theme.accent if is_chosen else theme.muted)
                )
            if is_chosen:
                alarms = shown & (frame.scene.grid.marks[frame.row, steps] == Mark.CHANGED)
                self.mark_alarms(frame, x[alarms], values[alarms])
        for end in reversed(ends):
            self.plot.text(*end)
        has_alarm = (
            frame.row is not None and Mark.CHANGED in frame.scene.grid.marks[frame.row, : frame.step + 1]
        )
        return [
            swatch("━", theme.accent, f"sensor {short(frame.sensor or '')}"),
            *key_of([Mark.CHANGED] * has_alarm, theme),
        ]


class Drift(Trend):
    def __init__(self, selection: Selection) -> None:
        self.against = choice_box(("by step", "by load"), selection.changed.emit)
        super().__init__(selection, self.against)

    def draw(self, frame: Frame) -> None:
        trails, loads, key = frame.scene.trails, loads_kn(frame.scene), []
        self.against.setVisible(loads is not None)
        across = loads if self.against.currentText() == "by load" else None
        x_label, names = (
            ("Step", step_names(frame)) if across is None else ("Load reached, or else planned (kN)", [])
        )
        with self.plot.drawing(frame.theme, x_label, "Drift (% of baseline)", names):
            if not trails:
                self.plot.note = frame.no_map
            else:
                key = self.draw_sensors(
                    frame, [(t.sensor, t.label, t.steps, t.drift) for t in trails], across
                )
                self.plot.include([np.nan], [0])
            maps = [t.map for t in trails if t.sensor == frame.sensor and t.map and t.steps[0] <= frame.step]
            if maps and maps[-1].baseline_drift is not None:
                self.plot.rule(frame.theme.good, y=maps[-1].baseline_drift)
                key.append(swatch("╌", frame.theme.good, "its baseline's scatter"))
        self.describe("Drift", *key)


class Score(Trend):
    def draw(self, frame: Frame) -> None:
        scores, key = frame.scene.grid.score, []
        with self.plot.drawing(frame.theme, "Step", "Score", step_names(frame), log_y=True):
            if np.isfinite(scores).any():
                steps = np.arange(scores.shape[1])
                curves = [
                    (s.name, s.name, steps, row) for s, row in zip(frame.scene.sensors, scores, strict=True)
                ]
                key = [*self.draw_sensors(frame, curves), swatch("╌", frame.theme.alarm, "alarm threshold")]
                self.plot.rule(frame.theme.alarm, y=1)
            else:
                self.plot.note = "No sweep has a verdict."
        self.describe("Verdict score, with temperature allowed for", *key)


def step_names(frame: Frame) -> list[str]:
    return [step.name for step in frame.scene.steps]
