"""Weighs each step's sweeps against their sensors' histories, with the other patches as witnesses."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

import numpy as np

from ....acquisition import Run, Sweep
from ..evidence import Estimate, Evidence
from ..limits import Limits
from . import describe
from .assessment import Assessment, assess, hindsight
from .changes import Changes
from .details import SweepDetails
from .drift import Drift
from .recent import Recent
from .series import Measurement, Series
from .track import Occasion, Track
from .warmth import extend_track, start_track, with_guesses_revised
from .weather import WeatherModel, weather_model

SeriesKey = tuple[str, str]
# One sweep of each patch: those with the same repeat number.
Round = tuple[Sweep, ...]

# Sweeps further apart than a quarter of the daily cycle say nothing of one another's weather.
_SAME_WEATHER_DAYS = 0.25


@dataclass(frozen=True)
class _State:
    """What is known after some round."""

    tracks: Mapping[SeriesKey, Track] = field(default_factory=dict)
    sweep_count: int = 0


@dataclass
class _NewestStep:
    """The newest step, which may come again."""

    name: str
    number: int
    start: _State
    # By series, in the order of the repeats.
    measured: dict[SeriesKey, list[tuple[Sweep, Measurement]]] = field(default_factory=dict)
    rounds: list[Round] = field(default_factory=list)
    evidence: list[list[Evidence[SweepDetails]]] = field(default_factory=list)
    # Sizes of the sweeps that each round pushed out of their histories.
    settled: list[dict[int, Estimate]] = field(default_factory=list)
    # By the number of rounds done. Only the last few are kept.
    states: dict[int, _State] = field(default_factory=dict)
    baselines: dict[SeriesKey, Series] = field(default_factory=dict)


class SweepDetector:
    """The `Detector` for sweeps, by these `limits`. `band_hz` is (low, high): all comparisons keep to it."""

    def __init__(self, limits: Limits = Limits(), band_hz: tuple[float, float] | None = None) -> None:  # noqa: B008
        self.limits, self.band_hz = limits, band_hz
        # Baselines that other processes have fitted, with the same limits and band.
        self.prefitted: dict[SeriesKey, Series] = {}
        self.restart()

    def restart(self) -> None:
        self._series: dict[SeriesKey, Series] = {}
        self._settled: dict[int, Estimate] = {}
        self._hindsight: dict[SeriesKey, tuple[Track, dict[int, Estimate]]] = {}
        self._step = _NewestStep("", 0, _State())

    def weigh(self, run: Run, measurements: Sequence[Sweep]) -> list[Evidence[SweepDetails]]:
        if not measurements:
            return []
        if measurements[0].step != self._step.name or not self._step.number:
            self._begin(measurements[0].step)
        step, rounds = self._step, _rounds(measurements)
        found = self._measure(run, [sweep for sweeps in rounds for sweep in sweeps])
        same = next(
            (at for at, pair in enumerate(zip(rounds, step.rounds, strict=False)) if pair[0] != pair[1]),
            min(len(rounds), len(step.rounds)),
        )
        # A baseline that grows changes what its earlier sweeps witness.
        done = 0 if step.baselines else max((count for count in step.states if count <= same), default=0)
        state = step.states[done] if done else step.start
        step.rounds, step.states = rounds, {done: state}
        del step.evidence[done:], step.settled[done:]
        for count, sweeps in enumerate(rounds[done:], done + 1):
            state = self._weigh_round(state, sweeps, found)
            step.states = {count - 1: step.states[count - 1], count: state}
        by_sequence = {evidence.sequence: evidence for of_round in step.evidence for evidence in of_round}
        for pairs in step.measured.values():
            for (sweep, _), (following, _) in pairwise(pairs):
                by_sequence[sweep.sequence] = describe.settled(
                    by_sequence[sweep.sequence], by_sequence[following.sequence]
                )
        return [by_sequence[sweep.sequence] for sweep in measurements]

    def hindsight(self) -> Mapping[int, Estimate]:
        sizes = dict(self._settled)
        for of_round in self._step.settled:
            sizes |= of_round
        tracks = self._newest().tracks
        for key, track in tracks.items():
            if key not in self._hindsight or self._hindsight[key][0] is not track:
                self._hindsight[key] = track, hindsight(track)
            sizes |= self._hindsight[key][1]
        return sizes

    def weather(self, series: SeriesKey) -> WeatherModel | None:
        """The series' response to weather as known after the newest step; None without a valid baseline."""
        track = self._newest().tracks.get(series) or self._start_track(series)
        return track and weather_model(track)

    def _newest(self) -> _State:
        return self._step.states.get(len(self._step.rounds), self._step.start)

    def _begin(self, name: str) -> None:
        step, state = self._step, self._newest()
        started = {key: track for key in step.baselines if (track := self._start_track(key))}
        for of_round in step.settled:
            self._settled |= of_round
        self._series |= step.baselines
        self._step = _NewestStep(
            name, step.number + 1, _State({**state.tracks, **started}, state.sweep_count)
        )

    def _start_track(self, key: SeriesKey) -> Track | None:
        step = self._step
        series = step.baselines.get(key)
        if series is None or series.baseline is None:
            return None
        found = {sweep.sequence: found for pairs in step.measured.values() for sweep, found in pairs}
        round_of = {sweep.sequence: sweeps for sweeps in step.rounds for sweep in sweeps}
        return start_track(
            series.baseline, [self._occasion(s, round_of[s.sequence], found) for s in series.fitted]
        )

    def _measure(self, run: Run, sweeps: list[Sweep]) -> dict[int, Measurement]:
        step, by_series = self._step, defaultdict(list)
        for sweep in sweeps:
            by_series[sweep.series].append(sweep)
        step.baselines = {key: series for key, series in step.baselines.items() if key in by_series}
        step.measured = {key: self._measure_series(run, key, own) for key, own in by_series.items()}
        return {sweep.sequence: found for pairs in step.measured.values() for sweep, found in pairs}

    def _measure_series(
        self, run: Run, key: SeriesKey, sweeps: list[Sweep]
    ) -> list[tuple[Sweep, Measurement]]:
        step = self._step
        if sweeps[0].is_baseline:
            if key in self.prefitted:
                step.baselines[key] = self.prefitted.pop(key)
            if key not in step.baselines or step.baselines[key].sweeps != tuple(sweeps):
                step.baselines[key] = Series(run, sweeps, self.limits, self.band_hz)
            return [(sweep, step.baselines[key].measurements[sweep.sequence]) for sweep in sweeps]
        if key not in self._series:
            return [(sweep, Measurement(flaw="its sensor has no baseline sweep")) for sweep in sweeps]
        kept = []
        for sweep, (known, found) in zip(sweeps, step.measured.get(key, []), strict=False):
            if sweep.sequence != known.sequence:
                break
            kept.append((sweep, found))
        track = step.start.tracks.get(key)
        shifts = [found.reading.shift_percent for _, found in kept if found.reading]
        hint_percent = shifts[-1] if shifts else track.hint_percent if track else 0.0
        new = sweeps[len(kept) :]
        return kept + list(zip(new, self._series[key].measure(run, new, hint_percent), strict=True))

    def _weigh_round(self, state: _State, sweeps: Round, found: dict[int, Measurement]) -> _State:
        tracks, settled, recents = dict(state.tracks), {}, {}
        evidence = [describe.unweighed(sweep, found[sweep.sequence]) for sweep in sweeps]
        for at, sweep in enumerate(sweeps):
            if not sweep.is_baseline and (reading := found[sweep.sequence].reading):
                before = tracks[sweep.series]
                occasion = self._occasion(sweep, sweeps, found, state.sweep_count)
                recents[at] = Recent(Changes(extend_track(before, reading, occasion), before))
        assessed = _assess_round({sweeps[at].series: own for at, own in recents.items()}, state)
        for at, own in recents.items():
            sweep = sweeps[at]
            track, assessment = assessed[sweep.series]
            evidence[at] = describe.weighed(sweep, found[sweep.sequence], track, assessment)
            if (row := track.redundant()) is not None:
                ((size, _),) = own.changes.proven().sizes(np.array([row]))
                settled[track.samples[row].occasion.sequence] = size
                track = track.without(row)
            tracks[sweep.series] = with_guesses_revised(track)
        self._step.evidence.append(evidence)
        self._step.settled.append(settled)
        return _State(tracks, state.sweep_count + sum(not sweep.is_baseline for sweep in sweeps))

    def _occasion(
        self, sweep: Sweep, sweeps: Round, found: dict[int, Measurement], round_number: int = 0
    ) -> Occasion:
        day, others = _day(sweep), {}
        for other in sweeps:
            reading, other_day = found[other.sequence].reading, _day(other)
            series = self._series.get(other.series) or self._step.baselines.get(other.series)
            is_near = day is None or other_day is None or abs(day - other_day) <= _SAME_WEATHER_DAYS
            if other.sequence != sweep.sequence and is_near and reading and series and series.baseline:
                others[other.series] = (
                    reading.level_percent if series.baseline.capacitance_power else np.nan,
                    np.nan if series.baseline.blind_spot else reading.shift_percent,
                )
        return Occasion(
            sweep.sequence, sweep.step, self._step.number, day, sweep.temperature_c, others, round_number
        )


