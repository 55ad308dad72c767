"""A structure's acceleration under traffic, a shaker or a hammer, produced piece by piece."""

import numpy as np
import scipy
from numpy.typing import NDArray

from .modes import NaturalModes
from .structures import Structure

EXCITATIONS = ("ambient", "shaker", "hammer")

G_M_S2 = 9.80665
# Random forces scale with the structure: RMS force over weight.
_AMBIENT_SHARE_OF_WEIGHT = 1e-3
_SHAKER_SHARE_OF_WEIGHT = 2e-2
BLOW_AFTER_S = 3.0
# Standard deviations from one recording to the next, as shares.
_COMMON_FREQUENCY_SCATTER = 1e-3
_OWN_FREQUENCY_SCATTER = 3e-4
_DAMPING_SCATTER = 0.05
_LEVEL_SCATTER = {"ambient": 0.5, "shaker": 0.2, "hammer": 0.2}
# Joints slip and cracks open: the share by which frequencies fall for each e-fold of the level.
_SOFTENING_WITH_LEVEL = 2e-3
# Modes further above the force's band, or beyond the lowest few, are left out.
_BANDS_KEPT = 12
MODES_KEPT = 8
_LEAD_IN_TIME_CONSTANTS = 4
_LONGEST_LEAD_IN_S = 30


class Motion:
    """One recording's worth of motion, with only the modes below half of `rate_hz`.

    Ambient forces act all along the beam, so each mode gets its own. A shaker drives them all with one.
    The hammer strikes once, on top of ambient motion, so that the first mode starts at about `blow_g`.
    """

    def __init__(
        self,
        model: Structure,
        modes: NaturalModes,
        excitation: str,
        blow_g: float,
        rate_hz: float,
        rng: np.random.Generator,
        level: float = 1.0,
    ) -> None:
        self._rng, self._shaker = rng, excitation == "shaker"
        frequency_hz = modes.frequency_hz[:MODES_KEPT] * rng.normal(1, _COMMON_FREQUENCY_SCATTER)
        frequency_hz *= rng.normal(1, _OWN_FREQUENCY_SCATTER, MODES_KEPT)
        damping = model.damping_ratio * rng.lognormal(0, _DAMPING_SCATTER, MODES_KEPT)
        level *= rng.lognormal(0, _LEVEL_SCATTER[excitation])
        frequency_hz *= level**-_SOFTENING_WITH_LEVEL
        kept = np.count_nonzero(frequency_hz < min(rate_hz / 2, _BANDS_KEPT * model.force_band_hz))

        self._filters = [
            _mode_filter(frequency_hz[mode] / rate_hz, damping[mode], model.force_band_hz / rate_hz)
            for mode in range(kept)
        ]
        self._memory = np.zeros((kept, 3))
        self._shapes_g = modes.shapes_at(model.positions_m)[:, :kept] / G_M_S2

        at_force = modes.shapes_at(model.force_position * model.length_m)[0, :kept]
        everywhere = np.full(kept, modes.mass_kg**-0.5)
        share = _SHAKER_SHARE_OF_WEIGHT * at_force if self._shaker else _AMBIENT_SHARE_OF_WEIGHT * everywhere
        # White noise this wide, uniformly distributed, has unit RMS once limited to the force's band.
        width = np.sqrt(12 * rate_hz / (np.pi * model.force_band_hz))
        self._random_force = level * share * modes.mass_kg * G_M_S2 * width
        self._blow = np.zeros(kept)
        if excitation == "hammer":
            first_rad_s = 2 * np.pi * frequency_hz[0] / np.hypot(1, frequency_hz[0] / model.force_band_hz)
            g_per_n_s = modes.shapes_at(model.length_m / 2)[0, 0] * at_force[0] * first_rad_s / G_M_S2
            self._blow = level * blow_g / g_per_n_s * at_force * rate_hz

        # The structure was moving before anyone looked.
        time_constant_s = 1 / (2 * np.pi * frequency_hz[0] * damping[0])
        lead_in_s = int(min(_LEAD_IN_TIME_CONSTANTS * time_constant_s + 1, _LONGEST_LEAD_IN_S))
        self._until_blow = lead_in_s * round(rate_hz) + round(BLOW_AFTER_S * rate_hz)
        for _ in range(lead_in_s):
            self.next_g(round(rate_hz))

    def next_g(self, count: int) -> NDArray[np.float64]:
        """[position, sample]"""
        noise = self._rng.random((1 if self._shaker else len(self._filters), count)) - 0.5
        modal = self._random_force[:, None] * noise
        if 0 <= self._until_blow < count:
            modal[:, self._until_blow] += self._blow
        self._until_blow -= count
        for mode, (zeros, poles) in enumerate(self._filters):
            modal[mode], self._memory[mode] = scipy.signal.lfilter(
                zeros, poles, modal[mode], zi=self._memory[mode]
            )
        return self._shapes_g @ modal


def record_g(
    model: Structure,
    modes: NaturalModes,
    duration_s: float,
    rate_hz: float,
    rng: np.random.Generator,
    excitation: str = "ambient",
    level: float = 1.0,
    noise: float = 0.03,
) -> NDArray[np.float64]:
    """[position, sample] of a `model` that has these `modes`, for `duration_s` at `rate_hz`, without a DAQ.

    `excitation` is one of EXCITATIONS, and `level` scales it. `noise` is white, as a share of each channel's
    RMS. `rng` draws both.
    """
    samples = Motion(model, modes, excitation, 1.0, rate_hz, rng, level).next_g(round(duration_s * rate_hz))
    return samples + noise * samples.std(axis=1, keepdims=True) * rng.standard_normal(samples.shape)


def _mode_filter(
    frequency: float, damping: float, band: float
) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """From white force to one mode's acceleration. Frequencies are in cycles a sample.

    Mapping the poles directly keeps frequency and damping exact at any rate; the gain is exact at resonance.
    """
    resonance = 2 * np.pi * frequency * np.roots([1, 2 * damping, 1])
    zeros, poles = np.array([1.0, -2, 1, 0]), np.poly(np.exp([*resonance, -2 * np.pi * band])).real
    z = np.exp(2j * np.pi * frequency)
    wanted = 1 / (2 * damping * np.hypot(1, frequency / band))
    return zeros * wanted / abs(np.polyval(zeros, z) / np.polyval(poles, z)), poles
