"""One series of recordings: novelty, natural frequencies, traces and spectra."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ....acquisition import Run
from ...study import Study
from ...vibration.findings import ModeTrack, RecordingResult
from .canvas import INK, UNCHANGED, key, legend, legend_in, panels, series_style, styled
from .labels import short
from .scales import StepScale, draw_scores, draw_trend, envelope, log_ticks
from .spectra import BASELINE_LINE, LATEST_LINE

MOST_CHANNELS = 8
TRACE_SAMPLES = 200_000


@styled()
def novelty_figure(study: Study) -> Figure | None:
    """Each step's score and drift."""
    results = {
        name: step.kinds["vibration"]
        for name, step in study.verdicts.steps.items()
        if "vibration" in step.kinds
    }
    steps, last_drifts_db = StepScale(results), {r.step: r.drift_db for r in study.vibration.recordings}
    drifts_db = np.array([last_drifts_db.get(name) for name in results], float)
    is_judged = any(result.score is not None for result in results.values())
    if not is_judged and np.isfinite(drifts_db).sum() < 2:
        return None
    figure, axes = panels(1 + is_judged, 1.4, top_in=0.3, bottom_in=steps.bottom_in, gap_in=(0.7, 0))
    if is_judged:
        legend(figure, draw_scores(axes[0], range(len(steps)), [result.score for result in results.values()]))
    draw_trend(axes[-1], range(len(steps)), drifts_db, color=UNCHANGED, marker="s")
    axes[-1].set(ylabel="Drift (dB)", ylim=(0, 1.05 * axes[-1].get_ylim()[1]))
    axes[-1].grid(axis="y")
    for panel in axes:
        steps.mark(panel, 9)
    return figure


@styled()
def mode_figure(recordings: Sequence[RecordingResult], modes: Sequence[ModeTrack]) -> Figure | None:
    """The natural frequencies from step to step, beside the recordings' latent map."""
    placed = [recording for recording in recordings if recording.latent]
    steps = StepScale(dict.fromkeys(recording.step for recording in recordings))
    if len(steps) < 2 or not (placed or modes):
        return None
    names = [f"{mode.baseline_hz:.2f} Hz" for mode in modes]
    figure, axes = panels(
        bool(placed) + bool(modes),
        1.6,
        right_in=steps.label_in + 0.5,
        top_in=0.15 + legend_in(names),
        bottom_in=steps.bottom_in,
        gap_in=(0.7, 0),
    )
    if modes:
        for index, mode in enumerate(modes):
            changes = np.full(len(steps), np.nan)
            changes[steps.places(mode.steps)] = mode.change_percent
            draw_trend(axes[0], range(len(steps)), changes, **series_style(index))
        axes[0].set(title="Natural frequencies", ylabel="Change (%)")
        axes[0].grid(axis="y")
        steps.mark(axes[0], 9)
        legend(figure, list(zip(names, axes[0].lines, strict=True)))
    if not placed:
        return figure
    points, colours = (
        np.array([found.latent for found in placed]),
        steps.colours(found.step for found in placed),
    )
    axes[-1].scatter(
        *points.T[:2], s=14, c=colours, edgecolors=INK, linewidths=0.3, rasterized=len(placed) > 300
    )
    axes[-1].set(title="Latent map", xlabel="Latent 1 (dB)", ylabel="Latent 2 (dB)")
    steps.colour_bar(figure)
    return figure


@styled()
def record_figure(run: Run, recordings: Sequence[RecordingResult]) -> Figure | None:
    """For each accelerometer, the latest trace, and its spectrum over one of the baseline."""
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
