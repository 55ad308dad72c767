"""What the runner asks of each kind of measurement."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal

from ....instruments import InstrumentError
from ...events import VIBRATION
from ...names import ordinal
from ...plans import Plan, Stage
from ...storage import Ledger, RunWriter
from ..bench import Bench

if TYPE_CHECKING:
    from ..interaction import Interaction


@dataclass(frozen=True)
class Task:
    """One measurement of a step. It is retried, skipped and retaken as a whole."""

    source: "Source" = field(repr=False)
    sensor: str
    repeat: int
    # As the operator is told of it, such as "sensor 3".
    subject: str
    # It measures the bench, and `sensor` is not one of the plan's.
    is_fixture: bool = False
    # A quick look will do.
    is_look: bool = False
    # It waits for the step's verdict.
    is_follow_up: bool = False
    # The operator may go on without it.
    is_optional: bool = False

    @property
    def description(self) -> str:
        """Such as "the 2nd sweep of sensor 3"."""
        if self.is_fixture:
            return self.subject
        if self.sensor == VIBRATION:
            return f"the {ordinal(self.repeat)} vibration recording"
        return f"the {ordinal(self.repeat)} sweep of {self.subject}"

    @property
    def kind(self) -> "Task":
        """Equal for tasks that take equally long."""
        return Task(self.source, "", 0, "", is_look=self.is_look)


@dataclass(frozen=True)
class Attempt:
    """One try at a task, and all that it may use."""

    task: Task
    stage: Stage
    bench: Bench
    writer: RunWriter
    interaction: "Interaction"
    # The operator has vouched for the sensor, after a SuspectSensorError.
    is_trusted: bool
    # Takes the share that is done and the seconds that all will take, and says whether it was shown.
    # It raises if the measurement is no longer wanted.
    report: Callable[[float, float], bool]


@dataclass(frozen=True)
class CheckResult:
    """One line of `loadstep check`."""

    level: Literal["ok", "warning", "FAILED"]
    subject: str
    text: str


class SuspectSensorError(InstrumentError):
    """The instruments work, but this may not be the right `sensor`. Only the operator can say.

    `finding` follows its name in the message. `set_aside` is the sequence of the doubtful sweep, if it was
    kept.
    """

    def __init__(self, sensor: str, finding: str, set_aside: int | None = None) -> None:
        super().__init__(f"Sensor {sensor} {finding}")
        self.set_aside = set_aside


class Source(ABC):
    """One kind of measurement in a `plan`. Making one needs no driver.

    It raises a fault as an InstrumentError, and the runner sees to it.
    """

    name: ClassVar[str]
    # Whether `check` also takes a coarse measurement of each sensor, if this kind has one.
    surveys = False

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    @functools.cached_property
    def task_s(self) -> float:
        """How long one task takes. A source may correct it as it measures."""
        return self.expected_task_s()

    @staticmethod
    @abstractmethod
    def is_in(plan: Plan) -> bool: ...

    @abstractmethod
    def check(self, bench: Bench, have_leads_moved: Callable[[str], bool]) -> Iterator[CheckResult]:
        """Tries the instruments and sensors before loading starts."""

    @abstractmethod
    def expected_task_s(self) -> float: ...

    @abstractmethod
    def task_count(self, stage: Stage) -> int:
        """If the test goes as planned, for the time and the disk that it needs."""

    @property
    @abstractmethod
    def task_bytes(self) -> float: ...

    @abstractmethod
    def tasks(self, stage: Stage, ledger: Ledger) -> list[Task]:
        """All that a stage which has begun measures, in order."""

    @abstractmethod
    def saved_at(self, task: Task, step: str, ledger: Ledger) -> int | None:
        """The sequence of the record that fulfils the task, if there is one."""

    @abstractmethod
    def measure(self, attempt: Attempt) -> None:
        """Returns once the measurement is on the disk and the attendant has been told."""

    @abstractmethod
    def rest(self, bench: Bench) -> None:
        """Leaves the bench safe for loading."""

    def duration_s(self, task: Task) -> float:
        return self.task_s

    def stage_s(self, stage: Stage) -> float:
        """If the test goes as planned."""
        return self.task_count(stage) * self.task_s

    def follow_ups(self, stage: Stage, ledger: Ledger) -> list[str]:
        """The sensors whose follow-up is yet to be decided, by the step's verdict."""
        return []

    def is_baseline(self, stage: Stage, ledger: Ledger) -> bool:
        """Whether the stage is the baseline of any of its sensors."""
        return False

    def connect(self, bench: Bench) -> None:
        """Opens what must be known to work before anyone is asked to load the specimen."""
        return

    def step_began(self, stage: Stage, bench: Bench) -> None:
        return

    def reconsider(self) -> None:
        """Labels or baselines may have changed."""
        return


def active_sensors(names: Iterable[str], stage: Stage, ledger: Ledger) -> list[str]:
    """Those of the `names` that the `stage` measures: not retired in the `ledger`, nor to be renewed."""
    intent = ledger.intent
    idle = intent.retired | intent.awaiting
    return [name for name in names if name not in idle and (not stage.renews or name in stage.renews)]
