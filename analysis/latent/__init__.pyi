from .ellipses import ellipse_outline
from .fitting import fit_map
from .indicators import read_indicators
from .joint import fit_joint, joint_models, maps_from_joint, min_max_scale
from .model import in_chunks, read_spectra
from .results import Indicators, JointMap, Placement, SeriesMap
from .saved import SavedMaps

__all__ = [
    "Indicators",
    "JointMap",
    "Placement",
    "SavedMaps",
    "SeriesMap",
    "ellipse_outline",
    "fit_joint",
    "fit_map",
    "in_chunks",
    "joint_models",
    "maps_from_joint",
    "min_max_scale",
    "read_indicators",
    "read_spectra",
]
