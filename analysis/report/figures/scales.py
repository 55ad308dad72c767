"""Axes and colours for steps, logarithmic axes, and curves too long to draw in full."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from numpy.typing import ArrayLike, NDArray

from .canvas import CHANGED, INK, MUTED, UNCHANGED, WIDTH_IN, key, short, text_in

# With more steps than this, marks for single steps run into one another.
MOST_MARKS = 60
VERDICT_MARKS: dict[bool | None, dict[str, Any]] = {
    True: {"label": "changed", "marker": "^", "color": CHANGED, "linestyle": ""},
    False: {
        "label": "no change",
        "marker": "o",
        "color": UNCHANGED,
        "markerfacecolor": "white",
        "linestyle": "",
    },
    None: {"label": "no verdict", "marker": "_", "color": MUTED, "linestyle": ""},
}
_THRESHOLD = {"color": INK, "linestyle": "--", "linewidth": 0.8}
# The palest yellow is left out: it is lost on paper.
_STEP_COLOURS = ListedColormap(colormaps["viridis"](np.linspace(0, 0.92, 256)))


class StepScale:
    """Steps lie in the order of the test, not by load: loads repeat, and an imported run may have none."""

    def __init__(self, names: Iterable[str]) -> None:
        self._places = {name: place for place, name in enumerate(names)}
        self._labels = [short(name) for name in self._places]
        self._colours = ScalarMappable(Normalize(-0.5, len(self) - 0.5), _STEP_COLOURS.resampled(len(self)))
        self.label_in = text_in(self._labels)
        # Room under an axis for the slanted names and its label.
        self.bottom_in = 0.45 + 0.72 * self.label_in

    def __len__(self) -> int:
        return len(self._places)

    def places(self, names: Iterable[str]) -> NDArray[np.int64]:
        return np.array([self._places[name] for name in names], np.int64)

    def colours(self, names: Iterable[str]) -> NDArray[np.float64]:
        return self._colours.to_rgba(self.places(names))

    def mark(self, axes: Axes, most: int = 20, labelled: bool = True) -> None:
        """Makes this the x axis."""
        ticks = thinned(len(self), most)
        axes.set_xlim(-0.5, len(self) - 0.5)
        if labelled:
            slant(axes, ticks, [self._labels[tick] for tick in ticks])
            axes.set_xlabel("Step")
        else:
            axes.set_xticks(ticks, [])

    def colour_bar(self, figure: Figure) -> None:
        """Needs a right margin of `label_in` and half an inch."""
        ticks = thinned(len(self), 9)
        bar = figure.colorbar(self._colours, bar_axes(figure, self.label_in, "Step"))
        bar.set_ticks(ticks, labels=[self._labels[tick] for tick in ticks])


def bar_axes(figure: Figure, label_in: float, title: str) -> Axes:
    """For a colour bar in the right margin, level with the top of the first panel."""
    first = figure.axes[0].get_position(original=True)
    height = min(first.y1 - figure.axes[-1].get_position(original=True).y0, 2.2 / figure.get_figheight())
    axes = figure.add_axes((1 - (label_in + 0.28) / WIDTH_IN, first.y1 - height, 0.1 / WIDTH_IN, height))
    axes.set_title(title, loc="left", size=7.5, weight="normal", pad=7)
    return axes


def slant(axes: Axes, ticks: Sequence[int], labels: Sequence[str]) -> None:
    axes.set_xticks(ticks, labels, rotation=45, ha="right", rotation_mode="anchor")
    axes.tick_params("x", pad=1.5)


def thinned(count: int, most: int) -> list[int]:
    """At most `most` evenly spaced indices, from the first."""
    return list(range(0, count, max(math.ceil(count / most), 1)))


def log_ticks(axis: Axis, most: int = 6) -> None:
    axis.set_major_locator(LogLocator(numticks=most))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def draw_scores(axes: Axes, places: ArrayLike, scores: Sequence[float | None]) -> dict[str, Any]:
    """Against the threshold, on a logarithmic axis. Gives the legend's entries."""
    places, values = np.asarray(places), np.maximum(np.array(scores, float), 0.01)
    axes.plot(places, values, color=MUTED, linewidth=0.6)
    axes.axhline(1, **_THRESHOLD)
    for alarm in (False, True):
        chosen = values > 1 if alarm else values <= 1
        size = 4.5 if len(places) <= MOST_MARKS else 2
        axes.plot(
            places[chosen], values[chosen], **VERDICT_MARKS[alarm], markersize=size, rasterized=size < 3
        )
    axes.set(yscale="log", ylim=(np.nanmin([0.15, *values]) / 1.5, np.nanmax([7, *values]) * 1.5))
    axes.set_ylabel("Score")
    log_ticks(axes.yaxis)
    return verdict_keys([True, False]) | {"threshold": key(**_THRESHOLD)}


def verdict_keys(alarms: Iterable[bool | None]) -> dict[str, Any]:
    return {VERDICT_MARKS[alarm]["label"]: key(**VERDICT_MARKS[alarm], markersize=4.5) for alarm in alarms}


def envelope(x: ArrayLike, y: ArrayLike, columns: int = 400) -> tuple[NDArray[Any], NDArray[Any]]:
    """The lowest and highest value in each column of the picture, so that no peak is lost."""
    x, y = np.asarray(x), np.asarray(y, float)
    if len(x) <= 2 * columns:
        return x, y
    starts = np.linspace(0, len(x), columns, endpoint=False).astype(int)
    extremes = np.column_stack([np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)])
    return np.repeat(x[starts], 2), extremes.ravel()
