"""Checks what was read against what a passive patch can do. A wrong heading shows in no other way."""

from collections.abc import Mapping

import numpy as np

from ...errors import InputError
from ...quantities import QUANTITIES
from .conversion import NAME_THEM, Values

# Noise and overflows spoil a few points of a sweep. A wrong heading spoils more than this share.
_STRAY_SHARE = 0.1
# Instruments give the phase from -180 to 180 degrees, or from 0 to 360.
_FULL_TURN_DEG = 360
# By Bode's relation, a magnitude that falls as frequency^-0.5 goes with a phase of -45 degrees.
_CAPACITIVE_SLOPE = -0.5


def check_columns(given: dict[str, Values]) -> None:
    """Refuses magnitudes and angles that cannot be what their headings say."""
    for name, values in given.items():
        if name in ("|Z|", "|Y|") and _share(values < 0, values) > _STRAY_SHARE:
            raise InputError(f"{name} is negative, so a heading is wrong. {NAME_THEM}")
        if name.endswith("phase") and _share(np.abs(values) > _FULL_TURN_DEG, values) > _STRAY_SHARE:
            worst_deg = values[np.nanargmax(np.abs(values))]
            raise InputError(
                f"its phase reaches {worst_deg:.0f} degrees, or {np.radians(worst_deg):.4g} radians, so a "
                "heading is wrong: the columns may hold R and X, or degrees headed as radians. "
                f"{NAME_THEM}"
            )


def negative_real_part(quantities: Mapping[str, Values]) -> str | None:
    """The finding and its likely causes, if the patch would give out power all along the sweep."""
    name, values = next(iter(quantities.items()))
    share = _share(values < 0, values)
    if name not in ("resistance_ohm", "conductance_s") or share <= 1 - _STRAY_SHARE:
        return None
    return (
        f"{QUANTITIES[name].symbol} is negative at {'every' if share == 1 else 'nearly every'} point, which "
        "no passive patch gives. The phase may be uncalibrated, or the real and imaginary parts swapped"
    )


def phase_like_radians(frequency_hz: Values, given: dict[str, Values]) -> str | None:
    """A magnitude that falls like a capacitor's does not go with a phase of a degree or two."""
    phase_deg = next((values for name, values in given.items() if name.endswith("phase")), None)
    if phase_deg is None or "|Z|" not in given or (np.abs(phase_deg) > np.pi).any():
        return None
    is_valid = (given["|Z|"] > 0) & (frequency_hz > 0)
    if np.count_nonzero(is_valid) < 3:
        return None
    slope = np.polyfit(np.log(frequency_hz[is_valid]), np.log(given["|Z|"][is_valid]), 1)[0]
    if slope > _CAPACITIVE_SLOPE:
        return None
    return "|Z| falls like a capacitor's while the phase stays near 0 degrees, so the phase may be in radians"


def _share(flags: np.ndarray, values: Values) -> float:
    return np.count_nonzero(flags) / max(len(values) - np.count_nonzero(np.isnan(values)), 1)
