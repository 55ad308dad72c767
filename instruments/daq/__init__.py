"""Accelerometers on NI 9215 and NI 9234 modules."""

from .blocks import Block
from .modules import Accelerometer
from .ni_daq import NiDaq

__all__ = ["Accelerometer", "Block", "NiDaq"]
