"""Accelerometer traces and spectra, their faults, and the vibration's latent map."""

import numpy as np
from PyQt6.QtWidgets import QComboBox

from ...acquisition import Recording
from ...analysis.drawing.sketch import channel_faults
from ...analysis.thinning import envelope
from ..widgets import offer
from .frame import Frame, Selection, step_colours
from .latent import Space
from .panel import Panel, scale, short, swatch
from .plot import Plot

_MOST_SAMPLES = 2**20
_ENVELOPE_COLUMNS = 1500
_BASELINES_DRAWN = 5
_MOST_FAULTS_EXPLAINED = 2


class Trace(Panel):
    def __init__(self, selection: Selection, channel: QComboBox) -> None:
        self.plot, self.channel = Plot(selection), channel
        super().__init__(self.plot, channel)

    def draw(self, frame: Frame) -> None:
        offer(self.channel, [sensor.name for sensor in frame.timeline.accelerometers])
        name = self.channel.currentText()
        recording = _recording(frame, name)
        loaded = recording and frame.loader.request(
            self, (recording, name), lambda: _load(frame, recording, name)
        )
        if recording and not (loaded or frame.loader.problem):
            return
        unit = recording.units[recording.channels.index(name)] if recording else "g"
        with self.plot.drawing(frame.theme, "Time (s)", f"Signal ({short(unit) or 'unit not known'})"):
            if loaded:
                self.plot.line(*loaded, frame.theme.accent)
            else:
                self.plot.note = frame.loader.problem or "This accelerometer has no recording yet."
        if not recording:
            self.describe("Trace")
            return
        facts = [f"{recording.sample_rate_hz:g} samples a second"]
        if recording.sample_count > _MOST_SAMPLES:
            facts.append(f"the start of {recording.sample_count / recording.sample_rate_hz:.0f} s")
        facts += ["clipped"] * (name in recording.clipped) + ["has gaps"] * bool(recording.gaps)
        self.describe(f"Trace at {short(recording.step)}", swatch("━", frame.theme.accent, ", ".join(facts)))


class Density(Panel):
    def __init__(self, selection: Selection, channel: QComboBox) -> None:
        self.plot, self._channel = Plot(selection), channel
        super().__init__(self.plot)

    def draw(self, frame: Frame) -> None:
        name, theme, results = self._channel.currentText(), frame.theme, frame.timeline.vibration.recordings
        recording, result = _recording(frame, name), frame.timeline.last_result(frame.step, name)
        unit = recording.units[recording.channels.index(name)] if recording else "g"
        with self.plot.drawing(theme, "Frequency (Hz)", f"Density ({short(unit) or 'unit'}²/Hz)", log_y=True):
            self.plot.note = _no_result(frame)
            baselines = [
                other for other in results if result and other.is_baseline and other.series == result.series
            ]
            for each in [*baselines[:_BASELINES_DRAWN], result] if result else ():
                for channel in each.channels:
                    if channel.name == name and len(channel.density):
                        self.plot.line(
                            each.frequency_hz,
                            channel.density,
                            theme.accent if each is result else theme.faint,
                        )
                        self.plot.note = ""
                    elif channel.name == name and each is result:
                        self.plot.note = channel.reason or ""
        key = (
            [swatch("━", theme.faint, "baseline"), swatch("━", theme.accent, short(result.step))]
            if result
            else []
        )
        self.describe(f"Spectrum of {short(name)}", *key)


class VibrationMap(Space):
    def draw(self, frame: Frame) -> None:
        result, key = frame.timeline.last_result(frame.step), []
        with self.plot.drawing(frame.theme, *self.axis_labels(" (dB)")):
            if result and (trail := frame.timeline.vibration_trail(result.series)):
                colours, low, high = step_colours(frame)
                self.draw_trails(frame, [trail], "", colours)
                key = [scale(low, frame.theme.loads, high)]
            else:
                self.plot.note = frame.no_map
        self.describe("Latent drift", *key)


def _recording(frame: Frame, channel: str | None) -> Recording | None:
    """The last one, up to the chosen step, that has the channel."""
    for step in range(frame.step, -1, -1):
        for recording in reversed(frame.timeline.recordings.get(frame.timeline.steps[step].name, ())):
            if channel is None or channel in recording.channels:
                return recording
    return None


def fault_words(frame: Frame) -> str:
    step, _ = frame.timeline.kind_verdict("vibration", frame.step)
    faults = channel_faults(frame.timeline, step).values()
    if len(faults) > _MOST_FAULTS_EXPLAINED:
        return "Faulty accelerometers: " + ", ".join(
            f"{short(fault.name)} ({fault.state})" for fault in faults
        )
    return " ".join(fault.reason or "" for fault in faults)


def _no_result(frame: Frame) -> str:
    return (
        "This recording is yet to be analysed."
        if _recording(frame, None)
        else "Nothing has been recorded yet."
    )


def _load(frame: Frame, recording: Recording, channel: str) -> tuple[np.ndarray, np.ndarray]:
    samples = frame.timeline.run.samples(recording, 0, _MOST_SAMPLES)[recording.channels.index(channel)]
    return envelope(np.arange(len(samples)) / recording.sample_rate_hz, samples, _ENVELOPE_COLUMNS)
