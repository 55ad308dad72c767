"""The measured spectra themselves."""

from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ....acquisition import QUANTITIES, Run, Spectra, Sweep, mean_spectrum, whole_if_any
from ...drawing.overlay import overlaid_sweeps
from ...study import Study, sweeps_by_series
from ...thinning import envelope
from ...timeline import Timeline
from ...verdicts import StepVerdict
from .canvas import INK, entitle, key, label_edges, legend, panels, styled
from .latent import map_title, shown_maps
from .scales import StepScale, thinned

BASELINE_LINE = {"color": INK, "linewidth": 0.5}
LATEST_LINE = {"color": "#e07b00", "linewidth": 0.9}
_BAND = {"facecolor": "#dfe7ee", "linewidth": 0}
_MOST_CURVES = 20
_MOST_OVERLAYS = 3
# Enough for the eye; a baseline may have a thousand repeats.
_BASELINE_REPEATS = 100


@styled()
def spectra_figure(run: Run, study: Study) -> Figure | None:
    """The latest sweep of the `run` over the mean of its baseline, for each sensor that the `study` maps."""
    maps, series = shown_maps(study, fewest_steps=1), sweeps_by_series(run)
    if not maps:
        return None
    figure, axes = panels(len(maps), 1.7 if len(maps) < 3 else 0.95, left_in=0.65, gap_in=(0.62, 0.42))
    entries: dict[str, Artist] = {"baseline": key(**BASELINE_LINE)}
    for panel, found in zip(axes, maps, strict=True):
        mapped = set(found.sequences.tolist())
        sweeps = [sweep for sweep in series[found.sensor, found.baseline_step] if sweep.sequence in mapped]
        baseline = run.spectra(
            whole_if_any(_on_last_grid([sweep for sweep in sweeps if sweep.is_baseline]))[:_BASELINE_REPEATS]
        )
        label, factor = _axis_of(baseline)
        if not sweeps[-1].is_baseline:
            latest = run.spectra(sweeps[-1:])
            curve = envelope(latest.frequency_hz / 1000, factor * latest.values[0])
            panel.plot(*curve, **LATEST_LINE, **_dots_unless_whole(sweeps[-1]))
            entries["latest sweep"] = key(**LATEST_LINE)
        mean = factor * mean_spectrum([baseline.values])
        panel.plot(*envelope(baseline.frequency_hz / 1000, mean), **BASELINE_LINE)
        for band in study.verdicts.sweeps[sweeps[-1].sequence].details.bands:
            panel.axvspan(band.low_hz / 1000, band.high_hz / 1000, **_BAND, zorder=0)
            entries["bands that changed most"] = Patch(**_BAND)
        panel.set(ylabel=label, xmargin=0)
        entitle(panel, map_title(found))
    label_edges(axes, "Frequency (kHz)")
    legend(figure, entries)
    return figure


@styled()
def overlay_figure(study: Study, timeline: Timeline) -> Figure | None:
    """The spectra of all steps of the `timeline`, at the sensors that drifted furthest in the `study`."""
    maps = sorted(shown_maps(study), key=lambda found: -found.drift.max())
    sensors = list(dict.fromkeys(found.sensor for found in maps))[:_MOST_OVERLAYS]
    if not sensors:
        return None
    steps = StepScale(timeline.step_names)
    figure, axes = panels(
        len(sensors), 1.2, columns=1, left_in=0.65, right_in=steps.label_in + 0.5, gap_in=(0, 0.42)
    )
    for panel, sensor in zip(axes, sensors, strict=True):
        sweeps = overlaid_sweeps(timeline, sensor, timeline.last_step)
        loaded = [timeline.run.spectra([sweep]) for sweep in sweeps]
        label, factor = _axis_of(loaded[-1])
        for sweep, spectra, colour in zip(sweeps, loaded, steps.colours(s.step for s in sweeps), strict=True):
            if spectra.quantity == loaded[-1].quantity:
                curve = envelope(spectra.frequency_hz / 1000, factor * spectra.values[0], 250)
                panel.plot(*curve, color=colour, linewidth=0.5, **_dots_unless_whole(sweep))
        entitle(panel, f"Sensor {sensor}")
        panel.set(ylabel=label, xmargin=0)
    axes[-1].set_xlabel("Frequency (kHz)")
    steps.colour_bar(figure)
    return figure


@styled()
def band_figure(run: Run, study: Study, step: StepVerdict) -> Figure | None:
    """Through the `run`, the band that its `study` finds most changed at the leading sensor of `step`."""
    own = [
        sweep for sweep in run.sweeps if sweep.step == step.step and sweep.sensor == step.ranking[0].sensor
    ]
    bands = study.verdicts.sweeps[own[-1].sequence].details.bands if own else ()
    if not bands:
        return None
    one_a_step = list(
        {sweep.step: sweep for sweep in _on_last_grid(sweeps_by_series(run)[own[-1].series])}.values()
    )
    sweeps = [*(one_a_step[index] for index in thinned(len(one_a_step) - 1, _MOST_CURVES)), one_a_step[-1]]
    spectra, steps = run.spectra(sweeps), StepScale(study.verdicts.steps)
    label, factor = _axis_of(spectra)
    middle_hz = (bands[0].low_hz + bands[0].high_hz) / 2
    inside = abs(spectra.frequency_hz - middle_hz) <= max(
        bands[0].high_hz - bands[0].low_hz, 0.03 * middle_hz
    )
    figure, (axes,) = panels(1, 1.6, left_in=0.65, right_in=steps.label_in + 0.5, top_in=0.25)
    colours = steps.colours(sweep.step for sweep in sweeps)
    for sweep, values, colour in zip(sweeps, spectra.values, colours, strict=True):
        curve = envelope(spectra.frequency_hz[inside] / 1000, factor * values[inside])
        axes.plot(*curve, color=colour, linewidth=0.7, **_dots_unless_whole(sweep))
    entitle(axes, f"Sensor {own[-1].sensor}")
    axes.set(xlabel="Frequency (kHz)", ylabel=label, xmargin=0)
    axes.locator_params("x", nbins=8)
    steps.colour_bar(figure)
    return figure


def _axis_of(spectra: Spectra) -> tuple[str, float]:
    """Its label, and the factor to the unit that is shown."""
    quantity = QUANTITIES[spectra.quantity]
    return f"{quantity.label} ({quantity.shown_unit})", quantity.shown_per_unit


def _dots_unless_whole(sweep: Sweep) -> dict[str, Any]:
    """A line leaves out the lone points of a quick look."""
    return {} if sweep.is_whole else {"marker": ".", "markersize": 1.2}


def _on_last_grid(sweeps: list[Sweep]) -> list[Sweep]:
    return [sweep for sweep in sweeps if sweep.grid == sweeps[-1].grid]
