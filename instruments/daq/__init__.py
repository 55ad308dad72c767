"""Accelerometers on NI 9215 and NI 9234 modules."""

from .blocks import Block
from .hammer import Hammer, count_hits
from .modules import Accelerometer
from .ni_daq import NiDaq

__all__ = ["Accelerometer", "Block", "Hammer", "NiDaq", "count_hits"]
