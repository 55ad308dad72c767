"""Time histories from loggers' files and from any table."""

from .channels import Channel, Hints, Trace
from .columns import looks_like_time_history
from .reading import BINARY_SUFFIXES, open_traces, read_vibration, traces_in
from .units import to_stored_unit

__all__ = [
    "BINARY_SUFFIXES",
    "Channel",
    "Hints",
    "Trace",
    "looks_like_time_history",
    "open_traces",
    "read_vibration",
    "to_stored_unit",
    "traces_in",
]
