"""Name the stretches of the spectrum that hold a change."""

import numpy as np

from .curves import Reals
from .impedance.details import Band

_SLICES = 24
_MOST_BANDS = 3


def changed_bands(log_hz: Reals, change: Reals) -> tuple[Band, ...]:
    """Join the slices that hold more than an even share of `change`, and give the largest stretches."""
    amounts, edges = np.histogram(
        log_hz, np.linspace(log_hz[0], log_hz[-1], _SLICES + 1), weights=np.nan_to_num(change)
    )
    amounts = np.maximum(amounts, 0)
    if not amounts.sum() > 0:
        return ()
    stretches = np.flatnonzero(np.diff(amounts >= amounts.mean(), prepend=False, append=False)).reshape(-1, 2)
    edges_hz, shares = np.exp(edges), amounts / amounts.sum()
    bands = [Band(float(edges_hz[a]), float(edges_hz[b]), float(shares[a:b].sum())) for a, b in stretches]
    return tuple(sorted(bands, key=lambda band: -band.share)[:_MOST_BANDS])
