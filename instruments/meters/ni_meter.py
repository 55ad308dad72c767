"""Slow channels on NI C Series modules."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from ..errors import InstrumentError
from ..protocols import Meter
from ..slow_channels import MeterChannel
from .ni_modules import MODULES_FOR, check_bridges

if TYPE_CHECKING:
    from .ni_task import ModuleTask


class NiMeter(Meter):
    """Reads its modules in turn, each through a task of its own, and holds none of them in between."""

    def __init__(self, channels: Sequence[MeterChannel]) -> None:
        super().__init__(channels)
        self._modules = _by_module(channels)
        self._tasks: dict[str, ModuleTask] = {}
        self._is_simulated = False

    @classmethod
    def check_channels(cls, channels: Sequence[MeterChannel]) -> None:
        for wanted in channels:
            if not re.fullmatch(r"[\w-]+/ai\d\d?", wanted.channel, re.IGNORECASE):
                raise ValueError(
                    f"{wanted.name}: needs one channel, named as in NI MAX (such as 'cDAQ1Mod2/ai0'), "
                    f"not {wanted.channel!r}"
                )
            if wanted.excitation_channel:
                raise ValueError(
                    f"{wanted.name}: the module supplies the bridge, so give no excitation_channel"
                )
        for first, *others in _by_module(channels).values():
            for other in others:
                if MODULES_FOR[other.sensor] != MODULES_FOR[first.sensor]:
                    raise ValueError(
                        f"{first.name} and {other.name} are on one module, "
                        f"but none reads both a {first.sensor} and a {other.sensor}"
                    )
            if first.sensor in ("bridge", "strain"):
                check_bridges([first, *others])

    @property
    def is_simulated(self) -> bool:
        return self._is_simulated

    def __enter__(self) -> Self:
        try:
            devices = [self._task(module).device for module in self._modules]
        except BaseException:
            self.__exit__()
            raise
        self.identity = ", ".join(f"{unit['product_type']} {unit['serial_number']}" for unit in devices)
        self._is_simulated = any(device["simulated"] for device in devices)
        return self

    def __exit__(self, *_: object) -> None:
        while self._tasks:
            self._tasks.popitem()[1].close()

    def read_inputs(self) -> list[float | str]:
        """A module that fails costs only its own channels, and is set up afresh the next time."""
        inputs: dict[str, float | str] = {}
        failures = []
        for module, channels in self._modules.items():
            try:
                found = self._task(module).read()
            except InstrumentError as error:
                failures.append(error)
                found = [str(error)] * len(channels)
                if task := self._tasks.pop(module, None):
                    task.close()
            inputs |= zip((wanted.name for wanted in channels), found, strict=True)
        if len(failures) == len(self._modules):
            raise failures[0]
        return [inputs[wanted.name] for wanted in self.channels]

    def _task(self, module: str) -> "ModuleTask":
        from .ni_task import ModuleTask  # Checking a plan should not wait for NI's package to load.

        if module not in self._tasks:
            self._tasks[module] = ModuleTask(self._modules[module])
        return self._tasks[module]


def _by_module(channels: Sequence[MeterChannel]) -> dict[str, list[MeterChannel]]:
    modules: dict[str, list[MeterChannel]] = {}
    for wanted in channels:
        modules.setdefault(wanted.channel.split("/")[0].lower(), []).append(wanted)
    return modules
