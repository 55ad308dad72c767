"""A list of loads as people type it: "10 20 35 50", "10, 20, 35 kN", "2,5; 5; 7,5"."""

import math
import re
from collections.abc import Iterable
from itertools import pairwise

from ..errors import InputError
from ..forces import newtons_in

MAX_TYPED_LOADS = 200
# A comma between two digits is dealt with apart.
_SEPARATOR = re.compile(r"(?:[\s;]|,(?!\d)|(?<!\d),|\band\b)+")
_LOAD = re.compile(r"([+-]?(?:\d+(?:[.,]\d*)?|\.\d+))?([^\W\d_]*)")
# 1,250 and 1.250, and digits set in groups by a narrow space or an apostrophe. No test goes from 1 or 2 kN
# to hundreds in one step, so there a plain space sets off thousands too.
_THOUSANDS = re.compile(
    r"(?<![\d.,])([1-9]\d{0,2}(,\d{3}(?![\d,])|\.\d{3},\d|(\.\d\d0|[\xa0\u2009\u202f'’]\d{3})(?!\d))"
    r"|[12] \d{3}(?!\d))"
)
# Nor from tens of newtons or pounds to hundreds.
_THOUSANDS_OF_SMALL_UNITS = re.compile(r"(?<![\d.,])[1-9]\d? \d{3}(?!\d)")
_HOW = "Type them like this: 10 20 35.5"


def parse_loads_kn(text: str) -> list[float]:
    """The loads in `text`, in kN unless it gives a unit. Raises InputError if it has two readings."""
    text = text.replace("−", "-").strip()
    pairs = []
    for word in _words(text):
        found = _LOAD.fullmatch(word)
        if not found or not (found[1] or (pairs and not pairs[-1][1])):
            raise InputError(f"{word[:40]!r} is not a load. {_HOW}")
        if re.match(r"[+-]?0\d", word):
            raise InputError(f"Is {word[:40]} part of the load before it? Write no separator in thousands.")
        pairs.append((found[1] or pairs.pop()[0], found[2]))
    if len(pairs) > MAX_TYPED_LOADS:
        raise InputError(f"At most {MAX_TYPED_LOADS} loads can be typed here, not {len(pairs)}.")
    units = {unit for _, unit in pairs if unit}
    if unknown := sorted(unit for unit in units if not newtons_in(unit)):
        raise InputError(
            f"{unknown[0][:40]!r} is not a unit of force. Give loads in kN, N, MN, kgf, lbf or kip."
        )
    scales = {newtons_in(unit) for unit in units}
    is_shared = len(scales) == 1 and (pairs[-1][1] or scales == {1e3})
    if units and not (is_shared or all(unit for _, unit in pairs)):
        raise InputError("Give each load its unit, or one unit after the last.")
    shared_unit = min(units, default="kN")
    if min(filter(None, scales), default=1e3) < 1e3 and (found := _THOUSANDS_OF_SMALL_UNITS.search(text)):
        raise InputError(f"{found[0]} can be read in two ways. Type them like this: 12; 500; 12500")
    return [_in_kn(number, unit or shared_unit) for number, unit in pairs]


def loads_text(loads_kn: Iterable[float]) -> str:
    """As `parse_loads_kn` reads it."""
    numbers = [f"{load_kn:.9f}".rstrip("0").rstrip(".") for load_kn in loads_kn]
    return ("; " if _THOUSANDS.search(" ".join(numbers)) else " ").join(numbers)


def _words(text: str) -> list[str]:
    if found := _THOUSANDS.search(text):
        raise InputError(f"{found[0]} can be read in two ways. Type them like this: 1.25; 250; 1250")
    words = [word for word in _SEPARATOR.split(text) if word]
    with_commas = [word for word in words if "," in word]
    if not with_commas:
        return words
    if sum(word[0] in "+-.0123456789" for word in words) == 1:
        return [*_comma_list(words[0]), *words[1:]]
    # "2,5 5 7,5" has decimal commas, but in "10, 20,35" or "2.5 5,10" a space may have been forgotten.
    has_other_commas = re.search(r"(?<!\d),|,(?!\d)", text) and any("," not in word for word in words)
    if has_other_commas or re.search(r"\.\d", text) or any(word.count(",") > 1 for word in with_commas):
        raise InputError(f"{with_commas[0][:40]} could be one load or several. {_HOW}")
    return words


def _comma_list(word: str) -> list[str]:
    """Commas with no spaces part the loads if these have points, or are three or more and rise."""
    if re.fullmatch(r"[+-]?0,\d+\D*", word):
        return [word]
    parts = word.split(",")
    sizes = [float(digits[0]) if (digits := re.search(r"\d+", part)) else 0 for part in parts]
    if "." not in word and (len(parts) < 3 or any(before >= after for before, after in pairwise(sizes))):
        raise InputError(f"In {word[:40]} a comma could part two loads or begin decimals. {_HOW}")
    return parts


def _in_kn(number: str, unit: str) -> float:
    load_kn = float(number.replace(",", ".")) * ((newtons_in(unit) or 0) / 1e3)
    if not math.isfinite(load_kn):
        raise InputError(f"{number[:40]} is too large for a load.")
    # To a millinewton, which hides the rounding of a conversion.
    return round(load_kn, 6)
