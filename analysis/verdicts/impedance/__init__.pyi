from .baseline import Baseline, ThinBaselineError
from .details import Band, PatchHealth, SweepDetails
from .detector import SweepDetector
from .indices import ccd, rmsd_percent
from .review import BaselineReview, review_baseline
from .scorer import Score, Scorer
from .weather import WeatherModel

__all__ = [
    "Band",
    "Baseline",
    "BaselineReview",
    "PatchHealth",
    "Score",
    "Scorer",
    "SweepDetails",
    "SweepDetector",
    "ThinBaselineError",
    "WeatherModel",
    "ccd",
    "review_baseline",
    "rmsd_percent",
]
