"""Verdicts at the terminal, worked out beside the runner from what is on disk. They cannot stop it."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from ..acquisition import Run, open_run
from ..acquisition.running import Advice

_LONGEST_WAIT_S = 30


class Commentary:
    def __init__(self, path: Path, say: Callable[[str], None], every_sweep: bool = True) -> None:
        self._path, self._say, self._every_sweep = path, say, every_sweep
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._run: Run | None = None
        self._judge: Any = None
        self._untold_sweeps: queue.SimpleQueue[tuple[str, str, int]] = queue.SimpleQueue()
        self._untold_steps: list[str] = []
        self._has_sweeps, self._next_look_s = False, 0.0
        threading.Thread(target=self._work, daemon=True).start()

    def wake(self, step: str, sensor: str, repeat: int) -> None:
        """This sweep was saved."""
        self._has_sweeps = True
        self._untold_sweeps.put((step, sensor, repeat))
        # Sweeps that come faster than they are judged are judged in batches.
        if time.monotonic() >= self._next_look_s:
            self._next_look_s = float("inf")
            self._submit(self._catch_up)

    def advise(self, step: str, is_baseline: bool) -> Advice | None:
        return self._wait(
            self._submit(lambda: self._review_baseline(step) if is_baseline else self._review_step(step))
        )

    def finish(self) -> None:
        if self._has_sweeps:
            self._wait(self._submit(lambda: self._say(self._catch_up(is_complete=True).finding)))

    def _submit(self, job: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        self._jobs.put((job, future))
        return future

    def _wait(self, future: Future[Any]) -> Any:
        try:
            return future.result(_LONGEST_WAIT_S)
        except TimeoutError:
            return self._say("The verdicts are not ready yet. `loadstep analyze` gives them.")

    def _work(self) -> None:
        while True:
            job, future = self._jobs.get()
            result, started_s = None, time.monotonic()
            try:
                result = job()
            except Exception as error:  # noqa: BLE001
                self._judge = None
                self._say(f"No verdict ({type(error).__name__}: {error}). Measuring goes on.")
            self._next_look_s = time.monotonic() + min(2 * (time.monotonic() - started_s), 5)
            future.set_result(result)

    def _refreshed(self) -> Run:
        self._run = self._run or open_run(self._path)
        self._run.refresh()
        return self._run

    def _catch_up(self, is_complete: bool = False) -> Any:
        from ..analysis.verdicts import Judge

        untold = {self._untold_sweeps.get() for _ in range(self._untold_sweeps.qsize())}
        run = self._refreshed()
        self._judge = self._judge or Judge()
        verdicts = self._judge.update(run)
        for sweep in run.sweeps:
            if (sweep.step, sweep.sensor, sweep.repeat) in untold and not sweep.is_baseline:
                if sweep.step not in self._untold_steps:
                    self._tell_steps(verdicts)
                    self._untold_steps.append(sweep.step)
                if self._every_sweep:
                    self._say(
                        f"  {sweep.step}, sensor {sweep.sensor}: {verdicts.sweeps[sweep.sequence].summary}"
                    )
        if is_complete:
            self._tell_steps(verdicts)
        return verdicts

    def _tell_steps(self, verdicts: Any) -> None:
        for step in self._untold_steps:
            self._say(f"Step {step}: {verdicts.steps[step].summary}")
        self._untold_steps.clear()

    def _review_step(self, step: str) -> Advice | None:
        verdict = self._catch_up(is_complete=True).steps.get(step)
        return verdict and Advice(verdict.summary, tuple((sensor, 0) for sensor in verdict.confirm))

    def _review_baseline(self, step: str) -> Advice:
        from ..analysis.verdicts import review_baseline

        reviews = review_baseline(self._refreshed(), step)
        outliers = tuple((review.sensor, repeat) for review in reviews for repeat in review.outliers)
        return Advice("\n".join(f"Sensor {review.sensor}: {review.summary}" for review in reviews), outliers)
