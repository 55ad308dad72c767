"""Whether, where and how surely the structure changed."""

from .results import Band, BaselineReview, SensorRank, StepVerdict, SweepVerdict, Verdicts

__all__ = ["Band", "BaselineReview", "SensorRank", "StepVerdict", "SweepVerdict", "Verdicts"]
