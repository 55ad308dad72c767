"""The specimen from the side, with its sensors and the place of the change."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from ...drawing.marks import Mark
from ...drawing.sketch import Sketch, Spot, sketch_at
from ...timeline import Timeline
from .canvas import INK, legend, legend_in, panels, styled, width_in
from .labels import TITLE_WIDENING, short, text_in
from .marks import TONES, colour_of, draw_marks, mark_keys
from .outline import BODY, PATCH_PLACE, VIBRATION_PLACE, outline_figure, place_keys

_WIDEST_NAME_IN = 1.1


@styled()
def specimen_figure(timeline: Timeline) -> Figure | None:
    """At the last step: each patch as high as its change, and the accelerometers beneath."""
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
    """Sensors that stand too close for a name each share a label, the most changed or a faulty one first."""
    draw_marks(axes, [spot.position for spot in spots], heights, [spot.mark for spot in spots], 7)
    name_in = min(TITLE_WIDENING * text_in(spot.name for spot in spots), _WIDEST_NAME_IN)
    room = (name_in + 0.05) * np.ptp(axes.get_xlim()) / width_in(axes)
    crowds: dict[tuple[float, float], list[Spot]] = {}
    for spot, height in sorted(
        zip(spots, heights, strict=True), key=lambda pair: (-pair[1], not pair[0].fault)
    ):
        near = (point for point in crowds if abs(point[0] - spot.position) < room)
        crowds.setdefault(next(near, (spot.position, height)), []).append(spot)
    for point, crowd in crowds.items():
        lines = [short(spot.name, _WIDEST_NAME_IN / TITLE_WIDENING) for spot in crowd]
        lines = lines if len(lines) <= 2 else [lines[0], f"+{len(lines) - 1}"]
        fault = crowd[0].fault
        axes.annotate(
            "\n".join([lines[0], fault] if fault and len(lines) == 1 else lines),
            point,
            (0, 5 if is_above else -6),
            textcoords="offset points",
            ha="center",
            va="bottom" if is_above else "top",
            color=TONES["warning"] if fault else INK,
            weight="bold" if is_above else "normal",
            linespacing=1,
        )
