"""What a sweep can hold or be shown as, and the two things that everyone asks of several sweeps."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Exports round frequencies to as few as five digits. Fine grids must also agree to a tenth of their spacing.
_GRID_TOLERANCE, _SPACING_TOLERANCE = 1e-4, 0.1


@dataclass(frozen=True)
class Quantity:
    """One real view of a complex impedance. `name` and `unit` are as stored; plots use the shown unit."""

    name: str
    unit: str
    label: str
    symbol: str
    shown_unit: str
    of_impedance: Callable[[NDArray[Any]], NDArray[np.float64]]
    shown_per_unit: float = 1
    is_storable: bool = True


QUANTITIES = {
    quantity.name: quantity
    for quantity in (
        Quantity("resistance_ohm", "ohm", "Resistance", "R", "Ω", np.real),
        Quantity("reactance_ohm", "ohm", "Reactance", "X", "Ω", np.imag),
        Quantity("conductance_s", "S", "Conductance", "G", "mS", lambda z: np.real(1 / z), 1e3),
        Quantity("susceptance_s", "S", "Susceptance", "B", "mS", lambda z: np.imag(1 / z), 1e3),
        Quantity("magnitude_ohm", "ohm", "Magnitude", "|Z|", "Ω", np.abs),
        Quantity(
            "phase_deg", "degree", "Phase", "Phase", "°", lambda z: np.angle(z, deg=True), is_storable=False
        ),
    )
}
# A stored sweep has the first two, or any single one.
QUANTITY_UNITS = {name: quantity.unit for name, quantity in QUANTITIES.items() if quantity.is_storable}


def same_grid(first_hz: NDArray[Any], second_hz: NDArray[Any]) -> bool:
    """Whether `first_hz` and `second_hz` are the same frequencies, but for rounding."""
    if first_hz.shape != second_hz.shape or np.array_equal(first_hz, second_hz):
        return first_hz.shape == second_hz.shape
    spacing_hz = np.abs(np.gradient(first_hz)) if len(first_hz) > 1 else np.inf
    allowed_hz = np.minimum(_GRID_TOLERANCE * first_hz, _SPACING_TOLERANCE * spacing_hz)
    return bool((np.abs(first_hz - second_hz) <= allowed_hz).all())


def mean_spectrum(chunks: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """The mean of the valid values in `chunks`, each [sweep, point] on one grid; NaN where there is none."""
    total, count = np.zeros(()), np.zeros(())
    for rows in chunks:
        valid = np.isfinite(rows)
        total, count = total + rows.sum(axis=0, where=valid), count + valid.sum(axis=0)
    return np.where(count > 0, total / np.maximum(count, 1), np.nan)
