"""A stand-in for the NI-DAQmx library: the calls that the `nidaqmx` package makes, and their rules."""

import math
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from nidaqmx.constants import AcquisitionType, ExcitationSource, TaskMode
from nidaqmx.error_codes import DAQmxErrors as Code
from nidaqmx.errors import DaqError, DaqReadError
from numpy.typing import NDArray

if TYPE_CHECKING:
    from .daq import Acquisition, SimulatedDaq

_TASK_NAME, _SAMPLE_RATE, _BUFFER_SIZE, _CHANNEL_COUNT, COUPLING = 0x1276, 0x1344, 0x186C, 0x217B, 0x64
_DEVICE_NAMES, PRODUCT_TYPE, _SERIAL_NUMBER, _IS_SIMULATED = 0x193B, 0x631, 0x632, 0x22CA


@dataclass(eq=False)
class TaskState:
    """Also serves as the task's handle."""

    # For each physical channel, the volts in one unit of its readings.
    volts_per_unit: dict[str, float] = field(default_factory=dict)
    powered: set[str] = field(default_factory=set)
    rate_hz: float = 1000.0
    sample_limit: float = math.inf
    buffer_size: int = 0
    committed: bool = False
    # For how long the sensors had been powered when the task last stopped.
    powered_s: float = 0.0
    acquisition: "Acquisition | None" = None


def require(condition: object, code: Code, text: str) -> None:
    if not condition:
        raise DaqError(text, code)


