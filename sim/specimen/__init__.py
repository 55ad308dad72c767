"""The structure behind the simulated impedance analyzers, and a second one for checking the analysis."""

from .beam import PAPER_LOADS_KN, PAPER_POSITIONS_M, FrpBeam
from .beam_patch import BeamPatch
from .climate import STEP_INTERVAL_H
from .damage import DEBOND_ORIGIN_M, SPECIMEN_LENGTH_M
from .leads import Leads
from .rod import Rod

__all__ = [
    "DEBOND_ORIGIN_M",
    "PAPER_LOADS_KN",
    "PAPER_POSITIONS_M",
    "SPECIMEN_LENGTH_M",
    "STEP_INTERVAL_H",
    "BeamPatch",
    "FrpBeam",
    "Leads",
    "Rod",
]
