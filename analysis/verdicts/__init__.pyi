from .baseline import Baseline
from .indices import ccd, rmsd_percent
from .judge import Judge
from .results import Band, BaselineReview, SensorRank, StepVerdict, SweepVerdict, Verdicts
from .review import review_baseline
from .scoring import Score, Scorer
from .screening import ThinBaselineError
from .wording import band_text

__all__ = [
    "Band",
    "Baseline",
    "BaselineReview",
    "Judge",
    "Score",
    "Scorer",
    "SensorRank",
    "StepVerdict",
    "SweepVerdict",
    "ThinBaselineError",
    "Verdicts",
    "band_text",
    "ccd",
    "review_baseline",
    "rmsd_percent",
]
