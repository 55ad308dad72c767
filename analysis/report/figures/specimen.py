"""The specimen from the side, with its sensors and the place of the change."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from ...drawing.labels import leader_lines, place_labels
from ...drawing.marks import Mark
from ...drawing.sketch import Sketch, Spot, sketch_at
from ...timeline import Timeline
from .canvas import INK, MUTED, legend, legend_in, panels, styled
from .labels import LINE_IN, TITLE_WIDENING, short, text_in
from .marks import TONES, colour_of, draw_marks, mark_keys
from .outline import BODY, PATCH_PLACE, VIBRATION_PLACE, outline_figure, place_keys

_WIDEST_NAME_IN, _CLEARANCE_IN = 1.3, 0.06
_MOST_NAMES = 16


@styled()
def specimen_figure(timeline: Timeline) -> Figure | None:
    """At the last step of the `timeline`: each patch as high as its change, the accelerometers beneath."""
    sketch = sketch_at(timeline, timeline.last_step)
    spots = (*sketch.patches, *sketch.accelerometers)
    if all(spot.mark <= Mark.BASELINE for spot in spots):
        return None
    if sketch.outline:
        return outline_figure(sketch, sketch.outline)
    entries = mark_keys(spot.mark for spot in spots) | place_keys(sketch)
    highest = max([0.05, *np.nan_to_num([spot.change_percent for spot in sketch.patches])])
    depth = 0.22 * highest
    low, high = (
        (-4.2 if sketch.accelerometers else -1.3) * depth,
        1.5 * highest if sketch.patches else depth / 2,
    )
    figure, (axes,) = panels(1, 0.72 * (high - low) / highest, top_in=legend_in(list(entries)), bottom_in=0.4)
    (start, end), length = sketch.span, np.ptp(sketch.span)
    axes.set(ylim=(low, high), xlim=(start - 0.05 * length, end + 0.05 * length), yticks=[])
    axes.add_patch(Rectangle((start, -depth), length, depth, **BODY))
    if place := sketch.patch_place:
        axes.add_patch(Rectangle((place[0], -depth), place[1] - place[0], depth, **PATCH_PLACE))
    if sketch.vibration_place:
        axes.plot(sketch.vibration_place, [-1.6 * depth] * 2, **VIBRATION_PLACE)
    _draw_spots(axes, sketch.accelerometers, [-1.6 * depth] * len(sketch.accelerometers), is_above=False)
    axes.spines.left.set_visible(bool(sketch.patches))
    if sketch.patches:
        _draw_patches(axes, sketch.patches, highest)
    label_positions(axes, sketch, 8)
    legend(figure, entries)
    return figure


def label_positions(axes: Axes, sketch: Sketch, tick_count: int) -> None:
    axes.set_xlabel(
        "Position along the specimen (m)" if sketch.is_to_scale else "Sensors in order (no positions)"
    )
    if sketch.is_to_scale:
        axes.locator_params("x", nbins=tick_count)
    else:
        axes.set_xticks([])


def _draw_patches(axes: Axes, patches: Sequence[Spot], highest: float) -> None:
    # A mark on the specimen's edge would be lost in it.
    tops = np.fmax([spot.change_percent for spot in patches], 0.07 * highest).tolist()
    axes.vlines([spot.position for spot in patches], 0, tops, [colour_of(spot.mark) for spot in patches])
    _draw_spots(axes, patches, tops, is_above=True)
    axes.set_yticks([tick for tick in MaxNLocator(3).tick_values(0, highest) if tick <= 1.3 * highest])
    axes.set_ylabel("Change (%)")


def _draw_spots(axes: Axes, spots: Sequence[Spot], heights: Sequence[float], is_above: bool) -> None:
    """Of many sensors, the faulty and the most changed have their names."""
    draw_marks(axes, [spot.position for spot in spots], heights, [spot.mark for spot in spots], 7)
    ranked = sorted(zip(spots, heights, strict=True), key=lambda pair: (not pair[0].fault, -pair[1]))
    named = ranked[:_MOST_NAMES]
    if not named:
        return
    labels = [[short(spot.name, _WIDEST_NAME_IN), *filter(None, [spot.fault])] for spot, _ in named]
    sizes_in = [(TITLE_WIDENING * text_in(lines), LINE_IN * len(lines)) for lines in labels]
    # Names are set out in inches, with y pointing away from the specimen.
    to_in = axes.transData + Affine2D().scale(1, 1 if is_above else -1).scale(1 / axes.figure.dpi)
    points_in = to_in.transform([(spot.position, height) for spot, height in named])
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    bounds_in = to_in.transform([(left, 0 if is_above else heights[0]), (right, top if is_above else bottom)])
    centres_in, to_data = place_labels(points_in, sizes_in, _CLEARANCE_IN, bounds_in), to_in.inverted()
    for line_in in leader_lines(points_in, sizes_in, _CLEARANCE_IN, centres_in):
        axes.plot(*to_data.transform(line_in).T, color=MUTED, linewidth=0.5, zorder=1)
    for (spot, _), lines, (x, y) in zip(named, labels, to_data.transform(centres_in), strict=True):
        colour, weight = TONES["warning"] if spot.fault else INK, "bold" if is_above else "normal"
        axes.text(
            x, y, "\n".join(lines), ha="center", va="center", color=colour, weight=weight, linespacing=1
        )
