"""Meters for slow channels: the one inside a 34970A, and NI modules."""

from .mainframe import Meter34970A
from .ni_meter import NiMeter

__all__ = ["Meter34970A", "NiMeter"]
