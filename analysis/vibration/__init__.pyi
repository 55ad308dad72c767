from .results import ChannelResult, ModeTrack, RecordingResult, StepResult, VibrationStudy

__all__ = ["ChannelResult", "ModeTrack", "RecordingResult", "StepResult", "VibrationStudy"]
