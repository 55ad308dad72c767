"""Watches a run and its runner. The window only ever reads the attributes that these threads replace."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ...acquisition import InputError, Run, RunnerLink, Status
from ...analysis.monitor import WindowMonitor
from ...analysis.relay import Series
from ...analysis.study import Models
from ...analysis.timeline import Timeline, TimelineBuilder
from ...analysis.verdicts import Verdicts
from ...analysis.verdicts.impedance import WeatherModel
from .refitter import Refitter

PartialSweep = tuple[NDArray[np.float64], NDArray[np.complex128]]
_POLL_S = 0.015
_AFTER_FAILURE_S = 0.3
# Ten times what the judging of a sweep takes.
_LONGEST_SILENCE_S = 2
# A sweep's verdict comes a moment after it, and would wait behind a drawing of the sweep alone.
_WAIT_FOR_VERDICT_S = 0.3


class Follower:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.link = RunnerLink(path)
        self.timeline: Timeline | None = None
        self.status: Status | None = None
        self.partial: PartialSweep | None = None
        self._monitor: WindowMonitor | None = None
        self._builder, self._refitter = TimelineBuilder(weather_of=self._weather_of), Refitter(path)
        self._models: Models | None = None
        self._modelled_steps: set[str] = set()
        # The run's fingerprint when it was last sent to be fitted.
        self._fitted, self._fitted_steps = "", 0
        self._in_step_at_s = 0.0
        self._closing = threading.Event()
        # Judging multiplies small matrices, and further threads would only spin on the core that draws.
        self._thread_limits = threadpool_limits(1, "blas")
        # Apart, so that a prompt never waits for a long run to be judged.
        jobs = (self._watch_runner, self._watch_run)
        self._failures: dict[Callable[[], None], str] = dict.fromkeys(jobs, "")
        self._looked_at_s: dict[Callable[[], None], float] = dict.fromkeys(jobs, time.monotonic())
        self._threads = [threading.Thread(target=self._repeat, args=(job,), daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    @property
    def is_fitting(self) -> bool:
        return self._refitter.is_busy or self._models is not (self.timeline and self.timeline.models)

    @property
    def has_failed(self) -> bool:
        return any(self._failures.values())

    @property
    def is_stalled(self) -> bool:
        """As when the run lies on a share that has stopped answering."""
        return time.monotonic() - min(self._looked_at_s.values()) > _LONGEST_SILENCE_S

    @property
    def problem(self) -> str:
        return next(filter(None, [*self._failures.values(), self._refitter.problem]), "")

    def close(self) -> None:
        self._closing.set()
        for thread in self._threads:
            thread.join(timeout=1)
        self._refitter.close()
        self._thread_limits.restore_original_limits()

    def _repeat(self, job: Callable[[], None]) -> None:
        while not self._closing.is_set():
            started_s = time.monotonic()
            try:
                job()
                self._failures[job], self._looked_at_s[job] = "", started_s
            except Exception as error:  # noqa: BLE001 - a window that stopped following must say so
                self._failures[job] = str(error) if isinstance(error, InputError | OSError) else repr(error)
            self._closing.wait(_AFTER_FAILURE_S if self._failures[job] else _POLL_S)

    def _watch_runner(self) -> None:
        self.status = self.link.status()
        partial = self.link.partial_sweep() if self.status and self.status.state == "measuring" else None
        if not (partial and self.partial and len(partial[0]) == len(self.partial[0])):
            self.partial = partial

    def _watch_run(self) -> None:
        monitor = self._monitor = self._monitor or self._open()
        if fitted := self._refitter.collect():
            self._models, self._modelled_steps = fitted, _steps_in(fitted)
        # After collecting, so that the run holds all that the models speak of.
        run, verdicts, shown = monitor.run, monitor.update(), self.timeline
        # A step that was taken back has left the run.
        if not self._modelled_steps <= verdicts.steps.keys():
            self._models, self._modelled_steps = None, set()
        is_news = not (shown and shown.verdicts is verdicts and shown.models is self._models)
        is_judged = _has_all_verdicts(run, verdicts)
        if is_news and not is_judged and time.monotonic() < self._in_step_at_s + _WAIT_FOR_VERDICT_S:
            return
        self._in_step_at_s = time.monotonic()
        if is_news or self._builder.trails.is_behind:
            timeline = self._builder.update(run, verdicts, self._models)
            # One drawing for all the sweeps that waited for a place, since a new one would wait behind each.
            if is_news or not self._builder.trails.is_behind:
                self.timeline = timeline
        # Only once the verdicts have settled is the weather known that belongs to them.
        elif shown and is_judged and self._is_refit_due(run):
            self._fitted, self._fitted_steps = run.fingerprint, len(run.steps)
            self._refitter.start(monitor.weather(), shown.vibration)

    def _weather_of(self, series: Series) -> WeatherModel | None:
        return self._monitor and self._monitor.weather_of(series)

    def _open(self) -> WindowMonitor:
        monitor = WindowMonitor(self.path)
        self.timeline = self._builder.update(monitor.run, None, None)
        return monitor

    def _is_refit_due(self, run: Run) -> bool:
        if self._refitter.is_busy or self._closing.is_set() or run.fingerprint == self._fitted:
            return False
        if not (run.sweeps or run.recordings):
            return False
        status = self.status
        if status is None or status.prompt:
            return True
        between_steps = status.state != "measuring" or len(run.steps) > self._fitted_steps
        return between_steps and time.monotonic() >= self._refitter.rested_at_s


def _has_all_verdicts(run: Run, verdicts: Verdicts) -> bool:
    return len(verdicts.sweeps) + len(verdicts.recordings) >= len(run.sweeps) + len(run.recordings)


def _steps_in(models: Models) -> set[str]:
    mapped = (step for found in models.maps.values() for step in found.steps)
    return {
        *mapped,
        *(models.joint.steps if models.joint else ()),
        *(r.step for r in models.vibration.recordings),
    }
