"""Density, hull volume and ellipse overlap."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from ...study import Study
from .canvas import INK, RULE, WIDTH_IN, columns_for, entitle, label_edges, panels, styled
from .labels import short, text_in
from .latent import map_title, shown_maps
from .scales import MOST_MARKS, StepScale, bar_axes, name_ticks, thinned, under_axis_in

# From one sensor's zero to the next one's.
_ROW = 1.45


@styled()
def indicator_figure(study: Study) -> Figure | None:
    """A row for each sensor of the `study` and a column for each indicator, in the paper's colours."""
    maps, steps = shown_maps(study), StepScale(study.verdicts.steps)
    if not maps:
        return None
    names = [short(found.label, 1.2) for found in maps]
    height_in = float(np.clip(0.43 * len(maps), 1.2, 7))
    figure, axes = panels(
        3,
        height_in,
        left_in=0.5 + text_in(names),
        right_in=0.25,
        top_in=0.25,
        bottom_in=steps.bottom_in,
        gap_in=(0.22, 0),
    )
    zeros = _ROW * np.arange(len(maps))[::-1]
    for zero, found in zip(zeros, maps, strict=True):
        places, values = steps.places(found.steps), found.indicators
        hull, overlap = values.hull_volume, values.ellipse_overlap
        columns = (
            (values.density, values.density_low, values.density_high, "#4a86b8"),
            (hull, hull - values.hull_spread, hull + values.hull_spread, "#c8645a"),
            (overlap, overlap - values.overlap_spread, overlap + values.overlap_spread, "#4f9d69"),
        )
        for panel, (value, low, high, colour) in zip(axes, columns, strict=True):
            if len(steps) > MOST_MARKS:
                panel.fill_between(places, zero, zero + value, color=colour, linewidth=0, rasterized=True)
            else:
                # A sliver tells zero from no value.
                _draw_bars(panel, places, zero, np.nan_to_num(value.clip(0.03)), colour)
                panel.vlines(places, zero + low.clip(0), zero + high.clip(max=1.2), color=INK, linewidth=0.5)
    for panel, title in zip(axes, ("Density", "Hull volume", "Overlap with the step before"), strict=True):
        panel.hlines([*zeros, *zeros + 1], -0.5, len(steps) - 0.5, color=RULE, linewidth=0.5, zorder=0)
        panel.set(ylim=(0, zeros[0] + 1.2), yticks=[], title=title)
        panel.spines.left.set_visible(False)
        steps.mark(panel, 9)
    axes[0].set_yticks(zeros + 0.5, names, color=INK, weight="bold")
    axes[0].tick_params("y", length=0)
    axes[0].set_ylabel("Sensor")
    axes[2].yaxis.tick_right()
    axes[2].set_yticks([*zeros, *zeros + 1], ["0"] * len(maps) + ["1"] * len(maps))
    return figure


@styled()
def overlap_figure(study: Study) -> Figure | None:
    """The overlap of every pair of steps in the `study`."""
    maps = shown_maps(study)
    if not maps:
        return None
    names = [[short(found.steps[step], 0.7) for step in found.indicators.matrix_steps] for found in maps]
    label_in, columns = max(map(text_in, names)), columns_for(len(maps))
    # Panels share their labels only if they have the same steps.
    is_shared = all(own == names[0] for own in names)
    gap_in = (0.2, 0.3) if is_shared else (label_in + 0.15, under_axis_in(label_in) + 0.1)
    left_in, right_in = label_in + 0.4, 0.75
    across_in = WIDTH_IN - left_in - right_in - (columns - 1) * gap_in[0]
    side_in = min(1.6, across_in / columns, 8.2 / math.ceil(len(maps) / columns) - gap_in[1])
    spare_in = (across_in - columns * side_in) / 2
    figure, axes = panels(
        len(maps),
        side_in,
        left_in=left_in + spare_in,
        right_in=right_in + spare_in,
        top_in=0.25,
        bottom_in=under_axis_in(label_in),
        gap_in=gap_in,
    )
    for index, (panel, found, own) in enumerate(zip(axes, maps, names, strict=True)):
        panel.imshow(found.indicators.overlap_matrix, cmap="Greens", vmin=0, vmax=1, interpolation="none")
        ticks = thinned(len(own), int(side_in / 0.22))
        labels = [own[tick] for tick in ticks]
        name_ticks(panel, ticks, labels if index >= len(maps) - columns or not is_shared else [])
        panel.set_yticks(ticks, labels if index % columns == 0 or not is_shared else [])
        entitle(panel, map_title(found))
        panel.spines[:].set_visible(True)
    label_edges(axes, "Step", "Step")
    figure.colorbar(axes[0].images[0], bar_axes(figure, "Overlap"))
    return figure


def _draw_bars(axes: Axes, places: np.ndarray, zero: float, heights: np.ndarray, colour: str) -> None:
    # `Axes.bar` makes an artist of each bar, which is many times slower.
    x, y = places[:, None] + [-0.38, -0.38, 0.38, 0.38], zero + heights[:, None] * [0, 1, 1, 0]
    axes.add_collection(PolyCollection(list(np.stack([x, y], axis=2)), facecolors=colour, linewidths=0))
