"""One series of recordings: its score and drift, its traces and its spectra."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ....acquisition import Run
from ...thinning import envelope
from ...timeline import Timeline
from ...vibration.findings import RecordingResult
from .canvas import INK, MUTED, key, legend, panels, styled
from .labels import short
from .marks import draw_marks, mark_keys
from .scales import MOST_MARKS, AxisScale, StepScale, draw_trend, log_ticks
from .spectra import BASELINE_LINE, LATEST_LINE

MOST_CHANNELS = 8
TRACE_SAMPLES = 200_000
_LIMIT = {"color": INK, "linestyle": "--", "linewidth": 0.8}
_LOWEST_SCORE = 0.01


@styled()
def novelty_figure(timeline: Timeline, recordings: Sequence[RecordingResult]) -> Figure | None:
    """The vibration's score at each step of the `timeline`, beside the latent map of the `recordings`."""
    steps, scores = StepScale(timeline.step_names), timeline.grid.score[-1].clip(_LOWEST_SCORE)
    places, placed = np.flatnonzero(np.isfinite(scores)), [found for found in recordings if found.latent]
    has_map = len({found.step for found in placed}) > 1
    if not (len(places) or has_map):
        return None
    x_scale = AxisScale(timeline.step_names, timeline)
    figure, axes = panels(
        bool(len(places)) + has_map,
        1.5,
        right_in=steps.label_in + 0.5 if has_map else 0.15,
        bottom_in=x_scale.bottom_in,
        gap_in=(0.7, 0),
    )
    if len(places):
        across = x_scale.places[places]
        panel, scores, size = axes[0], scores[places], 5 if len(places) <= MOST_MARKS else 2
        draw_trend(panel, across, scores, color=MUTED, linewidth=0.6)
        panel.axhline(1, **_LIMIT)
        marks = draw_marks(panel, across, scores, timeline.grid.marks[-1, places], size)
        panel.set(
            yscale="log", ylim=(scores.min(initial=0.15) / 1.5, scores.max(initial=5) * 2), ylabel="Score"
        )
        log_ticks(panel.yaxis)
        x_scale.mark(panel)
        legend(figure, mark_keys(marks) | {"limit": key(**_LIMIT)})
    if has_map:
        x, y, _ = np.array([found.latent for found in placed]).T
        colours = steps.colours(found.step for found in placed)
        axes[-1].scatter(x, y, s=14, c=colours, edgecolors=INK, linewidths=0.3, rasterized=len(placed) > 300)
        axes[-1].set(xlabel="Latent 1 (dB)", ylabel="Latent 2 (dB)")
        steps.colour_bar(figure)
    return figure


@styled()
def record_figure(run: Run, recordings: Sequence[RecordingResult]) -> Figure | None:
    """Each trace of the last of these `recordings` of the `run`, and its spectrum over the baseline's."""
    latest = recordings[-1]
    baseline = next(
        (found for found in reversed(recordings) if found.is_baseline and found is not latest), None
    )
    recording = next(found for found in run.recordings if found.sequence == latest.sequence)
    channels = latest.channels[:MOST_CHANNELS]
    traces = dict(zip(recording.channels, run.samples(recording, 0, TRACE_SAMPLES), strict=True))
    height_in = 1.2 if len(channels) < 3 else 0.72
    figure, axes = panels(2 * len(channels), height_in, columns=2, left_in=0.7, gap_in=(0.8, 0.4))
    entries = {f"step {short(latest.step, 2)}": key(**LATEST_LINE)}
    for channel, trace_axes, density_axes in zip(channels, axes[::2], axes[1::2], strict=True):
        name, unit, trace = (
            short(channel.name, 1.2),
            short(channel.unit, 0.45) or "unit",
            traces[channel.name],
        )
        trace_axes.plot(*envelope(np.arange(len(trace)) / recording.sample_rate_hz, trace), **LATEST_LINE)
        trace_axes.set(title=f"{name}: trace", ylabel=f"Signal ({unit})", xmargin=0)
        for result, line in ((latest, LATEST_LINE), (baseline, BASELINE_LINE)):
            density = result and next(
                (own.density for own in result.channels if own.name == channel.name), None
            )
            if result and density is not None and (density > 0).any():
                density_axes.semilogy(
                    *envelope(result.frequency_hz, np.where(density > 0, density, np.nan)), **line
                )
                log_ticks(density_axes.yaxis, 4, ".0e")
        density_axes.set(
            title=f"{name}: spectral density",
            ylabel=f"{unit if unit.isalpha() else f'({unit})'}²/Hz",
            xmargin=0,
        )
    axes[-2].set_xlabel("Time (s)")
    axes[-1].set_xlabel("Frequency (Hz)")
    legend(figure, entries | ({"baseline": key(**BASELINE_LINE)} if baseline else {}))
    return figure
