"""What the supported modules can do, and the choice of a rate at which to run them."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from .hammer import Hammer

LOWEST_RATE_HZ = 10.0
_CHANNEL = r"[\w-]+/ai[0-3]"
# The 9215 has no filter, so only sampling fast keeps what an accelerometer picks up out of the band.
_UNFILTERED_RATE_HZ = 10_000
_CHASSIS_CLOCK_HZ = 80e6
# A blow lasts about 1 ms. A slower 9234 would filter its peak away, and with it any sign of clipping.
_HAMMER_RATE_HZ = 25_600


@dataclass(frozen=True)
class Accelerometer:
    """A sensor of this `name` and `sensitivity_mv_per_g`.

    `channel` is as NI MAX shows it: "cDAQ1Mod1/ai0". `gain` is that of a conditioner before the module.
    """

    name: str
    channel: str
    sensitivity_mv_per_g: float
    gain: float = 1.0

    @property
    def device(self) -> str:
        return self.channel.split("/")[0]

    @property
    def volts_per_g(self) -> float:
        return self.sensitivity_mv_per_g * self.gain / 1000

    volts_per_unit = volts_per_g


@dataclass(frozen=True)
class Module:
    model: str
    range_v: float
    highest_rate_hz: float
    # Zero where the module cannot power a sensor.
    iepe_current_a: float
    settling_s: float
    delta_sigma: bool

    def clock_for(self, sample_rate_hz: float, has_hammer: bool = False) -> tuple[float, int]:
        """The rate to acquire at and the factor to decimate by, for `sample_rate_hz` or just above."""
        most = int(self.highest_rate_hz / sample_rate_hz)
        if self.delta_sigma:
            largest = int(self.highest_rate_hz / _HAMMER_RATE_HZ) if has_hammer else 31
            divisor = max(n for n in range(1, largest + 1) if most % n == 0)
            # A hair low, because the driver raises a request to the next rate that it has.
            return self.highest_rate_hz / divisor * (1 - 1e-9), most // divisor
        least = min(most, max(4, math.ceil(_UNFILTERED_RATE_HZ / sample_rate_hz)))
        factors = range(least, min(most, 2 * least) + 1)
        factor = next((n for n in factors if _CHASSIS_CLOCK_HZ % (n * sample_rate_hz) == 0), least)
        return sample_rate_hz * factor, factor


MODULES = {
    "9215": Module("9215", 10.0, 100_000.0, iepe_current_a=0.0, settling_s=0.0, delta_sigma=False),
    "9234": Module("9234", 5.0, 51_200.0, iepe_current_a=0.002, settling_s=8.0, delta_sigma=True),
}


def find_module(model: str) -> Module:
    if model not in MODULES:
        raise ValueError(f"The DAQ module must be {' or '.join(map(repr, MODULES))}, not {model!r}.")
    return MODULES[model]


def check_settings(module: str, accelerometers: Sequence[Accelerometer], sample_rate_hz: float) -> None:
    """Raises ValueError, naming the limit, for settings that the module cannot meet. No I/O."""
    highest_hz = find_module(module).highest_rate_hz
    if not LOWEST_RATE_HZ <= sample_rate_hz <= highest_hz:
        raise ValueError(
            f"The sample rate on an NI {module} must be from {LOWEST_RATE_HZ:g} to {highest_hz:g} Hz, "
            f"not {sample_rate_hz:g}."
        )
    if not accelerometers:
        raise ValueError("There is no accelerometer to record. List at least one.")
    for sensor in accelerometers:
        if not re.fullmatch(_CHANNEL, sensor.channel, re.IGNORECASE):
            raise ValueError(
                f"Accelerometer {sensor.name!r} needs one channel from ai0 to ai3, named as in NI MAX "
                f"(such as 'cDAQ1Mod1/ai0'), not {sensor.channel!r}."
            )
        if not (0 < sensor.sensitivity_mv_per_g < math.inf and 0 < sensor.gain < math.inf):
            raise ValueError(
                f"Accelerometer {sensor.name!r} needs a sensitivity and a gain above zero. "
                "Take the sensitivity from its calibration sheet, in mV/g."
            )
    for what, values in (
        ("name", [sensor.name for sensor in accelerometers]),
        ("channel", [sensor.channel.lower() for sensor in accelerometers]),
    ):
        value, uses = Counter(values).most_common(1)[0]
        if uses > 1:
            raise ValueError(f"{uses} accelerometers have the {what} {value!r}. Give each its own.")


def check_hammer(module: str, accelerometers: Sequence[Accelerometer], hammer: Hammer) -> None:
    if not re.fullmatch(_CHANNEL, hammer.channel, re.IGNORECASE):
        raise ValueError(
            "the hammer needs one channel from ai0 to ai3, named as in NI MAX (such as 'cDAQ1Mod1/ai3'), "
            f"not {hammer.channel!r}"
        )
    for sensor in accelerometers:
        if hammer.name == sensor.name or hammer.channel.lower() == sensor.channel.lower():
            raise ValueError(f"accelerometer {sensor.name!r} has the hammer's name or channel")
    if not (0 < hammer.sensitivity_mv_per_n < math.inf and 0 < hammer.gain < math.inf):
        raise ValueError("the hammer needs a sensitivity in mV/N and a gain above zero")
    range_n = find_module(module).range_v / hammer.volts_per_n
    if not 0 < hammer.trigger_n < range_n:
        raise ValueError(
            f"trigger_n must lie between 0 and the {range_n:.0f} N at which the hammer overloads its input"
        )