class Interpreter(ABC):
    """A call or attribute that is not simulated raises, rather than seeming to work."""

    def __init__(self, daq: "SimulatedDaq") -> None:
        self._daq = daq
        self.tasks: list[TaskState] = []

    def get_system_info_attribute_string(self, attribute: int) -> str:
        return {_DEVICE_NAMES: "" if self._daq.unplugged else ", ".join(self._daq.devices)}[attribute]

    def _device_attribute(self, name: str, attribute: int) -> Any:
        self._check_device(name)
        product = f"NI {self._daq.module_name}"
        return {PRODUCT_TYPE: product, _SERIAL_NUMBER: 0, _IS_SIMULATED: self._daq.reports_simulated}[
            attribute
        ]

    get_device_attribute_string = get_device_attribute_uint32 = get_device_attribute_bool = _device_attribute

    def create_task(self, name: str) -> tuple[TaskState, bool]:
        self.tasks.append(TaskState())
        return self.tasks[-1], True

    def _task_attribute(self, task: TaskState, attribute: int) -> Any:
        require(task in self.tasks, Code.INVALID_TASK, "The task does not exist.")
        values = {
            _TASK_NAME: "simulated",
            _SAMPLE_RATE: task.rate_hz,
            _CHANNEL_COUNT: len(task.volts_per_unit),
        }
        return values[attribute]

    get_task_attribute_string = get_timing_attribute_double = get_read_attribute_uint32 = _task_attribute

    def create_ai_voltage_chan(
        self, task: TaskState, channel: str, name: str, terminal: int, low: float, high: float, *_: object
    ) -> None:
        self._add_channel(task, channel, max(-low, high), volts_per_unit=1.0)

    def create_ai_accel_chan(
        self,
        task: TaskState,
        channel: str,
        name: str,
        terminal: int,
        low: float,
        high: float,
        units: int,
        sensitivity_mv_per_g: float,
        sensitivity_units: int,
        excitation: int,
        current_a: float,
        scale: str,
    ) -> None:
        require(self._daq.module.dynamic, Code.PHYS_CHAN_MEAS_TYPE, "The module cannot power a sensor.")
        require(current_a in (0, 0.002), Code.INVALID_ATTRIBUTE_VALUE, "The IEPE current is 0 or 0.002 A.")
        self._add_channel(task, channel, max(-low, high), sensitivity_mv_per_g / 1000)
        if current_a and excitation == ExcitationSource.INTERNAL.value:
            task.powered.add(channel.lower())

    # The same arguments, with newtons for g.
    create_ai_force_iepe_chan = create_ai_accel_chan

    def _add_channel(self, task: TaskState, channel: str, limit: float, volts_per_unit: float) -> None:
        device, _, terminal = channel.lower().partition("/")
        self._check_device(device)
        exists = terminal in ("ai0", "ai1", "ai2", "ai3")
        require(exists, Code.PHYSICAL_CHAN_DOES_NOT_EXIST, f"There is no channel {channel}.")
        fits = limit * volts_per_unit <= self._daq.module.range_v
        require(fits, Code.INVALID_ATTRIBUTE_VALUE, "The range is wider than the module's.")
        task.volts_per_unit[channel.lower()] = volts_per_unit

    def _check_device(self, name: str) -> None:
        known = name.lower() in map(str.lower, self._daq.devices) and not self._daq.unplugged
        require(known, Code.INVALID_DEVICE_ID, f"There is no device {name}.")

    def internal_get_last_created_chan(self) -> None:
        """None makes the package work the name out for itself."""
        return

    def set_chan_attribute_int32(self, task: TaskState, channel: str, attribute: int, value: int) -> None:
        require(attribute == COUPLING, Code.INVALID_ATTRIBUTE_VALUE, "Only the coupling can be set.")

    def cfg_samp_clk_timing(
        self, task: TaskState, rate_hz: float, source: str, edge: int, mode: int, samples: int
    ) -> None:
        module = self._daq.module
        require(0 < rate_hz <= module.highest_rate_hz, Code.INVALID_ATTRIBUTE_VALUE, "No such sample rate.")
        task.rate_hz = module.coerce_rate_hz(rate_hz, self._daq.chassis_clock_hz)
        if mode == AcquisitionType.FINITE.value:
            task.sample_limit = task.buffer_size = samples
        else:
            usual = 1000 if rate_hz <= 100 else 10_000 if rate_hz <= 10_000 else 100_000
            task.sample_limit, task.buffer_size = math.inf, max(samples, usual)

    def set_buffer_attribute_uint32(self, task: TaskState, attribute: int, size: int) -> None:
        task.buffer_size = {_BUFFER_SIZE: size}[attribute]

    def task_control(self, task: TaskState, action: int) -> None:
        self._reserve(task)
        task.committed = {TaskMode.TASK_COMMIT.value: True}[action]

    def _reserve(self, task: TaskState) -> None:
        require(task in self.tasks, Code.INVALID_TASK, "The task does not exist.")
        require(not self._daq.unplugged, Code.DEV_CANNOT_BE_ACCESSED, "The device cannot be accessed.")
        taken = any(self._is_in_the_way(other, task) for other in list(self.tasks) if other is not task)
        require(not taken, Code.PAL_RESOURCE_RESERVED, "The specified resource is reserved.")

    @abstractmethod
    def _is_in_the_way(self, other: TaskState, task: TaskState) -> bool: ...

    def start_task(self, task: TaskState) -> None:
        self._reserve(task)
        require(not task.acquisition, Code.CAN_NOT_PERFORM_OP_WHILE_TASK_RUNNING, "The task is running.")
        task.acquisition = self._daq.acquire(
            list(task.volts_per_unit), task.powered, task.rate_hz, task.powered_s
        )

    def stop_task(self, task: TaskState) -> None:
        if task.acquisition and task.committed:
            task.powered_s += task.acquisition.position / task.rate_hz
        task.acquisition = None
        require(not self._daq.unplugged, Code.DEVICE_REMOVED, "The device was removed.")

    def clear_task(self, task: TaskState) -> None:
        self.tasks.remove(task)
        self.stop_task(task)

    def read_analog_f64(
        self, task: TaskState, count: int, timeout_s: float, fill_mode: int, array: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], int]:
        acquisition = task.acquisition
        if acquisition is None:
            raise DaqReadError("The task is not running.", Code.SAMPLES_WILL_NEVER_BE_AVAILABLE, 0)
        if acquisition.position + count > task.sample_limit:
            raise DaqReadError("The task has ended.", Code.SAMPLES_WILL_NEVER_BE_AVAILABLE, 0)
        wait_s = count / task.rate_hz
        if self._daq.realtime:
            acquired = min((time.monotonic() - acquisition.started_s) * task.rate_hz, task.sample_limit)
            acquisition.overrun |= acquired - acquisition.position > task.buffer_size
            wait_s -= (acquired - acquisition.position) / task.rate_hz
            time.sleep(0 if acquisition.overrun else max(0, min(wait_s, timeout_s)))
        self._daq.strike_due_faults(acquisition, count)
        if self._daq.unplugged:
            raise DaqReadError("The device was removed.", self._daq.unplugged_code(), 0)
        if acquisition.overrun:
            raise DaqReadError("Samples were overwritten.", Code.SAMPLES_NO_LONGER_AVAILABLE, 0)
        if wait_s > timeout_s:
            raise DaqReadError("The samples have not been acquired yet.", Code.SAMPLES_NOT_YET_AVAILABLE, 0)
        volts_per_unit = np.array(list(task.volts_per_unit.values()))
        np.divide(acquisition.next_v(count), volts_per_unit[:, None], out=array.reshape(-1, count))
        return array, count
