"""Watches a run and its runner. The window only ever reads the attributes that these threads replace."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ...acquisition import InputError, Run, RunnerLink, Status
from ...analysis.latent import Placement
from ...analysis.monitor import WindowMonitor
from ...analysis.study import Models, vibration_of
from ...analysis.verdicts import Verdicts
from .refitter import Refitter
from .scene import Scene, compose

PartialSweep = tuple[NDArray[np.float64], NDArray[np.complex128]]
_POLL_S = 0.025
_AFTER_FAILURE_S = 0.3
_PLACED_AT_ONCE = 3


class Follower:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.link = RunnerLink(path)
        self.scene: Scene | None = None
        self.status: Status | None = None
        self.partial: PartialSweep | None = None
        self._failures: dict[Callable[[], None], str] = {}
        self._monitor: WindowMonitor | None = None
        self._verdicts: Verdicts | None = None
        self._study: Models | None = None
        self._placed: dict[int, Placement | None] = {}
        self._placed_series: dict[int, tuple[str, str]] = {}
        self._is_placing = False
        self._refitter = Refitter(path)
        # The run's fingerprint when it was last sent to be fitted.
        self._fitted = ""
        self._fitted_steps = 0
        self._closing = threading.Event()
        # Judging multiplies small matrices, and further threads would only spin on the core that draws.
        self._thread_limits = threadpool_limits(1, "blas")
        # Apart, so that a prompt never waits for a long run to be judged.
        self._threads = [
            threading.Thread(target=self._repeat, args=(job,), daemon=True)
            for job in (self._watch_runner, self._watch_run)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def is_fitting(self) -> bool:
        return self._refitter.is_busy or self._study is not (self.scene and self.scene.study)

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
            try:
                job()
                self._failures[job] = ""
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
        run, study = monitor.run, self._refitter.collect()
        if study:
            self._study, self._placed_series = study, {}
        before = self._verdicts
        try:
            # After collecting, so that the run holds all that the models speak of.
            verdicts = self._verdicts = monitor.update()
        except Exception:
            # The new sweeps are shown without a verdict, never with an old one.
            self._verdicts, self.scene = None, compose(run, None, self._study, self._placed)
            raise
        is_news = bool(study) or verdicts is not before
        if is_news or self._is_placing:
            self._place_new_sweeps(run)
            # One drawing for all that waited, since a new sweep would wait behind each.
            if is_news or not self._is_placing:
                self.scene = compose(run, verdicts, self._study, self._placed)
        if self._is_refit_due(run):
            self._fitted, self._fitted_steps = run.fingerprint, len(run.steps)
            self._refitter.start(monitor.weather(), vibration_of(verdicts))

    def _open(self) -> WindowMonitor:
        monitor = WindowMonitor(self.path)
        self.scene = compose(monitor.run, None, None, {})
        return monitor

    def _place_new_sweeps(self, run: Run) -> None:
        maps = self._study.maps if self._study else {}
        if not self._placed_series:
            self._placed_series = {
                n: series for series, found in maps.items() for n in found.sequences.tolist()
            }
        waiting = [
            s for s in run.sweeps if self._placed_series.get(s.sequence) != s.series and s.series in maps
        ]
        # Those that came during a long fit keep their old places a moment, so a new one need not wait.
        self._is_placing = len(waiting) > _PLACED_AT_ONCE
        for sweep in waiting[-_PLACED_AT_ONCE:]:
            self._placed_series[sweep.sequence] = sweep.series
            self._placed[sweep.sequence] = maps[sweep.series].place(run.spectra([sweep]))[0]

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
