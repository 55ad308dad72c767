"""Change, drift, RMSD and verdict score as the test goes on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from PyQt6.QtWidgets import QComboBox

from ...analysis.drawing.axes import BY_LOAD, BY_STEP, suited_axis
from ...analysis.drawing.marks import Mark
from ...analysis.timeline import Floats, Integers
from ..widgets import choice_box, offer
from .frame import Frame, Selection
from .marks import colour_of, key_of
from .panel import PLOT_LETTERS, Panel, short, swatch
from .plot import Plot, see_through

# Beyond this many steps, a dot for each would only thicken the line.
_MOST_DOTS = 80
_SIGNS = {Mark.UNCONFIRMED: "diamond", Mark.CHANGED: "triangle"}


@dataclass(frozen=True)
class RowValues:
    """The values of one row of the timeline at some of its steps."""

    row: int
    label: str
    steps: Integers
    values: Floats


class StepPlot(Panel):
    """Values against the steps or, as the operator chooses, their loads, times or readings."""

    def __init__(self, selection: Selection, prefers_suited: bool = False) -> None:
        self.plot, self._prefers_suited = Plot(selection), prefers_suited
        self.plot.label_side = "right"
        self.against = choice_box([BY_STEP], selection.changed.emit)
        self.against.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.against.setMinimumContentsLength(len(BY_STEP))
        self.against.activated.connect(self._keep_choice)
        super().__init__(self.plot, self.against)
        self._across = np.zeros(0)

    def _keep_choice(self) -> None:
        self._prefers_suited = False

    @contextmanager
    def drawing(self, frame: Frame, y_label: str, log_y: bool = False) -> Iterator[None]:
        axes = frame.timeline.axes
        offer(self.against, list(axes))
        if self._prefers_suited:
            self.against.setCurrentText(axes.get(BY_LOAD, suited_axis(axes)).name)
        self.against.setVisible(len(axes) > 1)
        if entries := self.against.view():
            entries.setMinimumWidth(entries.sizeHintForColumn(0))
        axis = axes[self.against.currentText()]
        self._across, names = axis.places, frame.timeline.step_labels if axis.name == BY_STEP else []
        with self.plot.drawing(frame.theme, axis.label, y_label, names, log_y):
            yield

    def shown(self, frame: Frame, steps: Integers, values: Floats) -> np.ndarray:
        return (steps <= frame.step) & np.isfinite(values) & np.isfinite(self._across[steps])

    def draw_series(
        self, frame: Frame, sensor: str | None, steps: Integers, values: Floats, colour: str
    ) -> None:
        """Later steps only hold room."""
        x = self._across[steps]
        self.plot.include(x, np.nan * x)
        shown = self.shown(frame, steps, values)
        is_strong = colour != frame.theme.faint
        self.plot.line(x[shown], values[shown], colour, 2 if is_strong else 1)
        self.plot.pickable(x[shown], values[shown], sensor, steps[shown])
        if (is_strong and shown.sum() <= _MOST_DOTS) or shown.sum() == 1:
            self.plot.points(x[shown], values[shown], colour, 6)

    def draw_rows(self, frame: Frame, courses: Sequence[RowValues], chosen_row: int | None) -> list[str]:
        """The chosen row stands out, with its signs of change. Gives the key."""
        theme, names, ends, key = frame.theme, frame.timeline.row_names, [], []
        for course in sorted(courses, key=lambda course: course.row == chosen_row):
            is_chosen, is_patch = course.row == chosen_row, course.row < len(frame.timeline.sensors)
            sensor, colour = (
                names[course.row] if is_patch else None,
                theme.accent if is_chosen else theme.faint,
            )
            self.draw_series(frame, sensor, course.steps, course.values, colour)
            shown = self.shown(frame, course.steps, course.values)
            steps, values = course.steps[shown], course.values[shown]
            if len(steps) and len(courses) > 1:
                ends.append(
                    (
                        self._across[steps[-1]],
                        values[-1],
                        course.label,
                        theme.accent if is_chosen else theme.muted,
                    )
                )
            if is_chosen:
                key += [swatch("━", colour, f"sensor {short(sensor)}")] if sensor else []
                key += self._draw_signs(frame, frame.timeline.grid.marks[course.row, steps], steps, values)
        for end in reversed(ends):
            self.plot.text(*end)
        return list(dict.fromkeys(key))

    def _draw_signs(self, frame: Frame, marks: Integers, steps: Integers, values: Floats) -> list[str]:
        present = [mark for mark in _SIGNS if mark in marks]
        for mark in present:
            x, y = self._across[steps[marks == mark]], values[marks == mark]
            # Of a long stretch, enough to make it look unbroken.
            kept = np.unique(
                np.round(x / (np.nanmax(self._across) - np.nanmin(self._across) or 1) * 200),
                return_index=True,
            )[1]
            self.plot.points(x[kept], y[kept], colour_of(mark, frame.theme), 10, _SIGNS[mark])
        return key_of(present, frame.theme)


class RowPlot(StepPlot):
    """One of the timeline's values, for every patch or for the vibration."""

    def __init__(self, selection: Selection, of_vibration: bool = False) -> None:
        super().__init__(selection)
        self._of_vibration = of_vibration

    def shows_vibration(self, frame: Frame) -> bool:
        return bool(frame.timeline.accelerometers) and (self._of_vibration or not frame.timeline.sensors)

    def rows(self, frame: Frame) -> range:
        return frame.timeline.rows_of("vibration" if self.shows_vibration(frame) else "impedance")

    def chosen_row(self, frame: Frame) -> int | None:
        return len(frame.timeline.sensors) if self.shows_vibration(frame) else frame.row

    def courses(self, frame: Frame, values: Floats) -> list[RowValues]:
        """Empty unless there is something to draw."""
        rows, names = list(self.rows(frame)), frame.timeline.row_names
        if not np.isfinite(values[rows, : frame.step + 1]).any():
            return []
        return [RowValues(row, names[row], np.arange(values.shape[1]), values[row]) for row in rows]


