"""Slow channels in a run: polling the meters, keeping their log, and giving each step its values."""

from .checks import check_calibrations, check_readings
from .recorder import ReadingRecorder

__all__ = ["ReadingRecorder", "check_calibrations", "check_readings"]
