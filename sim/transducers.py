"""Sensors for slow channels, down to the volts and ohms that a meter finds at their terminals."""

from collections.abc import Callable
from dataclasses import dataclass

# Near room temperature. Taking them as constant is enough to show a wrong type or a wrong junction.
SEEBECK_V_PER_K = {"E": 61e-6, "J": 52e-6, "K": 41e-6, "N": 27e-6, "T": 41e-6}
# Of a meter's terminals, which its own electronics warm.
TERMINALS_C = 28.0


@dataclass
class VoltageOutput:
    """A sensor that puts out whatever `volts` gives. Its wire is open while it `is_broken`."""

    volts: Callable[[], float]
    is_broken: bool = False


@dataclass
class LoadCell:
    """A full bridge. `supply_v` is that of a bench supply, for a meter that has none."""

    output_mv_per_v: Callable[[], float]
    supply_v: float = 9.87
    is_broken: bool = False

    @property
    def v_per_v(self) -> float:
        return self.output_mv_per_v() / 1000


@dataclass
class StrainGauge:
    """`arms` gauges in bending: 1, 2 or 4. Bonding has left `initial_strain` in them."""

    strain: Callable[[], float]
    gauge_factor: float = 2.1
    nominal_ohm: float = 120.0
    arms: int = 1
    initial_strain: float = 0.0
    is_broken: bool = False

    @property
    def resistance_ohm(self) -> float:
        return self.nominal_ohm * (1 + self._change)

    @property
    def v_per_v(self) -> float:
        return -self._change / (4 + 2 * self._change) if self.arms == 1 else -self._change * self.arms / 4

    @property
    def _change(self) -> float:
        return self.gauge_factor * (self.strain() + self.initial_strain)


@dataclass
class Thermocouple:
    """One of this `kind`, at whatever `temperature_c` gives. Its wire is open while it `is_broken`."""

    temperature_c: Callable[[], float]
    kind: str = "K"
    is_broken: bool = False

    def taken_for_c(self, kind: str, junction_c: float = TERMINALS_C) -> float:
        """What a meter makes of it, if it assumes this type and this temperature of its terminals."""
        volts = SEEBECK_V_PER_K[self.kind] * (self.temperature_c() - TERMINALS_C)
        return junction_c + volts / SEEBECK_V_PER_K[kind]


Transducer = VoltageOutput | LoadCell | StrainGauge | Thermocouple
