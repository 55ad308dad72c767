"""One patch of the beam with the interface of `Rod`, so that one trial can run on both."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .beam import FrpBeam
from .patch import REFERENCE_C


@dataclass(frozen=True)
class BeamPatch:
    """Patches with the same `seed` are on the same unloaded beam. There are nine."""

    seed: int
    frequency_hz: np.ndarray = field(default_factory=lambda: np.linspace(10e3, 100e3, 1801))
    patch: int = 0

    def measure(
        self,
        rng: np.random.Generator,
        warming_k: float = 0,
        damage: float = 0,
        uniform: float = 0,
        crack: int = 0,
        elapsed_h: float = 0,
    ) -> np.ndarray:
        """One sweep, with resonances lowered by `damage` on average, and all alike by `uniform`."""
        beam = (
            self._beam.altered(self.patch, shift_percent=100 * damage, seed=crack) if damage else self._beam
        )
        if uniform:
            beam = beam.altered(self.patch, shift_percent=100 * uniform, uneven=False)
        return beam.measure(self.patch, self.frequency_hz, 0, REFERENCE_C + warming_k, rng, 0, elapsed_h)

    @cached_property
    def _beam(self) -> FrpBeam:
        return FrpBeam(self.seed, temperature_swing_k=4)