class Change(RowPlot):
    """As it was known at each step."""

    def draw(self, frame: Frame) -> None:
        grid, row, key = frame.timeline.grid, self.chosen_row(frame), []
        scale = grid.scale(frame.step, self.rows(frame))
        floor = scale.floor_percent if scale and scale.needs_log_axis else 0
        courses = self.courses(frame, np.maximum(grid.change_percent, floor))
        with self.drawing(frame, "Change (%)", log_y=floor > 0):
            if courses and row is not None:
                self.plot.include([np.nan], [floor])
                interval = self._draw_interval(frame, row, floor)
                key = [*self.draw_rows(frame, courses, row), *interval, *self._draw_jumps(frame, row, floor)]
            else:
                self.plot.note = "No change has been estimated yet."
        is_sign = bool(courses) and row is not None and grid.marks[row, frame.step] >= Mark.UNCONFIRMED
        trend = grid.trends[row, frame.step] if is_sign and row is not None else ""
        place = "" if self.shows_vibration(frame) else f" at sensor {short(frame.sensor or '', PLOT_LETTERS)}"
        self.describe(f"Change{place}: {trend}" if trend else "Change", *key)

    def _draw_interval(self, frame: Frame, row: int, floor: float) -> list[str]:
        grid, colour = frame.timeline.grid, see_through(frame.theme.accent, 0.25)
        steps = np.flatnonzero(np.isfinite((grid.change_percent[row] + self._across)[: frame.step + 1]))
        low, high = (
            np.maximum(ends[row, steps], floor)
            for ends in (grid.change_low_percent, grid.change_high_percent)
        )
        self.plot.ribbon(self._across[steps], low, high, colour)
        return [swatch("■", colour, "95 % interval")] if len(steps) else []

    def _draw_jumps(self, frame: Frame, row: int, floor: float) -> list[str]:
        grid = frame.timeline.grid
        steps = np.flatnonzero(grid.trends[row, : frame.step + 1] == "jumped")
        steps = steps[np.isfinite(self._across[steps])]
        changes = np.maximum(grid.change_percent[row, steps], floor)
        self.plot.points(self._across[steps], changes, frame.theme.text, 19, "ring")
        return [swatch("◯", frame.theme.text, "jumped")] if len(steps) else []


class ScorePlot(RowPlot):
    def draw(self, frame: Frame) -> None:
        courses, key = self.courses(frame, frame.timeline.grid.score), []
        with self.drawing(frame, "Score", log_y=True):
            if courses:
                key = self.draw_rows(frame, courses, self.chosen_row(frame))
                key.append(swatch("╌", frame.theme.warning, "above it, a sign of change"))
                self.plot.rule(frame.theme.warning, y=1)
            else:
                self.plot.note = "Nothing has a score yet."
        self.describe("Score against weather and scatter", *key)


class RmsdPlot(RowPlot):
    def draw(self, frame: Frame) -> None:
        courses, key = self.courses(frame, frame.timeline.rmsd_percent), []
        with self.drawing(frame, "RMSD (%)"):
            if courses:
                key = self.draw_rows(frame, courses, frame.row)
                self.plot.include([np.nan], [0])
            else:
                self.plot.note = "No sweep has been compared with a baseline yet."
        self.describe("RMSD, weather included", *key)


class Drift(StepPlot):
    def draw(self, frame: Frame) -> None:
        rows, key = {sensor.name: row for row, sensor in enumerate(frame.timeline.sensors)}, []
        trails = [trail for trail in frame.timeline.trails if trail.sensor in rows]
        own = [t for t in trails if t.sensor == frame.sensor and t.steps[0] <= frame.step]
        maps = [trail.map for trail in own if trail.map]
        with self.drawing(frame, "Drift (% of baseline)"):
            if trails:
                courses = [RowValues(rows[t.sensor], t.label, t.steps, t.drift) for t in trails]
                key = self.draw_rows(frame, courses, frame.row)
                self.plot.include([np.nan], [0])
            else:
                self.plot.note = frame.no_map
            if maps and maps[-1].sound_drift is not None:
                self.plot.rule(frame.theme.text, y=maps[-1].sound_drift)
                key.append(swatch("╌", frame.theme.text, "undamaged range"))
        self.describe(f"Drift, {own[-1].weather_words}" if own else "Drift", *key)
