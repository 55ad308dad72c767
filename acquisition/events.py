"""What can happen in a run: one class for each action in its log.

An action's name and its fields' names are stored in users' files, so neither may change.
"""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from .geometry import Position
from .readings import ReadingKind

# Stands for all accelerometers where a sensor's name is expected. No sensor's name can be empty.
VIBRATION = ""

_BY_ACTION: dict[str, type["Event"]] = {}


@dataclass(frozen=True)
class Event:
    """A bare `Event` is one that this Loadstep does not know."""

    action: ClassVar[str] = ""

    def __init_subclass__(cls, action: str | None = None) -> None:
        if action:
            cls.action, _BY_ACTION[action] = action, cls

    def stored(self) -> dict[str, Any]:
        """The entry's details. An optional field is left out while it is None."""
        return {
            field.name: _as_lists(getattr(self, field.name))
            for field in fields(self)
            if not (field.default is None and getattr(self, field.name) is None)
        }

    @classmethod
    def from_stored(cls, details: dict[str, Any]) -> "Self | Event":
        return cls(**{f.name: _as_tuples(details[f.name]) for f in fields(cls) if f.name in details})


def read_event(action: str, details: dict[str, Any]) -> Event:
    return _BY_ACTION.get(action, Event).from_stored(details)


def _as_lists(value: Any) -> Any:
    return [_as_lists(item) for item in value] if isinstance(value, tuple | list) else value


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


# The run as a whole


@dataclass(frozen=True)
class Created(Event, action="created"):
    run_id: str
    title: str
    simulated: bool
    versions: dict[str, str]


@dataclass(frozen=True)
class OriginChanged(Event, action="origin"):
    simulated: bool
    # Whether the instruments said so themselves, as those of `sim serve` do.
    served: bool | None = None


@dataclass(frozen=True)
class PlanStored(Event, action="plan"):
    title: str
    toml: str
    plan: dict[str, Any]
    plan_version: int = 1


@dataclass(frozen=True)
class RunnerBegan(Event):
    """Any of the next three. `path` is the plan's."""

    versions: dict[str, str]
    path: str | None = None
    # Where the run is that feeds the mirror. A copy of it, anywhere else, leaves the mirror alone.
    original: str | None = None


class Started(RunnerBegan, action="started"): ...


class Resumed(RunnerBegan, action="resumed"): ...


class Reopened(RunnerBegan, action="reopened"): ...


class Paused(Event, action="paused"): ...


class Unpaused(Event, action="unpaused"): ...


class Stopped(Event, action="stopped"): ...


class Finished(Event, action="finished"): ...


class ImportFinished(Event, action="imported"): ...


class ImportWarned(Event, action="import_warning"): ...


@dataclass(frozen=True)
class ImportWithdrawn(Event, action="withdrawn"):
    # The sequence of its `ImportFinished`, and (first, last) of each run of records that no longer count.
    entry: int
    records: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class PhotoAdded(Event, action="photo"):
    record: int


@dataclass(frozen=True)
class Noted(Event, action="note"):
    step: str | None


@dataclass(frozen=True)
class DetailsGiven(Event, action="details"):
    """What is None stays as it was, and so do other free fields. Empty text takes one away."""

    operator: str | None = None
    specimen: str | None = None
    project: str | None = None
    fields: dict[str, str] | None = None


@dataclass(frozen=True)
class FailureLoadGiven(Event, action="failure_load"):
    failure_load_kn: float


@dataclass(frozen=True)
class StatusChanged(Event, action="status"):
    """The analysis has come to another status of the test."""

    step: str | None
    status: str
    previous: str | None


# Steps


@dataclass(frozen=True)
class StepBegan(Event, action="step"):
    name: str
    time_utc: str | None
    planned_load_kn: float | None = None
    reached_load_kn: float | None = None
    temperature_c: float | None = None
    notes: str | None = None
    state: str | None = None
    held: bool = False
    # The patches and accelerometers that start afresh here.
    new_baseline: tuple[str, ...] = ()
    # For a step that was forgotten: the one that followed it.
    before: str | None = None
    planned_displacement_mm: float | None = None
    # As for `StepRead`.
    readings: dict[str, float] | None = None
    peaks: dict[str, float] | None = None

    @classmethod
    def from_stored(cls, details: dict[str, Any]) -> Event:
        return super().from_stored({"time_utc": None} | details)


@dataclass(frozen=True)
class StepCorrected(Event, action="step_corrected"):
    """What is None stays as it was."""

    name: str
    reached_load_kn: float | None = None
    temperature_c: float | None = None
    state: str | None = None
    # Further sensors that start afresh here.
    new_baseline: tuple[str, ...] | None = None


@dataclass(frozen=True)
class StepUndone(Event, action="step_undone"):
    """The operator said too early that it was loaded. All that was saved of it so far no longer counts."""

    # The newest step or, if that is timed, each of its turns.
    steps: tuple[str, ...]
    # The planned steps that are not asked for again, because the specimen has failed.
    dropped: tuple[str, ...] = ()


