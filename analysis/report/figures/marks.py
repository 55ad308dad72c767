"""Draws the marks of the statuses."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.path import Path
from numpy.typing import ArrayLike

from ...drawing.marks import LOOKS, TICK, Mark, Tone
from .canvas import MUTED, key

TONES: dict[Tone, str] = {
    "muted": MUTED,
    "good": "#0d7852",
    "partial": "#6741d9",
    "warning": "#925c00",
    "alarm": "#b3261e",
}
_SHAPES: dict[Mark, dict[str, Any]] = {
    Mark.CHANGED: {"marker": "^", "markeredgecolor": "white", "markeredgewidth": 0.4},
    Mark.CARRIED: {"marker": "^", "markerfacecolor": "white"},
    Mark.UNCONFIRMED: {"marker": "D", "markeredgecolor": "white", "markeredgewidth": 0.4},
    Mark.PARTIAL: {"marker": "o", "fillstyle": "left", "markerfacecoloralt": "white"},
    Mark.UNCHANGED: {"marker": Path(TICK), "markerfacecolor": "none", "markeredgewidth": 1},
    Mark.NO_VERDICT: {"marker": "_", "markeredgewidth": 1.2},
    Mark.BASELINE: {"marker": "."},
    Mark.UNMEASURED: {"marker": "o", "markerfacecolor": "white"},
}
_MOST_VECTOR_MARKS = 300


def colour_of(mark: Mark) -> str:
    return TONES[LOOKS[mark].tone]


def style_of(mark: Mark, size: float) -> dict[str, Any]:
    # A triangle looks smaller than a diamond of the same size.
    size *= {Mark.CHANGED: 1.15, Mark.UNCONFIRMED: 0.85, Mark.UNCHANGED: 1.05}.get(mark, 0.9)
    return {"color": colour_of(mark), "linestyle": "", "markeredgewidth": 0.7, "markersize": size} | _SHAPES[
        mark
    ]


def draw_marks(axes: Axes, x: ArrayLike, y: ArrayLike, marks: ArrayLike, size: float = 5) -> set[Mark]:
    """Gives the kinds of mark that were drawn."""
    x, y, marks = np.asarray(x), np.asarray(y, float), np.asarray(marks)
    drawn = sorted(map(Mark, np.unique(marks[np.isfinite(y)])))
    for mark in drawn:
        chosen = marks == mark
        is_crowd = chosen.sum() > _MOST_VECTOR_MARKS
        axes.plot(x[chosen], y[chosen], **style_of(mark, size), label=LOOKS[mark].label, rasterized=is_crowd)
    return set(drawn)


def mark_keys(marks: Iterable[Mark]) -> dict[str, Artist]:
    present = set(marks)
    return {look.label: key(**style_of(mark, 5.5)) for mark, look in LOOKS.items() if mark in present}
