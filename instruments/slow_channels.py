"""What a meter is asked to read, and what it answers."""

from dataclasses import dataclass
from typing import Literal

TransducerKind = Literal["voltage", "bridge", "strain", "thermocouple"]
BridgeKind = Literal["quarter", "half", "full"]
ThermocoupleKind = Literal["E", "J", "K", "N", "T"]

OVERLOAD = "overload"
BROKEN_WIRE = "broken wire"
# The inverse tables of IEC 60584 span these. A reading beyond them is not a temperature.
THERMOCOUPLE_RANGE_C = {
    "E": (-200.0, 1000.0),
    "J": (-200.0, 1200.0),
    "K": (-200.0, 1370.0),
    "N": (-200.0, 1300.0),
    "T": (-200.0, 400.0),
}


@dataclass(frozen=True)
class MeterChannel:
    """The reading of this `name` is `scale` times the input plus `intercept`.

    `channel` is as the instrument names it: "201" or "cDAQ1Mod2/ai0". By the `sensor`, the input is in V for
    a voltage of up to `range_v`, in mV/V for a bridge, in m/m for a strain, and in °C for a `thermocouple` of
    that type. `bridge`, `gauge_factor` and `gauge_ohm` describe the gauges. The meter supplies a bridge with
    `excitation_v`, or else finds the voltage of an outside supply on `excitation_channel`.
    """

    name: str
    channel: str
    sensor: TransducerKind
    scale: float = 1.0
    intercept: float = 0.0
    range_v: float = 10.0
    excitation_v: float | None = None
    excitation_channel: str | None = None
    gauge_factor: float = 2.0
    gauge_ohm: float = 350.0
    bridge: BridgeKind = "full"
    thermocouple: ThermocoupleKind = "K"


@dataclass(frozen=True)
class MeterScan:
    """One value for each channel, by name. It is NaN exactly where `faults` says what is wrong."""

    values: dict[str, float]
    faults: dict[str, str]
