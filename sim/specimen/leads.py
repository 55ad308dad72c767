"""What lies between a patch and the number on the analyzer: cables, a contact, noise and interference."""

import numpy as np

RMS_NOISE = 1e-3
GAIN_SCATTER = 1e-4
CONTACT_SCATTER_OHM = 2e-3
LEAD_OHM, LEAD_H, LEAD_F = 0.8, 1e-6, 150e-12
# As in the real test of climate.py: a few sweeps in a hundred have a band with many times the usual noise.
INTERFERENCE_CHANCE = 0.03


class Leads:
    """One connection. `rng` varies contact resistance and gain each time; `size` scales all of it."""

    def __init__(self, size: float, rng: np.random.Generator) -> None:
        self._size, self._rng = size, rng
        self._resistance_ohm = LEAD_OHM + rng.normal(0, CONTACT_SCATTER_OHM)
        self._gain = 1 + size * rng.normal(0, GAIN_SCATTER)
        is_disturbed = rng.random() < INTERFERENCE_CHANCE
        self._interference = is_disturbed * rng.uniform(5, 20) * RMS_NOISE
        self._interference_hz = np.exp(rng.uniform(np.log(10e3), np.log(150e3)))
        self._interference_width = rng.uniform(0.01, 0.1)
        self._interference_offset = np.exp(2j * np.pi * rng.random())

    def read_ohm(self, load_ohm: np.ndarray, frequency_hz: np.ndarray, noise_scale: float = 1) -> np.ndarray:
        j_omega = 2j * np.pi * frequency_hz
        series_ohm = self._size * (self._resistance_ohm + j_omega * LEAD_H)
        seen_ohm = series_ohm + load_ohm / (1 + self._size * LEAD_F * j_omega * load_ohm)
        unit_noise = self._rng.standard_normal(2 * load_ohm.size).view(complex) / np.sqrt(2)
        band = np.exp(-((np.log(frequency_hz / self._interference_hz) / self._interference_width) ** 2))
        interference = self._interference * band * (self._interference_offset + unit_noise)
        return (
            seen_ohm * self._gain * (1 + self._size * (noise_scale * RMS_NOISE * unit_noise + interference))
        )
