"""Getting messages to and from an instrument, over VISA or a Prologix adapter."""

from .link import HARDWARE, INSTANT, Link, Timing
from .port import FlowControl, SerialLine

__all__ = ["HARDWARE", "INSTANT", "FlowControl", "Link", "SerialLine", "Timing"]
