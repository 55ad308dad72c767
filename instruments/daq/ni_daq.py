"""Alias-free acceleration from NI modules, streamed in blocks."""

import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import InstrumentError
from ..protocols import Daq
from .blocks import Block, Trigger, from_trigger, take
from .decimation import PASSBAND, Decimator
from .hammer import Hammer
from .modules import Accelerometer, check_hammer, check_settings, find_module

if TYPE_CHECKING:
    from .task import InputTask

_CLIPPING_SHARE_OF_RANGE = 0.99
_MOST_OVERRUNS_IN_A_ROW = 10


class NiDaq(Daq):
    """Accelerometers on modules of one type. After a failure the next `record` sets everything up again."""

    @classmethod
    def check_settings(
        cls, module: str, accelerometers: Sequence[Accelerometer], sample_rate_hz: float
    ) -> None:
        check_settings(module, accelerometers, sample_rate_hz)

    @classmethod
    def check_hammer(cls, module: str, accelerometers: Sequence[Accelerometer], hammer: Hammer) -> None:
        check_hammer(module, accelerometers, hammer)

    @classmethod
    def settling_s(cls, module: str) -> float:
        return find_module(module).settling_s

    def __init__(
        self,
        module: str,
        accelerometers: Sequence[Accelerometer],
        sample_rate_hz: float = 512.0,
        hammer: Hammer | None = None,
    ) -> None:
        super().__init__(module, accelerometers, sample_rate_hz, hammer)
        # In one task and through one filter, so that force and response are delayed alike.
        self._sensors = (*self.accelerometers, hammer) if hammer else self.accelerometers
        self._module = find_module(module)
        self._clock_hz, self._factor = self._module.clock_for(sample_rate_hz, hammer is not None)
        self._task: InputTask | None = None

    @property
    def is_simulated(self) -> bool:
        return self.settings["simulated"]

    def __enter__(self) -> Self:
        self._open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        task, self._task = self._task, None
        if task:
            task.close()

    def record(
        self, duration_s: float, trigger_g: float | None = None, on_wait: Callable[[], object] | None = None
    ) -> Generator[Block, None, None]:
        if trigger_g is not None and not trigger_g > 0:
            raise ValueError(f"The trigger level must be above zero, not {trigger_g:g} g.")
        yield from self._record(duration_s, None if trigger_g is None else Trigger(trigger_g, "g"), on_wait)

    def record_blow(
        self, duration_s: float, on_wait: Callable[[], object] | None = None
    ) -> Generator[Block, None, None]:
        if self.hammer is None:
            raise ValueError("This DAQ was opened without a hammer. Use `record` with `trigger_g`.")
        yield from self._record(duration_s, Trigger(self.hammer.trigger_n, "N"), on_wait)

    def _record(
        self, duration_s: float, trigger: Trigger | None, on_wait: Callable[[], object] | None
    ) -> Iterator[Block]:
        if not 0 < duration_s < math.inf:
            raise ValueError(f"A recording needs a duration above zero, not {duration_s:g} s.")
        task = self._task or self._open()
        count = max(1, round(duration_s * self.sample_rate_hz))
        blocks = self._stream(task)
        if trigger:
            blocks = from_trigger(blocks, trigger, count, self.sample_rate_hz, on_wait or (lambda: None))
        yield from take(blocks, count, self.sample_rate_hz)
        # Not in a `finally`: an abandoned generator, collected late, would stop the recording after it.
        try:
            task.stop()
        except InstrumentError:
            # The recording is whole, but the sensors may have lost power: the next one opens afresh.
            self.close()

    def _open(self) -> "InputTask":
        from .task import InputTask  # Checking a plan should not wait for NI's package to load.

        task = self._task = InputTask(self._module, self._sensors, self._clock_hz)
        self.sample_rate_hz = task.rate_hz / self._factor
        self.identity = ", ".join(f"{unit['product_type']} {unit['serial_number']}" for unit in task.devices)
        filtered = self._factor > 1 or self._module.delta_sigma
        self.settings = {
            "module": self._module.model,
            "devices": task.devices,
            "simulated": any(device["simulated"] for device in task.devices),
            "accelerometers": [asdict(sensor) for sensor in self.accelerometers],
            "range_v": self._module.range_v,
            "iepe_current_a": self._module.iepe_current_a,
            "acquisition_rate_hz": task.rate_hz,
            "decimation": self._factor,
            "sample_rate_hz": self.sample_rate_hz,
            "passband_hz": PASSBAND * self.sample_rate_hz if filtered else None,
        }
        try:
            unsettled, blocks = self._module.settling_s * self.sample_rate_hz, self._stream(task)
            while unsettled > 0:
                unsettled -= next(blocks).samples_g.shape[1]
            task.stop()
        except BaseException:
            self.close()
            raise
        return task

    def _stream(self, task: "InputTask") -> Iterator[Block]:
        """Endless blocks. After an overrun the task and the filter start afresh, so nothing spans a gap."""
        read_count = round(self.sample_rate_hz) * self._factor
        overruns, delivered_until_s = 0, None
        try:
            while overruns < _MOST_OVERRUNS_IN_A_ROW:
                task.restart()
                decimator = Decimator(self._factor, len(self._sensors))
                first_sample_s = time.monotonic() + decimator.run_in / self.sample_rate_hz
                lost = delivered = 0
                if delivered_until_s is not None:
                    by_clock = round((first_sample_s - delivered_until_s) * self.sample_rate_hz)
                    # Whatever the clock says, the read that failed is gone.
                    lost = max(by_clock, read_count // self._factor + decimator.run_in)

                while (acquired := task.read(read_count)) is not None:
                    block = self._filtered(acquired, decimator, lost)
                    if not block.samples_g.size:
                        continue
                    yield block
                    delivered += block.samples_g.shape[1]
                    delivered_until_s = first_sample_s + delivered / self.sample_rate_hz
                    lost = overruns = 0
                overruns += 1
            raise InstrumentError(
                f"The DAQ overran {overruns} times in a row: the computer cannot keep up. "
                "Close other programs, plug the chassis in without a hub, or lower the sample rate."
            )
        except InstrumentError:
            self.close()
            raise

    def _filtered(self, acquired: NDArray[np.float64], decimator: Decimator, lost_before: int) -> Block:
        # Of all the raw samples behind this block, because filtering rounds a clipped peak off.
        peaks = np.maximum(*(np.abs(raw).max(axis=1, initial=0) for raw in (decimator.pending, acquired)))
        clipped = tuple(
            sensor.name
            for sensor, peak in zip(self._sensors, peaks, strict=True)
            if peak * sensor.volts_per_unit >= _CLIPPING_SHARE_OF_RANGE * self._module.range_v
        )
        if not self.hammer:
            return Block(decimator.push(acquired), lost_before, clipped)
        unfiltered_force_n = decimator.behind(-1, acquired)
        samples = decimator.push(acquired)
        return Block(samples[:-1], lost_before, clipped, samples[-1], unfiltered_force_n)
