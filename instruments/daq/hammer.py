"""An instrumented hammer, and how to tell one clean hit from several."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

# A further hit of this share of the first puts a ripple of about 1 dB either way on the force's spectrum.
_HIT_SHARE_OF_PEAK = 0.1
# The ringing of a hard tip and of the converter's filter is over sooner, and no arm rebounds as soon.
_SHORTEST_REBOUND_S = 1e-3


@dataclass(frozen=True)
class Hammer:
    """A hammer with a force sensor, and the channel that it is wired to."""

    channel: str
    sensitivity_mv_per_n: float
    # A recording starts just before the force first reaches this.
    trigger_n: float
    gain: float = 1.0

    name: ClassVar[str] = "hammer"

    @property
    def device(self) -> str:
        return self.channel.split("/")[0]

    @property
    def volts_per_n(self) -> float:
        return self.sensitivity_mv_per_n * self.gain / 1000

    volts_per_unit = volts_per_n


def count_hits(unfiltered_force_n: NDArray[np.float64], rate_hz: float) -> int:
    """The hits in `unfiltered_force_n`, sampled at `rate_hz`, of either sign.

    Decimation would merge hits that are milliseconds apart.
    """
    size_n = np.abs(unfiltered_force_n - np.median(unfiltered_force_n))
    in_contact = np.flatnonzero(size_n >= _HIT_SHARE_OF_PEAK * size_n.max())
    return 1 + int(np.count_nonzero(np.diff(in_contact) > _SHORTEST_REBOUND_S * rate_hz))
