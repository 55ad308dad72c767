"""The keys of a plan and the values that each may take."""

from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, model_validator

from ...instruments.protocols import MAX_POINTS
from .keys import (
    AnyCase,
    Connection,
    Name,
    NotNegative,
    Number,
    Positive,
    Repeats,
    Section,
    SensorName,
    StepName,
    Text,
    refuse_twins,
)
from .meters import MeterSettings, check_meters
from .readings import MAX_READINGS, Day, LoggingSettings, PlannedDetails, PlannedReading
from .shape import PlannedFace, PlannedPosition, PlannedSpecimen, check_positions

# The unfiltered force is held in memory to look for a second hit.
_LONGEST_BLOW_S = 300
MAX_STEPS = 100_000
MAX_SENSORS = 120
Mode = Literal["full", "quick-first", "quick"]
Bands = Annotated[tuple[tuple[Positive, Positive], ...], Field(min_length=1, max_length=100)]


def _module_number(module: str) -> str:
    """NI-9234 is 9234."""
    number = module.upper().strip("NI- ")
    return number if number.isdecimal() else module


class SwitchSettings(Connection):
    open_channel: int | None = None
    short_channel: int | None = None

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.open_channel is None) != (self.short_channel is None):
            raise ValueError("give both open_channel and short_channel, or neither")
        return self


class SweepSettings(Section):
    start_hz: Positive
    stop_hz: Positive
    step_hz: Positive | None = None
    points: Annotated[int, Field(ge=2, le=MAX_POINTS)] | None = None
    spacing: Annotated[Literal["linear", "log"], AnyCase] = "linear"
    level_v: Positive = 1.0
    precision: Annotated[int, Field(ge=1, le=5)] = 2
    baseline_repeats: Repeats = 10
    repeats: Repeats = 1
    max_open_nf: Positive = 1.0
    bands_hz: Bands | None = None
    mode: Annotated[Mode, AnyCase] | None = None
    quick_share: Annotated[Number, Field(ge=0.01, le=0.5)] | None = None
    baseline_full_sweeps: Repeats | None = None

    @model_validator(mode="after")
    def _is_a_grid(self) -> Self:
        if self.stop_hz <= self.start_hz:
            raise ValueError("stop_hz must be above start_hz")
        if (self.step_hz is None) == (self.points is None):
            raise ValueError("give either step_hz or points")
        if self.step_hz is not None:
            if self.spacing == "log":
                raise ValueError("a log sweep takes points, not step_hz")
            intervals = (self.stop_hz - self.start_hz) / self.step_hz
            if intervals >= MAX_POINTS:
                raise ValueError(f"step_hz gives more than the limit of {MAX_POINTS} points")
            if round(intervals) < 1 or abs(intervals - round(intervals)) > 1e-6:
                raise ValueError("step_hz does not divide the span from start_hz to stop_hz")
        return self

    @property
    def frequency_hz(self) -> NDArray[np.float64]:
        points = self.points or round((self.stop_hz - self.start_hz) / (self.step_hz or 1)) + 1
        return (np.geomspace if self.spacing == "log" else np.linspace)(self.start_hz, self.stop_hz, points)


class Patch(Section):
    name: SensorName
    position_m: PlannedPosition | None = None
    face: PlannedFace | None = None
    channel: int | None = None
    capacitance_nf: Positive | None = None
    bands_hz: Bands | None = None


class DaqSettings(Section):
    module: Annotated[Name, AfterValidator(_module_number)]
    sample_rate_hz: Positive
    duration_s: Annotated[Positive, Field(le=86_400)]
    excitation: Annotated[Literal["ambient", "shaker", "hammer"], AnyCase] = "ambient"
    trigger_g: Positive | None = None
    baseline_repeats: Repeats = 10
    repeats: Repeats = 1


class HammerChannel(Section):
    channel: Name
    sensitivity_mv_per_n: Positive
    trigger_n: Positive
    gain: Positive = 1.0
    position_m: PlannedPosition | None = None


class AccelerometerChannel(Section):
    name: SensorName
    channel: Name
    sensitivity_mv_per_g: Positive
    gain: Positive = 1.0
    position_m: PlannedPosition | None = None
    face: PlannedFace | None = None


