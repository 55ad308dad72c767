"""A slab, a column or a beam with two faces, drawn to scale."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.path import Path

from ...drawing.labels import leader_lines, place_labels
from ...drawing.marks import Mark
from ...drawing.outline import Outline, Point
from ...drawing.sketch import Sketch, Spot
from .canvas import INK, MUTED, WIDTH_IN, key, legend, legend_in, panels
from .labels import LINE_IN, short, text_in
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
# Of a name: its distance from its sensor, and its width over that of a tick label.
_CLEARANCE_IN, _WIDENING = 0.09, 1.07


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
    spots = zip(
        (*sketch.patches, *sketch.accelerometers), (*outline.patches, *outline.accelerometers), strict=True
    )
    drawn = [(spot, point) for spot, point in spots if point]
    _draw_spots(axes, drawn, len(sketch.patches), height / height_in, np.array([low - margin, high + margin]))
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


def _draw_spots(
    axes: Axes, drawn: list[tuple[Spot, Point]], patch_count: int, m_per_in: float, bounds_m: np.ndarray
) -> None:
    """The patches come first."""
    points_m = np.array([point for _, point in drawn])
    draw_marks(axes, points_m[:, 0], points_m[:, 1], [spot.mark for spot, _ in drawn], 7)
    labels = [_label_lines(spot, index < patch_count) for index, (spot, _) in enumerate(drawn)]
    sizes_m = m_per_in * np.array([(_WIDENING * text_in(lines), LINE_IN * len(lines)) for lines in labels])
    centres_m = place_labels(points_m, sizes_m, _CLEARANCE_IN * m_per_in, bounds_m)
    for line_m in leader_lines(points_m, sizes_m, _CLEARANCE_IN * m_per_in, centres_m):
        axes.plot(*line_m.T, color=MUTED, linewidth=0.5, zorder=1)
    for (spot, _), lines, (x_m, y_m) in zip(drawn, labels, centres_m, strict=True):
        colour = TONES["warning"] if spot.fault else INK
        axes.text(x_m, y_m, "\n".join(lines), ha="center", va="center", color=colour, linespacing=1)


def _label_lines(spot: Spot, is_patch: bool) -> list[str]:
    has_size = is_patch and spot.mark == Mark.CHANGED and spot.change_percent > 0
    change = f"{spot.change_percent:.2f} %" if has_size else None
    return [line for line in (short(spot.name, 1.3), spot.face, spot.fault or change) if line]
