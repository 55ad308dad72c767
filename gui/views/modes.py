"""The modes: their table, their frequencies and damping through the test, and their shapes."""

import numpy as np
from PyQt6.QtWidgets import QComboBox

from ...analysis.drawing.listings import mode_listing
from ...analysis.drawing.modes import ModeCourse, mode_courses, most_moved
from ...analysis.drawing.sketch import sketch_at
from ..theme import blend
from ..widgets import choice_box, offer
from .finding import Document, table
from .frame import Frame, Selection
from .panel import Panel, short, swatch
from .plot import Plot, see_through
from .trends import StepPlot

_MOST_MOVED = "Most moved"


class ModeChoice:
    """The series and the mode that the panels of a page show."""

    def __init__(self, selection: Selection) -> None:
        self.series: QComboBox = choice_box([], selection.changed.emit)
        self.mode: QComboBox = choice_box([], selection.changed.emit)
        self.courses: list[ModeCourse] = []
        self.chosen: ModeCourse | None = None
        self._known: tuple[object, str] = (None, "")

    def update(self, frame: Frame) -> None:
        timeline, last = frame.timeline, frame.timeline.last_result(frame.step)
        firsts = {track.series: timeline.step_index[track.steps[0]] for track in timeline.vibration.modes}
        begun = [series for series, first in firsts.items() if first <= frame.step]
        offer(self.series, ["Latest series", *begun])
        self.series.setVisible(len(begun) > 1)
        series = (
            begun[self.series.currentIndex() - 1]
            if self.series.currentIndex()
            else last.series
            if last
            else ""
        )
        if self._known[0] is not timeline.vibration or self._known[1] != series:
            self._known, self.courses = (timeline.vibration, series), mode_courses(timeline, series)
        offer(self.mode, [_MOST_MOVED, *(f"{c.track.number}: {c.name}" for c in self.courses)])
        if index := self.mode.currentIndex():
            self.chosen = self.courses[index - 1]
        else:
            self.chosen = next(iter(most_moved(self.courses, frame.step, 1)), None)


class ModeTable(Panel):
    def __init__(self, choice: ModeChoice) -> None:
        self.text, self._choice = Document(), choice
        super().__init__(self.text, choice.series)

    def draw(self, frame: Frame) -> None:
        courses, chosen = self._choice.courses, self._choice.chosen
        if chosen is None:
            self.text.show_markup(_no_mode(frame))
            self.describe("Modes")
            return
        self.text.show_markup(table(mode_listing(courses, frame.step), frame.theme, chosen.track.number - 1))
        self.text.bring_into_view(chosen.track.number)
        before, after = (short(chosen.track.steps[index], 24) for index in (0, chosen.last_index(frame.step)))
        self.describe(f"Modes at {after}, against {before}")


class ModeShape(Panel):
    def __init__(self, selection: Selection, choice: ModeChoice) -> None:
        self.plot, self._choice = Plot(selection), choice
        self.plot.label_side = "below"
        super().__init__(self.plot, choice.mode)

    def draw(self, frame: Frame) -> None:
        theme, sketch, course, key = (
            frame.theme,
            sketch_at(frame.timeline, frame.step),
            self._choice.chosen,
            [],
        )
        x_label = "Position (m)" if sketch.is_to_scale else "Accelerometers in order"
        with self.plot.drawing(theme, x_label, "Shape", [] if sketch.is_to_scale else [""]):
            if course is None:
                self.plot.note = _no_mode(frame)
                self.describe("Mode shape")
                return
            self.plot.include(sketch.span, [-1.35, 1.1])
            self.plot.ribbon(sketch.span, [-0.06] * 2, [0.06] * 2, blend(theme.card, theme.faint, 0.4))
            if sketch.vibration_place:
                self.plot.band(*sketch.vibration_place, see_through(theme.alarm, 0.2))
            across, before, after = course.shapes(sketch, frame.step)
            step = short(course.track.steps[course.last_index(frame.step)])
            for values, colour, name in ((before, theme.muted, "baseline"), (after, theme.accent, step)):
                known = np.isfinite(values)
                self.plot.line(across[known], values[known], colour, 2, dashed=values is before)
                self.plot.points(across[known], values[known], colour, 7)
                key.append(swatch("━", colour, name if known.any() else f"lost at {name}"))
            for spot in sketch.accelerometers:
                self.plot.text(spot.position, -1.13, spot.name, theme.warning if spot.fault else theme.muted)
        if sketch.vibration_words:
            glyph = "■" * bool(sketch.vibration_place)
            key.append(swatch(glyph, see_through(theme.alarm, 0.4), f"change: {sketch.vibration_words}"))
        self.describe(f"Shape of mode {course.track.number}, {course.name}", *key)


class ModePlot(StepPlot):
    def __init__(self, selection: Selection, choice: ModeChoice, of_damping: bool) -> None:
        super().__init__(selection, prefers_suited=True)
        self._choice, self._of_damping = choice, of_damping

    def draw(self, frame: Frame) -> None:
        theme, chosen, ends = frame.theme, self._choice.chosen, []
        with self.drawing(frame, "Damping (%)" if self._of_damping else "Change (%)"):
            for course in sorted(self._choice.courses, key=lambda course: course is chosen):
                values = course.damping_percent if self._of_damping else course.change_percent
                self.draw_series(
                    frame, None, course.steps, values, theme.accent if course is chosen else theme.faint
                )
                for index in np.flatnonzero(self.shown(frame, course.steps, values))[-1:]:
                    colour = theme.accent if course is chosen else theme.muted
                    name = course.name if index == course.last_index(frame.step) else "lost"
                    ends.append((self._across[course.steps[index]], values[index], name, colour))
            for end in reversed(ends):
                self.plot.text(*end)
            self.plot.include([np.nan], [0])
            self.plot.note = "" if chosen else _no_mode(frame)
        self.describe("Damping" if self._of_damping else "Natural frequencies")


def _no_mode(frame: Frame) -> str:
    return (
        "No mode was found."
        if frame.timeline.last_result(frame.step)
        else "No recording has been analysed yet."
    )
