"""Accelerometer traces and spectra, tracked frequencies, and the vibration's own verdict."""

import numpy as np
from PyQt6.QtWidgets import QComboBox

from ...acquisition import Recording
from ...analysis.vibration.findings import RecordingResult
from ..following.scene import Mark, trail_through
from ..widgets import offer
from .frame import Frame, Selection, step_colours
from .latent import Space
from .marks import key_of
from .panel import Panel, scale, short, swatch
from .plot import Plot
from .trends import Trend, step_names

_MOST_SAMPLES = 2**20
_ENVELOPE_COLUMNS = 1500
_BASELINES_DRAWN = 5


class Trace(Panel):
    def __init__(self, selection: Selection, channel: QComboBox) -> None:
        self.plot, self.channel = Plot(selection), channel
        super().__init__(self.plot, channel)

    def draw(self, frame: Frame) -> None:
        offer(self.channel, [sensor.name for sensor in frame.scene.accelerometers])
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
        name, theme, results = self._channel.currentText(), frame.theme, frame.scene.vibration.recordings
        recording, result = _recording(frame, name), _result(frame, name)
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
            [swatch("━", theme.faint, "baseline"), swatch("━", theme.accent, short(recording.step))]
            if recording
            else []
        )
        self.describe(f"Spectrum of {short(name)}", *key)


class Frequencies(Trend):
    def draw(self, frame: Frame) -> None:
        theme, key, result = frame.theme, [], _result(frame)
        modes = [mode for mode in frame.scene.vibration.modes if result and mode.series == result.series]
        with self.plot.drawing(theme, "Step", "Change (%)", step_names(frame)):
            for mode, colour in zip(modes, theme.series, strict=False):
                steps = np.array([frame.scene.step_index[name] for name in mode.steps], int)
                self.draw_series(frame, None, steps, np.array(mode.change_percent, float), colour)
                key.append(swatch("━", colour, f"{mode.baseline_hz:.4g} Hz"))
            if not modes:
                self.plot.note = "No natural frequency was found." if result else _no_result(frame)
        self.describe("Natural frequencies", *key)


class VibrationScore(Trend):
    def draw(self, frame: Frame) -> None:
        theme, key = frame.theme, []
        verdicts = ((step, frame.scene.step_verdict(step)) for step in sorted(frame.scene.recordings))
        kinds = ((step, verdict and verdict.kinds.get("vibration")) for step, verdict in verdicts)
        scored = {step: kind for step, kind in kinds if kind and kind.score is not None}
        with self.plot.drawing(theme, "Step", "Score", step_names(frame), log_y=True):
            if scored:
                steps, scores = np.array(list(scored)), np.array([found.score for found in scored.values()])
                self.draw_series(frame, None, steps, scores, theme.accent)
                alarms = np.array([bool(found.alarm) for found in scored.values()]) & (steps <= frame.step)
                self.mark_alarms(frame, steps[alarms], scores[alarms])
                self.plot.rule(theme.alarm, y=1)
                key = [*key_of([Mark.CHANGED], theme), swatch("╌", theme.alarm, "alarm threshold")]
            else:
                self.plot.note = "No recording has a verdict."
        self.describe("Vibration score", *key)


class VibrationMap(Space):
    def draw(self, frame: Frame) -> None:
        result, key = _result(frame), []
        rows = [
            (frame.scene.step_index[other.step], *other.latent, np.nan)
            for other in (frame.scene.study.vibration.recordings if frame.scene.study else ())
            if result and other.series == result.series and other.latent
        ]
        with self.plot.drawing(frame.theme, *self.axis_labels(" (no unit)")):
            if trail := trail_through("", "", rows):
                colours, low, high = step_colours(frame)
                self.draw_trails(frame, [trail], "", colours)
                key = [scale(low, frame.theme.loads, high)]
            else:
                self.plot.note = frame.no_map
        self.describe("Latent drift", *key)


def _recording(frame: Frame, channel: str | None) -> Recording | None:
    """The last one, up to the chosen step, that has the channel."""
    for step in range(frame.step, -1, -1):
        for recording in reversed(frame.scene.recordings.get(step, ())):
            if channel is None or channel in recording.channels:
                return recording
    return None


def _result(frame: Frame, channel: str | None = None) -> RecordingResult | None:
    results = frame.scene.vibration.recordings
    if channel is None:
        return next((r for r in reversed(results) if frame.scene.step_index[r.step] <= frame.step), None)
    recording = _recording(frame, channel)
    return next((result for result in results if recording and result.sequence == recording.sequence), None)


def _no_result(frame: Frame) -> str:
    return (
        "This recording is yet to be analysed."
        if _recording(frame, None)
        else "Nothing has been recorded yet."
    )


def _load(frame: Frame, recording: Recording, channel: str) -> tuple[np.ndarray, np.ndarray]:
    """A long trace becomes the least and the greatest of each short stretch, which keeps its peaks."""
    samples = frame.scene.run.samples(recording, 0, _MOST_SAMPLES)[recording.channels.index(channel)]
    starts = np.arange(0, len(samples), max(1, len(samples) // _ENVELOPE_COLUMNS))
    extremes = np.column_stack([np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts)])
    return np.repeat(starts, 2) / recording.sample_rate_hz, extremes.ravel()
