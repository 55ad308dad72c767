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
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike, NDArray

from ...drawing.axes import BY_STEP, StepAxis, suited_axis
from ...thinning import envelope
from ...timeline import Timeline
from .canvas import WIDTH_IN, width_in
from .labels import short, text_in

# With more steps than this, marks for single steps run into one another.
MOST_MARKS = 60
# Longer names stand on end: aslant, they would reach into the panel to the left.
_LONGEST_SLANTED_IN = 0.5
# The palest yellow is left out: it is lost on paper.
_STEP_COLOURS = ListedColormap(colormaps["viridis"](np.linspace(0, 0.92, 256)))


class StepScale:
    """Steps lie in the order of the test, not by load: loads repeat, and an imported run may have none."""

    def __init__(self, names: Iterable[str], labels: Iterable[str] | None = None) -> None:
        self._places = {name: place for place, name in enumerate(names)}
        self._labels = [short(label) for label in labels or self._places]
        self._colours = ScalarMappable(Normalize(-0.5, len(self) - 0.5), _STEP_COLOURS.resampled(len(self)))
        self.label_in = text_in(self._labels)
        self.bottom_in = under_axis_in(self.label_in)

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
            name_ticks(axes, ticks, [self._labels[tick] for tick in ticks])
            axes.set_xlabel("Step")
        else:
            axes.set_xticks(ticks, [])

    def colour_bar(self, figure: Figure, gap_in: float = 0.2) -> None:
        """Needs a right margin of `gap_in`, `label_in` and 0.3 inch."""
        ticks = thinned(len(self), 9)
        bar = figure.colorbar(self._colours, bar_axes(figure, "Step", gap_in))
        bar.set_ticks(ticks, labels=[self._labels[tick] for tick in ticks])


class AxisScale:
    """The x axis that suits the test. Without a timeline it is the steps."""

    def __init__(self, step_names: Iterable[str], timeline: Timeline | None) -> None:
        self._steps = StepScale(step_names)
        axis = suited_axis(timeline.axes) if timeline else StepAxis.of_steps(len(self._steps))
        self._is_steps, self.places, self.label = axis.name == BY_STEP, axis.places, axis.label
        self.bottom_in = self._steps.bottom_in if self._is_steps else 0.5

    def places_of(self, names: Iterable[str]) -> NDArray[np.floating]:
        return self.places[self._steps.places(names)]

    def mark(self, axes: Axes, labelled: bool = True) -> None:
        if self._is_steps:
            self._steps.mark(axes, 9, labelled)
            return
        low, high = np.nanmin(self.places), np.nanmax(self.places)
        margin = 0.04 * (high - low)
        axes.set(xlim=(low - margin, high + margin), xlabel=self.label * labelled)
        axes.tick_params(labelbottom=labelled)
        axes.locator_params("x", nbins=6)


def bar_axes(figure: Figure, title: str, gap_in: float = 0.2) -> Axes:
    """For a colour bar to the right of the panels, level with their top."""
    box = Bbox.union([panel.get_position(original=True) for panel in figure.axes])
    height = min(box.height, 2.2 / figure.get_figheight())
    axes = figure.add_axes((box.x1 + gap_in / WIDTH_IN, box.y1 - height, 0.1 / WIDTH_IN, height))
    axes.set_title(title, loc="left", size=7.5, weight="normal", pad=7)
    return axes


def name_ticks(axes: Axes, ticks: Sequence[int], labels: Sequence[str]) -> None:
    """Level where the names have room, or else turned."""
    label_in = text_in(labels)
    if (label_in + 0.1) * len(labels) < width_in(axes):
        axes.set_xticks(ticks, labels)
    elif label_in <= _LONGEST_SLANTED_IN:
        axes.set_xticks(ticks, labels, rotation=45, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(ticks, labels, rotation=90, ha="right", va="center", rotation_mode="anchor")


def under_axis_in(label_in: float) -> float:
    """Room for names of this length and the axis's label."""
    return 0.3 + (label_in if label_in > _LONGEST_SLANTED_IN else 0.7 * label_in + 0.1)


def thinned(count: int, most: int) -> list[int]:
    """At most `most` evenly spaced indices, from the first."""
    return list(range(0, count, max(math.ceil(count / most), 1)))


def log_ticks(axis: Axis, most: int = 6, style: str = "g") -> None:
    low, high = sorted(axis.get_view_interval())
    multiples = (1, 2, 5) if high < 30 * low else (1, 3) if high < 200 * low else (1,)
    axis.set_major_locator(LogLocator(subs=multiples, numticks=most))
    axis.set_major_formatter(FuncFormatter(lambda value, _: format(value, style)))
    axis.set_minor_locator(NullLocator())


def draw_trend(axes: Axes, places: ArrayLike, values: ArrayLike, **style: Any) -> Line2D:
    """A value from step to step. A long run's line has a marker only here and there."""
    x, y = envelope(places, values, 200)
    return axes.plot(x, y, **style, markevery=1 if len(x) <= MOST_MARKS else len(x) // 8)[0]
