"""A sweep over its baseline, and their difference."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtWidgets import QCheckBox, QWidget

from ...acquisition import QUANTITIES, Quantity, Sweep, ordinal
from ...analysis.drawing.overlay import MOST_OVERLAID, overlaid_sweeps
from ..following.curves import SweepCurve, mean_curve
from ..theme import blend
from ..widgets import choice_box, column, fill, label, offer, say
from .frame import Frame, Selection, step_colours
from .panel import Panel, scale, short, swatch
from .plot import Plot, see_through

_FREQUENCY = "Frequency (kHz)"
_MOST_SENSORS = 18


@dataclass(frozen=True)
class Pair:
    sweep: Sweep
    curve: SweepCurve
    baseline: SweepCurve


def _trace(plot: Plot, curve: SweepCurve, values: NDArray[np.floating], colour: str) -> None:
    """A quick look is dots, since nothing is known between its points."""
    if curve.is_whole:
        plot.line(curve.frequency_hz / 1e3, values, colour)
    else:
        valid = np.isfinite(values)
        plot.points(curve.frequency_hz[valid] / 1e3, values[valid], colour, size=3)


def _latest_sweeps(frame: Frame, sensors: list[str | None]) -> list[Sweep]:
    def latest(sensor: str | None) -> list[Sweep]:
        by_step = (frame.timeline.sweeps_of(sensor, step) for step in range(frame.step, -1, -1))
        return next(filter(None, by_step), [])[-1:]

    return [sweep for sensor in sensors for sweep in latest(sensor)]


class SweepPanel(Panel):
    """The chosen sensor's last sweep at the chosen step, or its last before that."""

    def __init__(self, selection: Selection, *controls: QWidget, body: QWidget | None = None) -> None:
        self.plot = Plot(selection)
        super().__init__(body or self.plot, *controls)
        self.pairs: list[Pair] = []

    def draw(self, frame: Frame) -> None:
        if self.load(frame, _latest_sweeps(frame, [frame.sensor])):
            self.draw_one(frame, self.quantities()[0])

    def load(self, frame: Frame, sweeps: list[Sweep], shows_partial: bool = True) -> bool:
        """False while the arrays are on their way. Until then the last picture stays, with its title."""
        timeline = frame.timeline
        wanted = [
            (one, timeline.sweeps_of(one.sensor, timeline.step_index[one.baseline_step])) for one in sweeps
        ]
        # The sweep under way has not been corrected for the leads.
        corrected = frame.partial is None or not shows_partial

        def load_pairs() -> list[Pair]:
            run, baseline = timeline.run, frame.loader.baseline
            return [
                Pair(one, mean_curve(run, [one], corrected), baseline(run, its, corrected))
                for one, its in wanted
            ]

        pairs = frame.loader.request(self, (corrected, wanted), load_pairs)
        if pairs is not None or frame.loader.problem:
            self.pairs = pairs or []
            return True
        return False

    def quantities(self) -> list[Quantity]:
        return self.pairs[0].curve.quantities if self.pairs else list(QUANTITIES.values())

    def draw_one(self, frame: Frame, quantity: Quantity) -> None:
        theme, key, title = frame.theme, [], "Spectrum"
        grey = blend(theme.faint, theme.muted, 0.3)
        with self.plot.drawing(theme, _FREQUENCY, f"{quantity.symbol} ({quantity.shown_unit})"):
            for pair in self.pairs:
                sweep = pair.sweep
                title = f"Sensor {short(sweep.sensor)} at {short(sweep.step)}"
                title += f", {ordinal(sweep.repeat)} sweep" if sweep.repeat else ""
                self.plot.line(pair.baseline.frequency_hz / 1e3, pair.baseline.shown_as(quantity), grey)
                key.append(swatch("━", grey, f"mean of {short(sweep.baseline_step)}"))
                if not frame.partial:
                    _trace(self.plot, pair.curve, pair.curve.shown_as(quantity), theme.accent)
                    name = "this sweep" if sweep.is_whole else f"quick look, {sweep.points} points"
                    key.append(swatch("━" if sweep.is_whole else "●", theme.accent, name))
            if frame.partial:
                title = f"Sensor {short(frame.sensor or '')}, being swept"
                self.plot.line(
                    frame.partial[0] / 1e3, SweepCurve(*frame.partial, "").shown_as(quantity), theme.warning
                )
                key.append(swatch("━", theme.warning, "under way, not yet saved"))
            elif not self.pairs:
                self.plot.note = frame.loader.problem or "This sensor has no sweep yet."
        self.describe(title, *key)


