"""What the judge says. Plain values only: `dataclasses.asdict` of any of these is valid JSON, with no NaN."""

from dataclasses import dataclass
from typing import Literal

# "unknown" where the sweeps hold no reactance, or the baseline is missing.
PatchHealth = Literal["sound", "broken", "debonded", "unknown"]


@dataclass(frozen=True)
class Band:
    """A stretch of the spectrum that changed, and its share (0 to 1) of the whole change."""

    low_hz: float
    high_hz: float
    share: float


@dataclass(frozen=True)
class SweepVerdict:
    """One sweep against its baseline, from what had been saved up to that sweep."""

    sequence: int
    sensor: str
    step: str
    repeat: int
    # Textbook indices, uncompensated, against the mean of the whole baseline. None where they are undefined.
    rmsd_percent: float | None
    ccd: float | None
    # One or two plain sentences.
    summary: str
    # 1 is the alarm threshold. Both are None where no verdict is possible, and `no_verdict` then says why.
    score: float | None = None
    alarm: bool | None = None
    no_verdict: str | None = None
    # What is left after temperature and noise are taken out, as the shift of resonances that would be as
    # large. Unlike the score it does not depend on how quiet a baseline was, so it ranks sensors.
    change_percent: float | None = None
    # How unevenly the resonances would have had to move for this sweep to alarm.
    smallest_change_percent: float | None = None
    # Score, alarm and change against this sensor's last sweep of the step before.
    previous_step: str | None = None
    score_since_previous: float | None = None
    alarm_since_previous: bool | None = None
    change_since_previous_percent: float | None = None
    # The common shift of all resonances (negative: down) and the change in the patch's capacitance.
    shift_percent: float | None = None
    capacitance_change_percent: float | None = None
    patch: PatchHealth = "unknown"
    # Largest first; only for a sweep that alarms.
    bands: tuple[Band, ...] = ()


@dataclass(frozen=True)
class SensorRank:
    """One sensor at one step. `score` and `alarm` are those of its sweeps."""

    sensor: str
    position_m: float | None
    change_percent: float
    score: float
    alarm: bool
    patch: PatchHealth


@dataclass(frozen=True)
class StepVerdict:
    """A step's sweeps so far, against a threshold that allows for the number of sweeps in a whole test."""

    step: str
    summary: str
    # 1 is the step's threshold. Both are None for a baseline and where no sweep has a verdict.
    score: float | None = None
    alarm: bool | None = None
    alarm_since_previous: bool | None = None
    # Alarming sensors first, then by size of change.
    ranking: tuple[SensorRank, ...] = ()
    # The centre of the change along the specimen, and the stretch that holds it. Only with an alarm.
    position_m: float | None = None
    position_range_m: tuple[float, float] | None = None
    # Sensors whose one alarming sweep a second sweep would confirm or dismiss.
    confirm: tuple[str, ...] = ()


@dataclass(frozen=True)
class Verdicts:
    """`sweeps` is keyed by `Sweep.sequence`; `steps` by name, for the steps that have sweeps."""

    sweeps: dict[int, SweepVerdict]
    steps: dict[str, StepVerdict]
    # The whole test in a few plain sentences.
    finding: str
    # Whether any step has alarmed; None while no step has a verdict.
    alarm: bool | None = None
    first_alarm_step: str | None = None


@dataclass(frozen=True)
class BaselineReview:
    """How well one sensor's baseline sweeps agree with one another."""

    sensor: str
    sweep_count: int
    # The median RMSD of a sweep from the mean of the others, uncompensated. None for a single sweep.
    scatter_percent: float | None
    # Repeats that differ from the rest by more than temperature and noise explain, and are worth retaking.
    outliers: tuple[int, ...]
    summary: str
