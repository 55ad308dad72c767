"""From any usual pair of quantities to R and X."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...quantities import QUANTITIES

Values = NDArray[np.float64]
NAME_THEM = "Name the columns, as in --columns 'frequency (kHz), G (S)' (manifest column columns)."

# Of several that do not fix the impedance, the one that shows damage best is kept.
_PREFERRED = ("R", "G", "|Z|", "X", "B")
_STORED_NAMES = {quantity.symbol: name for name, quantity in QUANTITIES.items()}


def stored_quantities(frequency_hz: Values, given: dict[str, Values]) -> dict[str, Values]:
    """R and X where the given quantities fix them, and otherwise the one that was given."""
    with np.errstate(all="ignore"):
        parts = _as_parts(2 * np.pi * frequency_hz, given)
        impedance_ohm = _impedance(parts)
    if impedance_ohm is not None:
        is_valid = np.isfinite(impedance_ohm)
        return {
            "resistance_ohm": np.where(is_valid, np.real(impedance_ohm), np.nan),
            "reactance_ohm": np.where(is_valid, np.imag(impedance_ohm), np.nan),
        }
    for symbol in _PREFERRED:
        if symbol in parts:
            return {_STORED_NAMES[symbol]: parts[symbol]}
    raise InputError(f"{' and '.join(given)} alone cannot be analysed; R, G or |Z| is needed. {NAME_THEM}")


def _as_parts(omega: Values, given: dict[str, Values]) -> dict[str, Values]:
    parts = {}
    for name, values in given.items():
        match name:
            case "Cs":
                parts["X"] = -1 / (omega * values)
            case "Ls":
                parts["X"] = omega * values
            case "Cp":
                parts["B"] = omega * values
            case "Lp":
                parts["B"] = -1 / (omega * values)
            case "Rp":
                parts["G"] = 1 / values
            case "Q":
                parts["D"] = 1 / values
            case "impedance phase":
                parts["phase"] = values if "|Z|" in given or "|Y|" not in given else -values
            case "admittance phase":
                parts["phase"] = -values if "|Z|" in given or "|Y|" not in given else values
    return parts | given


def _impedance(parts: dict[str, Values]) -> NDArray[Any] | None:
    series = _complex(parts, "R", "X", "|Z|")
    if series is not None:
        return series
    parallel = _complex(parts, "G", "B", "|Y|")
    return None if parallel is None else 1 / parallel


def _complex(parts: dict[str, Values], real: str, imaginary: str, size: str) -> NDArray[Any] | None:
    if real in parts and imaginary in parts:
        return parts[real] + 1j * parts[imaginary]
    if size in parts and "phase" in parts:
        return parts[size] * np.exp(1j * np.radians(parts["phase"]))
    if size in parts and imaginary in parts:
        square = parts[size] ** 2 - parts[imaginary] ** 2
        if np.mean(square < 0) > 0.5:
            raise InputError(f"{imaginary} is larger than {size}, so a heading is wrong. {NAME_THEM}")
        return np.sqrt(square) + 1j * parts[imaginary]
    if imaginary in parts and "D" in parts:
        return np.abs(parts[imaginary]) * parts["D"] + 1j * parts[imaginary]
    return None
