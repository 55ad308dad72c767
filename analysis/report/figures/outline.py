"""A slab, a column or a beam with two faces, drawn to scale."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.path import Path

from ...drawing.marks import Mark
from ...drawing.outline import Outline, Point
from ...drawing.sketch import Sketch, Spot
from .canvas import INK, MUTED, WIDTH_IN, key, legend, legend_in, panels
from .labels import short
from .marks import TONES, draw_marks, mark_keys

BODY = {"facecolor": "#e8ebee", "edgecolor": MUTED, "linewidth": 0.6}
PATCH_PLACE = {
    "facecolor": "#f6dcd9",
    "edgecolor": TONES["alarm"],
    "hatch": "////",
    "linewidth": 0,
    "alpha": 0.6,
}
VIBRATION_PLACE = {"color": TONES["alarm"], "linewidth": 3, "solid_capstyle": "butt"}
_SYMBOL: dict[str, Any] = {"linestyle": "", "color": INK, "markerfacecolor": "none", "markeredgewidth": 0.8}
_SUPPORT = _SYMBOL | {"marker": "P", "markersize": 7}
# Its tip is at the point.
_ARROW = Path([(0, 1), (0, 0), (-0.3, 0.4), (0, 0), (0.3, 0.4)])
_LOAD = _SYMBOL | {"marker": _ARROW, "markersize": 22}
_ACCELEROMETER = _SYMBOL | {"marker": "s", "markersize": 11}
_TALLEST_IN, _MARGIN_SHARE = 3.4, 0.09


def outline_figure(sketch: Sketch, outline: Outline) -> Figure:
    low, high = np.array(outline.body)
    margin = _MARGIN_SHARE * (high - low).max()
    width, height = high - low + 2 * margin
    symbols = {
        "accelerometer": ([point for point in outline.accelerometers if point], _ACCELEROMETER),
        "support": (outline.supports, _SUPPORT),
        "load": (outline.load_points, _LOAD),
    }
    entries = mark_keys(spot.mark for spot in (*sketch.patches, *sketch.accelerometers)) | place_keys(sketch)
    entries |= {
        name: key(**style | {"markersize": min(style["markersize"], 9)})
        for name, (points, style) in symbols.items()
        if points
    }
    height_in = min(_TALLEST_IN, (WIDTH_IN - 0.75) * height / width)
    figure, (axes,) = panels(1, height_in, top_in=legend_in(list(entries)), bottom_in=0.4)
    axes.add_patch(Rectangle(outline.body[0], *(high - low), **BODY, zorder=0))
    if sketch.backdrop is not None:
        axes.imshow(sketch.backdrop, extent=(low[0], high[0], low[1], high[1]), alpha=0.45, zorder=0.5)
    if region := outline.region:
        axes.add_patch(Rectangle(region[0], *np.subtract(region[1], region[0]), **PATCH_PLACE))
    if sketch.vibration_ends:
        axes.plot(*np.transpose(sketch.vibration_ends), **VIBRATION_PLACE, zorder=1.5)
    for points, style in symbols.values():
        axes.plot(*np.reshape(points, (-1, 2)).T, **style)
    for spot, point in zip(sketch.patches, outline.patches, strict=True):
        _draw_spot(axes, spot, point, is_above=True)
    for spot, point in zip(sketch.accelerometers, outline.accelerometers, strict=True):
        if point:
            _draw_spot(axes, spot, point, is_above=False)
    axes.set(
        xlim=(low[0] - margin, high[0] + margin), ylim=(low[1] - margin, high[1] + margin), aspect="equal"
    )
    for axis, name in zip((axes.xaxis, axes.yaxis), outline.axis_names, strict=True):
        axis.set_label_text(name and f"{name} (m)")
        axis.set_visible(bool(name))
    legend(figure, entries)
    return figure


def place_keys(sketch: Sketch) -> dict[str, Artist]:
    entries: dict[str, Artist] = (
        {"place of the change": Patch(**PATCH_PLACE)} if sketch.has_patch_place else {}
    )
    if sketch.vibration_words:
        style = VIBRATION_PLACE if sketch.vibration_place else {"linestyle": ""}
        entries[short(f"vibration: {sketch.vibration_words}", 2)] = key(**style)
    return entries


def _draw_spot(axes: Axes, spot: Spot, point: Point, is_above: bool) -> None:
    draw_marks(axes, [point[0]], [point[1]], [spot.mark], 7)
    change = (
        f"{spot.change_percent:.2f} %"
        if is_above and spot.mark == Mark.CHANGED and spot.change_percent > 0
        else None
    )
    axes.annotate(
        "\n".join(line for line in (short(spot.name, 1), spot.face, spot.fault or change) if line),
        point,
        (0, 6 if is_above else -8),
        textcoords="offset points",
        ha="center",
        va="bottom" if is_above else "top",
        color=TONES["warning"] if spot.fault else INK,
        linespacing=1,
    )
