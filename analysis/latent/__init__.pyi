from .results import Indicators, JointMap, Placement, SeriesMap

__all__ = ["Indicators", "JointMap", "Placement", "SeriesMap"]