@dataclass(frozen=True)
class StepPutBack(Event, action="step_put_back"):
    """Takes back the last `StepUndone`, which began with this step."""

    step: str


@dataclass(frozen=True)
class StepAdded(Event, action="step_added"):
    # The keys of a plan's [[steps]].
    step: dict[str, Any]


@dataclass(frozen=True)
class StepsSkipped(Event, action="steps_skipped"):
    steps: tuple[str, ...]


@dataclass(frozen=True)
class StepsRestored(Event, action="steps_restored"):
    steps: tuple[str, ...]


@dataclass(frozen=True)
class EndedEarly(Event, action="ended"):
    """The specimen failed: `steps` are dropped, and nothing more is measured as the step that it `closes`."""

    failure_load_kn: float | None
    steps: tuple[str, ...]
    closes: str


class StateConfirmed(Event, action="state_confirmed"): ...


@dataclass(frozen=True)
class StateChanged(Event, action="state_changed"):
    closes: str


@dataclass(frozen=True)
class Reviewed(Event, action="reviewed"):
    step: str


# Sensors


@dataclass(frozen=True)
class SensorDescribed(Event, action="sensor"):
    name: str
    position_m: Position | None
    accelerometer: bool


@dataclass(frozen=True)
class SensorRetired(Event, action="retired"):
    sensor: str


@dataclass(frozen=True)
class SensorRestored(Event, action="sensor_restored"):
    sensor: str


@dataclass(frozen=True)
class BaselineRequested(Event, action="baseline_requested"):
    # Of the step that will be the new baseline.
    name: str
    sensors: tuple[str, ...]
    held: bool


class Relabelled(Event, action="relabelled"):
    """Either of the next two. They are stored alike, as a table of old and new labels."""

    @classmethod
    def from_stored(cls, details: dict[str, Any]) -> Event:
        (old, new), *back = details["names"].items()
        return Swapped(old, new, details["step"]) if back else Renamed(old, new)


@dataclass(frozen=True)
class Renamed(Relabelled):
    old: str
    new: str

    def stored(self) -> dict[str, Any]:
        return {"names": {self.old: self.new}, "step": None}


@dataclass(frozen=True)
class Swapped(Relabelled):
    first: str
    second: str
    # None for all steps so far.
    step: str | None

    def stored(self) -> dict[str, Any]:
        return {"names": {self.first: self.second, self.second: self.first}, "step": self.step}


# Readings


@dataclass(frozen=True)
class ReadingDescribed(Event, action="reading"):
    name: str
    unit: str
    kind: ReadingKind
    offset: float


@dataclass(frozen=True)
class ReadingZeroed(Event, action="zeroed"):
    name: str
    offset: float


@dataclass(frozen=True)
class ReadingFaulted(Event, action="reading_fault"):
    names: tuple[str, ...]


@dataclass(frozen=True)
class PeakMissed(Event, action="peak_missed"):
    step: str


@dataclass(frozen=True)
class StepRead(Event, action="step_readings"):
    """Values by channel. Those of other channels stay as they were."""

    step: str
    readings: dict[str, float]
    peaks: dict[str, float]


# Measurements


@dataclass(frozen=True)
class Skipped(Event, action="skipped"):
    step: str
    sensor: str
    # None for all.
    repeat: int | None
    # Whether `sensor` is the "open" or "short" channel. The first release did not say.
    fixture: bool | None = None


@dataclass(frozen=True)
class RetakeRequested(Event, action="retake"):
    step: str
    # Each is (sensor, repeat).
    tasks: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class ConfirmationRequested(Event, action="confirm"):
    step: str
    sensors: tuple[str, ...]


@dataclass(frozen=True)
class FullSweepsChosen(Event, action="full_sweeps"):
    """After a step's quick looks: the patches that are swept in full, in this order."""

    step: str
    sensors: tuple[str, ...]


@dataclass(frozen=True)
class WentOn(Event, action="went_on"):
    """The operator does without the step's remaining full sweeps, or a short baseline's further repeats."""

    step: str


@dataclass(frozen=True)
class SweepsAccepted(Event, action="accepted"):
    # The sequences of sweeps that had been set aside.
    sweeps: tuple[int, ...]


@dataclass(frozen=True)
class RecordingFlawed(Event, action="flawed"):
    step: str
    repeat: int


# The bench and the computer


@dataclass(frozen=True)
class Connected(Event, action="connected"):
    role: str
    identity: str


@dataclass(frozen=True)
class Faulted(Event, action="fault"):
    """Without a step, an instrument could not be opened. The fields are as for `Skipped`."""

    step: str | None = None
    sensor: str | None = None
    fixture: bool | None = None


class Retried(Event, action="retry"): ...


class DiskFailed(Event, action="disk"): ...


@dataclass(frozen=True)
class RecordLost(Event, action="lost"):
    record: int


@dataclass(frozen=True)
class PartsRecovered(Event, action="recovered"):
    count: int


@dataclass(frozen=True)
class ClockStepped(Event, action="clock"):
    step_s: float
