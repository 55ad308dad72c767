"""Finds the points of a sweep that a passing disturbance has spoilt."""

import numpy as np
from numpy.typing import NDArray

from .curves import Reals, Values, power, roughness, running_mean

# A lone point that lies off both neighbours by this many times the usual variance is a glitch.
_GLITCH_RATIO = 40


def find_interference(expected: Values, difference: Values, noise: Reals) -> NDArray[np.bool_]:
    """Glitches, and stretches far rougher than noise or any change of their peaks, with their flanks."""
    peaks = roughness(expected, 2)
    # Damage also raises peaks where there were none, as narrow as the others.
    usual = noise + running_mean(peaks, 6) + peaks.mean()
    # Interference is rough at nearly every point, and a changed peak only at a few.
    is_rough = 1.0 * (roughness(difference, 2) > 3 * usual)
    is_disturbed = running_mean(is_rough, 12) > 0.6
    if is_disturbed.any():
        is_raised = is_disturbed | (running_mean(is_rough, 20) > 0.2)
        for start, stop in np.flatnonzero(np.diff(is_raised, prepend=False, append=False)).reshape(-1, 2):
            if is_disturbed[start:stop].any():
                flank = (stop - start) // 4
                is_disturbed[max(start - flank, 0) : stop + flank] = True
    rises, across = power(np.diff(difference)), power(difference[2:] - difference[:-2])
    is_disturbed[1:-1] |= np.minimum(rises[:-1], rises[1:]) > _GLITCH_RATIO * usual[1:-1] + 4 * across
    return is_disturbed
