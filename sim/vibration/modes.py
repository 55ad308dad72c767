"""Natural modes of beams, from Euler-Bernoulli elements with consistent mass, and of shear frames."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Element matrices for the unknowns (deflection, rotation × element length) at each end.
_STIFFNESS = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]])
_MASS = np.array([[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]]) / 420


@dataclass(frozen=True)
class NaturalModes:
    length_m: float
    mass_kg: float
    frequency_hz: NDArray[np.float64]
    # [unknown, mode], scaled to unit modal mass.
    vectors: NDArray[np.float64]

    def shapes_at(self, positions_m: ArrayLike) -> NDArray[np.float64]:
        """Deflection [position, mode], by the elements' own cubic interpolation."""
        elements = len(self.vectors) // 2 - 1
        along = np.atleast_1d(positions_m) / self.length_m * elements
        element = np.minimum(along.astype(int), elements - 1)
        x = along - element
        weights = [1 - 3 * x**2 + 2 * x**3, x * (1 - x) ** 2, 3 * x**2 - 2 * x**3, x**2 * (x - 1)]
        return np.einsum("kp,pkm->pm", weights, self.vectors[2 * element[:, None] + np.arange(4)])


def beam_modes(
    length_m: float,
    rigidity_n_m2: NDArray[np.floating],
    mass_kg_per_m: float,
    bearing_n_per_m: float | None = None,
    is_cantilever: bool = False,
) -> NaturalModes:
    """All modes, lowest first, on rigid or elastic bearings. `rigidity_n_m2` is each equal element's EI."""
    element_m = length_m / len(rigidity_n_m2)
    size = 2 * len(rigidity_n_m2) + 2
    stiffness, mass = np.zeros((2, size, size))
    for element, rigidity in enumerate(rigidity_n_m2):
        ends = slice(2 * element, 2 * element + 4)
        stiffness[ends, ends] += _STIFFNESS * rigidity / element_m**3
        mass[ends, ends] += _MASS * mass_kg_per_m * element_m

    free, bearings = np.arange(size), [0, 1 if is_cantilever else size - 2]
    if bearing_n_per_m is None:
        free = np.delete(free, bearings)
    else:
        stiffness[bearings, bearings] += bearing_n_per_m
    whiten = np.linalg.inv(np.linalg.cholesky(mass[np.ix_(free, free)]))
    squared_rad_s, rotated = np.linalg.eigh(whiten @ stiffness[np.ix_(free, free)] @ whiten.T)
    vectors = np.zeros((size, len(free)))
    vectors[free] = whiten.T @ rotated
    return NaturalModes(length_m, length_m * mass_kg_per_m, np.sqrt(squared_rad_s) / (2 * np.pi), vectors)


def frame_modes(
    height_m: float, storey_n_per_m: NDArray[np.floating], floor_kg: NDArray[np.floating]
) -> NaturalModes:
    """All sway modes of rigid floors on equal storeys, lowest first. Positions count from the ground."""
    drifts = np.eye(len(floor_kg)) - np.eye(len(floor_kg), k=-1)
    scaled = drifts / np.sqrt(floor_kg)
    squared_rad_s, rotated = np.linalg.eigh(scaled.T * storey_n_per_m @ scaled)
    # The columns are clamped at every floor, so their rotations there are zero.
    vectors = np.zeros((2 * len(floor_kg) + 2, len(floor_kg)))
    vectors[2::2] = rotated / np.sqrt(floor_kg)[:, None]
    return NaturalModes(height_m, float(floor_kg.sum()), np.sqrt(squared_rad_s) / (2 * np.pi), vectors)
