"""Which channels of a recording hold a force: the excitation, and no response of the structure."""

import re

_POUND_N, _KILOGRAM_N = 4.4482216152605, 9.80665
_NEWTONS = {
    r"n|newtons?": 1.0,
    r"dan": 10.0,
    r"kn": 1e3,
    r"lbf?s?|pounds?(-force)?": _POUND_N,
    r"kips?": 1e3 * _POUND_N,
    r"kgf": _KILOGRAM_N,
}


def newtons_in(unit: str) -> float | None:
    """The newtons in one `unit`, or None if it is not a unit of force."""
    plain = unit.replace(" ", "")
    by_pattern = (
        newtons for pattern, newtons in _NEWTONS.items() if re.fullmatch(pattern, plain, re.IGNORECASE)
    )
    return {"mN": 1e-3, "MN": 1e6}.get(plain) or next(by_pattern, None)
