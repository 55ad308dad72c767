"""Impedance sweeps from analyzers' saves, from arrays and from any table."""

from .arrays import names_sweeps, sweep_sizes
from .columns import Hints, has_sweeps
from .reading import impedance_in, read_impedance, sweeps_among, touchstone_sweeps
from .sweeps import FileSweep, last_sweep_start

__all__ = [
    "FileSweep",
    "Hints",
    "has_sweeps",
    "impedance_in",
    "last_sweep_start",
    "names_sweeps",
    "read_impedance",
    "sweep_sizes",
    "sweeps_among",
    "touchstone_sweeps",
]
