"""One-port Touchstone files, parsed by scikit-rf."""

import io
import re
from pathlib import Path

import numpy as np

from ...errors import InputError
from ..files import library_errors
from ..tables import Dialect, read_table_text, refuse_cut_number
from .sweeps import FileSweep, is_monotonic, make_sweep

TOUCHSTONE_SUFFIX = re.compile(r"\.([syz]\d+p|ts)", re.IGNORECASE)
_OPTION_LINE = re.compile(
    r"^[ \t]*#[ \t]*((?:(?:[KMG]?HZ|[SYZ]|MA|DB|RI|R[ \t]+[\d.,]+(?:E[+-]?\d+)?)\b[ \t]*)*)(?:!.*)?\r?$",
    re.IGNORECASE | re.MULTILINE,
)
_ONE_PORT = "it is not a one-port Touchstone file. Save the patch's port alone, as .s1p."
_VALUES_A_POINT = 3


def has_option_line(header: str) -> bool:
    """Whether a file of another ending is Touchstone. One word after a # may be any comment."""
    return any(len(match[1].split()) > 1 for match in _OPTION_LINE.finditer(header))


def read_touchstone(path: Path) -> list[FileSweep]:
    """Empty if the file has no option line, and so is some other table."""
    from skrf.io import Touchstone

    text = read_table_text(path)
    if not (match := max(_OPTION_LINE.finditer(text), key=lambda match: len(match[1]), default=None)):
        return []
    if re.fullmatch(r"\.[syz](?!1p)\d+p", path.suffix, re.IGNORECASE):
        raise InputError(_ONE_PORT)
    refuse_cut_number(text, Dialect(" "))
    stream = io.StringIO(_standard_form(text, match))
    stream.name = "patch.s1p"
    with library_errors("Touchstone"), np.errstate(all="ignore"):
        file = Touchstone(stream)
    if file.rank != 1:
        raise InputError(_ONE_PORT)
    if file.frequency_nb not in (None, len(file.f)):
        raise InputError(
            f"it declares {file.frequency_nb} points but has {len(file.f)}, so it is cut or was edited. "
            "Copy it again."
        )
    if not is_monotonic(file.f):
        raise InputError("its frequencies are missing or out of order, so it is damaged. Copy it again.")
    value, reference_ohm = file.s_flat[:, 0], complex(np.asarray(file.z0).flat[0]).real
    # Version 1 writes Y and Z relative to the reference; version 2 writes them as they are. scikit-rf's own
    # conversion scales Y like Z, so it is not used.
    level_ohm = reference_ohm if file.version.startswith("1") else 1.0
    kind = str(file.parameter).upper()
    with np.errstate(all="ignore"):
        impedance_ohm = {
            "S": reference_ohm * (1 + value) / (1 - value),
            "Z": value * level_ohm,
            "Y": level_ohm / value,
        }[kind]
    unit = str(file.frequency_unit)[:-2].upper().replace("K", "k")
    reading = f"Touchstone {kind} as {str(file.format).upper()}, frequency in {unit}Hz, {reference_ohm:g} ohm"
    return [make_sweep(file.f, {"R": impedance_ohm.real, "X": impedance_ohm.imag}, reading)]


def _standard_form(text: str, option_line: re.Match[str]) -> str:
    """As scikit-rf needs it: no titles, decimal points, the options in order, and a line for each point."""
    above, below = (
        [line.partition("!")[0].strip() for line in part.split("\n")]
        for part in (text[: option_line.start()], text[option_line.start() :])
    )
    has_points = any("." in line for line in below if line[:1] not in "#[")
    marks = str.maketrans(",;−", "  -" if has_points else ". -")
    lines = [line for line in above if line.lower().startswith("[version]")]
    lines.append(_ordered_options(option_line[1]))
    point: list[str] = []
    for number, line in enumerate((line.translate(marks) for line in below), len(above)):
        if line[:1] in "#[" or lines[-1].upper() == "[REFERENCE]":
            lines += [line] if line else []
        elif len(point := _continued(point, line, number)) == _VALUES_A_POINT:
            lines.append(" ".join(point))
            point = []
    if point:
        raise InputError("its last point is incomplete, so it is cut. Copy it again.")
    return "\n".join(lines)


def _continued(point: list[str], line: str, number: int) -> list[str]:
    """A point may go on in the next line, but each starts on a line of its own."""
    cells = line.split()
    if any(Dialect().number(cell) is None for cell in cells):
        raise InputError(f"line {number}: {line[:60]!r} is not a row of numbers. Correct or delete it.")
    if len(cells) > 2 * _VALUES_A_POINT:
        raise InputError(_ONE_PORT)
    if len(point) + len(cells) > _VALUES_A_POINT:
        raise InputError(f"line {number} or the one before it has too few or too many values. Correct it.")
    return point + cells


def _ordered_options(options: str) -> str:
    """The format allows any order, and has these defaults."""
    defaults = {r"\b[KMG]?HZ": "GHZ", r"\b[SYZ]\b": "S", "MA|DB|RI": "MA", r"\bR\s+\S+": "R 50"}
    found = (
        match[0] if (match := re.search(pattern, options.upper().replace(",", "."))) else default
        for pattern, default in defaults.items()
    )
    return f"# {' '.join(found)}"
