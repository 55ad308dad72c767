"""The calls and rules of NI-DAQmx for the modules that read slow channels, beside the accelerometers'."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from nidaqmx.constants import BridgeUnits, CJCSource, Coupling, StrainGageBridgeType, ThermocoupleType
from nidaqmx.error_codes import DAQmxErrors as Code
from nidaqmx.errors import DaqReadError
from numpy.typing import NDArray

from ..transducers import TERMINALS_C, LoadCell, StrainGauge, Thermocouple, Transducer, VoltageOutput
from .interpreter import COUPLING, PRODUCT_TYPE, Interpreter, TaskState, require
from .modules import MODULES

if TYPE_CHECKING:
    from .daq import SimulatedDaq

# For each module: what it measures, and on how many channels.
SLOW_MODULES = {
    "9211": ("thermocouple", 4),
    "9213": ("thermocouple", 16),
    "9215": ("voltage", 4),
    "9234": ("voltage", 4),
    "9237": ("bridge", 4),
}
_BRIDGE_RANGE_V_PER_V, _BRIDGE_NOISE_V_PER_V = 0.025, 1e-6
_EXCITATIONS_V = (2.5, 3.3, 5.0, 10.0)
# What an open thermocouple's full scale of 78 mV comes to.
_FULL_SCALE_C, _NOISE_K = 1930.0, 0.02
# A delta-sigma converter's first samples hold nothing of its input.
_FILTER_DELAY_SAMPLES = 40
_ARMS = {"QUARTER": 1, "HALF": 2, "FULL": 4}

# Gives so many samples of one channel, in the units that were asked for.
Sampler = Callable[[int], NDArray[np.float64]]


@dataclass
class SlowTask:
    samplers: dict[str, Sampler] = field(default_factory=dict)
    is_timed: bool = False
    is_running: bool = False
    position: int = 0
    # Each thermocouple as it was when the task was committed.
    first_values: dict[str, float] = field(default_factory=dict)


class ChassisInterpreter(Interpreter):
    def __init__(self, daq: "SimulatedDaq") -> None:
        super().__init__(daq)
        self._slow: dict[TaskState, SlowTask] = {}
        self._dc_coupled: set[str] = set()
        self._rng = np.random.default_rng(daq.model.seed)

    def _device_attribute(self, name: str, attribute: int) -> Any:
        value = super()._device_attribute(name, attribute)
        model = self._model_of(name)
        return f"NI {model}" if model and attribute == PRODUCT_TYPE else value

    get_device_attribute_string = _device_attribute

    def create_ai_voltage_chan(
        self, task: TaskState, channel: str, name: str, terminal: int, low: float, high: float, *_: object
    ) -> None:
        if not (model := self._model_of(channel)):
            super().create_ai_voltage_chan(task, channel, name, terminal, low, high)
            return

        def sample(count: int) -> NDArray[np.float64]:
            wired = self._wired(channel)
            is_steady = not module.dynamic or channel.lower() in self._dc_coupled
            volts = wired.volts() if isinstance(wired, VoltageOutput) and is_steady else 0.0
            return np.clip(
                volts + self._noise(module.noise_v, count), -module.full_scale_v, module.full_scale_v
            )

        self._add(task, channel, "voltage", sample)
        module = MODULES[model]
        require(max(-low, high) <= module.range_v, Code.INVALID_ATTRIBUTE_VALUE, "No such range.")

    def create_ai_bridge_chan(
        self, task: TaskState, channel: str, name: str, low: float, high: float, units: int, *rest: Any
    ) -> None:
        _, _, excitation_v, *_ = rest
        per_v_per_v = 1000 if units == BridgeUnits.MILLIVOLTS_PER_VOLT.value else 1
        self._check_bridge(max(-low, high) / per_v_per_v, excitation_v)
        self._add(task, channel, "bridge", lambda count: per_v_per_v * self._v_per_v(channel, count))

    def create_ai_strain_gage_chan(
        self, task: TaskState, channel: str, name: str, low: float, high: float, units: int, *rest: Any
    ) -> None:
        bridge, _, excitation_v, gauge_factor, *_ = rest
        arms = _ARMS[StrainGageBridgeType(bridge).name.split("_")[0]]
        self._check_bridge(max(-low, high) * arms * gauge_factor / 4, excitation_v)

        def sample(count: int) -> NDArray[np.float64]:
            ratio = self._v_per_v(channel, count)
            return -4 * ratio / (gauge_factor * (1 + 2 * ratio if arms == 1 else arms))

        self._add(task, channel, "bridge", sample)

    def create_ai_thrmcpl_chan(
        self, task: TaskState, channel: str, name: str, low: float, high: float, units: int, *rest: Any
    ) -> None:
        kind, junction, constant_c, _ = rest
        junction_c = TERMINALS_C if junction == CJCSource.BUILT_IN.value else constant_c

        def sample(count: int) -> NDArray[np.float64]:
            wired = self._wired(channel)
            if not isinstance(wired, Thermocouple):
                return np.full(count, _FULL_SCALE_C)
            return wired.taken_for_c(ThermocoupleType(kind).name, junction_c) + self._noise(_NOISE_K, count)

        self._add(task, channel, "thermocouple", sample)

    def set_chan_attribute_int32(self, task: TaskState, channel: str, attribute: int, value: int) -> None:
        super().set_chan_attribute_int32(task, channel, attribute, value)
        if (attribute, value) == (COUPLING, Coupling.DC.value):
            self._dc_coupled.add(channel.lower())

    def cfg_samp_clk_timing(
        self, task: TaskState, rate_hz: float, source: str, edge: int, mode: int, samples: int
    ) -> None:
        if not (slow := self._slow.get(task)):
            super().cfg_samp_clk_timing(task, rate_hz, source, edge, mode, samples)
            return
        slow.is_timed, task.rate_hz = True, rate_hz
        for model, highest_hz in (("9234", 51_200), ("9237", 50_000)):
            if model in map(self._model_of, slow.samplers):
                task.rate_hz = highest_hz / min(math.floor(highest_hz / rate_hz), 31)

    def task_control(self, task: TaskState, action: int) -> None:
        super().task_control(task, action)
        if slow := self._slow.get(task):
            thermocouples = (c for c in slow.samplers if isinstance(self._wired(c), Thermocouple))
            slow.first_values = {channel: slow.samplers[channel](1)[0] for channel in thermocouples}

    def start_task(self, task: TaskState) -> None:
        if not (slow := self._slow.get(task)):
            super().start_task(task)
            return
        self._reserve(task)
        models = set(map(self._model_of, slow.samplers))
        has_clock = slow.is_timed or not models & {"9234", "9237"}
        require(has_clock, Code.INVALID_ATTRIBUTE_VALUE, "This module needs a sample clock.")
        slow.is_running, slow.position = True, 0

    def stop_task(self, task: TaskState) -> None:
        if slow := self._slow.get(task):
            slow.is_running = False
        super().stop_task(task)

    def clear_task(self, task: TaskState) -> None:
        self._slow.pop(task, None)
        super().clear_task(task)

    def read_analog_f64(
        self, task: TaskState, count: int, timeout_s: float, fill_mode: int, array: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], int]:
        if not (slow := self._slow.get(task)):
            return super().read_analog_f64(task, count, timeout_s, fill_mode, array)
        if not slow.is_running:
            raise DaqReadError("The task is not running.", Code.SAMPLES_WILL_NEVER_BE_AVAILABLE, 0)
        if self._daq.unplugged or not all(map(self._model_of, slow.samplers)):
            raise DaqReadError("The device was removed.", self._daq.unplugged_code(), 0)
        if self._daq.realtime:
            time.sleep(count / task.rate_hz)
        for row, (channel, sample) in zip(array.reshape(-1, count), slow.samplers.items(), strict=True):
            is_stale = slow.is_timed and not slow.position and channel in slow.first_values
            row[:] = slow.first_values[channel] if is_stale else sample(count)
            if self._model_of(channel) in ("9234", "9237"):
                row[: max(0, _FILTER_DELAY_SAMPLES - slow.position)] = 0
        slow.position += count
        return array, count

    def _is_in_the_way(self, other: TaskState, task: TaskState) -> bool:
        """A module serves one task, and the oldest chassis has one clock."""
        if not (other.committed or other.acquisition or self._slow.get(other, SlowTask()).is_running):
            return False
        modules, theirs = ({c.split("/")[0] for c in each.volts_per_unit} for each in (task, other))
        are_timed = all(each not in self._slow or self._slow[each].is_timed for each in (task, other))
        return bool(modules & theirs) or (are_timed and self._daq.has_one_clock)

    def _model_of(self, channel: str) -> str | None:
        device = channel.lower().split("/")[0]
        return next((model for name, model in self._daq.slow_modules.items() if name.lower() == device), None)

    def _wired(self, channel: str) -> Transducer | None:
        wired = self._daq.transducers.get(channel.lower())
        return None if wired and wired.is_broken else wired

    def _noise(self, deviation: float, count: int) -> NDArray[np.float64]:
        return self._daq.slow_noise * deviation * self._rng.standard_normal(count)

    def _v_per_v(self, channel: str, count: int) -> NDArray[np.float64]:
        wired = self._wired(channel)
        ratio = wired.v_per_v if isinstance(wired, LoadCell | StrainGauge) else -1.0
        return np.clip(
            ratio + self._noise(_BRIDGE_NOISE_V_PER_V, count), -_BRIDGE_RANGE_V_PER_V, _BRIDGE_RANGE_V_PER_V
        )

    def _check_bridge(self, range_v_per_v: float, excitation_v: float) -> None:
        require(range_v_per_v <= _BRIDGE_RANGE_V_PER_V, Code.INVALID_ATTRIBUTE_VALUE, "No such range.")
        require(excitation_v in _EXCITATIONS_V, Code.INVALID_ATTRIBUTE_VALUE, "No such excitation.")

    def _add(self, task: TaskState, channel: str, measurement: str, sample: Sampler) -> None:
        device, _, terminal = channel.lower().partition("/")
        self._check_device(device)
        measures, count = SLOW_MODULES.get(self._model_of(device) or "", ("", 0))
        require(measures == measurement, Code.PHYS_CHAN_MEAS_TYPE, f"The module measures no {measurement}.")
        exists = terminal in [f"ai{number}" for number in range(count)]
        require(exists, Code.PHYSICAL_CHAN_DOES_NOT_EXIST, f"There is no channel {channel}.")
        task.volts_per_unit[channel.lower()] = 1.0
        self._slow.setdefault(task, SlowTask()).samplers[channel.lower()] = sample
