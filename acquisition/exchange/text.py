"""Text files in whichever encoding they were saved."""

from pathlib import Path

from charset_normalizer import from_path

from ..errors import InputError


def read_text(path: Path | str) -> str:
    match = from_path(path, preemptive_behaviour=False).best()
    if match is None:
        raise InputError(f"{path} is not a text file. Save it as text in UTF-8 and try again.")
    return str(match)
