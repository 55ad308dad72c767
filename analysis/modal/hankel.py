"""Products of the block Hankel matrix of some recordings, from their correlations and their ends alone.

Its column t stacks y(t) to y(t + lags - 1). Columns whose future half overhangs an end are left out. A past
that overhangs stays in: it makes the start of a free decay count as the blow that caused it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .mode import Floats
from .response import Correlations


class Hankel:
    """Of `depth` lags of past and as many of future. Each recording counts by its length, not its level."""

    def __init__(self, recordings: Sequence[Correlations], depth: int) -> None:
        self._depth, lags = depth, 2 * depth
        levels = [np.exp(np.log(np.diag(each.sums[0]) + np.finfo(float).tiny).mean()) for each in recordings]
        pairs = [(each.sample_count / level, each) for each, level in zip(recordings, levels, strict=True)]
        # [lag, channel, channel]
        self.sums: Floats = np.sum([weight * each.sums[:lags] for weight, each in pairs], axis=0)
        # [recording, lag, channel]: the first column, and that after the last, without their last lag.
        heads = np.array([np.sqrt(weight) * each.head[:, : depth - 1].T for weight, each in pairs])
        self._first = np.concatenate([np.zeros((len(pairs), depth, heads.shape[2])), heads], axis=1)
        self._beyond = np.array([np.sqrt(weight) * each.tail[:, 1 - lags :].T for weight, each in pairs])

    def with_present(self, mixing: Floats) -> Floats:
        """[channel, row of the past]: the sums of y(t + depth) (mixing y(t + b))ᵀ."""
        return self._block_row(self._depth, self.sums[self._depth : 0 : -1], mixing)

    def gram(self, mixing: Floats) -> Floats:
        """The sums of (mixing y(t + a)) (mixing y(t + b))ᵀ, as blocks [a, b]."""
        width = len(mixing)
        gram = np.empty((2 * self._depth * width,) * 2)
        gram[:width] = mixing @ self._block_row(0, self.sums.transpose(0, 2, 1), mixing)
        gram[:, :width] = gram[:width].T
        # Block [a + 1, b + 1] is block [a, b] one column later: it gains a column, and loses the first.
        gained, lost = ((ends @ mixing.T).reshape(len(ends), -1) for ends in (self._beyond, self._first))
        steps = np.vstack([gained, lost]).T @ np.vstack([gained, -lost])
        for start in range(0, len(steps), width):
            rows, next_rows = slice(start, start + width), slice(start + width, start + 2 * width)
            np.add(gram[rows, :-width], steps[rows], out=gram[next_rows, width:])
        return gram

    def _block_row(self, lag: int, whole_sums: Floats, mixing: Floats) -> Floats:
        """`whole_sums[b]` sums y(t + lag) y(t + b)ᵀ over all t. Only columns at the tail must go."""
        padded = np.concatenate([self._beyond, np.zeros_like(self._beyond)], axis=1)
        # [recording, lag, channel, column beyond the last]
        overhang = sliding_window_view(padded, self._beyond.shape[1], axis=1)
        excess = np.einsum("rct,rbdt->bcd", overhang[:, lag], overhang[:, : len(whole_sums)], optimize=True)
        return ((whole_sums - excess) @ mixing.T).transpose(1, 0, 2).reshape(mixing.shape[1], -1)
