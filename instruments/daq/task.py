"""Every call into NI-DAQmx, with its errors put into an operator's words."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import nidaqmx
import numpy as np
from nidaqmx.constants import AcquisitionType, Coupling, TaskMode
from nidaqmx.error_codes import DAQmxErrors as Code
from nidaqmx.errors import DaqError, DaqNotFoundError, DaqNotSupportedError, Error
from nidaqmx.stream_readers import AnalogMultiChannelReader
from nidaqmx.system import Device, System
from numpy.typing import NDArray

from ..errors import InstrumentError
from .hammer import Hammer
from .modules import Accelerometer, Module

# A cDAQ-9172 has one clock. A meter takes it for moments, which must not make a recording fail.
RESERVING = threading.Lock()
# How long the program may stall, on a slow disk for example, before samples are lost.
_BUFFER_S = 20.0
_READ_MARGIN_S = 5.0
_OVERRUNS = {Code.SAMPLES_NO_LONGER_AVAILABLE, Code.INPUT_FIFO_OVERFLOW, Code.INPUT_FIFO_OVERFLOW_2}
_ADVICE = {
    # Pulling the cable also shows as a routing error or an aborted transfer, depending on the moment.
    (Code.DEVICE_REMOVED, Code.DEV_CANNOT_BE_ACCESSED, -88705, -88708, -88709, -88710, -50405): (
        "The DAQ is unplugged or has lost power. Check its cable and supply, then try again."
    ),
    (Code.PAL_RESOURCE_RESERVED, Code.RESOURCE_ALREADY_RESERVED): (
        "Another program is using the DAQ. Close it (NI MAX test panels too), then try again."
    ),
    (Code.SAMPLES_NOT_YET_AVAILABLE,): (
        "The DAQ stopped sending samples. Check its cable and supply, then try again."
    ),
}


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (DaqNotFoundError, DaqNotSupportedError) as error:
        raise InstrumentError(
            "The NI-DAQmx driver is not installed. Get it from ni.com/downloads or run "
            "`python -m nidaqmx installdriver`, then restart. It exists for Windows and Linux only."
        ) from error
    except Error as error:
        code = error.error_code if isinstance(error, DaqError) else None
        known = (f"{text} (NI-DAQmx error {code})" for codes, text in _ADVICE.items() if code in codes)
        other = f"The DAQ failed. Run its self-test in NI MAX. NI-DAQmx says: {' '.join(str(error).split())}"
        raise InstrumentError(next(known, other)) from error


@contextmanager
def _tolerating_overrun() -> Iterator[None]:
    with explained():
        try:
            yield
        except DaqError as error:
            if error.error_code not in _OVERRUNS:
                raise


def describe_device(name: str) -> dict[str, Any]:
    present = System.local().devices.device_names
    if name.lower() not in map(str.lower, present):
        raise InstrumentError(
            f"The DAQ module {name!r} is unplugged, or has another name; NI-DAQmx sees "
            f"{', '.join(present) or 'no device'}. Check its cable, or correct the channel in the plan."
        )
    device = Device(name)
    return {
        "name": name,
        "product_type": device.product_type,
        "serial_number": f"{device.serial_num:08X}",
        "simulated": bool(device.is_simulated),
    }


def _identify(name: str, module: Module) -> dict[str, Any]:
    device = describe_device(name)
    if module.model not in device["product_type"]:
        raise InstrumentError(
            f"{name} is an {device['product_type']}, not an NI {module.model}. Correct the plan's module."
        )
    return device


class InputTask:
    """A continuous acquisition in g, and in N for a hammer.

    It holds the modules, and powers the sensors, until it is closed.
    """

    def __init__(self, module: Module, sensors: Sequence[Accelerometer | Hammer], rate_hz: float) -> None:
        with explained(), ExitStack() as unless_ready:
            names = dict.fromkeys(sensor.device for sensor in sensors)
            self.devices = [_identify(name, module) for name in names]
            self._task = nidaqmx.Task()
            unless_ready.callback(self.close)
            self._factors = np.array([[self._add(sensor, module)] for sensor in sensors])
            self._task.timing.cfg_samp_clk_timing(rate_hz, sample_mode=AcquisitionType.CONTINUOUS)
            self.rate_hz: float = self._task.timing.samp_clk_rate
            self._task.in_stream.input_buf_size = round(_BUFFER_S * self.rate_hz)
            # Stopping returns a task to the state it started from, so the IEPE current now stays on.
            with RESERVING:
                self._task.control(TaskMode.TASK_COMMIT)
            self._reader = AnalogMultiChannelReader(self._task.in_stream)
            unless_ready.pop_all()

    def _add(self, sensor: Accelerometer | Hammer, module: Module) -> float:
        """Adds the channel, and returns what turns its readings into g or N."""
        channels = self._task.ai_channels
        if not module.iepe_current_a:
            channels.add_ai_voltage_chan(sensor.channel, min_val=-module.range_v, max_val=module.range_v)
            return 1 / sensor.volts_per_unit
        add = channels.add_ai_force_iepe_chan if isinstance(sensor, Hammer) else channels.add_ai_accel_chan
        # Just inside the range, which the driver checks after multiplying back to volts.
        limit = 0.999 * module.range_v / sensor.volts_per_unit
        channel = add(
            sensor.channel,
            min_val=-limit,
            max_val=limit,
            sensitivity=1000 * sensor.volts_per_unit,
            current_excit_val=module.iepe_current_a,
        )
        channel.ai_coupling = Coupling.AC
        return 1.0

    def restart(self) -> None:
        self.stop()
        with explained():
            self._task.start()

    def read(self, count: int) -> NDArray[np.float64] | None:
        """The next samples, [channel, sample], or None if they were overwritten: then `restart`."""
        samples = np.empty((len(self._factors), count))
        with _tolerating_overrun():
            self._reader.read_many_sample(samples, count, timeout=count / self.rate_hz + _READ_MARGIN_S)
            samples *= self._factors
            return samples
        return None

    def stop(self) -> None:
        with _tolerating_overrun():
            self._task.stop()

    def close(self) -> None:
        # An unplugged module complains as it is released, which must not hide the error that came first.
        with suppress(DaqError):
            self._task.close()
