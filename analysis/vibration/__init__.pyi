from .drift import with_latent_drift
from .findings import ModeTrack, RecordingResult, VibrationStudy
from .gathering import gather_vibration

__all__ = ["ModeTrack", "RecordingResult", "VibrationStudy", "gather_vibration", "with_latent_drift"]
