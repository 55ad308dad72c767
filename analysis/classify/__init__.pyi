from .applying import Diagnosis, diagnose_run
from .classifier import NO_VERDICT, UNKNOWN, StateClassifier
from .confusion import Confusion
from .training import HeldOutScores, TrainingSet, error_curve, evaluate, read_training_set

__all__ = [
    "NO_VERDICT",
    "UNKNOWN",
    "Confusion",
    "Diagnosis",
    "HeldOutScores",
    "StateClassifier",
    "TrainingSet",
    "diagnose_run",
    "error_curve",
    "evaluate",
    "read_training_set",
]
