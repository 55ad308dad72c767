"""The structure behind the simulated impedance analyzers."""

from .beam import PAPER_LOADS_KN, PAPER_POSITIONS_M, FrpBeam
from .damage import DEBOND_ORIGIN_M, SPECIMEN_LENGTH_M
from .leads import Leads

__all__ = ["DEBOND_ORIGIN_M", "PAPER_LOADS_KN", "PAPER_POSITIONS_M", "SPECIMEN_LENGTH_M", "FrpBeam", "Leads"]
