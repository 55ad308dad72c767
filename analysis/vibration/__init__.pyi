from .applying import Diagnosis, diagnose_run
from .classifier import NO_VERDICT, UNKNOWN, StateClassifier
from .confusion import Confusion
from .results import ChannelResult, ModeTrack, RecordingResult, StepResult, VibrationStudy
from .study import study_vibration
from .training import Evaluation, TrainingSet, error_curve, evaluate, read_training_set

__all__ = [
    "NO_VERDICT",
    "UNKNOWN",
    "ChannelResult",
    "Confusion",
    "Diagnosis",
    "Evaluation",
    "ModeTrack",
    "RecordingResult",
    "StateClassifier",
    "StepResult",
    "TrainingSet",
    "VibrationStudy",
    "diagnose_run",
    "error_curve",
    "evaluate",
    "read_training_set",
    "study_vibration",
]
