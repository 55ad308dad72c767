"""Units of time histories."""

import re

STANDARD_GRAVITY_M_S2 = 9.80665
# A symbol that went through the wrong encoding is still recognised by its place.
_SYMBOL = r"[^\x00-\x7f]{1,2}"
_PER_SECOND_SQUARED = rf"(/(s|sec)(\^?2|\*\*2|/s|/sec|s|{_SYMBOL})|[.*·_]?s(\^?-2|⁻²)|_?s2|ps2)"
_METRES = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, f"(u|{_SYMBOL})m": 1e-6, "in(ch)?": 0.0254, "ft": 0.3048}
_TO_G = {r"g'?s?|gn": 1.0, "mg": 1e-3, f"(u|{_SYMBOL})g": 1e-6, "gal": 1e-2 / STANDARD_GRAVITY_M_S2}
_TO_G |= {length + _PER_SECOND_SQUARED: metres / STANDARD_GRAVITY_M_S2 for length, metres in _METRES.items()}
_TO_VOLTS = {r"v|volts?|voltage.*": 1.0, "mv": 1e-3}
_TO_SECONDS = {
    r"s|secs?\.?|seconds?": 1.0,
    r"ms|msecs?|millis(ec\w*)?": 1e-3,
    "ns": 1e-9,
    r"min|minutes?": 60.0,
}
_TO_SECONDS |= {r"h|hrs?|hours?": 3600.0, rf"(u|{_SYMBOL})s(ec)?|micros(ec\w*)?": 1e-6}
# What a test frame or a weather logger writes: force, length, stress, strain, temperature, humidity.
_READINGS = (
    r"[km]?n|newtons?|lbf?s?|pounds?|kips?|kgf|[cmuµμ]?m|in|[hkm]?pa|[kp]si|n/mm(\^?2|²)"
    r"|(micro|milli|[uµμ])?strain|[uµμ][eε]|[muµμ]m/mm?|(deg|°)[cf]|%(rh)?"
)
_OTHERS = rf"{_READINGS}|[cmu]?m/s|counts?|deg|°|eu|unknown"


def to_stored_unit(unit: str) -> tuple[str, float]:
    """The unit that values in `unit` are stored in, and the factor to it: g for accelerations, or V."""
    for stored, factors in (("g", _TO_G), ("V", _TO_VOLTS)):
        if factor := _factor(unit, factors):
            return stored, factor
    return unit, 1.0


def seconds_in(unit: str) -> float | None:
    return _factor(unit, _TO_SECONDS)


def is_acceleration(unit: str) -> bool:
    return _factor(unit, _TO_G) is not None


def is_reading_unit(unit: str) -> bool:
    return bool(re.fullmatch(_READINGS, unit.replace(" ", ""), re.IGNORECASE))


def is_unit(text: str) -> bool:
    known = any(_factor(text, factors) for factors in (_TO_G, _TO_VOLTS, _TO_SECONDS))
    return known or bool(re.fullmatch(_OTHERS, text, re.IGNORECASE))


def _factor(unit: str, factors: dict[str, float]) -> float | None:
    plain = unit.replace(" ", "").lower()
    return next((factor for pattern, factor in factors.items() if re.fullmatch(pattern, plain)), None)
