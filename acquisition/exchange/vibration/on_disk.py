"""A TDMS channel that stays on disk, so that a file may be larger than memory."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..files import library_errors

# A segment begins with a tag, flags, a version, its own length and that of its metadata.
_LEAD_IN = struct.Struct("<4sII8s8s")
_BIG_ENDIAN_FLAG = 1 << 6
_SHORT_SEGMENT_BYTES = 2**24
_SLICE_SAMPLES = 2**21


def has_short_segments(stream: BinaryIO) -> bool:
    stream.seek(0)
    while len(lead_in := stream.read(_LEAD_IN.size)) == _LEAD_IN.size:
        _, flags, _, length, _ = _LEAD_IN.unpack(lead_in)
        length_bytes = int.from_bytes(length, "big" if flags & _BIG_ENDIAN_FLAG else "little")
        if length_bytes > _SHORT_SEGMENT_BYTES:
            return False
        stream.seek(length_bytes, 1)
    return True


@dataclass
class OnDisk:
    channel: Any
    count: int
    # Streaming is twice as fast as slicing, but may hold a whole segment in memory.
    can_stream: bool
    _later: Iterator[NDArray[Any]] | None = None
    _start: int = 0
    _held: NDArray[Any] = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: slice) -> Any:
        with library_errors("TDMS"):
            return self.channel[slice(*index.indices(self.count))]

    def parts(self, start: int, stop: int) -> Iterator[NDArray[Any]]:
        """These samples in pieces. Asked for from the first to the last, each is read only once."""
        if self._later is None or start < self._start:
            self._later, self._start, self._held = self._pieces(), 0, np.empty(0)
        while start < stop:
            if start >= self._start + len(self._held):
                with library_errors("TDMS"):
                    self._start, self._held = self._start + len(self._held), next(self._later)
                continue
            part = self._held[start - self._start : stop - self._start]
            start += len(part)
            yield part
        if stop == self.count:
            self._later, self._held = None, np.empty(0)

    def _pieces(self) -> Iterator[NDArray[Any]]:
        if self.can_stream:
            return (chunk[:] for chunk in self.channel.data_chunks())
        return (self[start : start + _SLICE_SAMPLES] for start in range(0, self.count, _SLICE_SAMPLES))
