"""One step's evidence and omissions, folded into its verdict and the history."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...acquisition import Omission, Step
from ...acquisition.geometry import Position, Specimen
from . import wording
from .decide import SIGNS, URGENCY, Status, combine, combine_trends, decide, decide_trend
from .evidence import Estimate, Evidence, Kind
from .history import History, SensorKey, Standing
from .locate import locate
from .results import Gap, KindVerdict, MeasurementVerdict, SensorVerdict, StepVerdict
from .weighing import MEASUREMENTS, Measurement


@dataclass(frozen=True)
class Layout:
    """What of the run a step's verdict needs beside its own records."""

    step_index: Mapping[str, int]
    positions_m: Mapping[SensorKey, Position | None]
    specimen: Specimen


@dataclass(frozen=True)
class StepRecords:
    step: Step
    measurements: Mapping[Kind, tuple[Measurement, ...]]
    omissions: tuple[Omission, ...]


class StepFold:
    """Changes `history` from what it was before the step to what it is after."""

    def __init__(self, records: StepRecords, layout: Layout, history: History) -> None:
        self._records, self._layout, self._history = records, layout, history
        self._step, self._index = records.step, layout.step_index[records.step.name]
        self._had_changed = any(sign.confirmed for past in history.sensors.values() for sign in past.signs)
        self._statuses: dict[SensorKey, list[Status]] = {}
        self._gaps: list[Gap] = []
        self._notes: list[str] = []
        self.measurements: dict[Kind, dict[int, MeasurementVerdict]] = {kind: {} for kind in MEASUREMENTS}

    def verdict(self, table: Mapping[int, Sequence[Evidence[Any]]]) -> StepVerdict:
        step, history = self._step, self._history
        everything = [m for of_kind in self._records.measurements.values() for m in of_kind]
        if step.load_kn or any(m.baseline_step != m.step for m in everything):
            history.eventful_index = self._index
        for kind, measurements in self._records.measurements.items():
            for measurement in measurements:
                self._take(kind, measurement, table.get(measurement.sequence, ()))
        gaps = tuple(dict.fromkeys([*self._gaps, *self._omitted(), *history.unjudged]))
        kinds: dict[Kind, KindVerdict] = {
            kind: found for kind in MEASUREMENTS if (found := self._kind_verdict(kind, gaps))
        }
        status = combine([kind.status for kind in kinds.values()], bool(gaps))
        history.was_changed |= status == "changed"
        history.has_lasting_gaps |= any(gap.is_lasting for gap in gaps)
        verdict = StepVerdict(
            step=step.name,
            load_kn=step.load_kn,
            status=status,
            test_status=self._test_status(status, gaps),
            trend=combine_trends([(kind.status, kind.trend) for kind in kinds.values()]),
            kinds=kinds,
            gaps=gaps,
            notes=tuple(dict.fromkeys(self._notes)),
            confirm=self._worth_confirming(kinds),
        )
        return replace(verdict, summary=wording.step_summary(verdict))

    def _take(self, kind: Kind, measurement: Measurement, found: Sequence[Evidence[Any]]) -> None:
        if not found:
            self._gaps += [Gap("pending", kind, name, self._step.name) for name in measurement.sensors]
            return
        weighed: list[tuple[Status, Evidence[Any]]] = [
            (self._decide(evidence, measurement.repeat), evidence) for evidence in found
        ]
        weighed.sort(key=lambda pair: -URGENCY[pair[0]])
        evidence = weighed[0][1]
        status = combine([status for status, _ in weighed])
        earlier = self._history.of(kind, evidence.sensors[0]).signs if evidence.sensors else []
        carried = next(
            (s.since_step for s in earlier if s.evidence.baseline_step != evidence.baseline_step), None
        )
        is_rebased = self._layout.step_index[evidence.baseline_step] > 0
        trend = decide_trend(evidence, status)
        self.measurements[kind][measurement.sequence] = MeasurementVerdict(
            measurement.sequence,
            measurement.step,
            measurement.repeat,
            status,
            trend,
            wording.measurement_summary(evidence, status, trend, is_rebased, carried),
            tuple(evidence for _, evidence in weighed),
        )

    def _decide(self, evidence: Evidence[Any], repeat: int) -> Status:
        status = decide(evidence)
        if evidence.is_baseline:
            if evidence.flaw is None:
                self._history.take_baseline(evidence, self._index, self._step.held)
            self._notes += wording.baseline_notes(evidence, repeat)
        else:
            if evidence.score is not None:
                baseline_index = self._layout.step_index[evidence.baseline_step]
                status = self._history.take_judged(evidence, self._index, baseline_index)
            self._gaps += _gaps_in(evidence)
        self._notes += evidence.notes
        for name in evidence.sensors:
            self._statuses.setdefault((evidence.kind, name), []).append(status)
        return status

    def _omitted(self) -> Iterator[Gap]:
        for omission in self._records.omissions:
            key = next((key for key in _keys(omission.sensor) if key in self._layout.positions_m), None)
            is_pending = omission.cause == "pending"
            # A baseline that lacks a few repeats is still a baseline, and its limits allow for that.
            if is_pending or not (key and "baseline" in self._statuses.get(key, ())):
                cause = "pending" if is_pending else "omitted"
                reason = "" if is_pending else wording.omission_reason(omission)
                yield Gap(cause, key and key[0], omission.sensor, omission.step, reason)

    def _kind_verdict(self, kind: Kind, gaps: Sequence[Gap]) -> KindVerdict | None:
        own_gaps = [gap for gap in gaps if gap.kind == kind]
        blind = {gap.sensor for gap in own_gaps}
        missed = {gap.sensor for gap in own_gaps if gap.step == self._step.name}
        sensors = [
            self._sensor_verdict(key, key[1] in blind)
            for key in self._layout.positions_m
            if key[0] == kind and (key in self._statuses or key[1] in missed or self._history.of(*key).signs)
        ]
        if not (sensors or self._records.measurements[kind]):
            return None
        sensors.sort(key=lambda s: (-URGENCY[s.status] * (s.status in SIGNS), s.alarm is None, -_size(s)))
        judged = [s.evidence for s in sensors if s.is_judged and s.evidence and s.evidence.is_calibrated]
        verdict = KindVerdict(
            status=combine([sensor.status for sensor in sensors], bool(own_gaps)),
            trend=combine_trends([(sensor.status, sensor.trend) for sensor in sensors]),
            sensors=tuple(sensors),
            score=_largest(evidence.confirmed_score for evidence in judged),
            score_since_previous=_largest(evidence.score_since_previous for evidence in judged),
        )
        if verdict.status == "changed":
            verdict = self._placed(verdict, own_gaps)
        return replace(verdict, summary=wording.kind_summary(kind, verdict, self._step.name, own_gaps))

    def _placed(self, verdict: KindVerdict, gaps: Sequence[Gap]) -> KindVerdict:
        leader = verdict.sensors[0]
        if leader.kind == "vibration":
            return replace(verdict, between=leader.evidence and leader.evidence.between)
        # A patch that was not watching all along has missed some change, and would push the place away.
        late = {gap.sensor for gap in gaps if gap.cause == "late_baseline"} - {leader.sensor}
        watching = [s for s in verdict.sensors if s.alarm is not None and s.sensor not in late]
        return replace(verdict, place=locate(watching, self._layout.specimen))

    def _sensor_verdict(self, key: SensorKey, has_gaps: bool) -> SensorVerdict:
        statuses, past = self._statuses.get(key, []), self._history.of(*key)
        standings = list(past.standings.values())
        own = standings[-1] if standings and standings[-1].evidence.step == self._step.name else None
        carried = [standing for standing in past.signs if standing is not own]
        # The last measurement speaks for the step, so a quiet sweep can dismiss one alarm, but not two.
        parts: list[Status] = [own.status] if own else statuses
        if statuses.count("changed") > 1:
            parts = ["changed"]
        counted = [*carried, own] if own else carried
        return SensorVerdict(
            kind=key[0],
            sensor=key[1],
            position_m=self._layout.positions_m[key],
            status=combine([*parts, *(standing.status for standing in carried)], has_gaps),
            evidence=counted[-1].evidence if counted else None,
            is_judged=own is not None,
            trend=own and decide_trend(own.evidence, own.status),
            change_percent=self._total_change(counted),
            carried_from=next((standing.since_step for standing in carried), None),
        )

    def _total_change(self, standings: Sequence[Standing]) -> Estimate | None:
        """Changes before and after a new baseline add up. Where comparisons overlap, the larger counts."""
        total, reached_index, index = None, 0, self._layout.step_index
        for standing in standings:
            change = standing.change_percent
            if change and total and index[standing.evidence.baseline_step] >= reached_index:
                total = Estimate(total.value + change.value, total.low + change.low, total.high + change.high)
            elif change and (total is None or change.value > total.value):
                total = change
            reached_index = index[standing.evidence.step]
        return total

    def _test_status(self, status: Status, gaps: Sequence[Gap]) -> Status:
        """A confirmed change counts for good, and a sign until it is dismissed."""
        history = self._history
        holds: dict[Status, bool] = {
            "changed": history.was_changed,
            "unconfirmed": status == "unconfirmed",
            "unchanged": history.was_judged,
            "baseline": status == "baseline" and not history.unjudged,
        }
        parts: list[Status] = [part for part in holds if holds[part]]
        return combine(parts, history.has_lasting_gaps or bool(gaps))

    def _worth_confirming(self, kinds: Mapping[Kind, KindVerdict]) -> tuple[str, ...]:
        patches = kinds["impedance"].sensors if "impedance" in kinds else ()
        # Patches that change together have confirmed one another, and a known change needs no confirming.
        if self._had_changed or sum(patch.status == "changed" for patch in patches) > 1:
            return ()
        return tuple(
            patch.sensor
            for patch in patches
            if patch.status in SIGNS
            and patch.score is not None
            and sum(status in SIGNS for status in self._statuses[patch.kind, patch.sensor]) == 1
        )


def _gaps_in(evidence: Evidence[Any]) -> list[Gap]:
    kind, step = evidence.kind, evidence.step
    names = evidence.sensors or (None,)
    if evidence.score is None:
        return [Gap("flaw", kind, name, step, evidence.flaw or "") for name in names]
    # A recording's blind spots name their own channels.
    owner = names[0] if kind == "impedance" else None
    gaps = [Gap("blind_spot", kind, owner, step, reason) for reason in evidence.blind_spots]
    return gaps + [Gap("uncalibrated", kind, name, step) for name in names if not evidence.is_calibrated]


def _keys(sensor: str | None) -> list[SensorKey]:
    return [(kind, sensor) for kind in MEASUREMENTS if sensor is not None]


def _size(sensor: SensorVerdict) -> float:
    return sensor.change_percent.value if sensor.change_percent else 0.0


def _largest(scores: Iterable[float | None]) -> float | None:
    return max((score for score in scores if score is not None), default=None)
