"""Logs of slow readings, such as a test frame's, and the steps that their rows belong to."""

from .joining import LogImporter
from .reading import FileLog, holds_log, log_in, log_of_traces

__all__ = ["FileLog", "LogImporter", "holds_log", "log_in", "log_of_traces"]
