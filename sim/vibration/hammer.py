"""A hammer with a force sensor, and the structure's answer to its blow."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from .modes import NaturalModes
from .motion import BLOW_AFTER_S, G_M_S2, MODES_KEPT
from .structures import Structure

HAMMER_FAULTS = {
    "double_hit": "the hammer rebounds and strikes again",
    "hammer_overload": "the blow is too hard for the hammer's input",
}

_REBOUND_AFTER_S, _REBOUND_SHARE = 0.012, 0.3
# The standard deviation of a hand's blows, as a share.
_STRENGTH_SCATTER = 0.2


@dataclass(frozen=True)
class SimulatedHammer:
    """A hammer whose blows are half sines of about `peak_n`, wired to a channel of the DAQ."""

    channel: str
    volts_per_n: float
    peak_n: float
    # By default, where the structure's shaker would act.
    position_m: float | None = None
    contact_s: float = 1e-3


class Blow:
    """A half sine of force after a few seconds, with the acceleration that it causes, piece by piece."""

    def __init__(
        self,
        hammer: SimulatedHammer,
        model: Structure,
        modes: NaturalModes,
        rate_hz: float,
        rng: np.random.Generator,
        least_peak_n: float = 0.0,
        rebounds: bool = False,
    ) -> None:
        peak_n = max(hammer.peak_n * rng.lognormal(0, _STRENGTH_SCATTER), least_peak_n)
        start_s = BLOW_AFTER_S + rng.uniform()
        self._hits = [(start_s, peak_n), (start_s + _REBOUND_AFTER_S, _REBOUND_SHARE * peak_n * rebounds)]
        self._contact_s, self._rate_hz, self._position = hammer.contact_s, rate_hz, 0

        frequency_hz = modes.frequency_hz[:MODES_KEPT]
        frequency_hz = frequency_hz[frequency_hz < rate_hz / 4]
        struck_m = model.force_position * model.length_m if hammer.position_m is None else hammer.position_m
        products = modes.shapes_at(model.positions_m) * modes.shapes_at(struck_m)
        self._g_per_n = products[:, : len(frequency_hz)] / G_M_S2
        self._filters = [_accelerance(each, model.damping_ratio, rate_hz) for each in frequency_hz]
        self._memory = np.zeros((len(frequency_hz), 2))

    def next(self, count: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The force in N, [sample], and the acceleration in g, [position, sample]."""
        time_s = np.arange(self._position, self._position + count) / self._rate_hz
        self._position += count
        force_n = np.zeros(count)
        for start_s, peak_n in self._hits:
            force_n += peak_n * np.sin(np.pi * np.clip((time_s - start_s) / self._contact_s, 0, 1))
        modal = np.empty((len(self._filters), count))
        for mode, (zeros, poles) in enumerate(self._filters):
            modal[mode], self._memory[mode] = scipy.signal.lfilter(
                zeros, poles, force_n, zi=self._memory[mode]
            )
        return force_n, self._g_per_n @ modal


def _accelerance(frequency_hz: float, damping: float, rate_hz: float) -> tuple[NDArray, NDArray]:
    """s² / (s² + 2ζωs + ω²) as a digital filter, with ω warped so that the resonance stays in place."""
    rad_s = 2 * rate_hz * np.tan(np.pi * frequency_hz / rate_hz)
    return scipy.signal.bilinear([1, 0, 0], [1, 2 * damping * rad_s, rad_s**2], rate_hz)
