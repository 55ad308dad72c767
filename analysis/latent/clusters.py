"""States of the structure: a sweep joins the nearest known one, or opens a new one."""

import numpy as np

from ..autoencoders import Floats
from .results import Integers

# A state reaches this many times the baseline's own scatter, and at least this share of the largest drift.
_SCATTERS = 2.0
_SHARE_OF_MAP = 0.25


def state_radius(scatter: float, drift: Floats) -> float:
    return float(max(_SCATTERS * scatter, _SHARE_OF_MAP * drift.max(initial=0)))


def find_states(latent: Floats, is_baseline: np.ndarray, radius: float) -> tuple[Integers, Floats]:
    """Each sweep's state, and the states' centres. A centre stays put, so slow creep opens a state too."""
    centres = np.zeros((1, latent.shape[1]))
    states = np.zeros(len(latent), np.int64)
    for sweep in np.flatnonzero(~is_baseline):
        distances = np.linalg.norm(centres - latent[sweep], axis=1)
        if distances.min() <= radius:
            states[sweep] = distances.argmin()
        else:
            states[sweep] = len(centres)
            centres = np.vstack([centres, latent[sweep]])
    return states, centres
