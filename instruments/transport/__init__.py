"""Getting messages to and from an instrument, over VISA or a Prologix adapter."""

from .link import HARDWARE, INSTANT, Link, Timing

__all__ = ["HARDWARE", "INSTANT", "Link", "Timing"]
