"""`loadstep classify`: train, evaluate or apply the vibration state classifier."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.table import Table

    from ..analysis.vibration import Confusion


class Features(StrEnum):
    spectrum = "spectrum"
    samples = "samples"


def plain_table(title: str, headings: Sequence[str]) -> "Table":
    """Names on the left, numbers on the right."""
    from rich.box import SIMPLE_HEAD
    from rich.table import Table

    table = Table(
        title=title, title_justify="left", box=SIMPLE_HEAD, min_width=len(title), collapse_padding=True
    )
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="right" if index else "left", overflow="fold")
    return table


def confusion_table(confusion: "Confusion", title: str) -> "Table":
    table = plain_table(f"{title}: true state by predicted state", ["", *confusion.states, "Recall"])
    for state, counts, recall in zip(confusion.states, confusion.counts, confusion.recall, strict=True):
        table.add_row(state, *map(str, counts), _percent(recall))
    table.add_row("Precision", *map(_percent, confusion.precision), "")
    return table


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.2f} %"
