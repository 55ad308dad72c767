"""A hammer test's frequency response, with its phase and coherence."""

import numpy as np
from PyQt6.QtWidgets import QWidget

from ...acquisition import open_run
from ...analysis.drawing.responses import ResponsePair, response_pair, struck_recordings
from ...analysis.frequency_response import FrequencyResponse
from ...analysis.timeline import Floats
from ..widgets import choice_box, column, fill, label, offer, say
from .frame import Frame, Selection
from .panel import Panel, short, swatch
from .plot import Plot, see_through


class Response(Panel):
    def __init__(self, selection: Selection) -> None:
        self.channel, self.notes, body = choice_box([], selection.changed.emit), label(wrap=True), QWidget()
        self.magnitude, self.phase, self.coherence = (Plot(selection) for _ in range(3))
        super().__init__(body, self.channel)
        fill(body, column(self.notes, (self.magnitude, 5), (self.phase, 3), (self.coherence, 3), spacing=2))
        for plot in (self.phase, self.coherence):
            plot.box.setXLink(self.magnitude.box)

    def draw(self, frame: Frame) -> None:
        recordings = struck_recordings(frame.timeline, frame.step)
        # The run is opened anew, since its lists belong to the thread that follows it.
        path = frame.timeline.run.path
        loaded = frame.loader.request(self, recordings, lambda: [response_pair(open_run(path), recordings)])
        if not (loaded or frame.loader.problem):
            return
        pair = loaded[0] if loaded else None
        offer(self.channel, pair.latest.channels if pair else [])
        say(self.notes, " ".join(pair.latest.notes) if pair else "")
        unit = short(pair.latest.units[self.channel.currentIndex()]) if pair else "per N"
        plots = {self.magnitude: f"Magnitude ({unit})", self.phase: "Phase (°)", self.coherence: "Coherence"}
        for part, (plot, y_label) in enumerate(plots.items()):
            with plot.drawing(frame.theme, "Frequency (Hz)", y_label, log_y=plot is self.magnitude):
                if pair:
                    self._draw_part(frame, plot, pair, part)
                else:
                    plot.note = frame.loader.problem or "There is no usable blow to show."
        self._describe(frame, pair)

    def _draw_part(self, frame: Frame, plot: Plot, pair: ResponsePair, part: int) -> None:
        if pair.weak_band_hz:
            plot.band(*pair.weak_band_hz, see_through(frame.theme.faint, 0.25))
        for response, colour in ((pair.baseline, frame.theme.faint), (pair.latest, frame.theme.accent)):
            values = response and _parts(response, self.channel.currentText())[part]
            if response and values is not None:
                plot.line(response.frequency_hz, values, colour)
            elif response is pair.latest:
                plot.note = "Coherence needs two blows or more."
        if plot is self.coherence:
            plot.include(pair.latest.frequency_hz[[0, -1]], [0, 1])

    def _describe(self, frame: Frame, pair: ResponsePair | None) -> None:
        if pair is None:
            self.describe("Frequency response")
            return
        theme, latest = frame.theme, pair.latest
        key = [swatch("━", theme.faint, short(pair.baseline.step))] if pair.baseline else []
        key.append(swatch("━", theme.accent, f"{short(latest.step)}, mean of {len(latest.repeats)}"))
        key += [swatch("■", see_through(theme.faint, 0.5), "too little force")] * bool(pair.weak_band_hz)
        self.describe(f"Response of {short(self.channel.currentText())} to {short(latest.force)}", *key)


def _parts(response: FrequencyResponse, channel: str) -> tuple[Floats, Floats, Floats | None]:
    row = response.channels.index(channel)
    coherence = None if response.coherence is None else response.coherence[row]
    return np.abs(response.response[row]), np.angle(response.response[row], deg=True), coherence
