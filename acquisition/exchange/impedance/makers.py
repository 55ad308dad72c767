"""The two layouts whose headings do not say what their columns hold."""

import re
from itertools import pairwise

import numpy as np

from ...errors import InputError
from ..tables import Table, interruption
from .sweeps import FileSweep, make_sweep
from .vocabulary import parse_heading, unit_scale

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


def header_text(tables: list[Table]) -> str:
    return "\n".join(" ".join(row).strip() for table in tables for row in table.header)


def is_4294a(tables: list[Table]) -> bool:
    headings = " ".join(tables[0].header[-1]) if tables[0].header else ""
    return bool(re.search(r"frequency\s+data (trace )?real\s+data (trace )?imag", headings, re.IGNORECASE))


def read_4294a(tables: list[Table]) -> list[FileSweep]:
    traces: list[list[Table]] = []
    for table in tables:
        text = header_text([table])
        if not traces or re.search(r"TRACE: *[AB]", text, re.IGNORECASE):
            traces.append([table])
        elif table.is_like(traces[-1][0]) and table.repeats_header_of(tables[0]):
            traces[-1].append(table)
        else:
            raise interruption(traces[-1][-1], table)
    blocks = [Table.stacked(pieces) for pieces in traces]
    return [_4294a_sweep(blocks[start : start + 2]) for start in range(0, len(blocks), 2)]


def _4294a_sweep(blocks: list[Table]) -> FileSweep:
    text = header_text(blocks[:1])
    first = blocks[0]
    frequency_hz = first.numbers(0)
    if len(first.values) < 3 or not _is_monotonic(frequency_hz):
        raise InputError("its rows are not a sweep over frequency. Copy the file again.")
    if re.search(r"SWEEP TYPE:.*(OSC|BIAS|LEVEL)", text, re.IGNORECASE):
        raise InputError("it sweeps the level or the bias, not the frequency. Leave it out.")
    if any(len(block.values) < 3 or not np.array_equal(block.numbers(0), frequency_hz) for block in blocks):
        raise InputError(
            "traces A and B have different frequencies, so the file is cut or damaged. Copy it again."
        )
    if not re.search("trace real", text, re.IGNORECASE):
        # The data array is R and X, whatever the screen shows.
        given = {"R": first.numbers(1), "X": first.numbers(2)}
        return make_sweep(frequency_hz, given, "4294A data array: frequency in Hz, R in ohm, X in ohm")
    match = re.search(r"MEASURE PARAMETER:(.*)", text, re.IGNORECASE)
    parameter = match[1].strip() if match else ""
    if re.search("comp", parameter, re.IGNORECASE):
        names = ["G", "B"] if re.match(r"\W*(complex )?(adm|y)", parameter, re.IGNORECASE) else ["R", "X"]
        given = dict(zip(names, (first.numbers(1), first.numbers(2)), strict=True))
    else:
        names = _trace_quantities(parameter)
        if len(names) != 2:
            raise InputError(
                f"its MEASURE PARAMETER {parameter!r} is not understood. "
                "Save the data array instead of the traces."
            )
        if len(blocks) < 2:
            raise InputError("trace B is missing, so the file is cut. Copy it again.")
        given = {name: block.numbers(1) for name, block in zip(names, blocks, strict=True)}
        if "phase" in given and "RAD" in parameter.upper():
            given["phase"] = np.degrees(given["phase"])
    return make_sweep(frequency_hz, given, f"4294A traces: frequency in Hz, {' and '.join(names)}")


def _trace_quantities(parameter: str) -> list[str]:
    found: list[tuple[int, str]] = []
    for pattern, name in _TRACE_WORDS.items():
        for match in re.finditer(rf"(?<!\w)({pattern})(?!\w)", parameter, re.IGNORECASE):
            found.append((match.start(), name or parse_heading(match[0]).quantity or ""))
    names = list(dict.fromkeys(name for _, name in sorted(found)))
    if "adm" in parameter.lower():
        return [{"R": "G", "X": "B"}.get(name, name) for name in names]
    return names


def _is_monotonic(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return len(steps) > 0 and bool((steps > 0).all() or (steps < 0).all())


def touchstone_options(tables: list[Table]) -> list[str] | None:
    pattern = r"^# *((?:(?:[KMG]?HZ|[SYZ]|MA|DB|RI|R +[\d.]+(?:E[+-]?\d+)?)\b *){2,})(?:!.*)?$"
    match = re.search(pattern, header_text(tables[:1]).upper(), re.MULTILINE)
    return match[1].split() if match else None


def read_touchstone(tables: list[Table], options: list[str]) -> list[FileSweep]:
    """One port. The defaults of the format are GHz, S, MA and 50 ohms."""
    for before, after in pairwise(tables):
        if not after.repeats_header_of(tables[0]):
            raise interruption(before, after)
    columns = tables[0].numeric_columns
    if len(columns) != 3 or len({len(table.values) for table in tables}) > 1:
        raise InputError("it is not a one-port Touchstone file. Save the patch's port alone, as .s1p.")
    table = Table.stacked(tables)
    frequency, first, second = (table.numbers(index) for index in columns)
    if not _is_monotonic(frequency):
        raise InputError("its frequencies are out of order, so the file is damaged. Copy it again.")
    unit = next((word for word in options if word.endswith("HZ")), "GHZ")
    kind = next((word for word in options if word in ("S", "Y", "Z")), "S")
    form = next((word for word in options if word in ("MA", "DB", "RI")), "MA")
    reference_ohm = (
        table.dialect.number(options[options.index("R") + 1]) if "R" in options else None
    ) or 50.0
    # Version 1 writes Y and Z relative to the reference; version 2 writes them as they are.
    level_ohm = 1.0 if "[VERSION]" in header_text(tables).upper() else reference_ohm
    with np.errstate(all="ignore"):
        size = 10 ** (first / 20) if form == "DB" else first
        value = first + 1j * second if form == "RI" else size * np.exp(1j * np.radians(second))
        by_kind = {
            "S": reference_ohm * (1 + value) / (1 - value),
            "Z": value * level_ohm,
            "Y": level_ohm / value,
        }
    given = {"R": by_kind[kind].real, "X": by_kind[kind].imag}
    reading = (
        f"Touchstone {kind} as {form}, frequency in {unit[:-2].replace('K', 'k')}Hz, {reference_ohm:g} ohm"
    )
    return [make_sweep(frequency * (unit_scale(unit, "Hz") or 1.0), given, reading)]
