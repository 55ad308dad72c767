"""The one live judge. The runner's monitor weighs each measurement, and a window's follows it."""

from os import PathLike
from typing import Any

from threadpoolctl import threadpool_limits

from ..acquisition import Run, open_run
from ..acquisition.events import StatusChanged
from ..acquisition.storage import follow_run
from .cache import make_room
from .checkpoint import ResumedWeigher
from .examination import Examination, WeatherModels, store_examination, stored_examination
from .relay import RelayReader, RelayWriter, Series
from .verdicts import STATUS_LABELS, Evidence, Focus, Judge, StepVerdict, Verdicts
from .verdicts.finding import finding_of
from .verdicts.impedance import WeatherModel
from .verdicts.judge import EvidenceSource
from .verdicts.weighing import EvidenceTable, Weigher


class _Monitor:
    """Judges again only when the run, its runner or the evidence has changed."""

    def __init__(self, run: Run, source: EvidenceSource) -> None:
        self.run = run
        self._judge = Judge(source)
        self._verdicts: Verdicts | None = None
        self._judged: object = None

    def _latest(self, has_news: bool) -> Verdicts:
        self.run.refresh()
        state = self.run.fingerprint, self.run.activity
        if self._verdicts is None or has_news or state != self._judged:
            self._verdicts, self._judged = self._judge.update(self.run), state
        return self._verdicts


class RunnerMonitor(_Monitor):
    """For the process that measures. Call `update` whenever something may have been saved."""

    def __init__(self, path: str | PathLike[str]) -> None:
        # Rounding follows the number of threads, and `analyze` must find what was found live.
        self._thread_limits = threadpool_limits(1, "blas")
        run = follow_run(path)
        self._source = _RelayedDetectors(run)
        super().__init__(run, self._source)
        logged = (entry.event for entry in reversed(self.run.log) if isinstance(entry.event, StatusChanged))
        self._logged = next(logged, None)

    def update(self) -> Verdicts:
        # For what the call before weighed, whose verdicts did not have to wait for it.
        self._source.weigher.save_if_due(self.run)
        return self._latest(has_news=False)

    def status_changes(self) -> list[tuple[StatusChanged, str]]:
        """Each turn of the test's status that the log does not have yet, with its words."""
        steps = list(self._verdicts.steps.values()) if self._verdicts else []
        logged_step = self._logged and self._logged.step
        # A step that was set aside is gone, and the turns before it are in the log already.
        start = max(len(steps) - 1, 0) if logged_step else 0
        start = next((index for index, step in enumerate(steps) if step.step == logged_step), start)
        changes = []
        for index in range(start, len(steps)):
            step, previous = steps[index], self._logged and self._logged.status
            if step.test_status != previous and _is_worth_logging(step):
                self._logged = StatusChanged(step=step.step, status=step.test_status, previous=previous)
                label, finding = STATUS_LABELS[step.test_status], finding_of(steps[: index + 1])
                changes.append((self._logged, f"Status at step {step.step}: {label}. {finding.text}"))
        return changes

    def store(self) -> None:
        """Leaves what it found in the cache, for windows that stay open and for later analyses."""
        self.update()
        self._source.weigher.save(self.run)
        examination = Examination.of(self.run, self._source.weigher, self._judge.evidence)
        store_examination(self.run, Focus(), examination)

    def close(self) -> None:
        self._source.relay.close()
        self._thread_limits.restore_original_limits()


class WindowMonitor(_Monitor):
    """For a process that only looks. It weighs measurements itself only where no runner has."""

    def __init__(self, path: str | PathLike[str]) -> None:
        run = open_run(path)
        self._source = _FollowedEvidence(run)
        super().__init__(run, self._source)

    def update(self) -> Verdicts:
        """The same object for as long as nothing has changed, so it is cheap to poll."""
        # Before the run is read, so that the run holds all that the evidence speaks of.
        return self._latest(has_news=self._source.listen())

    def weather_of(self, series: Series) -> WeatherModel | None:
        """One patch's response to the weather, as known with the latest verdicts."""
        return self._source.weather_of(series)

    def weather(self) -> WeatherModels:
        all_series = {sweep.series for sweep in self.run.sweeps}
        return {series: model for series in all_series if (model := self.weather_of(series))}


