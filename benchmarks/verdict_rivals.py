"""What a careful user would write instead. Each scores one patch's sweeps, [sweep, point], on R or on G."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import median_filter, uniform_filter1d

Rival = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
_SHIFTS = np.linspace(-0.015, 0.015, 301)


def _shifted_residuals(hz: np.ndarray, reference: np.ndarray, sweeps: np.ndarray, degree: int) -> np.ndarray:
    """What is left of each sweep after the best proportional frequency shift, gain and polynomial."""
    inside = (hz > hz[0] * 1.016) & (hz < hz[-1] * 0.984)
    trends = np.linalg.qr(np.vander(np.linspace(-1, 1, inside.sum()), degree + 1))[0]
    shifted, sweeps = (
        rows - rows @ trends @ trends.T
        for rows in (CubicSpline(hz, reference)(np.outer(1 + _SHIFTS, hz[inside])), sweeps[:, inside])
    )
    shifted /= np.linalg.norm(shifted, axis=1, keepdims=True)
    best = shifted[np.abs(sweeps @ shifted.T).argmax(axis=1)]
    return sweeps - np.vecdot(sweeps, best)[:, None] * best


def shifted_rmsd(frequency_hz: np.ndarray, baseline: np.ndarray, sweeps: np.ndarray) -> np.ndarray:
    """RMSD after the proportional frequency shift, the gain and the offset that fit best."""
    return np.linalg.norm(_shifted_residuals(frequency_hz, baseline.mean(axis=0), sweeps, 0), axis=1)


def shifted_pca(
    hz: np.ndarray, baseline: np.ndarray, sweeps: np.ndarray, components: int, norm: int
) -> np.ndarray:
    """Smooths the sweeps and shifts them. Of what is left, the baseline's leading components are weather."""
    count = len(baseline)
    smooth = uniform_filter1d(median_filter(np.vstack([baseline, sweeps]), (1, 5)), 9)
    left = _shifted_residuals(hz, np.median(smooth[:count], axis=0), smooth, 3)
    left -= left[:count].mean(axis=0)
    axes = np.linalg.svd(left[:count], full_matrices=False)[2][: min(components, count - 2)]
    return np.linalg.norm(left[count:] - left[count:] @ axes.T @ axes, norm, axis=1)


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
    **{
        ("shifted PCA", f"{quantity}, {count}, L{norm}"): partial(
            _on, quantity, partial(shifted_pca, components=count, norm=norm)
        )
        for quantity, count, norm in product("RG", (0, 1, 2), (1, 2))
    },
}
