"""Fits the latent maps in another process, so that training can neither stall the window nor take it down."""

import contextlib
import multiprocessing
import os
import signal
import threading
import time
from dataclasses import replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from ...analysis.study import Study, refit_study
from ...analysis.verdicts import Verdicts

_LONG_FIT_S = 30


class Refitter:
    """One fit at a time. The process starts with the first and stays, since loading torch takes seconds."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._worker: tuple[BaseProcess, Any] | None = None
        self._started_s = 0.0
        self.is_busy = False
        # A long run's fits would otherwise keep a core busy for days, beside the runner.
        self.rested_at_s = 0.0
        self.problem = ""

    def start(self, previous: Study | None) -> None:
        if self._worker is None:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, self._path, _light(previous)), daemon=True)
            process.start()
            theirs.close()
            self._worker = process, ours
        self.is_busy, self._started_s = True, time.monotonic()
        # If the process has died, `collect` says so.
        with contextlib.suppress(OSError):
            self._worker[1].send(None)

    def collect(self) -> Study | None:
        """The study that was asked for, once it is ready."""
        if not (self.is_busy and self._worker):
            return None
        try:
            if not self._worker[1].poll():
                return None
            answer = self._worker[1].recv()
        except (EOFError, OSError):
            self.close()
            answer = "the process that fits them ended, perhaps for lack of memory"
        took_s = time.monotonic() - self._started_s
        self.is_busy, self.rested_at_s = False, time.monotonic() + took_s * (took_s > _LONG_FIT_S)
        self.problem = f"The maps could not be fitted: {answer}" if isinstance(answer, str) else ""
        return None if isinstance(answer, str) else answer

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker[0].kill()
            worker[0].join()
            worker[1].close()


def _light(study: Study | None) -> Study | None:
    """The window has newer verdicts, and unpickling thousands of them would hold up its drawing."""
    return study and replace(study, verdicts=Verdicts({}, {}, ""))


def _end_with_window() -> None:
    """A window that is killed cannot end this process, and a long run's fit takes minutes."""
    if window := multiprocessing.parent_process():
        window.join()
        os._exit(0)


def _serve(connection: Connection, path: Path, study: Study | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_window, daemon=True).start()
    with contextlib.suppress(EOFError, OSError):
        while True:
            connection.recv()
            try:
                answer = study = _light(refit_study(path, study))
            except Exception as error:  # noqa: BLE001 - shown in the window
                answer = str(error) or repr(error)
            connection.send(answer)
