"""The built-in impedance analyzers."""

from .agilent4294a import Agilent4294A
from .hp4192a import HP4192A
from .keysight_e4990a import KeysightE4990A

__all__ = ["HP4192A", "Agilent4294A", "KeysightE4990A"]
