"""Keeps a current report beside the mirror. Each is written by a process of low priority, which then ends."""

import contextlib
import json
import math
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from filelock import FileLock

from ..acquisition import InputError, Run, Status, open_run
from ..acquisition.background import start_in_background
from ..acquisition.storage import last_original, mirror_path, writers_run
from ..acquisition.storage.durable import replacing

# A long run's report takes minutes, and would otherwise keep a core busy for days.
_SHARE_OF_THE_TIME = 0.2


def report_path(run: Run) -> Path | None:
    """None unless this run feeds a mirror. The name is not the one that `loadstep report` writes."""
    plan = run.plan
    if not (plan and plan.mirror and last_original(run) == run.path):
        return None
    mirror = mirror_path(run.path, Path(plan.mirror))
    return mirror.with_name(f"{mirror.stem}-current.html")


class MirrorReport:
    """For the runner's thread, which it never keeps waiting. `warn` is called from another."""

    def __init__(self, path: Path, warn: Callable[[str], object]) -> None:
        self._path, self._warn = path, warn
        self._target: Path | None = None
        self._has_looked = self._is_failing = False
        # Steps done and the operator's acts: as they are, and as the newest report has them.
        self._progress = 0, Status().replies
        self._reported: object = None
        self._process: subprocess.Popen[str] | None = None
        self._rested_at_s = -math.inf

    def show(self, status: Status) -> None:
        self._progress = status.steps_done, status.replies
        # On Windows a reader would keep the run file from its last merge. `close` writes the last report.
        if status.state == "writing" and status.steps_done == status.steps_total:
            self._abandon()

    def tend(self) -> None:
        """Starts a report if one is due."""
        if not self._has_looked:
            self._has_looked = True
            with contextlib.suppress(InputError, OSError):
                self._target = report_path(writers_run(self._path))
        is_due = self._progress[0] and self._progress != self._reported
        if self._target and is_due and not self._process and time.monotonic() >= self._rested_at_s:
            self._start()

    def close(self) -> Path | None:
        """Starts the last report, which outlives the runner, and gives its path."""
        if self._target:
            self._abandon()
            self._start()
        return self._target

    def _start(self) -> None:
        self._reported = self._progress
        try:
            self._process = start_in_background(__name__, str(self._path.resolve()))
        except OSError as error:
            return self._note(str(error))
        return threading.Thread(target=self._await, args=(self._process,), daemon=True).start()

    def _abandon(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            self._reported = None

    def _await(self, process: "subprocess.Popen[str]") -> None:
        started_s = time.monotonic()
        answer, _ = process.communicate()
        if process is self._process:
            self._note(json.loads(answer) if answer else "its process ended, perhaps for lack of memory")
            self._rested_at_s = started_s + (time.monotonic() - started_s) / _SHARE_OF_THE_TIME
            self._process = None

    def _note(self, problem: str | None) -> None:
        if problem and not self._is_failing:
            self._warn(f"{self._target} could not be brought up to date ({problem}). Measuring goes on.")
        self._is_failing = bool(problem)


def renew_mirror_report(path: Path) -> None:
    """In the background, after a run without a runner was amended."""
    run = open_run(path)
    if run.activity != "live" and report_path(run):
        threading.Thread(target=start_in_background(__name__, str(run.path)).communicate, daemon=True).start()


def write_mirror_report(path: Path) -> None:
    """A reader sees the old report or the new, and never part of one."""
    from .report import write_report

    # One at a time, so that an older report cannot replace a newer.
    with FileLock(path.with_name(f"{path.name}.cache") / "report.lock"):
        run = open_run(path)
        if target := report_path(run):
            with tempfile.TemporaryDirectory() as scratch:
                page = write_report(run, Path(scratch, "report.html")).read_bytes()
            with replacing(target) as file:
                file.write(page)


if __name__ == "__main__":
    psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS if sys.platform == "win32" else 19)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            write_mirror_report(Path(sys.argv[1]))
        print(json.dumps(None))
    except Exception as error:  # noqa: BLE001 - shown to the operator
        print(json.dumps(str(error) or repr(error)))
