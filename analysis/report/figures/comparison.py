"""The curves of several specimens on shared axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...comparison import ComparedRun
from ...timeline import Floats
from ...verdicts import Kind
from .canvas import INK, key, legend, legend_in, panels, series_style, styled
from .labels import short
from .scales import MOST_MARKS, log_ticks

_RING: dict[str, Any] = {"marker": "o", "markersize": 10, "markerfacecolor": "none", "linestyle": ""}
# The foot of the logarithmic axis, beneath what a sound patch drifts by.
_LOWEST_PERCENT = 0.01


@styled()
def compared_change_figure(runs: Sequence[ComparedRun], kind: Kind) -> Figure | None:
    """The largest change of one `kind` in each of the `runs`, against the load and its share of failure."""
    drawn = {
        i: run for i, run in enumerate(runs) if np.isfinite(run.loads_kn + run.change_percent[kind]).any()
    }
    if not drawn:
        return None
    figure, axes = _panels(drawn, 1 + any(run.failure_load_kn for run in drawn.values()))
    for index, run in drawn.items():
        change_percent = run.change_percent[kind].clip(_LOWEST_PERCENT)
        _draw_run(axes[0], index, run, run.loads_kn, change_percent)
        if run.failure_load_kn:
            _draw_run(axes[1], index, run, 100 * run.loads_kn / run.failure_load_kn, change_percent)
    for panel, label in zip(axes, ("Load (kN)", "Share of the failure load (%)"), strict=False):
        panel.set(xlabel=label, ylabel="Largest change (%)", yscale="log")
        panel.set_xlim(left=0)
        log_ticks(panel.yaxis)
    return figure


@styled()
def compared_deflection_figure(runs: Sequence[ComparedRun]) -> Figure | None:
    """The `runs` through each step's peak. Deflections from after unloading are not comparable with those."""
    drawn = {
        index: run
        for index, run in enumerate(runs)
        if run.points.is_under_load and run.points.load_kn[run.points.steps].any()
    }
    if not drawn:
        return None
    figure, (axes,) = _panels(drawn, 1)
    for index, run in drawn.items():
        _draw_run(axes, index, run, run.points.deflection_mm, run.points.load_kn)
    axes.set(xlabel="Deflection (mm)", ylabel="Load (kN)", xlim=(0, None), ylim=(0, None))
    return figure


def _panels(runs: dict[int, ComparedRun], count: int) -> tuple[Figure, list[Axes]]:
    entries = [(short(run.name, 1.6), key(**series_style(index))) for index, run in runs.items()]
    if any(run.first_change is not None for run in runs.values()):
        entries.append(("first change", key(**_RING, color=INK)))
    figure, axes = panels(count, 2.2, top_in=legend_in([name for name, _ in entries]), gap_in=(0.7, 0))
    legend(figure, entries)
    for panel in axes:
        panel.grid()
    return figure, axes


def _draw_run(axes: Axes, index: int, run: ComparedRun, x: Floats, y: Floats) -> None:
    style, is_known = series_style(index), np.isfinite(x + y)
    axes.plot(x[is_known], y[is_known], **style, rasterized=is_known.sum() > MOST_MARKS)
    if run.first_change is not None:
        axes.plot(x[run.first_change], y[run.first_change], **_RING, color=style["color"])
