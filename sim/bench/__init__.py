"""Impedance analyzers, a switch and a GPIB adapter that speak their wire protocols on loopback."""

from .bench import SimulatedBench
from .faults import FAULTS, LASTING_FAULTS
from .quirks import QUIRKS

__all__ = ["FAULTS", "LASTING_FAULTS", "QUIRKS", "SimulatedBench"]
