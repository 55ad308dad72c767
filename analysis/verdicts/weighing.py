"""Feeds each kind of measurement to its detector, step by step, and keeps up as the run grows."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, count, repeat
from operator import ne
from typing import Any, cast

from threadpoolctl import threadpool_limits

from ...acquisition import Recording, Run, Sweep
from .evidence import Detector, Estimate, Evidence, Kind
from .impedance import SweepDetector, WeatherModel
from .impedance.series import Series
from .vibration import RecordingDetector

Measurement = Sweep | Recording
# By the measurement's sequence.
EvidenceTable = dict[int, tuple[Evidence[Any], ...]]

MEASUREMENTS: dict[Kind, Callable[[Run], Sequence[Measurement]]] = {
    "impedance": lambda run: run.sweeps,
    "vibration": lambda run: run.recordings,
}


@dataclass(frozen=True)
class Focus:
    """What the user chose to look at. Bands are (low, high); without one, the whole spectrum counts."""

    sweep_band_hz: tuple[float, float] | None = None
    vibration_band_hz: tuple[float, float] | None = None
    dropped_modes_hz: tuple[float, ...] = ()


class StepGroups:
    """One kind's measurements by step. A step's tuple stays the same object for as long as it is true."""

    def __init__(self) -> None:
        self._seen: list[Measurement] = []
        self.by_step: dict[str, tuple[Measurement, ...]] = {}

    def update(self, measurements: Sequence[Measurement]) -> None:
        if list(measurements[: len(self._seen)]) != self._seen:
            self._seen, self.by_step = [], {}
        added: dict[str, list[Measurement]] = {}
        for measurement in measurements[len(self._seen) :]:
            added.setdefault(measurement.step, []).append(measurement)
        self.by_step.update({step: (*self.by_step.get(step, ()), *new) for step, new in added.items()})
        self._seen = list(measurements)

    def of(self, steps: Iterable[str]) -> Iterator[tuple[Any, ...]]:
        """Each named step's measurements."""
        return map(self.by_step.get, steps, repeat(()))


def shared_start(first: Sequence[object], second: Sequence[object]) -> int:
    """How many items two sequences have in common before they differ."""
    return next(compress(count(), map(ne, first, second)), min(len(first), len(second)))


