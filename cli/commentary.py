"""Verdicts at the terminal, worked out beside the runner from what is on disk. They cannot stop it."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ..acquisition.events import StatusChanged
from ..acquisition.running import Advice, Ranking

if TYPE_CHECKING:
    from ..analysis.monitor import RunnerMonitor
    from ..analysis.verdicts import Verdicts

Result = TypeVar("Result")

_LONGEST_WAIT_S = 30
# Enough to take up the checkpoint of 20,000 sweeps. Weighing them all again must not hold up the measuring.
_LONGEST_RECAP_S = 3
# Amendments and faults change verdicts too, and nobody announces them.
_LOOK_EVERY_S = 0.1
_LONGEST_REST_S = 5


class Commentary:
    """Unless it `is_live`, nobody waits for a sweep's verdict, and it looks only when a step is over."""

    def __init__(
        self, path: Path, say: Callable[[str], None], every_sweep: bool = True, is_live: bool = True
    ) -> None:
        self._path, self._say, self._every_sweep, self._is_live = path, say, every_sweep, is_live
        self._newest_step: str | None = None
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = queue.SimpleQueue()
        self._monitor: RunnerMonitor | None = None
        self._untold_measurements: queue.SimpleQueue[tuple[str, str | None, int]] = queue.SimpleQueue()
        self._untold_steps: list[str] = []
        # A step and the status that its quick looks gave. Full sweeps that bear it out are no news.
        self._first_word: tuple[str, str] | None = None
        # A step and what was last said of it. Its last sweep can be judged before that is announced.
        self._last_word: tuple[str, str] | None = None
        self._status_changes: queue.SimpleQueue[tuple[StatusChanged, str]] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._is_over = self._has_failed = False
        # For other threads: the newest verdicts or, while judging fails, why there are none.
        self.judged: tuple[Verdicts | None, str] = None, ""

    def start(self) -> None:
        """Call it once the run exists on disk."""
        if self._thread.ident is None:
            self._thread.start()

    def saved(self, step: str, sensor: str | None, repeat: int) -> None:
        """A sweep, or with no sensor a recording, is on the disk."""
        self.start()
        self._untold_measurements.put((step, sensor, repeat))
        if self._is_live or step != self._newest_step:
            self._jobs.put(None)
        self._newest_step = step

    def recap(self) -> None:
        """Says where the test stands, if possible before the operator is asked to load the specimen again."""
        with contextlib.suppress(TimeoutError):
            self._order(partial(self._tell_finding, "So far")).result(_LONGEST_RECAP_S)

    def advise(self, step: str, is_baseline: bool) -> Advice | None:
        return self._ask(lambda: self._review_baseline(step) if is_baseline else self._review_step(step))

    def rank(self, step: str) -> Ranking | None:
        return self._ask(lambda: self._rank(step))

    def status_changes(self, wait: bool) -> list[tuple[StatusChanged, str]]:
        """With `wait`, the runner is about to end, so the verdicts are first brought up to date."""
        if wait:
            self._ask(self._conclude)
        return [self._status_changes.get() for _ in range(self._status_changes.qsize())]

    def finish(self, with_finding: bool) -> None:
        if with_finding and self._thread.ident is not None:
            self._ask(partial(self._tell_finding, "Status"))
        if not self._is_over and self._thread.ident is not None:
            self._is_over = True
            # What it is saving should be whole before the process ends.
            self._thread.join(_LONGEST_WAIT_S)

    def _order(self, job: Callable[[], Result]) -> Future[Result]:
        self.start()
        future: Future[Result] = Future()
        self._jobs.put((job, future))
        return future

    def _ask(self, job: Callable[[], Result]) -> Result | None:
        try:
            return self._order(job).result(_LONGEST_WAIT_S)
        except TimeoutError:
            return self._say("The verdicts are not ready yet. `loadstep analyze` gives them.")

    def _work(self) -> None:
        rested_at_s, count = 0.0, 0
        while not self._is_over:
            rest_s = max(rested_at_s - time.monotonic(), 0)
            # The look after a verdict may save a checkpoint, which should be over before the next sweep is.
            is_owed = self._is_live and (count or not self._untold_measurements.empty())
            try:
                asked = self._jobs.get(timeout=rest_s if is_owed else _LOOK_EVERY_S)
            except queue.Empty:
                if not self._is_live:
                    continue
                asked = None
            started_s, count = time.monotonic(), self._untold_measurements.qsize()
            if asked:
                asked[1].set_result(self._guarded(asked[0]))
            elif started_s >= rested_at_s and not (self._has_failed and self._untold_measurements.empty()):
                self._guarded(self._look)
                # Measurements that come faster than they are judged are judged in batches.
                if count > 1:
                    rested_at_s = time.monotonic() + min(time.monotonic() - started_s, _LONGEST_REST_S)

    def _guarded(self, job: Callable[[], Result]) -> Result | None:
        try:
            result, self._has_failed = job(), False
        except Exception as error:  # noqa: BLE001 - whatever the analysis does, the test must go on
            if self._monitor:
                self._monitor.close()
            self._monitor, self._has_failed = None, True
            self.judged = None, f"No verdict ({type(error).__name__}: {error}). Measuring goes on."
            return self._say(self.judged[1])
        return result

    def _watching(self) -> "RunnerMonitor":
        from ..analysis.monitor import RunnerMonitor

        self._monitor = self._monitor or RunnerMonitor(self._path)
        return self._monitor

    def _look(self) -> "Verdicts":
        untold = [self._untold_measurements.get() for _ in range(self._untold_measurements.qsize())]
        monitor = self._watching()
        verdicts = monitor.update()
        self.judged = verdicts, ""
        # A step may have been set aside.
        self._untold_steps = [step for step in self._untold_steps if step in verdicts.steps]
        told = self._last_word and verdicts.steps.get(self._last_word[0])
        if not told or told.is_under_way:
            self._first_word = self._last_word = None
        if untold:
            self._tell_measurements(verdicts, untold)
        while self._untold_steps and not verdicts.steps[self._untold_steps[0]].is_under_way:
            self._tell_step(verdicts, self._untold_steps.pop(0))
        for change in monitor.status_changes():
            self._status_changes.put(change)
        return verdicts

    def _tell_measurements(self, verdicts: "Verdicts", untold: list[tuple[str, str | None, int]]) -> None:
        steps = {step for step, _, _ in untold}
        found = {
            (v.step, v.evidence.sensors[0], v.repeat): v for v in verdicts.sweeps.values() if v.step in steps
        }
        recorded = {(v.step, None, v.repeat): v for v in verdicts.recordings.values() if v.step in steps}
        for step, sensor, repeat in untold:
            verdict = found.get((step, sensor, repeat)) if sensor else recorded.get((step, None, repeat))
            if verdict is None or verdict.evidence.is_baseline:
                continue
            while self._untold_steps and self._untold_steps[0] != step:
                self._tell_step(verdicts, self._untold_steps.pop(0))
            self._untold_steps = [step]
            if self._every_sweep:
                self._say(f"  {step}, {f'sensor {sensor}' if sensor else 'vibration'}: {verdict.summary}")

    def _tell_step(self, verdicts: "Verdicts", name: str) -> None:
        from ..analysis.verdicts import STATUS_LABELS

        step = verdicts.steps[name]
        if self._first_word != (name, step.status) and self._last_word != (name, step.summary):
            self._last_word = name, step.summary
            self._say(f"Step {name}: {STATUS_LABELS[step.status]}. {step.summary}")
            if self._first_word and self._first_word[0] == name:
                self._first_word = name, step.status

    def _rank(self, step: str) -> Ranking:
        from ..analysis.verdicts.follow_up import most_changed_first, worth_sweeping

        verdicts = self._look()
        self._first_word = step, verdicts.steps[step].status
        return Ranking(
            most_changed_first(verdicts, step), worth_sweeping(self._watching().run, verdicts, step)
        )

    def _conclude(self) -> None:
        self._look()
        self._watching().store()

    def _tell_finding(self, heading: str) -> None:
        from ..analysis.verdicts import STATUS_LABELS

        verdicts = self._look()
        if verdicts.steps:
            self._say(f"{heading}: {STATUS_LABELS[verdicts.status]}. {verdicts.finding}")

    def _review_step(self, step: str) -> Advice | None:
        verdict = self._look().steps.get(step)
        return verdict and Advice(verdict.summary, tuple((sensor, 0) for sensor in verdict.confirm))

    def _review_baseline(self, step: str) -> Advice:
        from ..analysis.verdicts import review_baseline

        self._look()
        reviews = review_baseline(self._watching().run, step)
        outliers = tuple((review.sensor, repeat) for review in reviews for repeat in review.outliers)
        return Advice("\n".join(f"Sensor {review.sensor}: {review.summary}" for review in reviews), outliers)
