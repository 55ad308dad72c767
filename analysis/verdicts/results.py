"""What the judge says of each measurement, sensor and step, and of the whole test."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ...acquisition.geometry import Location, Position
from .decide import Status, Trend, alarm_of, alarm_of_score
from .evidence import Estimate, Evidence, Kind

# "late_baseline" and "held_load" last only until a sensor is compared with a baseline from before them.
GapCause = Literal["pending", "omitted", "flaw", "blind_spot", "uncalibrated", "late_baseline", "held_load"]


@dataclass(frozen=True)
class Gap:
    """Something that was not judged. `sensor` and `kind` are None for a whole step."""

    cause: GapCause
    kind: Kind | None
    sensor: str | None
    step: str
    reason: str = ""

    @property
    def is_lasting(self) -> bool:
        return self.cause not in ("pending", "late_baseline", "held_load")


@dataclass(frozen=True)
class MeasurementVerdict:
    """One sweep or recording against its own baseline, as known at the end of its step."""

    sequence: int
    step: str
    repeat: int
    status: Status
    trend: Trend | None
    summary: str
    # The most urgent first. A recording has several where its channels have different baselines.
    all_evidence: tuple[Evidence[Any], ...] = field(repr=False)

    @property
    def evidence(self) -> Evidence[Any]:
        return self.all_evidence[0]

    @property
    def details(self) -> Any:
        return self.evidence.details

    @property
    def score(self) -> float | None:
        """1 is the limit of what weather and chance explain. None without a calibrated baseline."""
        return self.evidence.score if self.evidence.is_calibrated else None

    @property
    def alarm(self) -> bool | None:
        return None if self.score is None and self.status != "changed" else alarm_of(self.status)


@dataclass(frozen=True)
class SensorVerdict:
    """One patch or accelerometer at one step, with what was found before a new baseline carried forward."""

    kind: Kind
    sensor: str
    position_m: Position | None
    status: Status
    # The last evidence that could be weighed, and the step that it is compared with. Where the sensor was not
    # judged at this step, it is from an earlier one or None.
    evidence: Evidence[Any] | None = field(default=None, repr=False)
    is_judged: bool = False
    trend: Trend | None = None
    change_percent: Estimate | None = None
    # The step of a confirmed change from before this sensor's present baseline, or before it fell silent.
    carried_from: str | None = None

    @property
    def alarm(self) -> bool | None:
        return alarm_of(self.status)

    @property
    def score(self) -> float | None:
        evidence = self.evidence
        return evidence.score if evidence and self.is_judged and evidence.is_calibrated else None


@dataclass(frozen=True)
class Place(Location):
    """Where on the specimen a change lies, and the patch nearest to its centre."""

    sensor: str


@dataclass(frozen=True)
class KindVerdict:
    """What all the patches, or all the accelerometers, say at one step."""

    status: Status
    trend: Trend | None
    # The most changed first.
    sensors: tuple[SensorVerdict, ...]
    # Above 1 a change is confirmed, and above 1 it has changed since the step before.
    score: float | None = None
    score_since_previous: float | None = None
    place: Place | None = None
    between: tuple[str, str] | None = None
    summary: str = ""

    @property
    def alarm(self) -> bool | None:
        return alarm_of(self.status)


@dataclass(frozen=True)
class StepVerdict:
    """One step, from both kinds of sensor, as known at its end."""

    step: str
    # As reached, or else as planned.
    load_kn: float | None
    status: Status
    # Of the whole test up to this step.
    test_status: Status
    trend: Trend | None
    kinds: dict[Kind, KindVerdict]
    gaps: tuple[Gap, ...] = ()
    notes: tuple[str, ...] = ()
    # Patches whose one sign of change a second sweep would confirm or dismiss.
    confirm: tuple[str, ...] = ()
    summary: str = ""

    @property
    def alarm(self) -> bool | None:
        return alarm_of(self.status)

    @property
    def score(self) -> float | None:
        return max((kind.score for kind in self.kinds.values() if kind.score is not None), default=None)

    @property
    def alarm_since_previous(self) -> bool | None:
        scores = [kind.score_since_previous for kind in self.kinds.values()]
        return alarm_of_score(max((score for score in scores if score is not None), default=None))

    @property
    def ranking(self) -> tuple[SensorVerdict, ...]:
        """The patches that have a verdict, the most changed first."""
        patches = self.kinds["impedance"].sensors if "impedance" in self.kinds else ()
        return tuple(patch for patch in patches if patch.alarm is not None)

    @property
    def place(self) -> Place | None:
        return self.kinds["impedance"].place if "impedance" in self.kinds else None

    @property
    def between(self) -> tuple[str, str] | None:
        return self.kinds["vibration"].between if "vibration" in self.kinds else None

    @property
    def is_under_way(self) -> bool:
        return any(gap.cause == "pending" for gap in self.gaps)


@dataclass(frozen=True)
class Headline:
    """The test at a glance, such as "Change growing at 70 kN" and "1.2 %, near sensor 4"."""

    lead: str
    gist: str = ""
    # Of a confirmed change that still stands.
    trend: Trend | None = None
    change_percent: float | None = None
    # As the operator reported.
    has_failed: bool = False


@dataclass(frozen=True)
class Finding:
    """The whole test up to some step: its status, that in a few words, and the story in sentences."""

    status: Status
    glance: Headline
    text: str
    # The same story for each kind of sensor alone.
    by_kind: dict[Kind, str] = field(default_factory=dict)

    @property
    def headline(self) -> str:
        """`glance` as one line."""
        return "; ".join(filter(None, (self.glance.lead, self.glance.gist)))


@dataclass(frozen=True)
class Verdicts:
    """`sweeps` and `recordings` are keyed by sequence, and `steps` by name in the run's order."""

    sweeps: dict[int, MeasurementVerdict]
    recordings: dict[int, MeasurementVerdict]
    steps: dict[str, StepVerdict]
    latest: Finding

    @property
    def status(self) -> Status:
        return self.latest.status

    @property
    def finding(self) -> str:
        return self.latest.text

    @property
    def alarm(self) -> bool | None:
        return alarm_of(self.status)

    @property
    def first_alarm_step(self) -> str | None:
        return next((name for name, step in self.steps.items() if step.alarm), None)
