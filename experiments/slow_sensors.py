"""Puts a plan's metered readings on the simulated specimen, wired as the plan says."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from ..acquisition import Plan, ReadingChannel
from ..instruments import MeterChannel
from ..sim.specimen import CONCRETE_STRAIN_PER_MM, STRIP_STRAIN_PER_MM, Bend
from ..sim.transducers import LoadCell, StrainGauge, Thermocouple, Transducer, VoltageOutput

# Gauges go in pairs, beneath and on top, and each pair is further from midspan.
_STRAIN_SHARE_OF_PAIR_BEFORE = 0.8
_INITIAL_STRAIN = 200e-6
_ARMS = {"quarter": 1, "half": 2, "full": 4}
_NI_MODULES = {"voltage": "9215", "bridge": "9237", "strain": "9237", "thermocouple": "9213"}
_HUMIDITY_PERCENT = 55.0
_SUPPLY_V = LoadCell.supply_v


class SlowSensors:
    """Whoever plays the laboratory sets `bend` and `temperature_c`, and the transducers follow."""

    def __init__(self, plan: Plan, temperature_c: float) -> None:
        self.bend, self.temperature_c = Bend(), temperature_c
        self._truths: dict[str, Callable[[], float]] = {}
        # By the meter's name, then by channel.
        self.transducers: dict[str, dict[str, Transducer]] = {meter.name: {} for meter in plan.meters}
        # The model of each NI module, by its name.
        self.ni_modules: dict[str, str] = {}
        rng = np.random.default_rng(plan.simulation.seed)
        earlier: Counter[str] = Counter()
        for reading in plan.readings:
            if reading.meter:
                wanted, channel = reading.meter_channel(), reading.reading_channel()
                truth = self._truth_of(channel, wanted, earlier[channel.kind])
                earlier[channel.kind] += 1
                self._truths[reading.name] = truth
                if "/" in wanted.channel:
                    self.ni_modules[wanted.channel.split("/")[0]] = _NI_MODULES[wanted.sensor]
                self.transducers[reading.meter] |= _wire(wanted, truth, rng.normal(0, _INITIAL_STRAIN))

    def truth(self) -> dict[str, float]:
        """Each reading in its own unit, free of noise and of a gauge's initial strain."""
        return {name: truth() for name, truth in self._truths.items()}

    def on_mainframe(self, meter: str) -> dict[int, Transducer]:
        return {int(channel): wired for channel, wired in self.transducers[meter].items()}

    def on_ni_modules(self) -> dict[str, Transducer]:
        return {k: wired for each in self.transducers.values() for k, wired in each.items() if "/" in k}

    def _truth_of(self, channel: ReadingChannel, wanted: MeterChannel, number: int) -> Callable[[], float]:
        if wanted.sensor == "thermocouple":
            return lambda: wanted.scale * self.temperature_c + wanted.intercept
        if wanted.sensor == "strain" or channel.kind == "strain":
            per_mm = CONCRETE_STRAIN_PER_MM if number % 2 else STRIP_STRAIN_PER_MM
            per_mm *= _STRAIN_SHARE_OF_PAIR_BEFORE ** (number // 2)
            per_strain = wanted.scale if wanted.sensor == "strain" else 1e6
            return lambda: per_strain * per_mm * self.bend.deflection_mm
        standard = {
            "load": lambda: self.bend.load_kn,
            "deflection": lambda: self.bend.deflection_mm,
            "crack_width": lambda: self.bend.crack_width_mm,
            "temperature": lambda: self.temperature_c,
            "humidity": lambda: _HUMIDITY_PERCENT,
        }.get(channel.kind, lambda: 0.0)
        at_zero, at_one = channel.standard(0.0) or 0.0, channel.standard(1.0) or 1.0
        return lambda: (standard() - at_zero) / (at_one - at_zero)


def _wire(wanted: MeterChannel, truth: Callable[[], float], initial_strain: float) -> dict[str, Transducer]:
    def signal() -> float:
        return (truth() - wanted.intercept) / wanted.scale

    arms = _ARMS[wanted.bridge]
    transducer = {
        "voltage": VoltageOutput(signal),
        "bridge": LoadCell(signal),
        "strain": StrainGauge(signal, wanted.gauge_factor, wanted.gauge_ohm, arms, initial_strain),
        "thermocouple": Thermocouple(signal, wanted.thermocouple),
    }[wanted.sensor]
    supply = (
        {wanted.excitation_channel: VoltageOutput(lambda: _SUPPLY_V)} if wanted.excitation_channel else {}
    )
    return {wanted.channel: transducer, **supply}
