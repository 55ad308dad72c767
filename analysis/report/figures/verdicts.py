"""When the structure changed and by how much, and the textbook indices."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ...drawing.marks import Mark
from ...study import Study
from ...timeline import Floats, Grid, Timeline
from .canvas import (
    INK,
    LINE,
    MOST_PANELS,
    columns_for,
    entitle,
    key,
    label_edges,
    legend,
    legend_in,
    panels,
    series_style,
    styled,
)
from .labels import short, text_in
from .latent import map_title, shown_maps
from .marks import draw_marks, mark_keys
from .scales import MOST_MARKS, AxisScale, StepScale, bar_axes, draw_trend, log_ticks

# The palest shade would pass for no change, and the darkest would swallow the marks.
_HEAT = ListedColormap(colormaps["Oranges"](np.linspace(0.1, 0.7, 256)))
_INTERVAL = {"facecolor": "#c9dcea", "linewidth": 0}
_JUMP = {"marker": "o", "markersize": 9, "markerfacecolor": "none", "markeredgewidth": 0.7, "color": INK}


@styled()
def change_figure(timeline: Timeline) -> Figure | None:
    """Every sensor's status at every step of the `timeline`, shaded by its change."""
    grid, steps = timeline.grid, StepScale(timeline.step_names, timeline.step_labels)
    if not (grid.marks > Mark.BASELINE).any():
        return None
    # Steps that must share a column show their worst.
    per_column = math.ceil(len(steps) / MOST_MARKS)
    starts = np.arange(0, len(steps), per_column)
    marks = np.maximum.reduceat(grid.marks, starts, axis=1)
    names = [short(name, 1.4) for name in timeline.row_names]
    figure, (axes,) = panels(
        1,
        float(np.clip(0.16 * len(names), 0.5, 6)),
        left_in=max(0.6, 0.35 + text_in(names)),
        right_in=0.88,
        top_in=0.42,
        bottom_in=steps.bottom_in,
    )
    if scale := grid.scale():
        image = axes.imshow(
            np.fmax.reduceat(grid.signs_percent, starts, axis=1).clip(scale.lowest_percent),
            _HEAT,
            aspect="auto",
            extent=(-0.5, len(starts) * per_column - 0.5, len(names) - 0.5, -0.5),
            norm=LogNorm(scale.lowest_percent, scale.highest_percent),
            interpolation="none",
        )
        log_ticks(figure.colorbar(image, bar_axes(figure, "Change (%)")).ax.yaxis)
    rows, columns = np.nonzero(marks)
    x, size = (columns + 0.5) * per_column - 0.5, 5.5 * min(1, 50 / max(marks.shape))
    legend(figure, mark_keys(draw_marks(axes, x.clip(max=len(steps) - 1), rows, marks[rows, columns], size)))
    every = math.ceil(len(names) / 50)
    axes.set_yticks(range(0, len(names), every), names[::every], color=INK)
    axes.set(ylabel="Sensor", ylim=(len(names) - 0.5, -0.5))
    steps.mark(axes)
    return figure


@styled()
def history_figure(timeline: Timeline) -> Figure | None:
    """Each sensor's change in the `timeline`, with its interval. Of too many, the most changed."""
    grid, x_scale = timeline.grid, AxisScale(timeline.step_names, timeline)
    largest = np.fmax.reduce(grid.change_percent, axis=1, initial=np.nan)
    rows = sorted(np.argsort(-largest)[: min(np.isfinite(largest).sum(), MOST_PANELS)])
    if not rows:
        return None
    height_in, columns = 1.6 if len(rows) <= 3 else 0.95, columns_for(len(rows))
    figure, axes = panels(len(rows), height_in, top_in=0.55, bottom_in=x_scale.bottom_in, gap_in=(0.35, 0.32))
    entries: dict[str, Artist] = {"95 % interval": Patch(**_INTERVAL)}
    for index, (panel, row) in enumerate(zip(axes, rows, strict=True)):
        is_patch = row < len(timeline.sensors)
        floor, top = _axis_ends(grid, timeline.rows_of("impedance" if is_patch else "vibration"))
        entries |= _draw_history(panel, grid, row, x_scale.places, floor)
        panel.set(yscale="log" if floor else "linear", ylim=(floor / 1.3, top))
        if floor:
            log_ticks(panel.yaxis)
        name = timeline.row_names[row]
        entitle(panel, f"Sensor {name}" if is_patch else name)
        panel.grid(axis="y")
        panel.tick_params(labelleft=index % columns == 0 or not is_patch)
        x_scale.mark(panel, labelled=index >= len(rows) - columns)
    label_edges(axes, x_scale.label, "Change (%)")
    legend(figure, entries)
    return figure


def _axis_ends(grid: Grid, rows: range) -> tuple[float, float]:
    """The axis is logarithmic unless it starts at 0. One very wide interval may run off its top."""
    scale = grid.scale(rows=rows)
    floor = scale.floor_percent if scale and scale.needs_log_axis else 0
    largest, highest = (
        np.nanmax(values[list(rows)]) for values in (grid.change_percent, grid.change_high_percent)
    )
    return floor, (2 if floor else 1.1) * float(min(highest, 4 * largest + 0.1)) or 1


def _draw_history(axes: Axes, grid: Grid, row: int, places: Floats, floor: float) -> dict[str, Artist]:
    judged = np.isfinite(grid.change_percent[row])
    x, marks, jumps = places[judged], grid.marks[row, judged], grid.trends[row, judged] == "jumped"
    change, low, high = (
        values[row, judged].clip(floor)
        for values in (grid.change_percent, grid.change_low_percent, grid.change_high_percent)
    )
    is_long = len(x) > MOST_MARKS
    if len(x) == 1:
        axes.vlines(x, low, high, _INTERVAL["facecolor"], linewidth=5)
    axes.fill_between(x, low, high, **_INTERVAL, rasterized=is_long)
    draw_trend(axes, x, change, color=LINE, linewidth=0.8)
    entries = {} if is_long else mark_keys(draw_marks(axes, x, change, marks, 5 if len(x) < 30 else 3.2))
    axes.plot(x[jumps], change[jumps], **_JUMP, linestyle="", label="jumped")
    return entries | ({"jumped": key(**_JUMP, linestyle="")} if jumps.any() else {})


@styled()
def index_figure(study: Study, timeline: Timeline | None = None) -> Figure | None:
    """RMSD and CCD of each sensor in the `study`. With a `timeline`, against the axis that suits the test."""
    maps, x_scale = shown_maps(study), AxisScale(study.verdicts.steps, timeline)
    if not maps:
        return None
    names = [short(map_title(found), 1.6) for found in maps]
    figure, axes = panels(2, 1.6, top_in=legend_in(names), bottom_in=x_scale.bottom_in, gap_in=(0.7, 0))
    styles = [series_style(index) | {"markersize": 3, "linewidth": 0.8} for index in range(len(maps))]
    for found, style in zip(maps, styles, strict=True):
        sweeps = [study.verdicts.sweeps[sequence].details for sequence in found.sequences]
        means = found.step_means(np.array([(sweep.rmsd_percent, sweep.ccd) for sweep in sweeps], float))
        for panel, values in zip(axes, means.T, strict=True):
            draw_trend(panel, x_scale.places_of(found.steps), values, **style)
    for panel, label in zip(axes, ("RMSD (%)", "CCD"), strict=True):
        panel.set(ylabel=label, ylim=(0, 1.05 * panel.get_ylim()[1]))
        panel.grid(axis="y")
        x_scale.mark(panel)
    legend(figure, [(name, key(**style)) for name, style in zip(names, styles, strict=True)])
    return figure
