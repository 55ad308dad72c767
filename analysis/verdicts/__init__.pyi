from .decide import SIGNS, URGENCY, Status, Trend
from .evidence import Estimate, Evidence, Kind
from .finding import finding_at
from .impedance import (
    Band,
    Baseline,
    BaselineReview,
    Score,
    Scorer,
    SweepDetails,
    ThinBaselineError,
    ccd,
    review_baseline,
    rmsd_percent,
)
from .judge import Judge
from .limits import Limits
from .results import (
    Finding,
    Gap,
    Headline,
    KindVerdict,
    MeasurementVerdict,
    Place,
    SensorVerdict,
    StepVerdict,
    Verdicts,
)
from .weighing import Focus
from .wording import STATUS_LABELS

__all__ = [
    "SIGNS",
    "STATUS_LABELS",
    "URGENCY",
    "Band",
    "Baseline",
    "BaselineReview",
    "Estimate",
    "Evidence",
    "Finding",
    "Focus",
    "Gap",
    "Headline",
    "Judge",
    "Kind",
    "KindVerdict",
    "Limits",
    "MeasurementVerdict",
    "Place",
    "Score",
    "Scorer",
    "SensorVerdict",
    "Status",
    "StepVerdict",
    "SweepDetails",
    "ThinBaselineError",
    "Trend",
    "Verdicts",
    "ccd",
    "finding_at",
    "review_baseline",
    "rmsd_percent",
]
