"""The first pass over a baseline: a typical sweep to start from, and the sweeps that do not belong."""

from collections.abc import Collection, Mapping

import numpy as np

from .curves import FEWEST_BINS, Curve, choose_bins
from .indices import mean_spectrum
from .response import THERMAL_UNEVENNESS
from .scatter import SMALL_DAMAGE
from .template import Overlay, Template

FEWEST_SWEEPS = 3


class ThinBaselineError(ValueError):
    """Fewer than three sweeps are valid and agree. `rows` are those that do."""

    def __init__(self, rows: Collection[int]) -> None:
        super().__init__(
            f"A verdict needs {FEWEST_SWEEPS} valid baseline sweeps that agree, not {len(rows)}."
        )
        self.rows = list(rows)


def require_enough(rows: Collection[int]) -> None:
    if len(rows) < FEWEST_SWEEPS:
        raise ThinBaselineError(rows)


def first_template(curves: Collection[Curve]) -> Template:
    """The most typical of the most complete sweeps."""
    stack = np.array([curve.filled for curve in curves])
    sample = stack[:, :: 1 + stack.shape[1] // 1000]
    distances = np.nan_to_num([mean_spectrum(np.abs(sample - row).T) for row in sample], nan=1e30)
    complete = np.isfinite(stack).sum(axis=1)
    middle = np.lexsort((np.median(distances, axis=1), complete < 0.9 * np.median(complete)))[0]
    typical, nearest = (list(curves)[at] for at in (middle, np.argsort(distances[middle])[1]))
    bins = choose_bins(typical, nearest)
    values = bins.average(typical)
    if np.isfinite(values).sum() < FEWEST_BINS:
        raise ThinBaselineError(())
    return Template(bins, values)


def has_resonances(template: Template, overlays: Collection[Overlay]) -> bool:
    """Sliding noise over noise would find a shift where there is none."""
    # The closest of all is the template's own sweep.
    closest_sq = sorted(template.energy(overlay.residual) for overlay in overlays)[1]
    return closest_sq < template.pattern_size**2


def sift(template: Template, overlays: Mapping[int, Overlay]) -> tuple[list[int], list[int]]:
    """The rows to learn from, and the good rows: fewer only where a doubtful sweep cannot be spared.

    One sweep of a loose lead or of another patch would raise the threshold above any damage.
    """
    rows = np.array(list(overlays))
    sizes = np.sqrt([template.energy(template.uneven_part(o.residual)) for o in overlays.values()])
    shifts = np.abs([overlay.shift for overlay in overlays.values()])
    mismatch = np.array([template.mismatch(overlay) for overlay in overlays.values()])
    usual_size, usual_mismatch = (np.sort(part)[len(rows) // 2] for part in (sizes, mismatch))
    thermal = THERMAL_UNEVENNESS * np.minimum(shifts, 0.01)
    odd = sizes > 3 * usual_size + thermal + SMALL_DAMAGE
    alien = (mismatch > 3 * usual_mismatch + 0.4) & (odd | (mismatch * template.width > 10 * thermal))
    good, usable = rows[~alien & ~odd].tolist(), rows[~alien].tolist()
    require_enough(usable)
    return (good if len(good) >= FEWEST_SWEEPS else usable), good
