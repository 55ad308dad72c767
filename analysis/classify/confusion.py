"""A confusion matrix and the scores that follow from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix


@dataclass(frozen=True)
class Confusion:
    """How often each true state was taken for each state."""

    states: tuple[str, ...]
    # [true state, predicted state]
    counts: NDArray[np.int64]

    @classmethod
    def count(cls, states: tuple[str, ...], true: NDArray[np.intp], predicted: NDArray[np.intp]) -> Self:
        """`true` and `predicted` are indices into `states`."""
        return cls(states, confusion_matrix(true, predicted, labels=range(len(states))))

    def __add__(self, other: Self) -> "Confusion":
        return Confusion(self.states, self.counts + other.counts)

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.counts.sum())

    @property
    def precision(self) -> list[float | None]:
        """For each state, the share of its predictions that were right. None if there were none."""
        return self._shares(self.counts.sum(axis=0))

    @property
    def recall(self) -> list[float | None]:
        """For each state, the share of its windows that were found. None if there were none."""
        return self._shares(self.counts.sum(axis=1))

    def _shares(self, totals: NDArray[np.int64]) -> list[float | None]:
        pairs = zip(self.counts.diagonal().tolist(), totals.tolist(), strict=True)
        return [right / total if total else None for right, total in pairs]
