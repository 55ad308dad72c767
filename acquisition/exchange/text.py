"""Text files as Windows, Excel and instruments save them."""

import re
from pathlib import Path
from typing import TextIO

from charset_normalizer import CharsetMatch, from_bytes

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_HEAD_BYTES = 2**20

# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA = r"'*[=+\-@\t\r]"


def read_text(path: Path | str) -> str:
    """The text of the file at `path`, in whichever of the usual encodings it was saved."""
    return str(_decoded(Path(path).read_bytes()) or "")


def open_text(path: Path) -> TextIO:
    """For a file too large to hold, in the encoding of its first lines. Line ends stay as they are."""
    with path.open("rb") as file:
        match = _decoded(file.read(_HEAD_BYTES).rpartition(b"\n")[0])
    encoding = match.encoding if match else "utf_8"
    return path.open(encoding="utf_8_sig" if encoding == "utf_8" else encoding, newline="\n")


def _decoded(data: bytes) -> CharsetMatch | None:
    """The first encoding that fits wins: statistics on a table's few words would misread some UTF-8."""
    return from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=10, preemptive_behaviour=False
    ).best()


def defused(text: str) -> str:
    """Text that no spreadsheet takes for a formula. `restored` undoes it."""
    return f"'{text}" if re.match(_FORMULA, text) else text


def restored(text: str) -> str:
    return text[1:] if re.match(f"'{_FORMULA}", text) else text
