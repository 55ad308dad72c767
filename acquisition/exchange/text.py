"""Text files as Windows, Excel and instruments save them."""

from pathlib import Path

from charset_normalizer import from_path

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


def read_text(path: Path | str) -> str:
    """The first encoding that fits wins: statistics on a table's few words would misread some UTF-8."""
    matches = from_path(
        path, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=10, preemptive_behaviour=False
    )
    return str(matches.best() or "")
