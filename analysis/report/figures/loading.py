"""Load against deflection, and the secant stiffness."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from ...drawing.loading import logged_curve
from ...drawing.marks import Mark
from ...timeline import Timeline
from .canvas import INK, LINE, key, legend, panels, styled
from .labels import short
from .marks import style_of
from .scales import MOST_MARKS, StepScale, draw_trend

_LOG = {"color": "#8fb4cf", "linewidth": 0.7}
_STEPS = {"color": LINE, "marker": "o", "markersize": 3}
_FAILURE = {"color": INK, "linestyle": "--", "linewidth": 0.8}


@styled()
def load_deflection_figure(timeline: Timeline) -> Figure | None:
    """The log of the `timeline`, each step's point, the first change and the failure load."""
    points, curve = timeline.step_points, logged_curve(timeline.run, timeline.reading_channels)
    # Deflections after unloading do not lie on the logged curve.
    steps = points.steps if points.is_under_load or not curve else points.steps[:0]
    if not (curve or points.load_kn[steps].any()):
        return None
    figure, (axes,) = panels(1, 2.6, top_in=0.35)
    entries: dict[str, Artist] = {}
    if curve:
        entries["as logged"] = axes.plot(curve.deflection_mm, curve.load_kn, **_LOG, label="log")[0]
    if len(steps):
        style = _STEPS | {"linestyle": "" if curve else "-", "rasterized": len(steps) > MOST_MARKS}
        entries["steps"] = axes.plot(
            points.deflection_mm[steps], points.load_kn[steps], **style, label="steps"
        )[0]
    if (first := timeline.first_change) is not None:
        words = f"first change, step {short(timeline.step_names[first], 1.5)}"
        load_kn, mark = points.load_kn[first], style_of(Mark.CHANGED, 9)
        if first in steps:
            entries[words] = axes.plot(points.deflection_mm[first], load_kn, **mark, label="first change")[0]
        elif np.isfinite(load_kn):
            entries[words] = axes.axhline(load_kn, color=mark["color"], linewidth=0.8, label="first change")
    if timeline.failure_load_kn is not None:
        entries[f"failure, {timeline.failure_load_kn:g} kN"] = axes.axhline(
            timeline.failure_load_kn, **_FAILURE
        )
    axes.update_datalim([(0, 0)])
    axes.autoscale_view()
    axes.set(xlabel="Deflection (mm)" if curve else points.deflection_label, ylabel="Load (kN)")
    axes.locator_params(nbins=7)
    axes.grid()
    legend(figure, entries)
    return figure


@styled()
def stiffness_figure(timeline: Timeline) -> Figure | None:
    """The secant stiffness at each step of the `timeline`. None with fewer than two."""
    stiffness, scale = timeline.step_points.stiffness_kn_per_mm, StepScale(timeline.step_names)
    steps = np.flatnonzero(np.isfinite(stiffness))
    if len(steps) < 2:
        return None
    figure, (axes,) = panels(1, 1.3, top_in=0.25, bottom_in=scale.bottom_in)
    draw_trend(axes, steps, stiffness[steps], **_STEPS)
    if (first := timeline.first_change) is not None and first in steps:
        axes.plot(first, stiffness[first], **style_of(Mark.CHANGED, 8))
        legend(figure, {"first change": key(**style_of(Mark.CHANGED, 6))})
    axes.set(ylabel="Stiffness (kN/mm)", ylim=(0, 1.12 * stiffness[steps].max()))
    axes.grid(axis="y")
    scale.mark(axes)
    return figure
