"""The measured spectra themselves."""

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ....acquisition import Run
from ...study import Study, sweeps_by_series
from ...verdicts import StepVerdict
from .canvas import INK, entitle, key, label_edges, legend, panels, styled
from .latent import map_title, shown_maps
from .scales import StepScale, envelope, thinned

BASELINE_LINE = {"color": INK, "linewidth": 0.5}
LATEST_LINE = {"color": "#e07b00", "linewidth": 0.9}
_BAND = {"facecolor": "#dfe7ee", "linewidth": 0}
_QUANTITIES = {
    "resistance_ohm": ("Resistance (Ω)", 1),
    "reactance_ohm": ("Reactance (Ω)", 1),
    "conductance_s": ("Conductance (mS)", 1000),
    "susceptance_s": ("Susceptance (mS)", 1000),
    "magnitude_ohm": ("|Z| (Ω)", 1),
}
_MOST_CURVES = 20


@styled()
def spectra_figure(run: Run, study: Study) -> Figure | None:
    """Each sensor's latest sweep over one of its baseline."""
    maps, series = shown_maps(study, fewest_steps=1), sweeps_by_series(run)
    if not maps:
        return None
    figure, axes = panels(len(maps), 1.7 if len(maps) < 3 else 0.95, left_in=0.65, gap_in=(0.62, 0.42))
    entries: dict[str, Artist] = {"baseline": key(**BASELINE_LINE)}
    for panel, found in zip(axes, maps, strict=True):
        mapped = set(found.sequences.tolist())
        sweeps = [sweep for sweep in series[found.sensor, found.baseline_step] if sweep.sequence in mapped]
        spectra = run.spectra([[sweep for sweep in sweeps if sweep.is_baseline][-1], sweeps[-1]])
        label, factor = _QUANTITIES[spectra.quantity]
        frequency_khz, (baseline, latest) = spectra.frequency_hz / 1000, factor * spectra.values
        if not sweeps[-1].is_baseline:
            panel.plot(*envelope(frequency_khz, latest), **LATEST_LINE)
            entries["latest sweep"] = key(**LATEST_LINE)
        panel.plot(*envelope(frequency_khz, baseline), **BASELINE_LINE)
        for band in study.verdicts.sweeps[sweeps[-1].sequence].details.bands:
            panel.axvspan(band.low_hz / 1000, band.high_hz / 1000, **_BAND, zorder=0)
            entries["bands that changed most"] = Patch(**_BAND)
        panel.set(ylabel=label, xmargin=0)
        entitle(panel, map_title(found))
    label_edges(axes, "Frequency (kHz)")
    legend(figure, entries)
    return figure


@styled()
def band_figure(run: Run, study: Study, step: StepVerdict) -> Figure | None:
    """Through the test, the band that has changed most at the step's first-ranked sensor."""
    own = [
        sweep for sweep in run.sweeps if sweep.step == step.step and sweep.sensor == step.ranking[0].sensor
    ]
    bands = study.verdicts.sweeps[own[-1].sequence].details.bands if own else ()
    if not bands:
        return None
    one_a_step = list({sweep.step: sweep for sweep in sweeps_by_series(run)[own[-1].series]}.values())
    sweeps = [*(one_a_step[index] for index in thinned(len(one_a_step) - 1, _MOST_CURVES)), one_a_step[-1]]
    spectra, steps = run.spectra(sweeps), StepScale(study.verdicts.steps)
    label, factor = _QUANTITIES[spectra.quantity]
    middle_hz = (bands[0].low_hz + bands[0].high_hz) / 2
    inside = abs(spectra.frequency_hz - middle_hz) <= max(
        bands[0].high_hz - bands[0].low_hz, 0.03 * middle_hz
    )
    figure, (axes,) = panels(1, 1.6, left_in=0.65, right_in=steps.label_in + 0.5, top_in=0.25)
    for values, colour in zip(spectra.values, steps.colours(sweep.step for sweep in sweeps), strict=True):
        curve = envelope(spectra.frequency_hz[inside] / 1000, factor * values[inside])
        axes.plot(*curve, color=colour, linewidth=0.7)
    entitle(axes, f"Sensor {own[-1].sensor}")
    axes.set(xlabel="Frequency (kHz)", ylabel=label, xmargin=0)
    axes.locator_params("x", nbins=8)
    steps.colour_bar(figure)
    return figure
