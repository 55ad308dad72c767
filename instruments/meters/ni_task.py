"""The calls into NI-DAQmx for one module's slow channels. None of the package's defaults is relied on."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import nidaqmx
import numpy as np
from nidaqmx.constants import (
    AcquisitionType,
    BridgeConfiguration,
    BridgeUnits,
    CJCSource,
    Coupling,
    ExcitationSource,
    StrainGageBridgeType,
    TemperatureUnits,
    ThermocoupleType,
)
from nidaqmx.errors import DaqError
from nidaqmx.stream_readers import AnalogMultiChannelReader

from ..daq.modules import MODULES
from ..daq.task import RESERVING, describe_device, explained
from ..errors import InstrumentError
from ..slow_channels import BROKEN_WIRE, OVERLOAD, THERMOCOUPLE_RANGE_C, MeterChannel
from .ni_modules import BRIDGE_RANGE_V_PER_V, MODULES_FOR, excitation_v

_RATE_HZ = 2000.0
# Whole cycles of both 50 and 60 Hz mains.
_AVERAGED_S = 0.1
# Left out at the start, while a delta-sigma converter's filter fills: it delays by 40 samples.
_RUN_IN_SAMPLES = 80
_READ_TIMEOUT_S = 5.0
# A converter at its limit reads a little less or more than its nominal range.
_USABLE_SHARE_OF_BRIDGE_RANGE = 0.9
# A torn gauge or lead unbalances a bridge as far as it can go.
_UNBALANCED = f"{OVERLOAD} or {BROKEN_WIRE}"
# For each bridge: how NI names it, and how many arms are strained, in bending where there are several.
_BRIDGES = {
    "quarter": (BridgeConfiguration.QUARTER_BRIDGE, StrainGageBridgeType.QUARTER_BRIDGE_I, 1),
    "half": (BridgeConfiguration.HALF_BRIDGE, StrainGageBridgeType.HALF_BRIDGE_II, 2),
    "full": (BridgeConfiguration.FULL_BRIDGE, StrainGageBridgeType.FULL_BRIDGE_I, 4),
}
# How far beyond its nominal range a voltage is still believed. The 9234 clips at 2 %, and the 9215 at 4 %.
_OVERRANGE = 1.01


@dataclass(frozen=True)
class _ValidRange:
    low: float
    high: float
    fault_beyond: str


class ModuleTask:
    """Never committed, and started for each reading.

    A slow module's first value dates from when its task was committed, and a committed task would keep one of
    the chassis's few clocks from the accelerometers.
    """

    def __init__(self, channels: Sequence[MeterChannel]) -> None:
        first = channels[0]
        with explained(), ExitStack() as unless_ready:
            self.device = describe_device(first.channel.split("/")[0])
            models = MODULES_FOR[first.sensor]
            self._model = next((model for model in models if model in self.device["product_type"]), "")
            if not self._model:
                raise InstrumentError(
                    f"{self.device['name']} is an {self.device['product_type']}, but {first.name} needs an "
                    f"NI {' or '.join(models)}. Correct its channel in the plan."
                )
            self._task = nidaqmx.Task()
            unless_ready.callback(self.close)
            self._ranges = [self._add(wanted) for wanted in channels]
            # Without a clock, thermocouples are converted when they are asked for.
            self._run_in, self._averaged = (0, 1) if first.sensor == "thermocouple" else self._set_clock()
            self._reader = AnalogMultiChannelReader(self._task.in_stream)
            unless_ready.pop_all()

    def read(self) -> list[float | str]:
        count = self._run_in + self._averaged
        samples = np.empty((len(self._ranges), count))
        with RESERVING, explained():
            self._task.start()
            try:
                self._reader.read_many_sample(samples, count, timeout=_READ_TIMEOUT_S)
            finally:
                self._task.stop()
        return [
            float(row.mean()) if valid.low < row.min() and row.max() < valid.high else valid.fault_beyond
            for row, valid in zip(samples[:, self._run_in :], self._ranges, strict=True)
        ]

    def close(self) -> None:
        # An unplugged module complains as it is released, which must not hide the error that came first.
        with suppress(DaqError):
            self._task.close()

    def _set_clock(self) -> tuple[int, int]:
        timing = self._task.timing
        timing.cfg_samp_clk_timing(_RATE_HZ, sample_mode=AcquisitionType.CONTINUOUS)
        return _RUN_IN_SAMPLES, round(_AVERAGED_S * timing.samp_clk_rate)

    def _add(self, wanted: MeterChannel) -> _ValidRange:
        return {
            "voltage": self._add_voltage,
            "bridge": self._add_bridge,
            "strain": self._add_strain,
            "thermocouple": self._add_thermocouple,
        }[wanted.sensor](wanted)

    def _add_voltage(self, wanted: MeterChannel) -> _ValidRange:
        module = MODULES[self._model]
        if wanted.range_v > module.range_v:
            raise InstrumentError(
                f"{wanted.name} may reach {wanted.range_v:g} V, but an NI {module.model} ends at "
                f"{module.range_v:g} V. Use another module, or lower range_v if the signal allows."
            )
        channel = self._task.ai_channels.add_ai_voltage_chan(
            wanted.channel, min_val=-module.range_v, max_val=module.range_v
        )
        if module.iepe_current_a:
            # Coupled for AC, a steady load would read as none.
            channel.ai_coupling = Coupling.DC
        return _ValidRange(-_OVERRANGE * module.range_v, _OVERRANGE * module.range_v, OVERLOAD)

    def _add_bridge(self, wanted: MeterChannel) -> _ValidRange:
        limit_mv_per_v = 1000 * _USABLE_SHARE_OF_BRIDGE_RANGE * BRIDGE_RANGE_V_PER_V
        self._task.ai_channels.add_ai_bridge_chan(
            wanted.channel,
            min_val=-limit_mv_per_v,
            max_val=limit_mv_per_v,
            units=BridgeUnits.MILLIVOLTS_PER_VOLT,
            bridge_config=_BRIDGES[wanted.bridge][0],
            voltage_excit_source=ExcitationSource.INTERNAL,
            voltage_excit_val=excitation_v(wanted),
            nominal_bridge_resistance=wanted.gauge_ohm,
        )
        return _ValidRange(-limit_mv_per_v, limit_mv_per_v, _UNBALANCED)

    def _add_strain(self, wanted: MeterChannel) -> _ValidRange:
        _, bridge, arms = _BRIDGES[wanted.bridge]
        # A bridge's output is arms * gauge_factor * strain / 4.
        limit = _USABLE_SHARE_OF_BRIDGE_RANGE * BRIDGE_RANGE_V_PER_V * 4 / (arms * wanted.gauge_factor)
        self._task.ai_channels.add_ai_strain_gage_chan(
            wanted.channel,
            min_val=-limit,
            max_val=limit,
            strain_config=bridge,
            voltage_excit_source=ExcitationSource.INTERNAL,
            voltage_excit_val=excitation_v(wanted),
            gage_factor=wanted.gauge_factor,
            nominal_gage_resistance=wanted.gauge_ohm,
        )
        return _ValidRange(-limit, limit, _UNBALANCED)

    def _add_thermocouple(self, wanted: MeterChannel) -> _ValidRange:
        low_c, high_c = THERMOCOUPLE_RANGE_C[wanted.thermocouple]
        self._task.ai_channels.add_ai_thrmcpl_chan(
            wanted.channel,
            min_val=low_c,
            max_val=high_c,
            units=TemperatureUnits.DEG_C,
            thermocouple_type=ThermocoupleType[wanted.thermocouple],
            cjc_source=CJCSource.BUILT_IN,
        )
        # The module pulls an open input to full scale.
        return _ValidRange(low_c, high_c, BROKEN_WIRE)