class PlannedStep(Section):
    """One entry of a plan's steps. With `every_min` and `count` it stands for many."""

    name: StepName
    load_kn: Number | None = None
    displacement_mm: Number | None = None
    cycles: Annotated[int, Field(ge=1)] = 3
    unload: bool = True
    state: Name | None = None
    impedance: bool = True
    vibration: bool = True
    repeats: Repeats | None = None
    recordings: Repeats | None = None
    mode: Annotated[Mode, AnyCase] | None = None
    every_min: Positive | None = None
    count: Annotated[int, Field(ge=1, le=MAX_STEPS)] | None = None

    @model_validator(mode="after")
    def _timed_has_a_count(self) -> Self:
        if (self.every_min is None) != (self.count is None):
            raise ValueError("every_min and count go together")
        if self.load_kn is not None and self.displacement_mm is not None:
            raise ValueError("give either load_kn or displacement_mm")
        return self

    @property
    def stage_names(self) -> list[str]:
        return (
            [f"{self.name}-{number:04d}" for number in range(1, self.count + 1)]
            if self.count
            else [self.name]
        )


class Simulation(Section):
    specimen: Annotated[Literal["frp-beam", "span", "numerical-beam", "slab"], AnyCase] = "frp-beam"
    seed: Annotated[int, Field(ge=0)] = 0
    failure_load_kn: Positive = 94.0
    noise: NotNegative = 1.0
    temperature_swing_k: NotNegative = 3.0
    concrete_age_days: Positive | None = None
    realtime: bool = False
    faults: dict[str, Annotated[Number, Field(ge=0, le=1)]] = Field(default_factory=dict)


