"""Evidence of change from accelerometers."""

from .details import ChannelReading, ChannelState, RecordingDetails
from .detector import RecordingDetector
from .settings import RecordingSettings

__all__ = ["ChannelReading", "ChannelState", "RecordingDetails", "RecordingDetector", "RecordingSettings"]
