"""What a careful user would write instead. Each scores one patch's sweeps, [sweep, point], on R or on G."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.interpolate import CubicSpline

Rival = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
_SHIFTS = np.linspace(-0.015, 0.015, 301)


def shifted_rmsd(frequency_hz: np.ndarray, baseline: np.ndarray, sweeps: np.ndarray) -> np.ndarray:
    """RMSD after the proportional frequency shift, the gain and the offset that fit best."""
    inside = (frequency_hz > frequency_hz[0] * 1.016) & (frequency_hz < frequency_hz[-1] * 0.984)
    shifted = CubicSpline(frequency_hz, baseline.mean(axis=0))(np.outer(1 + _SHIFTS, frequency_hz[inside]))
    shifted -= shifted.mean(axis=1, keepdims=True)
    shifted /= np.linalg.norm(shifted, axis=1, keepdims=True)
    centred = sweeps[:, inside] - sweeps[:, inside].mean(axis=1, keepdims=True)
    return np.sqrt(np.maximum((centred**2).sum(axis=1) - ((centred @ shifted.T) ** 2).max(axis=1), 0))


def pca_mahalanobis(_hz: np.ndarray, baseline: np.ndarray, sweeps: np.ndarray, components: int) -> np.ndarray:
    """The distance under probabilistic PCA: the leading components' variances, and one for all the rest."""
    mean = baseline.mean(axis=0)
    _, lengths, axes = np.linalg.svd(baseline - mean, full_matrices=False)
    kept = min(components, len(baseline) - 2)
    variances = lengths**2 / (len(baseline) - 1)
    along = (sweeps - mean) @ axes[:kept].T
    beside = ((sweeps - mean - along @ axes[:kept]) ** 2).sum(axis=1)
    rest = variances[kept:].sum() / (mean.size - kept)
    return np.sqrt((along**2 / variances[:kept]).sum(axis=1) + beside / rest)


def _on(quantity: str, rival: Rival, hz: np.ndarray, baseline_ohm: np.ndarray, ohm: np.ndarray) -> np.ndarray:
    power = 1 if quantity == "R" else -1
    return rival(hz, (baseline_ohm**power).real, (ohm**power).real)


# By (rival, variant). These take impedances, and a rival is credited with its best variant.
RIVALS: dict[tuple[str, str], Rival] = {
    **{("shifted RMSD", quantity): partial(_on, quantity, shifted_rmsd) for quantity in "RG"},
    **{
        ("PCA", f"{quantity}, {count}"): partial(_on, quantity, partial(pca_mahalanobis, components=count))
        for quantity in "RG"
        for count in (1, 2, 3)
    },
}
