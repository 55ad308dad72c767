"""The keys that say how a reading is metered, and their translation for the drivers."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Protocol, Self

from pydantic import BeforeValidator, Field, model_validator

from ...instruments import Meter, MeterChannel, meter_class
from ...instruments.instrument import Instrument
from ...instruments.slow_channels import BridgeKind, ThermocoupleKind, TransducerKind
from ..names import name_key
from .keys import AnyCase, Connection, LinkKeys, Name, Number, Positive, Section, Text, refuse_twins

# For each kind of sensor: the keys that it needs, and those that it may have. What would scale a reading
# wrongly if it were guessed has no default.
_KEYS = {
    "voltage": ((), ("scale", "intercept", "range_v")),
    "bridge": ((), ("scale", "intercept", "excitation_v", "excitation_channel", "gauge_ohm", "bridge")),
    "strain": (("gauge_factor", "gauge_ohm", "bridge"), ("excitation_v",)),
    "thermocouple": (("thermocouple",), ()),
}
_MICROSTRAIN = ("µε", "µm/m", "um/m", "ue", "microstrain", "µstrain", "ustrain")
# The units that each kind of sensor gives without a `scale`, with their scale and intercept.
_UNITS: Mapping[str, Mapping[str, tuple[float, float]]] = {
    "voltage": {"V": (1, 0), "mV": (1e3, 0)},
    "bridge": {"mV/V": (1, 0)},
    "strain": dict.fromkeys(_MICROSTRAIN, (1e6, 0)) | {"mm/m": (1e3, 0), "%": (100, 0), "m/m": (1, 0)},
    "thermocouple": dict.fromkeys(("°C", "degC", "C"), (1, 0))
    | dict.fromkeys(("°F", "degF"), (1.8, 32))
    | {"K": (1, 273.15)},
}


class MeterSettings(LinkKeys):
    name: Name
    model: Name
    resource: Annotated[Text, Field(min_length=1)] | None = None

    def is_at(self, other: Connection) -> bool:
        address = (self.resource or "").upper(), self.prologix
        return address == (other.resource.upper(), other.prologix)


class MeteredKeys(Section):
    """A reading without a `meter` is typed, and has none of the keys after it."""

    name: Name
    unit: Text
    meter: Name | None = None
    channel: Name | None = None
    sensor: Annotated[TransducerKind, AnyCase] | None = None
    scale: Number | None = None
    intercept: Number | None = None
    range_v: Positive | None = None
    excitation_v: Positive | None = None
    excitation_channel: Name | None = None
    gauge_factor: Positive | None = None
    gauge_ohm: Positive | None = None
    bridge: Annotated[BridgeKind, AnyCase] | None = None
    thermocouple: Annotated[ThermocoupleKind, BeforeValidator(lambda kind: str(kind).upper())] | None = None

    @model_validator(mode="after")
    def _keys_suit_the_sensor(self) -> Self:
        given = list(self._wiring())
        if not (given or self.meter):
            return self
        needed, optional = _KEYS[self.sensor] if self.sensor else ((), ())
        if missing := [key for key in ("meter", "channel", "sensor", *needed) if getattr(self, key) is None]:
            raise ValueError(f"{missing[0]}: is missing")
        if stray := [key for key in given if key not in ("channel", "sensor", *needed, *optional)]:
            raise ValueError(f'{stray[0]}: does not apply to sensor = "{self.sensor}"')
        if self.scale == 0:
            raise ValueError("scale: cannot be zero")
        self.meter_channel()
        return self

    def meter_channel(self) -> MeterChannel:
        keys = self._wiring()
        if self.scale is None:
            scale, intercept = self._conversion()
            keys["scale"], keys["intercept"] = scale, keys.get("intercept", intercept)
        return MeterChannel(self.name, **keys)

    def _wiring(self) -> dict[str, Any]:
        keys = [key for key in MeteredKeys.model_fields if key not in ("name", "unit", "meter")]
        return {key: getattr(self, key) for key in keys if getattr(self, key) is not None}

    def _conversion(self) -> tuple[float, float]:
        units = _UNITS[self.sensor or "voltage"]
        if known := [unit for unit in units if name_key(unit) == name_key(self.unit)]:
            return units[known[0]]
        if self.sensor in ("voltage", "bridge"):
            raise ValueError(f"scale: is missing; give the {self.unit} for each {next(iter(units))}")
        raise ValueError(f"unit: that of a {self.sensor} is one of {', '.join(units)}, not {self.unit!r}")


class _Wired(Protocol):
    @property
    def channel(self) -> str: ...


class MeteredPlan(Protocol):
    """What this module needs of a plan."""

    @property
    def meters(self) -> Sequence[MeterSettings]: ...
    @property
    def readings(self) -> Sequence[MeteredKeys]: ...
    @property
    def switch(self) -> Connection | None: ...
    @property
    def switch_channels(self) -> list[int]: ...
    @property
    def accelerometers(self) -> Sequence[_Wired]: ...
    @property
    def hammer(self) -> _Wired | None: ...


def meter_channels(plan: MeteredPlan, meter: MeterSettings) -> list[MeterChannel]:
    return [reading.meter_channel() for reading in plan.readings if reading.meter == meter.name]


def is_in_switch(plan: MeteredPlan, meter: MeterSettings) -> bool:
    """Whether the meter is that of the mainframe which switches the patches."""
    if not (plan.switch and issubclass(meter_class(meter.model), Instrument)):
        return False
    return meter.resource is None or meter.is_at(plan.switch)


def check_meters(plan: MeteredPlan) -> None:
    """Raises a ValueError that begins with the key to correct."""
    names = [meter.name for meter in plan.meters]
    refuse_twins("meters: the name", names)
    refuse_twins(
        "meters: the address", [f"{m.resource} {m.prologix or ''}" for m in plan.meters if m.resource]
    )
    fast_modules = {_module_of(wired.channel) for wired in (*plan.accelerometers, plan.hammer) if wired}
    for number, reading in enumerate(plan.readings, 1):
        if reading.meter and reading.meter not in names:
            raise ValueError(f"readings[{number}].meter: no [[meters]] table has the name {reading.meter!r}")
        if reading.channel and "/" in reading.channel and _module_of(reading.channel) in fast_modules:
            raise ValueError(
                f"readings[{number}].channel: is on a module that the [daq] uses, and a module serves one "
                "task. Put the reading on another module"
            )
    for number, meter in enumerate(plan.meters, 1):
        try:
            _check_meter(plan, meter, meter_class(meter.model))
        except ValueError as error:
            raise ValueError(f"meters[{number}]: {error}") from None
    if sum(is_in_switch(plan, meter) for meter in plan.meters) > 1:
        raise ValueError("meters: only one can be in the switch's mainframe; give the others a resource")


def _check_meter(plan: MeteredPlan, meter: MeterSettings, driver: type[Meter]) -> None:
    channels = meter_channels(plan, meter)
    if not channels:
        raise ValueError(f'no reading has meter = "{meter.name}"')
    refuse_twins("the channel", [wanted.channel for wanted in channels])
    driver.check_channels(channels)
    if is_in_switch(plan, meter):
        driver.check_beside_switch(channels, plan.switch_channels)
    elif issubclass(driver, Instrument) and not meter.resource:
        raise ValueError("resource is missing. Only the meter in a [switch]'s mainframe goes without")
    elif meter.resource and not issubclass(driver, Instrument):
        raise ValueError(f"an {meter.model} meter has no resource: each reading's channel names its module")


def _module_of(channel: str) -> str:
    return channel.split("/")[0].lower()
