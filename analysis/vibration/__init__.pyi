from .results import ChannelResult, ModeTrack, RecordingResult, StepResult, VibrationStudy
from .study import study_vibration

__all__ = [
    "ChannelResult",
    "ModeTrack",
    "RecordingResult",
    "StepResult",
    "VibrationStudy",
    "study_vibration",
]
