"""The textbook damage indices: whole band, no compensation, over the points that both curves have."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def _shared(values: ArrayLike, baseline: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    x, b = np.asarray(values, dtype=float), np.asarray(baseline, dtype=float)
    valid = np.isfinite(x) & np.isfinite(b)
    return x[valid], b[valid]


def rmsd_percent(values: ArrayLike, baseline: ArrayLike) -> float | None:
    """100 sqrt(sum((x - b)^2) / sum(b^2)) of `values` x and `baseline` b; None if b is all zeros."""
    x, b = _shared(values, baseline)
    return float(100 * np.linalg.norm(x - b) / np.linalg.norm(b)) if b @ b > 0 else None


def ccd(values: ArrayLike, baseline: ArrayLike) -> float | None:
    """One minus the Pearson correlation of `values` and `baseline`; None where either is flat."""
    x, b = _shared(values, baseline)
    if x.size < 2 or np.ptp(x) == 0 or np.ptp(b) == 0:
        return None
    x, b = x - x.mean(), b - b.mean()
    spread = np.linalg.norm(x) * np.linalg.norm(b)
    return float(np.clip(1 - x @ b / spread, 0, 2)) if spread > 0 else None
