"""What earlier steps left standing: changes that were confirmed, signs, and stretches that nobody judged."""

from dataclasses import dataclass, field, replace
from typing import Any

from .decide import SIGNS, Status, confirms, decide
from .evidence import Estimate, Evidence, Kind
from .results import Gap

SensorKey = tuple[Kind, str]


@dataclass(frozen=True)
class Standing:
    """The last word on one sensor against one baseline."""

    status: Status
    evidence: Evidence[Any]
    # The last evidence that confirmed the change, and the step at which it was first confirmed.
    confirmed: Evidence[Any] | None = None
    since_step: str | None = None

    @property
    def change_percent(self) -> Estimate | None:
        """A day that hides a change does not shrink it."""
        return (self.confirmed or self.evidence).change_percent


@dataclass(frozen=True)
class SensorHistory:
    # By the index of the baseline's step.
    standings: dict[int, Standing] = field(default_factory=dict)
    # The last step at which the sensor was judged or had a baseline, and that baseline's. The test's first
    # step is where every sensor is meant to start.
    seen_index: int = 0
    baseline_index: int | None = None
    # Stretches before a later baseline that no comparison covers, by the index at which each begins.
    unjudged: tuple[tuple[int, Gap], ...] = ()

    @property
    def signs(self) -> list[Standing]:
        return [standing for standing in self.standings.values() if standing.status in SIGNS]


@dataclass
class History:
    """The state of the whole test between two steps."""

    sensors: dict[SensorKey, SensorHistory] = field(default_factory=dict)
    # The last step at which the specimen was loaded or time went by.
    eventful_index: int = 0
    was_judged: bool = False
    was_changed: bool = False
    has_lasting_gaps: bool = False

    def copy(self) -> "History":
        return replace(self, sensors=dict(self.sensors))

    def of(self, kind: Kind, sensor: str) -> SensorHistory:
        return self.sensors.get((kind, sensor)) or SensorHistory()

    def take_baseline(self, evidence: Evidence[Any], index: int, is_held: bool) -> None:
        for name in evidence.sensors:
            before = self.of(evidence.kind, name)
            if before.baseline_index == index:
                continue
            unjudged = before.unjudged
            if self.eventful_index > before.seen_index:
                gap = Gap("held_load" if is_held else "late_baseline", evidence.kind, name, evidence.step)
                unjudged += ((before.seen_index, gap),)
            # A faulty patch is replaced, and its change was its own.
            kept = {at: s for at, s in before.standings.items() if is_held or not s.evidence.sensor_fault}
            self.sensors[evidence.kind, name] = SensorHistory(kept, index, index, unjudged)

    def take_judged(self, evidence: Evidence[Any], index: int, baseline_index: int) -> Status:
        """Decides on evidence that has a score, and leaves it standing."""
        histories = {name: self.of(evidence.kind, name) for name in evidence.sensors}
        standings = (history.standings.get(baseline_index) for history in histories.values())
        earlier = next((standing for standing in standings if standing and standing.confirmed), None)
        status = decide(evidence, earlier and earlier.confirmed)
        standing = Standing(status, evidence)
        if status == "changed":
            confirmed = earlier.confirmed if earlier and not confirms(evidence) else evidence
            standing = Standing(status, evidence, confirmed, earlier.since_step if earlier else evidence.step)
        for name, before in histories.items():
            # This comparison covers everything since its baseline, and so replaces those with later ones.
            older = {at: kept for at, kept in before.standings.items() if at < baseline_index}
            unjudged = tuple((start, gap) for start, gap in before.unjudged if start < baseline_index)
            self.sensors[evidence.kind, name] = SensorHistory(
                older | {baseline_index: standing}, index, baseline_index, unjudged
            )
        self.was_judged = True
        return status

    @property
    def unjudged(self) -> list[Gap]:
        return [gap for history in self.sensors.values() for _, gap in history.unjudged]
