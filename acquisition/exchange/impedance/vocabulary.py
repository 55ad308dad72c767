"""What the headings of impedance tables mean."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from ..headings import bracketed, unit_candidates

_REAL, _IMAGINARY = (
    r"re|real|realteil|r[eé]elle",
    r"im|imag|imaginary|imagin[aá]ria|imaginär(?:teil)?|imaginaire",
)
_Z, _Y = r"z|imped\w+", r"y|admit\w+"
_SIZE = r"abs|mag|magn|magnitude|mod|modul\w+|betrag|amplitude"
_ANGLE = r"theta|th|θ|ϑ|phase\w*|fase|phas|ph|phi|φ|ϕ|phz|angle|ang|arg|winkel"


def _of(part: str, whole: str) -> str:
    return rf"({part})( part)?( of)? ?({whole})|({whole}) ?({part})( part)?"


# Quantity: (the dimension of its unit, its spellings). The first match counts.
_QUANTITIES = {
    "frequency": ("Hz", r"freq\w*|fr[eé][cq]u\w+"),
    "admittance phase": ("deg", _of(_ANGLE, _Y)),
    "impedance phase": ("deg", _of(_ANGLE, _Z)),
    "phase": ("deg", rf"phase angle|{_ANGLE}"),
    "Rp": ("ohm", r"rp|parallel resistance"),
    # ZView writes Z'(a) and Z''(b).
    "X": ("ohm", rf"{_of(_IMAGINARY, _Z)}|z ?(''|\"|″)(?-i: b)?|zi|reactance|j?x|xs"),
    "R": ("ohm", rf"{_of(_REAL, _Z)}|z ?['\u2032](?-i: a)?|zr|resistance|esr|rs?"),
    "B": ("S", rf"{_of(_IMAGINARY, _Y)}|y ?(''|\"|″)|susceptance|bp?"),
    "G": ("S", rf"{_of(_REAL, _Y)}|y ?['\u2032]|conductance|gp?"),
    "|Z|": ("ohm", rf"{_of(_SIZE, _Z)}|{_Z}"),
    "|Y|": ("S", rf"{_of(_SIZE, _Y)}|{_Y}"),
    "Cp": ("F", r"cp"),
    "Cs": ("F", r"cs"),
    "Lp": ("H", r"lp"),
    "Ls": ("H", r"ls"),
    "D": ("", r"tan ?(delta|δ|d)|dissipation( factor)?|loss tangent|d"),
    "Q": ("", r"q"),
    # These say which part, and leave it to the unit to say of what.
    "real": ("", rf"({_REAL})( part)?"),
    "imaginary": ("", rf"({_IMAGINARY})( part)?"),
    "magnitude": ("", _SIZE),
}
_SPELLINGS = {
    name: re.compile(rf"(?<![^\W\d])({spellings})(?![^\W\d])", re.IGNORECASE)
    for name, (_, spellings) in _QUANTITIES.items()
}
_PARTS = {"|Z|": ("R", "X", "real", "imaginary", "phase"), "|Y|": ("G", "B", "real", "imaginary", "phase")}
# Statistics, logarithms, scaled copies and memory traces are not the measurement.
_DERIVED = re.compile(
    r"\b(log\d*|ln|std\w*|sd|err|error|(?<!tan )delta|mem|memory)\b|\s[x×*] ?10", re.IGNORECASE
)
_BY_UNIT = {
    ("real", "ohm"): "R",
    ("real", "S"): "G",
    ("imaginary", "ohm"): "X",
    ("imaginary", "S"): "B",
    ("magnitude", "ohm"): "|Z|",
    ("magnitude", "S"): "|Y|",
}
_PREFIXES = {"": 1.0, "k": 1e3, "K": 1e3, "m": 1e-3, "M": 1e6, "u": 1e-6, "U": 1e-6, "n": 1e-9, "p": 1e-12}
# Symbols lose their shape between encodings, so anything outside ASCII stands for the expected one.
_SYMBOL = r"[^\x00-\x7f][^\x00-\x7f]?|\?"
_UNITS = {
    "Hz": r"([kmg]?) ?(?:hz|hertz)",
    "ohm": rf"([km]?) ?(?:ohms?|o|w|{_SYMBOL})",
    "S": rf"([mun]?|{_SYMBOL})(?:s|siemens|mhos?|1/ohm)",
    "F": rf"([munp]?|{_SYMBOL})(?:f|farads?)",
    "H": rf"([mun]?|{_SYMBOL})(?:h|henry)",
    "deg": rf"()(?:deg\w*\.?|grad|rad\w*|'|{_SYMBOL})",
}


@dataclass(frozen=True)
class Heading:
    quantity: str | None = None
    # Times this gives Hz, ohms, siemens, farads, henries or degrees. None where no unit is stated.
    scale: float | None = None
    unit: str = ""
    sign: int = 1
    # The rest of the heading, such as the name of a state.
    label: str = ""
    # Only a letter among other words names the quantity.
    is_doubtful: bool = False


def dimension_of(quantity: str) -> str:
    return _QUANTITIES[quantity][0]


def unit_scale(unit: str, dimension: str) -> float | None:
    match = re.fullmatch(_UNITS.get(dimension, "(?!)"), unit, re.IGNORECASE)
    if not match:
        return None
    prefix = match[1]
    if dimension == "Hz":
        return {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}[prefix.lower()]
    if dimension == "deg":
        return 180 / math.pi if unit.lower().startswith("rad") else 1.0
    if dimension != "ohm":
        prefix = prefix.lower()
    return _PREFIXES.get(prefix, 1e-6)


@lru_cache(4096)
def is_unit(text: str) -> bool:
    text = text.strip("()[]{} ")
    return any(unit_scale(text, dimension) for dimension in ("Hz", "ohm", "S", "deg")) or text.lower() == "db"


@lru_cache(4096)
def parse_heading(text: str) -> Heading:
    for rest, unit in unit_candidates(text):
        quantity, sign, label = _quantity(rest)
        for dimension in _UNITS:
            named = _BY_UNIT.get((quantity or "", dimension), quantity)
            scale = unit_scale(unit, dimension)
            if scale and named and dimension_of(named) == dimension:
                return Heading(named, scale, unit, sign, label)
        if scale := unit_scale(unit, "Hz"):
            return Heading("frequency", scale, unit) if _is_plain_frequency(rest) else Heading(label=text)
        angle = {"": "phase", "z": "impedance phase", "y": "admittance phase"}.get(rest.lower())
        if angle and re.fullmatch(r"deg\w*|rad\w*|°", unit, re.IGNORECASE):
            return Heading(angle, unit_scale(unit, "deg"), unit)
    quantity, sign, label = _quantity(text)
    strange = [unit for unit in bracketed(text) if unit and unit in label]
    is_doubtful = bool(label) and len(text) - len(label) <= 2
    return Heading(
        quantity, None, strange[0] if strange else "", sign, label if quantity else text, is_doubtful
    )


def _is_plain_frequency(rest: str) -> bool:
    return rest.lower() in ("", "x", "stimulus", "sweep")


def _quantity(text: str) -> tuple[str | None, int, str]:
    """The quantity that the text names, its sign, and what is left of the text."""
    plain = " ".join(re.sub(r"[-_(){}\[\]|.:]+", " ", text).split())
    if re.fullmatch(r"f ?\d*", plain, re.IGNORECASE):
        return "frequency", 1, ""
    matches = {name: match for name, spelling in _SPELLINGS.items() if (match := spelling.search(plain))}
    if not matches or _DERIVED.search(plain):
        return None, 1, text
    # In "Beam B conductance" or "G state B", the fuller word counts, and then the earlier one.
    name = min(matches, key=lambda name: (-len(matches[name][0]), matches[name].start()))
    rest = _SPELLINGS[name].sub("", plain)
    # "Impedance R" is no magnitude.
    if part := next((part for part in _PARTS.get(name, ()) if _SPELLINGS[part].search(rest)), None):
        name, rest = part, _SPELLINGS[part].sub("", rest)
    words = re.sub(r"\b(data|trace( \d)?|minus|neg|parte|partie)\b", "", rest, flags=re.IGNORECASE).split()
    is_negated = re.match(r"[\s(\[]*([-−]|minus|neg(?![a-z]))", text, re.IGNORECASE)
    # Give the label back with its own punctuation, as in "6.5 kN".
    spelled = re.search(r"[\W_]+".join(map(re.escape, words)), text) if words else None
    return name, -1 if is_negated else 1, spelled[0] if spelled else " ".join(words)
