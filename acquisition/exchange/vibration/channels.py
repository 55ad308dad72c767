"""What every vibration reader gives."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..labels import Labels
from .on_disk import OnDisk


class Samples(Protocol):
    """An array, or a channel that stays on disk until it is sliced."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: slice, /) -> Any: ...


@dataclass(frozen=True)
class VibrationHints:
    """What the user says about a file that does not say it itself."""

    sample_rate_hz: float | None = None
    unit: str | None = None
    channels: str | None = None
    columns: str | None = None
    # A sensitivity was given, so channels in volts are accelerations.
    has_sensitivity: bool = False
    # Slow readings are given like any other channel, for the caller to tell apart.
    keeps_slow: bool = False


@dataclass(frozen=True)
class FileChannel:
    """A channel as found in a file. Its rate is 0 while unknown."""

    name: str
    sample_rate_hz: float
    unit: str
    samples: Samples
    reading: str
    record: int = 0
    start: datetime | None = None
    labels: Labels = field(default_factory=Labels)
    warnings: tuple[str, ...] = ()

    def parts(self, start: int, stop: int) -> Iterable[NDArray[Any]]:
        """The samples from `start` to `stop`, in the pieces that are quickest to read."""
        if isinstance(self.samples, OnDisk):
            return self.samples.parts(start, stop)
        return [self.samples[start:stop]]

    @property
    def time_utc(self) -> str | None:
        return self.start.isoformat(timespec="milliseconds") if self.start else None


@dataclass(frozen=True)
class Channel:
    """One time history, in the file's own unit. `unit` is empty where none is known."""

    name: str
    sample_rate_hz: float
    unit: str
    samples: NDArray[np.floating]
    # How the file was read, in plain words.
    reading: str
    # Counts from 0 in a file that holds several records.
    record: int
    # Of the first sample, where the file says it.
    time_utc: str | None = None
    warnings: tuple[str, ...] = ()


def is_ramp(samples: NDArray[Any]) -> bool:
    """A counter or a time axis that nothing heads as one."""
    if len(samples) < 16 or not (samples[1:16] > samples[:15]).all():
        return False
    steps = np.diff(samples)
    return bool(steps.min() > 0.5 * steps.max())