def _assess_round(
    recents: Mapping[SeriesKey, Recent], state: _State
) -> dict[SeriesKey, tuple[Track, Assessment]]:
    """The test's first change also bears on the other sweeps of its own round."""

    def assessed(findings: Mapping[SeriesKey, Track]) -> dict[SeriesKey, tuple[Track, Assessment]]:
        found, lasts = {}, {key: track.samples[-1] for key, track in findings.items()}
        for key, own in recents.items():
            near = [other for other in recents if other in own.changes.track.samples[-1].occasion.others]
            sound = [recents[k] for k in near if not lasts[k].has_changed and _shows_drift(recents[k])]
            damaged = [recents[k] for k in near if lasts[k].is_damaged]
            found[key] = assess(state.tracks[key], Drift(own, sound, damaged), state.sweep_count)
        return found

    first = assessed(before := {key: state.tracks[key] for key in recents})
    after = {key: track for key, (track, _) in first.items()}
    was_damaged, is_damaged = (
        any(t.samples[-1].is_damaged for t in kind.values()) for kind in (before, after)
    )
    if was_damaged or not is_damaged:
        return first
    return assessed(after) | {key: pair for key, pair in first.items() if after[key].samples[-1].has_changed}


def _shows_drift(recent: Recent) -> bool:
    """Whether what the patch's newest sweep has beyond the model can be taken for weather."""
    track = recent.changes.track
    return not (track.baseline.blind_spot or track.samples[-1].excess_unevenness > 1)


def _rounds(sweeps: Sequence[Sweep]) -> list[Round]:
    rounds, seen = defaultdict(list), Counter()
    for sweep in sweeps:
        seen[sweep.series, sweep.repeat] += 1
        rounds[sweep.repeat, seen[sweep.series, sweep.repeat]].append(sweep)
    return [tuple(rounds[key]) for key in sorted(rounds)]


def _day(sweep: Sweep) -> float | None:
    return None if sweep.time_utc is None else datetime.fromisoformat(sweep.time_utc).timestamp() / 86400
