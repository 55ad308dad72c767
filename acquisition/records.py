"""What a run holds, as readers see it. Arrays are loaded apart from these, through `Run`."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .events import Event
from .forces import newtons_in
from .geometry import Position


@dataclass(frozen=True)
class Sweep:
    """One saved impedance sweep. `sequence` is unique in the run and rises in the order of saving."""

    sequence: int
    sensor: str
    step: str
    repeat: int
    time_utc: str | None
    temperature_c: float | None
    quantities: tuple[str, ...]
    # Equal for sweeps with the same frequencies and quantities, which `Run.spectra` can load together.
    grid: int
    # The step whose sweeps of this sensor are this sweep's baseline. Sweeps are comparable only when both
    # `sensor` and `baseline_step` agree: a replaced patch, or each held load, starts another series.
    baseline_step: str
    source: dict[str, Any] = field(repr=False)
    # How many were measured, valid or not, and whether those are all of its grid. A quick look has fewer.
    points: int
    is_whole: bool

    @property
    def series(self) -> tuple[str, str]:
        return self.sensor, self.baseline_step

    @property
    def sensors(self) -> tuple[str, ...]:
        return (self.sensor,)

    @property
    def is_baseline(self) -> bool:
        return self.step == self.baseline_step


def whole_if_any(sweeps: list[Sweep]) -> list[Sweep]:
    """The whole ones of the `sweeps`, or else all. A mean curve would jump at a quick look's points."""
    return [sweep for sweep in sweeps if sweep.is_whole] or sweeps


@dataclass(frozen=True)
class Spectra:
    """The values of some sweeps of one sensor, [sweep, point]. Invalid and unmeasured points are NaN."""

    frequency_hz: NDArray[np.float64]
    # None where the sweeps hold a single real quantity.
    impedance_ohm: NDArray[np.complex128] | None
    # What indices and models work on: R, or the single quantity that was imported.
    values: NDArray[np.float64]
    quantity: str
    # None where every sweep is whole.
    is_measured: NDArray[np.bool_] | None = None


@dataclass(frozen=True)
class Recording:
    """One vibration record: channels sampled together. Samples lost to an overrun are NaN."""

    sequence: int
    step: str
    repeat: int
    time_utc: str | None
    temperature_c: float | None
    channels: tuple[str, ...]
    units: tuple[str, ...]
    sample_rate_hz: float
    sample_count: int
    # (first sample, count) of each stretch of NaN. The count is an estimate from the clock.
    gaps: tuple[tuple[int, int], ...]
    clipped: tuple[str, ...]
    # As for sweeps: records taken under a held load are compared only with one another.
    baseline_step: str
    source: dict[str, Any] = field(repr=False)

    @property
    def sensors(self) -> tuple[str, ...]:
        """The channels that hold no force."""
        return tuple(
            name for name, unit in zip(self.channels, self.units, strict=True) if not newtons_in(unit)
        )


@dataclass(frozen=True)
class Photo:
    """`Run.photo` gives its bytes, a JPEG or PNG file. The name is the user's text, and never a path."""

    name: str
    sequence: int


@dataclass(frozen=True)
class Step:
    """A step that has begun. `reached_load_kn` is only ever what someone entered or imported."""

    name: str
    planned_load_kn: float | None = None
    reached_load_kn: float | None = None
    temperature_c: float | None = None
    notes: str = ""
    state: str | None = None
    held: bool = False
    time_utc: str | None = None
    # The patches and accelerometers that were given a new baseline here.
    new_baseline: tuple[str, ...] = ()
    planned_displacement_mm: float | None = None
    # By name, in each channel's unit, as the step's measuring began: residual values once unloaded.
    readings: dict[str, float] = field(default_factory=dict, hash=False)
    # At the moment of the highest load, or else deflection, while loading to this step.
    peak_readings: dict[str, float] = field(default_factory=dict, hash=False)
    # Of the first channel of each kind: the size of the load at its peak, and the step's own reading.
    peak_load_kn: float | None = None
    measured_temperature_c: float | None = None
    photos: tuple[Photo, ...] = ()

    @property
    def applied_load_kn(self) -> float | None:
        """As typed, or else as measured."""
        return self.peak_load_kn if self.reached_load_kn is None else self.reached_load_kn

    @property
    def load_kn(self) -> float | None:
        """The one load for axes, findings and comparisons: as typed, or else measured, or else planned."""
        return self.planned_load_kn if self.applied_load_kn is None else self.applied_load_kn


@dataclass(frozen=True)
class ReadingLog:
    """Readings in the order of time. A value is NaN where its channel failed or was not read."""

    # Since the start of 1970, UTC.
    time_s: NDArray[np.float64]
    # The step that was being loaded to or measured, which may never have begun; "" for none.
    step: NDArray[np.str_]
    values: dict[str, NDArray[np.float64]]


@dataclass(frozen=True)
class TestDetails:
    """Who tested what. Text that was not given is empty."""

    # Keeps pytest from taking this for a test.
    __test__ = False

    operator: str = ""
    specimen: str = ""
    project: str = ""
    fields: dict[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Sensor:
    """A PZT patch or an accelerometer."""

    name: str
    position_m: Position | None = None
    retired: bool = False


@dataclass(frozen=True)
class Entry:
    """One line of the run's log. `text` says it in plain words; `event` and `details` have the values."""

    sequence: int
    time_utc: str
    action: str
    text: str
    details: dict[str, Any] = field(repr=False)
    event: Event = field(repr=False)


# "incomplete" covers a run that is being measured, was stopped, crashed, or was copied before its end.
RunState = Literal["incomplete", "finished"]

# Of an incomplete run: a runner is at work, it was stopped, it died, or the file is here without its parts.
Activity = Literal["finished", "live", "stopped", "crashed", "copied"]
# "pending" is yet to be measured in the newest step, and "fault" is pending after a failed attempt.
OmissionCause = Literal["pending", "fault", "skipped", "set_aside", "retired", "missing", "step_skipped"]


@dataclass(frozen=True)
class Omission:
    """What a step should hold of one patch or accelerometer, and does not."""

    step: str
    # None for a planned step that never began.
    sensor: str | None
    cause: OmissionCause
    # Whether the step holds other repeats of this sensor, or some of a skipped timed step was measured.
    is_partial: bool = False
