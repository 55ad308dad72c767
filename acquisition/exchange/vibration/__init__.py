"""Time histories from loggers' files and from any table."""

from .arrays import has_clock, has_records_beside
from .channels import Channel, FileChannel, VibrationHints
from .columns import looks_like_time_history
from .reading import LOGGER_SUFFIXES, open_traces, read_vibration, traces_among, traces_in, traces_of_records
from .records import last_record_start, records_in
from .units import to_stored_unit

__all__ = [
    "LOGGER_SUFFIXES",
    "Channel",
    "FileChannel",
    "VibrationHints",
    "has_clock",
    "has_records_beside",
    "last_record_start",
    "looks_like_time_history",
    "open_traces",
    "read_vibration",
    "records_in",
    "to_stored_unit",
    "traces_among",
    "traces_in",
    "traces_of_records",
]
