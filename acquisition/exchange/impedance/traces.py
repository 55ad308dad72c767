"""ASCII saves of the 4294A and 4395A, whose headings do not say what their columns hold."""

import re

import numpy as np

from ...errors import InputError
from ..tables import Table, interruption
from .columns import Hints
from .conversion import NAME_THEM, Values
from .sweeps import FileSweep, is_monotonic, make_sweep, sweeps_in
from .vocabulary import parse_heading

# Words of the 4294A's MEASURE PARAMETER line, for its displayed traces.
_TRACE_WORDS = {
    r"imp\w* mag\w*|\|z\|": "|Z|",
    r"adm\w* mag\w*|\|y\|": "|Y|",
    r"phase|theta": "phase",
    r"resistance|real|rs?": "R",
    r"reactance|imag\w*|x": "X",
    r"conductance|g": "G",
    r"susceptance|b": "B",
    r"cp|cs|lp|ls|rp|d|q": None,
}
_IS_IMPEDANCE = re.compile(r"imp|adm|\|[zy]\||resist|react|conduct|suscept|\b[clr][ps]\b", re.IGNORECASE)


def header_text(tables: list[Table]) -> str:
    return "\n".join(" ".join(row).strip() for table in tables for row in table.header)


def has_traces(tables: list[Table]) -> bool:
    headings = " ".join(tables[0].header[-1]) if tables[0].header else ""
    return bool(re.search(r"frequency\s+data (trace )?real\s+data (trace )?imag", headings, re.IGNORECASE))


def read_traces(tables: list[Table], hints: Hints) -> list[FileSweep]:
    saves = _saves(tables)
    if hints.columns:
        return [sweep for blocks in saves for sweep in sweeps_in(blocks[:1], hints)]
    model = re.search(r"\b439[56][AB]\b", header_text(tables[:1]), re.IGNORECASE)
    return [_sweep(blocks, model[0].upper() if model else "4294A") for blocks in saves]


def _saves(tables: list[Table]) -> list[list[Table]]:
    """The blocks of each sweep: traces A and B of a 4294A, or one or both channels of a 4395A."""
    saves: list[dict[str, list[Table]]] = []
    pieces: list[Table] = []
    for table in tables:
        names = re.findall(r"(?:TRACE|CHANNEL): *([AB12])\b", header_text([table]).upper())
        if names or not saves:
            name, pieces = "".join(names), [table]
            if not saves or name in saves[-1]:
                saves.append({})
            saves[-1][name] = pieces
        elif table.is_like(pieces[0]) and table.repeats_header_of(tables[0]):
            pieces.append(table)
        else:
            raise interruption(pieces[-1], table)
    return [[Table.stacked(pieces) for pieces in save.values()] for save in saves]


def _sweep(blocks: list[Table], model: str) -> FileSweep:
    first = blocks[0]
    frequency_hz = first.numbers(0)
    if len(first.values) < 3 or not is_monotonic(frequency_hz):
        raise InputError("its rows are not a sweep over frequency. Copy the file again.")
    if re.search(r"SWEEP TYPE:.*(OSC|BIAS|LEVEL|POWER)", header_text([first]), re.IGNORECASE):
        raise InputError("it sweeps the level or the bias, not the frequency. Leave it out.")
    if any(len(block.values) < 3 or not np.array_equal(block.numbers(0), frequency_hz) for block in blocks):
        raise InputError(
            "its two traces have different frequencies, so the file is cut or damaged. Copy it again."
        )
    if model == "4294A" and (data := _parts(first, "data")):
        # The data array is R and X, whatever the screen shows.
        given = dict(zip("RX", data, strict=True))
        return make_sweep(frequency_hz, given, "4294A data array: frequency in Hz, R in ohm, X in ohm")
    given = _displayed(blocks, model)
    return make_sweep(frequency_hz, given, f"{model} traces: frequency in Hz, {' and '.join(given)}")


def _parts(block: Table, array: str) -> tuple[Values, Values] | None:
    """The real and imaginary columns of the array "data" or "data trace", if it was saved."""
    headings = re.findall(r"(\w+(?: trace)?) real", " ".join(block.header[-1]).lower())
    if array not in headings or len(block.values) < 2 * len(headings) + 1:
        return None
    column = 1 + 2 * headings.index(array)
    return block.numbers(column), block.numbers(column + 1)


def _displayed(blocks: list[Table], model: str) -> dict[str, Values]:
    traces = [parts for block in blocks if (parts := _parts(block, "data trace"))]
    if len(traces) < len(blocks):
        raise InputError(f"it does not say what its data array holds. Save the data trace. Or: {NAME_THEM}")
    # A 4294A names both traces at the top, and a 4395A each above its own channel.
    parameters = re.findall(r"MEASURE (?:PARAMETER|TYPE):(.*)", header_text(blocks), re.IGNORECASE)
    parameter = " ".join(" ".join(parameters).split())
    if re.search("comp", parameter, re.IGNORECASE):
        is_admittance = re.match(r"\W*(complex )?(adm|y)", parameter, re.IGNORECASE)
        return dict(zip("GB" if is_admittance else "RX", traces[0], strict=True))
    names = _trace_quantities(parameter)
    if len(names) == 2 and len(traces) == 1:
        raise InputError("trace B is missing, so the file is cut. Copy it again.")
    # A 4395A also measures ratios and reflections, such as A/R, B or S11.
    if len(names) != len(traces) or (model != "4294A" and not _IS_IMPEDANCE.search(parameter)):
        raise InputError(
            f"its MEASURE PARAMETER {parameter!r} is not understood as an impedance. Save |Z| and phase, "
            f"or R and X. Or: {NAME_THEM}"
        )
    given = {name: real for name, (real, _) in zip(names, traces, strict=True)}
    if "phase" in given and "RAD" in parameter.upper():
        given["phase"] = np.degrees(given["phase"])
    return given


def _trace_quantities(parameter: str) -> list[str]:
    found: list[tuple[int, str]] = []
    for pattern, name in _TRACE_WORDS.items():
        for match in re.finditer(rf"(?<!\w)({pattern})(?!\w)", parameter, re.IGNORECASE):
            found.append((match.start(), name or parse_heading(match[0]).quantity or ""))
    names = list(dict.fromkeys(name for _, name in sorted(found)))
    if "adm" in parameter.lower():
        return [{"R": "G", "X": "B"}.get(name, name) for name in names]
    return names
