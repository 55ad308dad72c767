from .classifier import NO_VERDICT, UNKNOWN, StateClassifier
from .confusion import Confusion
from .results import ChannelResult, ModeTrack, RecordingResult, StepResult, VibrationStudy
from .study import study_vibration

__all__ = [
    "NO_VERDICT",
    "UNKNOWN",
    "ChannelResult",
    "Confusion",
    "ModeTrack",
    "RecordingResult",
    "StateClassifier",
    "StepResult",
    "VibrationStudy",
    "study_vibration",
]
