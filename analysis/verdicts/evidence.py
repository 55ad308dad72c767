"""What a detector says of one measurement. Detectors weigh; only `decide` turns that into a status."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeVar

from ...acquisition import Run

Kind = Literal["impedance", "vibration"]
Details = TypeVar("Details", covariant=True)


@dataclass(frozen=True)
class Estimate:
    """A value with its 95 % interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Evidence(Generic[Details]):
    """One measurement against its baseline, from its own step and the steps before it.

    Every score is a size over its limit, so 1 is the threshold. Sizes are shifts of resonances, in percent.
    """

    kind: Kind
    sequence: int
    step: str
    # A sweep's patch, or those channels of a recording that share a baseline and could be used.
    sensors: tuple[str, ...]
    baseline_step: str
    details: Details
    # Why it could not be weighed, or was left out of the baseline: a clause such as "too few of its points
    # are valid". All scores are then None, as they are for a baseline.
    flaw: str | None = None
    # Above 1 there is a sign of change.
    score: float | None = None
    # Above 1 the change is confirmed. It pools earlier steps, repeats and neighbours, and its limit allows
    # for the number of measurements in a whole test.
    confirmed_score: float | None = None
    # False where the baseline is too short to show its own scatter, so that the limits are only typical ones.
    is_calibrated: bool = True
    # Why a sign cannot be confirmed yet: a clause such as "the day is warmer than any so far".
    doubt: str | None = None
    # Changes that it could not have seen, as clauses such as "accelerometer A2 is dead".
    blind_spots: tuple[str, ...] = ()
    # The lasting change since the baseline, and the size that would have shown.
    change_percent: Estimate | None = None
    smallest_change_percent: float | None = None
    # Over the last steps since the last jump; negative where the change recedes.
    growth_percent_per_step: Estimate | None = None
    # Against `previous_step`: any change at all, and a change beyond what the earlier growth foretold.
    previous_step: str | None = None
    score_since_previous: float | None = None
    jump_score: float | None = None
    # What changed, as a clause such as "resonances moved by unequal amounts, most at 31 to 42 kHz".
    cause: str | None = None
    # Set where the change looks like the sensor's own, to a word such as "broken" or "debonded".
    sensor_fault: str | None = None
    # The neighbouring sensors that the change lies between.
    between: tuple[str, str] | None = None
    # Whole sentences that belong beside any verdict on it, such as one on a doubtful temperature.
    notes: tuple[str, ...] = ()

    @property
    def is_baseline(self) -> bool:
        return self.step == self.baseline_step


class Detector(Protocol):
    """Weighs one kind of measurement, a step at a time."""

    def weigh(self, run: Run, measurements: Sequence[Any]) -> Sequence[Evidence[Any]]:
        """Evidence for each of one step's sweeps or recordings, which come in the order of saving.

        Steps come in the run's order. The newest may come again with other measurements; the answer is the
        same as if it had come only once, and the costly work on a measurement is not repeated.
        """
        ...

    def restart(self) -> None:
        """Forgets the history, because an earlier step was amended. The steps will all come again."""
        ...

    def hindsight(self) -> Mapping[int, Estimate]:
        """`change_percent` by sequence, as known after the newest step."""
        ...
