"""Reads a number as people type it: with a decimal comma, or with a unit after it."""

import math
import re

from .errors import InputError
from .readings import ReadingChannel, reading_kind

_NUMBER_AND_UNIT = re.compile(r"([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)\s*(.*)", re.I | re.ASCII)
# A comma before three digits may be a decimal mark, or may set off thousands.
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def typed_number(text: str, unit: str = "") -> float:
    """The value in `unit`. One typed in another unit is converted, or else refused with an InputError."""
    found = _NUMBER_AND_UNIT.fullmatch(" ".join(text.replace("\N{MINUS SIGN}", "-").split()))
    digits, typed_unit = found.groups() if found else ("nan", "")
    if _AMBIGUOUS.fullmatch(digits):
        raise InputError(
            f"{digits} could mean {digits.replace(',', '')} or {digits.replace(',', '.')}. Type one."
        )
    number = float(digits.replace(",", "."))
    is_unit = bool(unit) and not re.match(r"[\d.,+-]", typed_unit)
    # "21°" is in the degrees that were asked for.
    if is_unit and typed_unit not in ("", unit, "°" * unit.startswith("°")):
        number = _converted(number, typed_unit, unit)
    if not math.isfinite(number) or (typed_unit and not is_unit):
        raise InputError(f"{text!r} is not a number.")
    return number


def _converted(number: float, typed_unit: str, unit: str) -> float:
    typed, wanted = (ReadingChannel("", each, reading_kind("", each)) for each in (typed_unit, unit))
    standard, zero, one = typed.standard(number), wanted.standard(0), wanted.standard(1)
    if typed.kind == wanted.kind and standard is not None and zero is not None and one is not None:
        # Six digits are more than any gauge shows, and few enough to read back.
        return float(f"{(standard - zero) / (one - zero):.6g}")
    if typed_unit.casefold() != unit.casefold():
        raise InputError(f"{typed_unit!r} cannot be converted to {unit}. Type the value in {unit}.")
    return number
