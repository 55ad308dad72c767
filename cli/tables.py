"""Tables as plain text, which a terminal of any width neither cuts short nor reads as markup."""

import sys
from collections.abc import Collection, Sequence


def text_table(
    title: str,
    headings: Sequence[str],
    rows: Sequence[Sequence[object]],
    most_rows: int = sys.maxsize,
    left: Collection[int] = (0,),
) -> str:
    """The columns in `left` hold words; the others are set to the right. No rows give no text.

    A table longer than `most_rows` keeps its start and its end.
    """
    if not rows:
        return ""
    if len(rows) > most_rows:
        rows = [*rows[: most_rows // 4], ["..."] * len(headings), *rows[-most_rows // 2 :]]
    cells = [[str(cell) for cell in row] for row in (headings, *rows)]
    styles = [
        f"{'<' if index in left else '>'}{max(map(len, column))}"
        for index, column in enumerate(zip(*cells, strict=True))
    ]
    return "\n".join([title, *("  ".join(map(format, row, styles)).rstrip() for row in cells)])


def number(value: float | None, style: str = ".2f") -> str:
    return "-" if value is None else format(value, style)
