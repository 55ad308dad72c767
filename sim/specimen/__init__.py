"""The structure behind the simulated impedance analyzers, and a second one for checking the analysis."""

from .beam import PAPER_LOADS_KN, PAPER_POSITIONS_M, FrpBeam
from .beam_patch import BeamPatch
from .bending import CONCRETE_STRAIN_PER_MM, STRIP_STRAIN_PER_MM, Bend, Bending
from .climate import STEP_INTERVAL_H
from .damage import DEBOND_ORIGIN_M, SPECIMEN_LENGTH_M
from .leads import Leads
from .rod import Rod
from .slab import SLAB_SIDE_M, Slab

__all__ = [
    "CONCRETE_STRAIN_PER_MM",
    "DEBOND_ORIGIN_M",
    "PAPER_LOADS_KN",
    "PAPER_POSITIONS_M",
    "SLAB_SIDE_M",
    "SPECIMEN_LENGTH_M",
    "STEP_INTERVAL_H",
    "STRIP_STRAIN_PER_MM",
    "BeamPatch",
    "Bend",
    "Bending",
    "FrpBeam",
    "Leads",
    "Rod",
    "Slab",
]