class SpectrumDetail(SweepPanel):
    def __init__(self, selection: Selection) -> None:
        self.quantity = choice_box([], selection.changed.emit)
        self.every_sensor = QCheckBox("All sensors")
        self.every_step = QCheckBox("All steps")
        for box, other in ((self.every_sensor, self.every_step), (self.every_step, self.every_sensor)):
            box.toggled.connect(lambda is_on, other=other: other.setChecked(False) if is_on else None)
            box.toggled.connect(selection.changed)
        self.difference, self.verdict, body = Plot(selection), label(wrap=True), QWidget()
        super().__init__(selection, self.every_step, self.every_sensor, self.quantity, body=body)
        fill(body, column(self.verdict, (self.plot, 3), (self.difference, 2), spacing=2))
        self.difference.box.setXLink(self.plot.box)

    def draw(self, frame: Frame) -> None:
        is_all, is_overlay = self.every_sensor.isChecked(), self.every_step.isChecked()
        if is_overlay:
            sweeps = overlaid_sweeps(frame.timeline, frame.sensor, frame.step)
        else:
            sensors = frame.timeline.sensors[:_MOST_SENSORS]
            sweeps = _latest_sweeps(frame, [s.name for s in sensors] if is_all else [frame.sensor])
        if not self.load(frame, sweeps, shows_partial=not is_overlay):
            return
        offer(self.quantity, [quantity.label for quantity in self.quantities()])
        quantity, theme = self.quantities()[self.quantity.currentIndex()], frame.theme
        colours = [theme.series[index % len(theme.series)] for index in range(len(self.pairs))]
        if is_overlay and self.pairs:
            colours = self._draw_steps(frame, quantity)
        elif is_all:
            self._draw_all(frame, quantity, colours)
        else:
            self.draw_one(frame, quantity)
        with self.difference.drawing(theme, _FREQUENCY, f"Difference ({quantity.shown_unit})"):
            self._explain(frame, None if is_all or is_overlay or not self.pairs else self.pairs[0].sweep)
            for pair, colour in zip(self.pairs, colours, strict=True):
                curve = (
                    SweepCurve(*frame.partial, "")
                    if frame.partial and not (is_all or is_overlay)
                    else pair.curve
                )
                before = np.interp(
                    curve.frequency_hz, pair.baseline.frequency_hz, pair.baseline.shown_as(quantity)
                )
                with np.errstate(invalid="ignore"):
                    _trace(self.difference, curve, curve.shown_as(quantity) - before, colour)
                self.difference.include(pair.baseline.frequency_hz[[0, -1]] / 1e3, [0, 0])
            self.difference.note = "" if self.pairs else " "

    def _draw_steps(self, frame: Frame, quantity: Quantity) -> list[str]:
        """Gives each pair's colour."""
        by_step, low, high = step_colours(frame)
        colours = [by_step[frame.timeline.step_index[pair.sweep.step]] for pair in self.pairs]
        with self.plot.drawing(frame.theme, _FREQUENCY, f"{quantity.symbol} ({quantity.shown_unit})"):
            for pair, colour in zip(self.pairs, colours, strict=True):
                _trace(self.plot, pair.curve, pair.curve.shown_as(quantity), colour)
        which = f"{MOST_OVERLAID} steps" if len(self.pairs) == MOST_OVERLAID else "all steps"
        title = f"Sensor {short(frame.sensor or '')} at {which} up to {short(frame.step_name)}"
        self.describe(title, scale(low, frame.theme.loads, high))
        return colours

    def _draw_all(self, frame: Frame, quantity: Quantity, colours: list[str]) -> None:
        key = []
        with self.plot.drawing(frame.theme, _FREQUENCY, f"{quantity.symbol} ({quantity.shown_unit})"):
            for pair, colour in zip(self.pairs, colours, strict=True):
                _trace(self.plot, pair.curve, pair.curve.shown_as(quantity), colour)
                late = "" if pair.sweep.step == frame.step_name else f" (at {short(pair.sweep.step)})"
                key.append(swatch("━", colour, short(pair.sweep.sensor) + late))
        count = len(frame.timeline.sensors)
        which = f"The first {_MOST_SENSORS} of {count}" if count > _MOST_SENSORS else "All"
        self.describe(f"{which} sensors at {short(frame.step_name)}", *key)

    def _explain(self, frame: Frame, sweep: Sweep | None) -> None:
        verdicts = frame.timeline.verdicts
        verdict = verdicts.sweeps.get(sweep.sequence) if verdicts and sweep and not frame.partial else None
        text = verdict.summary if verdict else ""
        if verdict and verdict.details.rmsd_percent is not None and verdict.details.ccd is not None:
            text += f" RMSD {verdict.details.rmsd_percent:.3g} %, CCD {verdict.details.ccd:.3g}."
        if verdict and verdict.details.bands:
            text += " The bands that moved most are shaded."
            for band in verdict.details.bands:
                self.difference.band(
                    band.low_hz / 1e3, band.high_hz / 1e3, see_through(frame.theme.alarm, 0.2)
                )
        say(self.verdict, text)
