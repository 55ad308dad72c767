"""Saves the samples of one recording as they come."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_MAX_BLOCK_VALUES = 2**22


class RecordingWriter:
    """From `RunWriter.recording`. Blocks go through `append` to the recording of this `sequence`."""

    def __init__(self, append: Callable[..., int], sequence: int, channel_count: int) -> None:
        self._append = append
        self._sequence = sequence
        self._channel_count = channel_count
        self.sample_count = 0
        self.clipped_channels: set[str] = set()

    def add(self, block: ArrayLike, again: Callable[[], Any] | None = None) -> None:
        """Saves [channel, sample]. Single precision stays single; anything else is stored as double.

        Within `extend_run`, `again` may give the same block later, which spares a scratch copy of it.
        """
        samples = np.asarray(block)
        if samples.ndim != 2 or len(samples) != self._channel_count:
            raise ValueError(f"A block must be [channel, sample] with {self._channel_count} channels")
        dtype = "<f4" if samples.dtype == np.float32 else "<f8"
        width = max(1, _MAX_BLOCK_VALUES // self._channel_count)
        for start in range(0, samples.shape[1], width):
            piece = np.ascontiguousarray(samples[:, start : start + width], dtype)
            self._append(
                "block",
                {"samples": piece},
                again=again if (piece.shape, piece.dtype) == (samples.shape, samples.dtype) else None,
                recording=self._sequence,
                start=self.sample_count,
                count=piece.shape[1],
                channel_count=self._channel_count,
                dtype=dtype,
            )
            self.sample_count += piece.shape[1]

    def gap(self, count: int) -> None:
        """Leaves room for `count` samples of each channel that were lost."""
        self.sample_count += int(count)

    def clipped(self, *channels: str) -> None:
        """Notes that these `channels` reached the end of their range."""
        self.clipped_channels.update(channels)
