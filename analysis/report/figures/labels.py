"""Fits the operator's names, which may be of any length, into a figure."""

import unicodedata
from collections.abc import Iterable
from functools import cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

TICK_POINTS = 7
LINE_IN = 0.115
# Of a title, which is larger and bold.
TITLE_WIDENING = 1.25
# The browser may set the text in a wider font.
_SLACK = 1.06


def short(name: str, most_in: float = 0.9) -> str:
    """Keeps both ends, since names tend to differ at the end. SVG cannot hold control characters."""
    name = label = "".join(letter if letter.isprintable() else " " for letter in name)
    kept = min(len(name), 100)
    while kept > 2 and text_in([label]) > most_in:
        kept -= 1
        label = f"{name[: (kept + 1) // 2]}…{name[-(kept // 2) :]}"
    return label


def text_in(labels: Iterable[str]) -> float:
    """The length of the longest, as a tick label."""
    return max((sum(map(_letter_points, label)) for label in labels), default=0) * _SLACK / 72


@cache
def _letter_points(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return TICK_POINTS
    # Measured between two others, which adds its margins and gives a space a width.
    return _text_points(f"|{letter}|") - _text_points("||")


def _text_points(text: str) -> float:
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=TICK_POINTS), ismath=False)[0]