def content_digest(run: Run, measurements: Iterable[Measurement]) -> str:
    """Changes with the measurements' labels, and with the checksums of their arrays."""
    digest = hashlib.sha256()
    for measurement in measurements:
        digest.update(repr((measurement, run.digest(measurement))).encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class _FeedState:
    detector: Detector
    # The steps that it has had before the newest, and the `content_digest` of their measurements.
    earlier_count: int
    earlier_digest: str
    # The newest step, which may have gained measurements since; none before the first.
    newest: list[tuple[Measurement, ...]]


@dataclass(frozen=True)
class WeigherState:
    """All that a `Weigher` needs to go on, with the run that it had."""

    positions_m: dict[str, object]
    feeds: dict[Kind, _FeedState]


class _Feed:
    """One detector, and the steps that it has had."""

    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self._groups = StepGroups()
        self._fed: list[tuple[Measurement, ...]] = []

    def restart(self) -> None:
        self.detector.restart()
        self._fed = []

    def state(self, run: Run) -> _FeedState:
        earlier = self._fed[:-1]
        return _FeedState(self.detector, len(earlier), content_digest(run, chain(*earlier)), self._fed[-1:])

    def resume(self, run: Run, measurements: Sequence[Measurement], state: _FeedState) -> bool:
        earlier = self._steps(run, measurements)[: state.earlier_count]
        self.detector, self._fed = state.detector, [*earlier, *state.newest]
        return content_digest(run, chain(*earlier)) == state.earlier_digest

    def _steps(self, run: Run, measurements: Sequence[Measurement]) -> list[tuple[Measurement, ...]]:
        self._groups.update(measurements)
        by_step = self._groups.by_step
        return [by_step[step.name] for step in run.steps if step.name in by_step]

    def advance(self, run: Run, measurements: Sequence[Measurement]) -> EvidenceTable:
        steps = self._steps(run, measurements)
        start, newest = shared_start(steps, self._fed), len(self._fed) - 1
        is_newest_again = start == newest < len(steps) and steps[start][0].step == self._fed[start][0].step
        if start <= newest and not is_newest_again:
            self.restart()
            start = 0
        table: EvidenceTable = {}
        for of_step in steps[start:]:
            for evidence in self.detector.weigh(run, of_step):
                table[evidence.sequence] = (*table.get(evidence.sequence, ()), evidence)
        self._fed = steps
        return table


class Weigher:
    """All the detectors of one run. Steps are weighed in the run's order, whenever they were saved."""

    def __init__(self, focus: Focus | None = None, kinds: Iterable[Kind] = MEASUREMENTS) -> None:
        self._focus, self._kinds = focus or Focus(), tuple(kinds)
        self._begin("")

    def _begin(self, run_id: str) -> None:
        self._run_id = run_id
        self._positions_m: dict[str, object] = {}
        sweeps = SweepDetector(band_hz=self._focus.sweep_band_hz)
        recordings = RecordingDetector(self._focus.vibration_band_hz, self._focus.dropped_modes_hz)
        self._feeds: dict[Kind, _Feed] = {"impedance": _Feed(sweeps), "vibration": _Feed(recordings)}

    @property
    def _sweeps(self) -> SweepDetector:
        return cast(SweepDetector, self._feeds["impedance"].detector)

    def state(self, run: Run) -> WeigherState:
        """It holds the live detectors, and no copy of them. `run` is as the last `update` had it."""
        return WeigherState(self._positions_m, {kind: feed.state(run) for kind, feed in self._feeds.items()})

    def resume(self, run: Run, state: WeigherState) -> bool:
        """Takes over the detectors of `state`. False, and a fresh start, if their steps were amended."""
        self._run_id, self._positions_m = run.run_id, state.positions_m
        if all(f.resume(run, MEASUREMENTS[kind](run), state.feeds[kind]) for kind, f in self._feeds.items()):
            return True
        self._begin("")
        return False

    def take_baselines(self, run: Run, baselines: Iterable[Series]) -> None:
        """Starts on the `run` with its patches' `baselines`, as fitted elsewhere within this focus."""
        self._begin(run.run_id)
        self._sweeps.prefitted = {series.sweeps[0].series: series for series in baselines}

    def update(self, run: Run) -> EvidenceTable:
        """The evidence that is new, or may have changed, since the last call."""
        if run.run_id != self._run_id:
            self._begin(run.run_id)
        positions_m: dict[str, object] = {s.name: s.position_m for s in (*run.sensors, *run.accelerometers)}
        if any(positions_m.get(name, was_m) != was_m for name, was_m in self._positions_m.items()):
            for feed in self._feeds.values():
                feed.restart()
        self._positions_m = positions_m
        table: EvidenceTable = {}
        try:
            # Detectors multiply small matrices, which more threads slow down and round differently.
            with threadpool_limits(1, "blas"):
                for kind in self._kinds:
                    table |= self._feeds[kind].advance(run, MEASUREMENTS[kind](run))
        except BaseException:
            # A detector that failed half way through a step is in no known state.
            self._begin("")
            raise
        return table

    def hindsight(self) -> dict[int, Estimate]:
        """Each measurement's change as now known, by sequence."""
        return {n: size for feed in self._feeds.values() for n, size in feed.detector.hindsight().items()}

    def weather_of(self, series: tuple[str, str]) -> WeatherModel | None:
        """What has been learnt of one patch's response to the weather. `series` is a `Sweep.series`."""
        return self._sweeps.weather(series)

    def weather(self, run: Run) -> Mapping[tuple[str, str], WeatherModel]:
        """By `Sweep.series`: what has been learnt of each patch's response to the weather."""
        models = {series: self._sweeps.weather(series) for series in {sweep.series for sweep in run.sweeps}}
        return {series: model for series, model in models.items() if model is not None}
