"""The electronics of the NI 9215 and NI 9234: clock, input stage and converter."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# An unfiltered input sees motion computed at least this fast, so that what lies above its rate aliases.
_CONTINUOUS_HZ = 10_000
_SENSOR_NOISE_G_PER_ROOT_HZ = 2e-6


@dataclass(frozen=True)
class SimulatedModule:
    range_v: float
    full_scale_v: float
    bits: int
    highest_rate_hz: float
    noise_v: float
    offset_v: float
    # The 9234 powers sensors, has a delta-sigma converter with its filter, and couples AC. The 9215 does not.
    dynamic: bool

    def coerce_rate_hz(self, requested_hz: float, chassis_clock_hz: float) -> float:
        if self.dynamic:
            return self.highest_rate_hz / min(math.floor(self.highest_rate_hz / requested_hz), 31)
        return chassis_clock_hz / math.floor(chassis_clock_hz / requested_hz)

    def motion_steps_per_sample(self, rate_hz: float) -> int:
        return 1 if self.dynamic else math.ceil(_CONTINUOUS_HZ / rate_hz)

    def passes(self, frequency_hz: float, rate_hz: float) -> bool:
        return not self.dynamic or frequency_hz < rate_hz / 2

    def convert_v(
        self,
        signal_g: NDArray[np.float64],
        volts_per_g: NDArray[np.float64],
        powered_s: NDArray[np.float64] | None,
        rate_hz: float,
        rng: np.random.Generator,
    ) -> NDArray[np.float64]:
        """What the converter reads, [channel, sample]. `powered_s` counts from when IEPE came on."""
        volts = signal_g * volts_per_g[:, None] + self.offset_v
        noise_v = np.hypot(self.noise_v, volts_per_g * _SENSOR_NOISE_G_PER_ROOT_HZ * np.sqrt(rate_hz / 2))
        volts += noise_v[:, None] * rng.standard_normal(volts.shape, np.float32)
        if powered_s is not None:
            # The sensor's bias voltage arrives as a step, and drains through the 0.5 Hz coupling.
            volts += 10.0 * np.exp(-np.pi * powered_s)
        step_v = 2 * self.full_scale_v / 2**self.bits
        volts /= step_v
        np.clip(np.rint(volts, out=volts), -(2 ** (self.bits - 1)), 2 ** (self.bits - 1) - 1, out=volts)
        volts *= step_v
        return volts


MODULES = {
    "9215": SimulatedModule(10.0, 10.4, 16, 100_000, noise_v=380e-6, offset_v=3e-3, dynamic=False),
    "9234": SimulatedModule(5.0, 5.1, 24, 51_200, noise_v=25e-6, offset_v=0.0, dynamic=True),
}
