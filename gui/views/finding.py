"""The finding in full: the story, each sensor's verdict, and all that was not judged."""

import html
from collections.abc import Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QTextEdit

from ...analysis.drawing.listings import Listing, note_sentences, sensor_listing, unjudged_sentences
from ...analysis.drawing.marks import LOOKS, Mark
from ..theme import Theme
from .frame import Frame
from .marks import colour_of
from .panel import Panel


class Document(QTextEdit):
    """Takes the markup of this module's functions, which escape all that they are given."""

    def __init__(self) -> None:
        super().__init__()
        self.setReadOnly(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._markup, self._row = "", 0

    def show_markup(self, *parts: str) -> None:
        markup, bar = "".join(parts), self.verticalScrollBar()
        if markup != self._markup and bar:
            self._markup, place = markup, bar.value()
            self.setHtml(markup)
            bar.setValue(place)

    def bring_into_view(self, row: int) -> None:
        """Only when it is another row, so that the operator may scroll away from it."""
        if row != self._row:
            self._row = row
            self.scrollToAnchor(f"row{row - 2}")


class FullFinding(Panel):
    def __init__(self) -> None:
        self.text = Document()
        super().__init__(self.text)

    def draw(self, frame: Frame) -> None:
        timeline, theme, verdict = frame.timeline, frame.theme, frame.timeline.step_verdict(frame.step)
        parts = [f"<p>{_cell(Mark.of(frame.finding.status), theme)}. {html.escape(frame.finding.text)}</p>"]
        if verdict:
            opening = f"<b>Step {html.escape(verdict.step)}:</b> {_cell(Mark.of(verdict.status), theme)}"
            parts.append(f"<p>{opening}. {html.escape(verdict.summary)}</p>")
        self.text.show_markup(
            *parts,
            table(sensor_listing(timeline, frame.step), theme),
            _list("Not judged", unjudged_sentences(timeline, frame.step)),
            _list("Notes", note_sentences(timeline, frame.step)),
        )
        self.describe("The test so far")


def table(listing: Listing, theme: Theme, chosen_row: int | None = None) -> str:
    def line(at: int, cells: Sequence[str | Mark], style: str) -> str:
        sides = ("right" if index in listing.numeric else "left" for index in range(len(cells)))
        border = f"border-bottom:1px solid {theme.border}"
        inner = (
            f"<td align={side} style='{border};{style}'><a name=row{at}></a>{_cell(cell, theme)}</td>"
            for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{''.join(inner)}</tr>"

    lines = [line(-1, listing.headings, f"color:{theme.muted}")]
    lines += [
        line(at + 1, cells, f"color:{theme.accent}" * (at == chosen_row))
        for at, cells in enumerate(listing.rows)
    ]
    opening = "<table width=100% cellpadding=3 style='border-collapse:collapse;margin:6px 0'>"
    return f"{opening}{''.join(lines)}</table>" if listing.rows else ""


def _cell(cell: str | Mark, theme: Theme) -> str:
    if isinstance(cell, str):
        return html.escape(cell)
    words = f"{LOOKS[cell].glyph} {LOOKS[cell].label}".replace(" ", "&nbsp;")
    return f"<b style='color:{colour_of(cell, theme)}'>{words}</b>"


def _list(title: str, sentences: Sequence[str]) -> str:
    lines = "".join(f"<br>{html.escape(sentence)}" for sentence in sentences)
    return f"<p><b>{title}</b>{lines}</p>" if sentences else ""