def _is_worth_logging(step: StepVerdict) -> bool:
    """Every step is partial while it is being measured, and that alone is no news."""
    return not step.is_under_way or step.status == "changed" or any(gap.is_lasting for gap in step.gaps)


class _RelayedDetectors:
    def __init__(self, run: Run) -> None:
        self.weigher, self.relay = ResumedWeigher(run), RelayWriter(run.path)
        self._sent = dict(self.weigher.evidence)
        self._unsent_weather: set[Series] = set()

    def update(self, run: Run) -> EvidenceTable:
        batches, evidence = self.weigher.batches, self.weigher.update(run)
        for batch in batches:
            self.relay.send_archived(batch, {})
        if evidence:
            make_room(run.path)
            news = {n: found for n, found in evidence.items() if not self._was_sent(n, found)}
            self.relay.send(news, self._weather_due(run, evidence))
            self._sent = evidence
        return evidence

    def _weather_due(self, run: Run, evidence: EvidenceTable) -> WeatherModels:
        """A window places a new sweep with its patch's weather, and refits with all when a step ends."""
        sweeps = [found[0] for found in evidence.values() if found[0].kind == "impedance"]
        self._unsent_weather |= set(map(_series_of, sweeps))
        due = self._unsent_weather
        if pending := {omission.step for omission in run.omissions if omission.cause == "pending"}:
            waiting = {s.sequence for s in sweeps if s.is_baseline or s.sequence in self._sent}
            due = {_series_of(s) for s in sweeps if not (s.step in pending and s.sequence in waiting)}
        self._unsent_weather = self._unsent_weather - due
        return {series: model for series in due if (model := self.weigher.weather_of(series))}

    def _was_sent(self, sequence: int, found: tuple[object, ...]) -> bool:
        """A step comes again with each new measurement, and mostly with the same evidence."""
        sent = self._sent.get(sequence, ())
        return len(sent) == len(found) and all(map(_is_same, sent, found))


def _series_of(sweep: Evidence[Any]) -> Series:
    return sweep.sensors[0], sweep.baseline_step


def _is_same(first: object, second: object) -> bool:
    # Evidence on a recording holds arrays, which do not compare to one truth value.
    return first is second or (getattr(first, "kind", None) == "impedance" and first == second)


class _FollowedEvidence:
    """From the runner's relay; without one, from the cache; and failing that, from detectors of its own."""

    def __init__(self, run: Run) -> None:
        self._relay = RelayReader(run.path)
        self._run = run
        self._received: EvidenceTable = {}
        self._is_relayed = self._owes_a_look = False
        self._stored_weather: WeatherModels = {}
        self._weigher: Weigher | None = None

    def listen(self) -> bool:
        """Says whether `update` has something to give, even if the run is as it was."""
        received = self._relay.receive() if self._run.activity == "live" else None
        was_relayed, self._is_relayed = self._is_relayed, received is not None
        self._received |= received or {}
        # A runner's death must show at once, so the long look at what it left waits for the next call.
        owed, self._owes_a_look = self._owes_a_look, was_relayed and not self._is_relayed
        return bool(received) or owed

    def update(self, run: Run) -> EvidenceTable:
        if self._is_relayed or self._owes_a_look:
            received, self._received, self._weigher = self._received, {}, None
            return received
        if self._weigher is None and (examination := stored_examination(run, Focus())):
            self._stored_weather = examination.weather
            return examination.evidence
        self._weigher = self._weigher or ResumedWeigher(run)
        return self._weigher.update(run)

    def weather_of(self, series: Series) -> WeatherModel | None:
        if self._is_relayed:
            return self._relay.weather(series)
        return self._weigher.weather_of(series) if self._weigher else self._stored_weather.get(series)
