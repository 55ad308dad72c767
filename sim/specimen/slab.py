"""A concrete slab that cracks round one weak spot, with the beam's patches, leads and weather."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import damage
from .beam import FrpBeam

SLAB_SIDE_M = 1.2
_GRID_M = (0.2, 0.6, 1.0)
# The cracked zone at failure. Like the beam's damage, these are plausible guesses.
_CRACK_COUNT, _CRACKED_RADIUS_M = 12, 0.15
# The weak spot keeps this share of a side from the edges.
_EDGE_SHARE = 0.05
# Follows the beam's random streams.
_CRACKS = 7


@dataclass(frozen=True)
class Slab(FrpBeam):
    """A patch lies at x in `positions_m` and y in `across_m`: by default nine, in a grid of 3 x 3."""

    positions_m: tuple[float, ...] = _GRID_M * 3
    across_m: tuple[float, ...] = tuple(y_m for y_m in _GRID_M for _ in _GRID_M)
    length_m: float = SLAB_SIDE_M
    width_m: float = SLAB_SIDE_M

    @property
    def damage_origin_m(self) -> tuple[float, float]:
        x_m, y_m = self._cracks_m[0].tolist()
        return x_m, y_m

    @cached_property
    def _cracks_m(self) -> np.ndarray:
        """[crack, axis], outwards from the weak spot."""
        rng, size_m = self._rng(_CRACKS), np.array([self.length_m, self.width_m])
        origin_m = size_m * rng.uniform(_EDGE_SHARE, 1 - _EDGE_SHARE, 2)
        radius_m = _CRACKED_RADIUS_M * np.sqrt(np.linspace(0, 1, _CRACK_COUNT))
        angle = rng.uniform(0, 2 * np.pi, _CRACK_COUNT)
        return np.clip(origin_m + (radius_m * [np.cos(angle), np.sin(angle)]).T, 0, size_m)

    @cached_property
    def _defects(self) -> damage.Defects:
        return damage.Defects(
            position=self._cracks_m[:, 0] / self.length_m,
            onset_load=np.linspace(damage.FIRST_CRACK_LOAD, 1, _CRACK_COUNT),
            full_shift=damage.CRACK_SHIFT * np.r_[1.5, np.ones(_CRACK_COUNT - 1)],
            is_crack=np.ones(_CRACK_COUNT, bool),
        )

    def _defect_distances_m(self, patch_index: int) -> np.ndarray:
        patch_m = self.positions_m[patch_index], self.across_m[patch_index]
        return np.linalg.norm(self._cracks_m - patch_m, axis=1)
