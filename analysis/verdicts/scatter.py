"""How much healthy sweeps differ by chance, and because the grid is too coarse for their peaks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtri

from .curves import BLENDED_NOISE, Curve, Reals, Values, power, running_mean
from .template import Template

# The design rate of false alarms from scatter alone. The rest of 1 % is left for what no model foresees.
TAIL = 5e-4
# Bins are weighted for seeing an uneven shift of the first size, on a day that shifts all by the second.
SMALL_DAMAGE, USUAL_SHIFT = 2e-4, 2e-3
_NOISE_DRIFT = 1.1


class Scatter:
    """Learnt from the baseline's `uneven` residuals, [sweep, bin], which have `spare` degrees of freedom."""

    def __init__(
        self,
        template: Template,
        curves: Sequence[Curve],
        uneven: Values,
        present: NDArray[np.bool_],
        spare: int,
    ) -> None:
        self._bins, self._spare = template.bins, spare
        counts = self._bins.counts
        in_bin = present.sum(axis=0) - (len(uneven) - spare)
        variance = np.where(in_bin > 0, power(uneven).sum(axis=0) / np.maximum(in_bin, 1), np.nan)
        point_noise = running_mean(variance * counts, 12)
        self.variance = point_noise / counts

        roughness = self._bins.mean(np.mean([curve.roughness for curve in curves], axis=0))
        self._unresolved = np.maximum(BLENDED_NOISE * running_mean(roughness, 3) - 2 * point_noise, 0)
        # Where the grid is coarse, damage changes the roughness too, and must not pass for noise.
        self._usual_roughness = roughness + 3 * self._unresolved / BLENDED_NOISE
        self.doubt = (self.variance + self.aliasing(USUAL_SHIFT)) / SMALL_DAMAGE**2
        self._freedom = _degrees_of_freedom(uneven * np.sqrt(template.weigh(self.doubt)), spare)

    def margin(self, coverage: float = 1.0) -> float:
        """By what share of itself the energy of a healthy residual may exceed its estimate."""
        freedom = self._freedom * coverage
        return float(_NOISE_DRIFT * fdtri(freedom, freedom * self._spare, 1 - TAIL) - 1)

    def aliasing(self, shift: float) -> Reals:
        """The variance that sliding a sweep adds where the grid does not resolve the peaks."""
        reach = np.minimum(3, (6 * shift / self._bins.point_spacing) ** 2)
        return self._unresolved / self._bins.counts * reach

    def extra_noise(self, curve: Curve) -> Reals:
        """How much more variance than the baseline's this sweep's own noise leaves in each bin."""
        return BLENDED_NOISE * (self._bins.mean(curve.roughness) - self._usual_roughness) / self._bins.counts


def _degrees_of_freedom(scatter: Values, spare: int) -> float:
    """In how many independent ways the sweeps vary: hundreds for noise, one or two for creep.

    Box's approximation for a sum of squares, from an unbiased estimate of its variance, taken at half.
    Few sweeps cannot prove a high number.
    """
    gram = np.real(scatter @ scatter.conj().T)
    total = np.trace(gram)
    spread = (np.sum(gram**2) - total**2 / spare) / ((spare - 1) * (spare + 2))
    most = min(5 * spare**2, scatter.shape[1] / 4 + 3)
    return float(np.clip(0.5 * (total / spare) ** 2 / max(spread, 1e-300), 3, most))
