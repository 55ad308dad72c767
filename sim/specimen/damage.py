"""Cracks and debonding of an FRP-strengthened beam in four-point bending, and what a patch feels of them.

The order of events is the paper's. Their sizes are plausible guesses: its measurements are not public.
Positions are shares of the strip's length and loads are shares of the failure load.
"""

from dataclasses import dataclass, replace

import numpy as np

from .patch import ModalPatch

SPECIMEN_LENGTH_M = 1.43
DEBOND_ORIGIN_M = 0.52
SHEAR_SPAN = 0.35
FIRST_CRACK_LOAD = 13 / 94
DEBONDING_LOAD = 50 / 94
CRACK_SPACING = 0.085
# The strip peels in cells of about 14 mm. It is stable over this share of its length, then lets go.
CELL = 0.01
STABLE_DEBONDING = 0.05
# The mean fall of a patch's resonances with a full-grown crack, or one loose cell, right beneath it.
CRACK_SHIFT = 0.004
CELL_SHIFT = 0.003
# Concrete absorbs ultrasound: a defect is felt e times less at this distance, at 50 kHz.
REACH_M = 0.15
# Cracks grow under a held load as they would under one that is 3 % higher after an hour, 17 % after 3 days.
CREEP_IN_AN_HOUR, CREEP_EXPONENT = 0.03, 0.4


def moment(position: np.ndarray | float) -> np.ndarray:
    """Bending moment as a share of its largest value, between the loading points."""
    return np.clip(np.minimum(position, 1 - position) / SHEAR_SPAN, 0, 1)


@dataclass(frozen=True)
class Defects:
    """All that will ever break: cracks, then the cells of the strip from the origin leftwards."""

    position: np.ndarray
    onset_load: np.ndarray
    full_shift: np.ndarray
    is_crack: np.ndarray

    def shift(self, peak_load: float, held_load: float) -> np.ndarray:
        beyond_onset = np.maximum(peak_load - self.onset_load, 0) / (1 - FIRST_CRACK_LOAD)
        # A crack jumps to a quarter of its size, grows with the load, and gapes while the load is on.
        crack = (0.25 + 0.75 * np.minimum(beyond_onset, 1)) * (1 + held_load)
        return (peak_load >= self.onset_load) * np.where(self.is_crack, crack, 1) * self.full_shift

    def is_loose_at(self, position: float, peak_load: float) -> bool:
        beneath = ~self.is_crack & (np.abs(self.position - position) <= CELL)
        return bool((beneath & (peak_load >= self.onset_load)).any())


def random_defects(origin: float, rng: np.random.Generator) -> Defects:
    offsets = np.arange(-12, 13)
    cracks = origin + CRACK_SPACING * (offsets + (offsets != 0) * rng.uniform(-0.3, 0.3, offsets.size))
    cracks = cracks[(cracks > CELL) & (cracks < 1 - CELL)]
    strength = rng.uniform(1, 2.2, cracks.size) / moment(cracks)
    # Debonding starts from a major flexural crack.
    size = np.where(cracks == origin, 1.5, rng.uniform(0.5, 1.2, cracks.size) * moment(cracks))
    peeled = np.arange(0, origin, CELL)
    peeling_load = np.minimum(DEBONDING_LOAD + (1 - DEBONDING_LOAD) * np.sqrt(peeled / STABLE_DEBONDING), 1)
    return Defects(
        position=np.concatenate([cracks, origin - peeled]),
        onset_load=np.concatenate([FIRST_CRACK_LOAD * strength / strength.min(), peeling_load]),
        full_shift=np.concatenate([CRACK_SHIFT * size, np.full(peeled.size, CELL_SHIFT)]),
        is_crack=np.arange(cracks.size + peeled.size) < cracks.size,
    )


@dataclass(frozen=True)
class Exposure:
    """How much each of a patch's modes feels each defect, as [mode, defect] arrays."""

    softening: np.ndarray
    reshaping: np.ndarray

    def apply(self, patch: ModalPatch, defect_shift: np.ndarray) -> ModalPatch:
        softening = self.softening @ defect_shift
        return replace(
            patch,
            mode_hz=patch.mode_hz / (1 + softening),
            damping=patch.damping * (1 + 8 * softening),
            mode_compliance=patch.mode_compliance * np.exp(8 * self.reshaping @ defect_shift),
        )


def random_exposure(patch: ModalPatch, distance_m: np.ndarray, rng: np.random.Generator) -> Exposure:
    """A mode softens by its strain energy at the defect, so damage moves resonances by unequal amounts."""
    reach_m = REACH_M * np.sqrt(50e3 / patch.mode_hz)
    nearness = np.exp(-distance_m / reach_m[:, None])
    phase = rng.uniform(0, np.pi, nearness.shape)
    return Exposure(softening=2 * np.sin(phase) ** 2 * nearness, reshaping=np.sin(2 * phase) * nearness)


def on_loose_strip(patch: ModalPatch) -> ModalPatch:
    """Off the concrete, the strip is softer and rings longer."""
    return replace(patch, residual_compliance=1.5 * patch.residual_compliance, damping=0.5 * patch.damping)