class Plan(Section):
    """A checked plan. Its fields are the keys that docs/plan.md describes or links to."""

    title: Text = ""
    specimen_length_m: Positive | None = None
    specimen: PlannedSpecimen | None = None
    mirror: Text | None = None
    analyzer: Connection | None = None
    switch: SwitchSettings | None = None
    sweep: SweepSettings | None = None
    sensors: Annotated[tuple[Patch, ...], Field(max_length=MAX_SENSORS)] = ()
    daq: DaqSettings | None = None
    accelerometers: Annotated[tuple[AccelerometerChannel, ...], Field(max_length=MAX_SENSORS)] = ()
    hammer: HammerChannel | None = None
    meters: tuple[MeterSettings, ...] = ()
    readings: Annotated[tuple[PlannedReading, ...], Field(max_length=MAX_READINGS)] = ()
    logging: LoggingSettings = Field(default_factory=LoggingSettings)
    test: PlannedDetails = Field(default_factory=PlannedDetails)
    calibrations: dict[Name, Day] = Field(default_factory=dict)
    steps: tuple[PlannedStep, ...]
    simulation: Simulation = Field(default_factory=Simulation)

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        for keys in (("sensors", "analyzer", "sweep"), ("accelerometers", "daq")):
            missing = [key for key in keys if not getattr(self, key)]
            if 0 < len(missing) < len(keys):
                raise ValueError(f"{missing[0]}: is missing; {', '.join(keys)} go together")
        if not (self.sensors or self.accelerometers):
            raise ValueError("sensors: the plan has neither sensors nor accelerometers")
        return self

    @model_validator(mode="after")
    def _blows_can_be_recorded(self) -> Self:
        daq, hammer = self.daq, self.hammer
        is_struck = daq is not None and daq.excitation == "hammer"
        if not hammer:
            if daq and is_struck != (daq.trigger_g is not None):
                raise ValueError(
                    'daq: excitation = "hammer" and trigger_g go together, unless there is a [hammer]'
                )
        elif not (daq and is_struck) or daq.trigger_g:
            raise ValueError('hammer: needs a [daq] with excitation = "hammer" and no trigger_g')
        elif daq.duration_s > _LONGEST_BLOW_S:
            raise ValueError(f"daq.duration_s: a [hammer]'s blow is recorded for {_LONGEST_BLOW_S} s at most")
        return self

    @model_validator(mode="after")
    def _steps_can_be_measured(self) -> Self:
        if not 0 < sum(step.count or 1 for step in self.steps) <= MAX_STEPS:
            raise ValueError(f"steps: a plan has from 1 to {MAX_STEPS} steps, timed ones included")
        for number, step in enumerate(self.steps, 1):
            if not ((step.impedance and self.sensors) or (step.vibration and self.accelerometers)):
                raise ValueError(f"steps[{number}]: measures neither impedance nor vibration")
            if step.count and step.impedance and len(self.sensors) > 1 and not self.switch:
                raise ValueError(f"steps[{number}].every_min: timed steps on several patches need a [switch]")
            if step.count and step.vibration and self.daq and self.daq.excitation == "hammer":
                raise ValueError(f"steps[{number}].every_min: timed steps cannot wait for a hammer")
        refuse_twins("steps: the name", [step.name for step in self.steps])
        refuse_twins("steps: the name", [name for step in self.steps for name in step.stage_names])
        return self

    @model_validator(mode="after")
    def _sensors_can_be_told_apart(self) -> Self:
        refuse_twins("sensors: the name", [sensor.name for sensor in (*self.sensors, *self.accelerometers)])
        refuse_twins("accelerometers: the channel", [sensor.channel for sensor in self.accelerometers])
        refuse_twins("sensors: the channel", [str(channel) for channel in self.switch_channels])
        for key in ("sensors", "accelerometers"):
            for number, sensor in enumerate(getattr(self, key), 1):
                if self.switch and sensor.channel is None:
                    raise ValueError(f"{key}[{number}].channel: is missing, and the plan has a switch")
        check_positions(self)
        return self

    @model_validator(mode="after")
    def _readings_can_be_taken(self) -> Self:
        refuse_twins("readings: the name", [reading.name for reading in self.readings])
        check_meters(self)
        return self

    @model_validator(mode="after")
    def _bands_lie_on_the_grid(self) -> Self:
        if not (sweep := self.sweep):
            return self
        tables = {"sweep": sweep} | {f"sensors[{n}]": patch for n, patch in enumerate(self.sensors, 1)}
        for key, table in tables.items():
            for low_hz, high_hz in table.bands_hz or ():
                band = f"{key}.bands_hz: [{low_hz:g}, {high_hz:g}]"
                if not sweep.start_hz <= low_hz < high_hz <= sweep.stop_hz:
                    raise ValueError(f"{band} must rise, and lie between sweep.start_hz and stop_hz")
                if _within(sweep.frequency_hz, (low_hz, high_hz)).sum() < 2:
                    raise ValueError(f"{band} holds fewer than two points of the grid")
        return self

    @property
    def analyzer_settings(self) -> Connection:
        if self.analyzer is None:
            raise ValueError("the plan has no [analyzer]")
        return self.analyzer

    @property
    def sweep_settings(self) -> SweepSettings:
        if self.sweep is None:
            raise ValueError("the plan has no [sweep]")
        return self.sweep

    def frequency_hz(self, sensor: str) -> NDArray[np.float64]:
        """The points of the grid that lie in the patch's bands."""
        grid_hz, bands = self.sweep_settings.frequency_hz, self.bands_hz(sensor)
        return grid_hz[np.any([_within(grid_hz, band) for band in bands], axis=0)] if bands else grid_hz

    def bands_hz(self, sensor: str) -> tuple[tuple[float, float], ...] | None:
        own = next((patch.bands_hz for patch in self.sensors if patch.name == sensor), None)
        return own or self.sweep_settings.bands_hz

    @property
    def daq_settings(self) -> DaqSettings:
        if self.daq is None:
            raise ValueError("the plan has no [daq]")
        return self.daq

    @property
    def switch_channels(self) -> list[int]:
        if not self.switch:
            return []
        channels = [
            *(sensor.channel for sensor in self.sensors),
            self.switch.open_channel,
            self.switch.short_channel,
        ]
        return [channel for channel in channels if channel is not None]


def _within(grid_hz: NDArray[np.float64], band: tuple[float, float]) -> NDArray[np.bool_]:
    """With both ends, whatever the grid's rounding."""
    return (grid_hz >= band[0] * (1 - 1e-12)) & (grid_hz <= band[1] * (1 + 1e-12))
