"""Impedance sweeps from analyzers' saves, from arrays and from any table."""

from .arrays import named_frequencies, possible_frequencies
from .columns import Hints, has_sweeps
from .reading import impedance_in, read_impedance, sweeps_among, touchstone_sweeps
from .sweeps import FileSweep, last_sweep_start

__all__ = [
    "FileSweep",
    "Hints",
    "has_sweeps",
    "impedance_in",
    "last_sweep_start",
    "named_frequencies",
    "possible_frequencies",
    "read_impedance",
    "sweeps_among",
    "touchstone_sweeps",
]
