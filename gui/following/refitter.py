"""Fits the latent maps in another process, so that training can neither stall the window nor take it down."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import time
from dataclasses import replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import psutil

from ...acquisition import open_run
from ...analysis.examination import WeatherModels
from ...analysis.study import Models, fit_models
from ...analysis.vibration.findings import VibrationStudy

_LONG_FIT_S = 30


class Refitter:
    """One fit at a time. The process starts with the first and stays, since loading torch takes seconds."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._worker: tuple[BaseProcess, Any] | None = None
        self._answer: Models | str | None = None
        # Held while the process is being started or ended.
        self._lock, self._is_closed = threading.Lock(), False
        self.is_busy = False
        # A long run's fits would otherwise keep a core busy for days, beside the runner.
        self.rested_at_s = 0.0
        self.problem = ""

    def start(self, weather: WeatherModels, vibration: VibrationStudy) -> None:
        self.is_busy = True
        threading.Thread(target=self._fit, args=(weather, vibration), daemon=True).start()

    def collect(self) -> Models | None:
        """The models that were asked for, once they are ready."""
        answer = self._answer
        if answer is None:
            return None
        self._answer, self.is_busy = None, False
        self.problem = f"The maps could not be fitted: {answer}" if isinstance(answer, str) else ""
        return None if isinstance(answer, str) else answer

    def close(self) -> None:
        self._is_closed = True
        self._end_process()

    def _fit(self, weather: WeatherModels, vibration: VibrationStudy) -> None:
        started_s = time.monotonic()
        try:
            with self._lock:
                if self._is_closed:
                    return
                _, connection = self._worker = self._worker or self._start_process()
            connection.send((weather, vibration))
            answer = _receive(connection)
        except (EOFError, OSError):
            self._end_process()
            answer = "the process that fits them ended, perhaps for lack of memory"
        took_s = time.monotonic() - started_s
        self.rested_at_s = time.monotonic() + took_s * (took_s > _LONG_FIT_S)
        self._answer = answer

    def _start_process(self) -> tuple[BaseProcess, Any]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        with theirs:
            process = context.Process(target=_serve, args=(theirs, self._path), daemon=True)
            process.start()
        return process, ours

    def _end_process(self) -> None:
        with self._lock:
            worker, self._worker = self._worker, None
            if worker:
                worker[0].kill()
                worker[0].join()


def _send(connection: Connection, answer: Models | str) -> None:
    """Map by map, since unpickling holds up the window's drawing."""
    if isinstance(answer, Models):
        connection.send((replace(answer, maps={}), list(answer.maps)))
        for found in answer.maps.values():
            connection.send(found)
    else:
        connection.send((answer, []))


def _receive(connection: Connection) -> Any:
    answer, keys = connection.recv()
    return replace(answer, maps={key: connection.recv() for key in keys}) if keys else answer


def _end_with_window() -> None:
    """A window that is killed cannot end this process, and a long run's fit takes minutes."""
    if window := multiprocessing.parent_process():
        window.join()
        os._exit(0)


def _serve(connection: Connection, path: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On a small computer the runner and the window come first.
    psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else 19)
    threading.Thread(target=_end_with_window, daemon=True).start()
    with contextlib.suppress(EOFError, OSError):
        while True:
            weather, vibration = connection.recv()
            try:
                answer = fit_models(open_run(path), 0, weather, vibration)
            except Exception as error:  # noqa: BLE001 - shown in the window
                answer = str(error) or repr(error)
            _send(connection, answer)
