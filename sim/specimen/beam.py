"""The FRP-strengthened concrete beam with its patches, leads and laboratory."""

import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from . import climate, damage
from .leads import Leads
from .patch import REFERENCE_C, ModalPatch, random_patch

PAPER_LOADS_KN = (0, 6, 14, 16, 25.6, 26.3, 31.3, 32, 38, 44, 47.9, 53.4, 63.8, 70, 85.5, 92, 94)
# Evenly spaced from the strip's left end: the paper's text gives no positions.
PAPER_POSITIONS_M = (0.075, 0.235, 0.395, 0.555, 0.715, 0.875, 1.035, 1.195, 1.355)
# Tension in the strip raises its resonances; this is the rise under the failure load.
STRESS_STIFFENING = 0.003
# For each kelvin of the ambient's swing: how far moisture moves a resonance, and how far a patch's own
# temperature strays from the ambient. They give what the real test of climate.py has beside common warmth.
MOISTURE_SHIFT_PER_K, LOCAL_WARMTH_PER_K = 0.004e-2, 0.05
_PATCH, _DEFECTS, _AMBIENT, _ALTERATION, _DAYS, _MOISTURE, _AGEING = range(7)


@dataclass(frozen=True)
class FrpBeam:
    """A seeded specimen with no memory: its state follows from the highest load that it has carried.

    Cracking starts at 14 % of `failure_load_kn` (the paper's third load) and debonding at 53 %.
    `noise` scales the noise, the interference and the leads' parasitics. At 0 it removes them, and also
    moisture, local warmth and the ageing of patches, which otherwise follow `elapsed_h`, the test's clock.
    Concrete with a `concrete_age_days` at hour 0 goes on curing; without one it is mature.

    `seed` fixes the specimen and its weather, which stays within `temperature_swing_k` of 20 °C. Its patches
    are at `positions_m` along a strip of `length_m`, which debonds from `debond_origin_share` of that length.
    """

    seed: int = 0
    positions_m: tuple[float, ...] = PAPER_POSITIONS_M
    noise: float = 1.0
    temperature_swing_k: float = 3.0
    failure_load_kn: float = PAPER_LOADS_KN[-1]
    length_m: float = damage.SPECIMEN_LENGTH_M
    debond_origin_share: float = damage.DEBOND_ORIGIN_M / damage.SPECIMEN_LENGTH_M
    concrete_age_days: float | None = None
    _altered: dict[int, ModalPatch] = field(default_factory=dict, repr=False, compare=False)

    @property
    def debond_origin_m(self) -> float:
        return self.debond_origin_share * self.length_m

    def patch_kind(self, patch_index: int) -> str:
        # The paper's nine, over and over, so that adding a patch changes no other.
        if patch_index % 9 in (0, 8):
            return "P-876.A15"
        return "P-876.A11" if patch_index % 2 else "P-876.SP1"

    def impedance_ohm(
        self,
        patch_index: int,
        frequency_hz: ArrayLike,
        peak_load_kn: float = 0,
        temperature_c: float = REFERENCE_C,
        held_load_kn: float = 0,
        elapsed_h: float = 0,
    ) -> np.ndarray:
        """The truth at the patch's own terminals."""
        patch = self.patch(patch_index, peak_load_kn, temperature_c, held_load_kn, elapsed_h)
        return patch.impedance_ohm(np.atleast_1d(np.asarray(frequency_hz, float)))

    def patch(
        self,
        patch_index: int,
        peak_load_kn: float,
        temperature_c: float,
        held_load_kn: float,
        elapsed_h: float = 0,
    ) -> ModalPatch:
        peak, held = (
            max(peak_load_kn, held_load_kn) / self.failure_load_kn,
            held_load_kn / self.failure_load_kn,
        )
        position = self.positions_m[patch_index] / self.length_m
        patch, exposure = self._patches[patch_index]
        patch = exposure.apply(self._altered.get(patch_index, patch), self._defects.shift(peak, held))
        if self._defects.is_loose_at(position, peak):
            patch = damage.on_loose_strip(patch)
        patch = replace(
            patch, mode_hz=patch.mode_hz * (1 + STRESS_STIFFENING * held * damage.moment(position))
        )
        return self._weathered(patch, patch_index, temperature_c, elapsed_h)

    def damage_percent(self, patch_index: int, peak_load_kn: float) -> float:
        """The mean fall of a patch's resonances that the load has left behind."""
        _, exposure = self._patches[patch_index]
        softening = exposure.softening @ self._defects.shift(peak_load_kn / self.failure_load_kn, 0)
        return float(100 * np.mean(softening / (1 + softening)))

    def crept_load_kn(self, held_load_kn: float, held_h: float) -> float:
        """The peak load that does as much lasting damage as holding this load for so long."""
        return held_load_kn * (1 + damage.CREEP_IN_AN_HOUR * held_h**damage.CREEP_EXPONENT)

    def measure(
        self,
        patch_index: int,
        frequency_hz: ArrayLike,
        peak_load_kn: float,
        temperature_c: float,
        rng: np.random.Generator,
        held_load_kn: float = 0,
        elapsed_h: float = 0,
    ) -> np.ndarray:
        """One sweep as an analyzer sees it: through the leads, with noise."""
        truth_ohm = self.impedance_ohm(
            patch_index, frequency_hz, peak_load_kn, temperature_c, held_load_kn, elapsed_h
        )
        return Leads(self.noise, rng).read_ohm(truth_ohm, np.asarray(frequency_hz, float))

    def ambient_c(self, step_index: int, repeat: int) -> float:
        """Steps are hours or days apart and differ by up to the swing; repeats of a step differ far less."""
        level, phase = self._rng(_AMBIENT, step_index).uniform(-1, 1, 2)
        wander = np.sin(np.pi * phase + 0.3 * repeat)
        return float(REFERENCE_C + self.temperature_swing_k * (0.85 * level + 0.15 * wander))

    def daily_ambient_c(self, elapsed_h: float) -> float:
        """The ambient by the clock, for timed steps."""
        return REFERENCE_C + self.temperature_swing_k * climate.daily_warmth(elapsed_h, self._rng(_DAYS))

    def altered(
        self,
        patch_index: int,
        *,
        shift_percent: float = 0,
        uneven: bool = True,
        broken_share: float = 0,
        debonded_share: float = 0,
        seed: int = 0,
    ) -> "FrpBeam":
        """A copy in which one patch has a known change, whatever the load.

        Its resonances fall by `shift_percent` on average: all alike, or unevenly (by 0 to twice that, drawn
        from `seed`). A broken patch has lost that share of its area, a debonded one that share of its bond.
        """
        patch = self._altered.get(patch_index, self._patches[patch_index][0])
        weight = (
            2 * np.sin(self._rng(_ALTERATION, patch_index, seed).uniform(0, np.pi, patch.mode_hz.size)) ** 2
        )
        patch = replace(
            patch,
            mode_hz=patch.mode_hz * (1 - shift_percent / 100 * (weight / weight.mean() if uneven else 1)),
            capacitance_f=patch.capacitance_f * (1 - broken_share),
            mode_compliance=patch.mode_compliance * (1 - broken_share),
            coupling=patch.coupling * (1 - debonded_share),
        )
        altered = copy.copy(self)  # unlike `replace`, keeps what has been drawn
        object.__setattr__(altered, "_altered", {**self._altered, patch_index: patch})
        return altered

    def _weathered(
        self, patch: ModalPatch, patch_index: int, temperature_c: float, elapsed_h: float
    ) -> ModalPatch:
        local_warmth, ageing = self._surroundings[patch_index]
        unrest = min(self.noise, 1)
        swing_k = unrest * self.temperature_swing_k
        shift = MOISTURE_SHIFT_PER_K * swing_k * self._moisture.at(elapsed_h) * patch.moisture_weight
        if self.concrete_age_days is not None:
            shift += climate.curing_rise(self.concrete_age_days, elapsed_h) * patch.curing_weight
        patch = replace(
            patch,
            mode_hz=patch.mode_hz * (1 + shift),
            capacitance_f=patch.capacitance_f * (1 + unrest * ageing.capacitance_change(elapsed_h)),
        )
        return patch.at_temperature(temperature_c + LOCAL_WARMTH_PER_K * swing_k * local_warmth.at(elapsed_h))

    def _defect_distances_m(self, patch_index: int) -> np.ndarray:
        return np.abs(self._defects.position * self.length_m - self.positions_m[patch_index])

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *stream])

    @cached_property
    def _moisture(self) -> climate.Wander:
        return climate.random_wander(20, 200, self._rng(_MOISTURE))

    @cached_property
    def _surroundings(self) -> list[tuple[climate.Wander, climate.Ageing]]:
        rngs = (self._rng(_AGEING, index) for index in range(len(self.positions_m)))
        return [(climate.random_wander(3, 40, rng), climate.random_ageing(rng)) for rng in rngs]

    @cached_property
    def _defects(self) -> damage.Defects:
        return damage.random_defects(self.debond_origin_share, self._rng(_DEFECTS))

    @cached_property
    def _patches(self) -> list[tuple[ModalPatch, damage.Exposure]]:
        patches = []
        for index in range(len(self.positions_m)):
            rng = self._rng(_PATCH, index)
            patch = random_patch(self.patch_kind(index), rng)
            patches.append((patch, damage.random_exposure(patch, self._defect_distances_m(index), rng)))
        return patches
