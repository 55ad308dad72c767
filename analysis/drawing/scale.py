"""The scale of changes. A failure is a hundred times a first crack, and must not hide it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# The least and the most by which the ends of the scale differ, and what is too much for a linear axis.
_NARROWEST, _WIDEST, _WIDEST_LINEAR = 4, 1000, 20


@dataclass(frozen=True)
class ChangeScale:
    lowest_percent: float
    highest_percent: float

    @classmethod
    def spanning(cls, changes_percent: NDArray[np.floating]) -> "ChangeScale | None":
        sizes = changes_percent[changes_percent > 0]
        if not sizes.size:
            return None
        highest = float(sizes.max())
        return cls(float(np.clip(sizes.min(), highest / _WIDEST, highest / _NARROWEST)), highest)

    @property
    def needs_log_axis(self) -> bool:
        return self.highest_percent > _WIDEST_LINEAR * self.lowest_percent

    @property
    def floor_percent(self) -> float:
        """Where a logarithmic axis ends. Smaller changes are drawn there."""
        return self.lowest_percent / 10

    def shares(self, changes_percent: NDArray[np.floating]) -> NDArray[np.floating]:
        """From 0 to 1, by the logarithm. NaN stays NaN."""
        ratios = np.clip(changes_percent, self.lowest_percent, self.highest_percent) / self.lowest_percent
        return np.log(ratios) / np.log(self.highest_percent / self.lowest_percent)
