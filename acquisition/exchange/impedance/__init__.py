"""Impedance sweeps from analyzers' saves and from any table."""

from .columns import Hints, has_sweeps
from .reading import impedance_in, read_impedance
from .sweeps import FileSweep

__all__ = ["FileSweep", "Hints", "has_sweeps", "impedance_in", "read_impedance"]
