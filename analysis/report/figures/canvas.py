"""The look that all figures share, their layout, and saving them."""

import contextlib
import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .labels import TICK_POINTS, TITLE_WIDENING, short, text_in

# The text width of an A4 page.
WIDTH_IN = 7.0
MOST_PANELS = 18
INK, MUTED, RULE = "#1c2530", "#5d6875", "#d5dae0"
LINE = "#1b6a9c"

_STYLE = {
    # Names come from the operator: a dollar sign in one is not a formula.
    "text.parse_math": False,
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 7.5,
    "text.color": INK,
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.titlepad": 4,
    "axes.titley": 1.0,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelsize": TICK_POINTS,
    "ytick.labelsize": TICK_POINTS,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.4,
    "legend.handletextpad": 0.5,
    "savefig.dpi": 200,
    # The browser sets the text, in any script; and the same run gives the same file.
    "svg.fonttype": "none",
    "svg.hashsalt": "loadstep",
}
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#7b4ea3", "#56b4e9", "#cc79a7", "#6b6b6b", "#8c6d31")
_MARKERS = "os^Dv<>PX*"


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Also a decorator. It sets aside the user's own matplotlib settings."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


@styled()
def save_figure(figure: Figure, path: str | PathLike[str], simulated: bool) -> None:
    """Saves the `figure` as PNG, SVG or PDF, by the ending of `path`, stamped if it is `simulated`."""
    _stamped(figure, simulated).savefig(path)


@styled()
def figure_svg(figure: Figure, simulated: bool) -> bytes:
    """The `figure` as SVG, stamped if it is `simulated`."""
    buffer = io.BytesIO()
    metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    _stamped(figure, simulated).savefig(buffer, format="svg", metadata=metadata)
    return buffer.getvalue()


def _stamped(figure: Figure, simulated: bool) -> Figure:
    # A figure is copied out of a report, so it must say this itself.
    if simulated:
        figure.text(0.998, 0.02 / figure.get_figheight(), "SIMULATED", ha="right", size=6.5, color=MUTED)
    return figure


def panels(
    count: int,
    height_in: float,
    *,
    columns: int | None = None,
    left_in: float = 0.6,
    right_in: float = 0.15,
    top_in: float = 0.45,
    bottom_in: float = 0.5,
    gap_in: tuple[float, float] = (0.5, 0.45),
    **options: Any,
) -> tuple[Figure, list[Axes]]:
    """A grid with margins in inches, because a layout engine would double the time to draw."""
    columns = columns or columns_for(count)
    rows = math.ceil(count / columns)
    panel_in = (WIDTH_IN - left_in - right_in - (columns - 1) * gap_in[0]) / columns
    total_in = top_in + rows * height_in + (rows - 1) * gap_in[1] + bottom_in
    figure = Figure((WIDTH_IN, total_in))
    for index in range(count):
        row, column = divmod(index, columns)
        x_in = left_in + column * (panel_in + gap_in[0])
        y_in = total_in - top_in - height_in - row * (height_in + gap_in[1])
        box = (x_in / WIDTH_IN, y_in / total_in, panel_in / WIDTH_IN, height_in / total_in)
        figure.add_axes(box, **options).locator_params(nbins=4)
    return figure, figure.axes


def columns_for(count: int) -> int:
    return 2 if count == 4 else min(count, 3)


def label_edges(axes: Sequence[Axes], x_label: str, y_label: str | None = None) -> None:
    columns = columns_for(len(axes))
    for panel in axes[-columns:]:
        panel.set_xlabel(x_label)
    if y_label:
        for panel in axes[::columns]:
            panel.set_ylabel(y_label)


def width_in(axes: Axes) -> float:
    return axes.get_position(original=True).width * WIDTH_IN


def entitle(axes: Axes, text: str) -> None:
    axes.set_title(short(text, (width_in(axes) + 0.1) / TITLE_WIDENING))


def legend(figure: Figure, entries: Mapping[str, Artist] | Sequence[tuple[str, Artist]]) -> None:
    """In the figure's top margin. Pairs allow for names that are the same once shortened."""
    labels, handles = zip(*(entries.items() if isinstance(entries, Mapping) else entries), strict=True)
    columns = math.ceil(len(labels) / _legend_rows(labels))
    figure.legend(handles, labels, loc="upper center", ncols=columns, borderaxespad=0)


def legend_in(labels: Sequence[str]) -> float:
    """The top margin that a legend needs."""
    return 0.15 + 0.16 * _legend_rows(labels)


def _legend_rows(labels: Sequence[str]) -> int:
    return math.ceil(len(labels) / max(6.8 // (1.08 * text_in(labels) + 0.42), 1))


def key(**style: Any) -> Line2D:
    """A sample for a legend."""
    return Line2D([], [], **style)


def series_style(index: int) -> dict[str, Any]:
    """Series differ in their marker too, for a black and white print."""
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}
