"""Evidence of change from accelerometers."""

from .details import ChannelReading, ChannelState, RecordingDetails

__all__ = ["ChannelReading", "ChannelState", "RecordingDetails"]
