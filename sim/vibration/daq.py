"""Simulated NI modules, wired to accelerometers on a simulated structure."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..choices import check_names
from ..transducers import Transducer
from .hammer import HAMMER_FAULTS, Blow, SimulatedHammer
from .modules import MODULES
from .motion import EXCITATIONS, Motion
from .structures import Structure

DAQ_FAULTS = {
    "daq_overrun": "the DAQ's buffer overflows during a recording",
    "daq_unplugged": "the DAQ is unplugged during a recording, and stays so until repaired",
} | HAMMER_FAULTS
_FAULT_WITHIN_S = 5.0
_UNPLUGGED_CODES = (-200045, -201003, -88705, -88709, -50405)
_BIAS_GONE_S = 10.0
# Times the input's range.
_OVERLOAD = 1.2
# Of the ambient forces. A hammer test is made when the laboratory is quiet.
_QUIET_LEVEL = 0.1


class SimulatedDaq:
    """While this is open, every `nidaqmx.Task` made in the process reaches it instead of NI's driver.

    Its accelerometers are on the structure `model`, and on a `module` "9215" or "9234". `wiring` gives each
    channel's volts per g, in the order of the model's positions. `excitation` is one of EXCITATIONS. `blow_g`
    is how hard the hammer strikes, as the first mode's amplitude. With a `hammer`, that strikes instead, and
    its force reaches its channel.

    `faults` gives the probability that each fault strikes within seconds of a task starting. `tones` adds
    interference, as {hertz: amplitude in g}. Another `noise_stream` gives other noise. With `realtime`,
    samples come no faster than real ones. Rates are divided down from `chassis_clock_hz`. Without
    `reports_simulated` the devices pass for real.

    `slow_modules` names the chassis's other modules, as {device: model}, and `transducers` what is wired to
    them, by channel. `slow_noise` scales their noise. A cDAQ-9172 `has_one_clock`.
    """

    def __init__(
        self,
        model: Structure,
        module: str,
        wiring: Mapping[str, float],
        excitation: str = "ambient",
        realtime: bool = False,
        faults: Mapping[str, float] | None = None,
        noise_stream: int = 0,
        blow_g: float = 1.0,
        tones: Mapping[float, float] | None = None,
        chassis_clock_hz: float = 80e6,
        reports_simulated: bool = True,
        hammer: SimulatedHammer | None = None,
        slow_modules: Mapping[str, str] | None = None,
        transducers: Mapping[str, Transducer] | None = None,
        slow_noise: float = 1.0,
        has_one_clock: bool = False,
    ) -> None:
        check_names("module", [module], MODULES)
        check_names("excitation", [excitation], EXCITATIONS)
        check_names("fault", faults or (), DAQ_FAULTS)
        if len(wiring) != len(model.positions_m):
            raise ValueError(f"{len(wiring)} channels are wired to {len(model.positions_m)} positions.")
        self.model, self.module_name, self.module = model, module, MODULES[module]
        self.wiring = {channel.lower(): volts_per_g for channel, volts_per_g in wiring.items()}
        channels = [*wiring, hammer.channel] if hammer else wiring
        self._fast_devices = list(dict.fromkeys(channel.split("/")[0] for channel in channels))
        self.hammer, self.slow_modules = hammer, dict(slow_modules or {})
        self.transducers = {channel.lower(): wired for channel, wired in (transducers or {}).items()}
        self.slow_noise, self.has_one_clock = slow_noise, has_one_clock
        self.excitation, self.realtime, self.tones = excitation, realtime, dict(tones or {})
        self.blow_g, self.chassis_clock_hz = blow_g, chassis_clock_hz
        self.reports_simulated = reports_simulated
        self.unplugged = False
        self._faults, self._noise_stream = dict(faults or {}), noise_stream
        self._fault_rng = np.random.default_rng([model.seed, noise_stream])
        # Seconds of acquisition until each fault strikes: those asked for, and those drawn for this start.
        self._injected_s: dict[str, float] = {}
        self._drawn_s: dict[str, float] = {}
        self._starts = 0
        self.stage(0.0)

    def __enter__(self) -> Self:
        from nidaqmx import utils

        from .slow_modules import ChassisInterpreter

        self._interpreter = ChassisInterpreter(self)
        # The one place where the package picks its back end.
        self._real_selector = utils._select_interpreter
        utils._select_interpreter = lambda *_, **__: self._interpreter
        return self

    def __exit__(self, *_: object) -> None:
        from nidaqmx import utils

        utils._select_interpreter = self._real_selector

    @property
    def devices(self) -> list[str]:
        return [*self._fast_devices, *self.slow_modules]

    @property
    def open_tasks(self) -> int:
        return len(self._interpreter.tasks)

    def stage(
        self, peak_load_kn: float, state: str | None = None, step_index: int = 0, repeat: int = 0
    ) -> None:
        """Sets what the next recording finds."""
        self._modes = self.model.modes(peak_load_kn, state, day=step_index)
        self._stage_key = step_index, repeat

    def inject(self, fault: str, after_s: float = 0.0) -> None:
        """Makes a fault strike once, after that many more seconds of samples, or at the next blow."""
        check_names("fault", [fault], DAQ_FAULTS)
        self._injected_s[fault] = after_s

    def repair(self) -> None:
        self.unplugged = False

    def acquire(
        self, channels: Sequence[str], powered: Collection[str], rate_hz: float, powered_s: float
    ) -> "Acquisition":
        self._starts += 1
        self._drawn_s = {
            fault: self._fault_rng.uniform(0, _FAULT_WITHIN_S)
            for fault, probability in self._faults.items()
            if self._fault_rng.random() < probability
        }
        rng = np.random.default_rng([self.model.seed, self._noise_stream, *self._stage_key, self._starts])
        steps = self.module.motion_steps_per_sample(rate_hz)
        excitation, level = ("ambient", _QUIET_LEVEL) if self.hammer else (self.excitation, 1.0)
        motion = Motion(self.model, self._modes, excitation, self.blow_g, rate_hz * steps, rng, level)
        # Nobody strikes while the sensors are first being powered.
        blow = self._blow(rate_hz * steps, rng) if powered_s or not powered else None
        return Acquisition(self, motion, blow, channels, powered, rate_hz, powered_s, rng)

    def _blow(self, rate_hz: float, rng: np.random.Generator) -> Blow | None:
        if not self.hammer:
            return None
        faults = {*self._injected_s, *self._drawn_s}
        self._injected_s = {name: s for name, s in self._injected_s.items() if name not in HAMMER_FAULTS}
        overload_n = _OVERLOAD * self.module.range_v / self.hammer.volts_per_n
        least_peak_n = overload_n if "hammer_overload" in faults else 0
        return Blow(self.hammer, self.model, self._modes, rate_hz, rng, least_peak_n, "double_hit" in faults)

    def strike_due_faults(self, acquisition: "Acquisition", count: int) -> None:
        for pending_s in (self._injected_s, self._drawn_s):
            for fault in pending_s.keys() - HAMMER_FAULTS.keys():
                pending_s[fault] -= count / acquisition.rate_hz
                if pending_s[fault] < 0:
                    del pending_s[fault]
                    self.unplugged |= fault == "daq_unplugged"
                    acquisition.overrun |= fault == "daq_overrun"

    def unplugged_code(self) -> int:
        return int(self._fault_rng.choice(_UNPLUGGED_CODES))


class Acquisition:
    """The voltages that a task reads between a start and a stop."""

    def __init__(
        self,
        daq: SimulatedDaq,
        motion: Motion,
        blow: Blow | None,
        channels: Sequence[str],
        powered: Collection[str],
        rate_hz: float,
        powered_s: float,
        rng: np.random.Generator,
    ) -> None:
        self._module, self._motion, self._rng = daq.module, motion, rng
        self._tones = {hz: g for hz, g in daq.tones.items() if daq.module.passes(hz, rate_hz)}
        self._blow = blow
        # A hammer's force follows the accelerations, as one more row.
        wiring = daq.wiring | ({daq.hammer.channel.lower(): daq.hammer.volts_per_n} if daq.hammer else {})
        wired = list(wiring)
        self._rows = [wired.index(channel) if channel in wired else 0 for channel in channels]
        # A sensor on the 9234 is silent without its current; on the 9215 a conditioner supplies that.
        alive = [channel in powered or not daq.module.dynamic for channel in channels]
        self._volts_per_unit = np.array([wiring.get(channel, 0.0) for channel in channels]) * alive
        self._powered_s = powered_s if powered else _BIAS_GONE_S
        self.rate_hz, self.position, self.overrun = rate_hz, 0, False
        self.started_s = time.monotonic()

    def next_v(self, count: int) -> NDArray[np.float64]:
        steps = self._module.motion_steps_per_sample(self.rate_hz)
        signal_g, force_n = self._motion.next_g(count * steps), np.zeros(count * steps)
        if self._blow:
            force_n, response_g = self._blow.next(count * steps)
            signal_g += response_g
        signal_g = signal_g[:, ::steps]
        time_s = np.arange(self.position, self.position + count) / self.rate_hz
        self.position += count
        for frequency_hz, amplitude_g in self._tones.items():
            signal_g += amplitude_g * np.sin(2 * np.pi * frequency_hz * time_s)
        signals = np.vstack([signal_g, force_n[::steps]])[self._rows]
        settling_s = self._powered_s + time_s if self._powered_s + time_s[0] < _BIAS_GONE_S else None
        return self._module.convert_v(signals, self._volts_per_unit, settling_s, self.rate_hz, self._rng)
