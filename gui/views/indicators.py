"""The indicators of the synthetic clouds: density, hull volume and ellipse overlap."""

import numpy as np

from ...analysis.latent import SeriesMap
from ...analysis.timeline import Integers
from ..theme import ramp
from .frame import Frame, Selection
from .panel import Panel, scale, short, swatch
from .plot import Plot
from .trends import StepPlot


class Indicator(StepPlot):
    def __init__(self, selection: Selection, name: str) -> None:
        super().__init__(selection)
        self._name = name

    def draw(self, frame: Frame) -> None:
        theme, (found, steps), key = frame.theme, _map_of(frame), []
        with self.drawing(frame, f"{self._name} (0 to 1)"):
            if found is None:
                self.plot.note = frame.no_map
            else:
                of = found.indicators
                values, spread = {
                    "Density": (of.density, None),
                    "Hull volume": (of.hull_volume, of.hull_spread),
                    "Overlap": (of.ellipse_overlap, of.overlap_spread),
                }[self._name]
                bounds = (
                    (of.density_low, of.density_high)
                    if spread is None
                    else (values - spread, values + spread)
                )
                shown = self.shown(frame, steps, values)
                self.plot.include([np.nan] * 2, [0, 1])
                for bound in bounds:
                    self.plot.line(self._across[steps[shown]], bound[shown], theme.muted, dashed=True)
                self.draw_series(frame, None, steps, values, theme.accent)
                key = [
                    swatch("━", theme.accent, f"sensor {short(frame.sensor or '')}"),
                    swatch(
                        "╌",
                        theme.muted,
                        "95 % interval" if spread is None else "standard deviation between fits",
                    ),
                ]
        self.describe("Overlap with the step before" if self._name == "Overlap" else self._name, *key)


class OverlapMatrix(Panel):
    def __init__(self, selection: Selection) -> None:
        self.plot = Plot(selection)
        super().__init__(self.plot)

    def draw(self, frame: Frame) -> None:
        (found, steps), colours = _map_of(frame), ramp(frame.theme.window, frame.theme.accent)
        drawn = (
            [index for index in found.indicators.matrix_steps if steps[index] <= frame.step] if found else []
        )
        names = [frame.timeline.step_labels[step] for step in steps[drawn]]
        self.plot.name_ticks("left", names)
        with self.plot.drawing(frame.theme, "Step", "Step", names):
            if found and drawn:
                self.plot.image(
                    np.nan_to_num(found.indicators.overlap_matrix[: len(drawn), : len(drawn)]), colours
                )
                self.plot.pickable(range(len(drawn)), range(len(drawn)), None, steps[drawn])
            else:
                self.plot.note = frame.no_map
        self.describe("Overlap between all steps", scale("apart 0", colours, "1 the same"))


def reading(frame: Frame) -> str:
    """What the three indicators say together at the chosen step."""
    found, _ = _map_of(frame)
    if found is None or frame.step_name not in found.steps:
        return ""
    words = found.indicators.readings[found.steps.index(frame.step_name)]
    return f"The cloud of synthetic spectra of sensor {found.label} at step {frame.step_name}: {words}."


def _map_of(frame: Frame) -> tuple[SeriesMap | None, Integers]:
    """The chosen sensor's map at the chosen step, and where its steps stand among the run's."""
    begun = [t for t in frame.timeline.trails if t.sensor == frame.sensor and t.steps[0] <= frame.step]
    found = next((t.map for t in begun if frame.step in t.steps), begun[-1].map if begun else None)
    return found, np.array([frame.timeline.step_index[name] for name in found.steps] if found else [], int)
