"""Impedance analyzers behind one interface."""

from .agilent4294a import Agilent4294A
from .analyzer import Analyzer, Spectrum
from .hp4192a import HP4192A
from .keysight_e4990a import KeysightE4990A

__all__ = ["HP4192A", "Agilent4294A", "Analyzer", "KeysightE4990A", "Spectrum"]
