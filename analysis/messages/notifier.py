"""Watches a run beside its runner, and hands the courier whatever is news."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...acquisition import InputError, Run, Status
from ...acquisition.storage import follow_run
from .dispatch import CourierProcess
from .message import Message, RunLabel
from .settings import MessageSettings, load_settings

if TYPE_CHECKING:
    from ..verdicts import Verdicts
    from .news import ChangeNews

_LOOK_EVERY_S, _LONGEST_REST_S = 1.0, 60.0
# A look reads the whole log of a limited reading, so a long run is looked at less often.
_SHARE_OF_A_CORE = 0.01
# A full disk's question is withdrawn and asked again every few seconds.
_SAME_QUESTION_WITHIN_S = 2
_LONGEST_LAST_LOOK_S, _LONGEST_WAIT_FOR_COURIER_S = 5, 2


class Notifier:
    """Sends the news of the run at `path`. It only reads the user's settings until they have an address.

    `judged` gives the runner's newest verdicts and, if judging has failed, why. `warn` tells the operator,
    and is called from other threads.
    """

    def __init__(
        self, path: Path, judged: Callable[[], tuple["Verdicts | None", str]], warn: Callable[[str], object]
    ) -> None:
        self._path, self._judged, self._warn = path, judged, warn
        self._settings = MessageSettings()
        self._run: Run | None = None
        self._courier: CourierProcess | None = None
        self._changes: ChangeNews | None = None
        self._posted: set[str] = set()
        self._warned: set[str] = set()
        self._status = Status()
        # The last question's text, when it was first asked, and when it was withdrawn.
        self._question, self._asked_s, self._withdrawn_s = "", 0.0, 0.0
        self._told_days: int | None = None
        self._ending = threading.Event()
        self._error: str | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)

    def start(self) -> None:
        """Call it once the run exists on disk."""
        if self._thread.ident is None:
            self._thread.start()

    def show(self, status: Status) -> None:
        """Takes each new status of the runner, and never keeps it waiting."""
        now_s = time.monotonic()
        if self._status.prompt:
            self._withdrawn_s = now_s
        if status.prompt and (
            status.prompt.text != self._question or now_s - self._withdrawn_s > _SAME_QUESTION_WITHIN_S
        ):
            self._question, self._asked_s = status.prompt.text, now_s
        self._status = status

    def close(self, error: str | None) -> bool:
        """Tells of the end, and of the `error` that caused it. False if messages are still on their way."""
        self._error = error
        self._ending.set()
        if self._thread.ident is not None:
            self._thread.join(_LONGEST_LAST_LOOK_S)
        if self._courier:
            self._courier.wait(_LONGEST_WAIT_FOR_COURIER_S)
        return not (self._courier and self._courier.is_running)

    def _work(self) -> None:
        is_last, took_s = False, 0.0
        while not is_last:
            is_last, started_s = self._ending.is_set(), time.thread_time()
            self._guarded(partial(self._look, is_last))
            before_s, took_s = took_s, time.thread_time() - started_s
            # One slow look, such as the first with its imports, is no reason to rest.
            rest_s = min(before_s, took_s) / _SHARE_OF_A_CORE
            self._ending.wait(min(max(rest_s, _LOOK_EVERY_S), _LONGEST_REST_S))
        if self._courier:
            self._courier.release()

    def _guarded(self, job: Callable[[], object]) -> None:
        """A disk that has gone, say, must not stop the message that tells of it."""
        try:
            job()
        except Exception as error:  # noqa: BLE001 - whatever goes wrong here, the test must go on
            self._warn_once(
                str(error) if isinstance(error, InputError) else f"Some may be missing ({error!r})."
            )

    def _warn_once(self, text: str) -> None:
        if text not in self._warned:
            self._warned.add(text)
            self._warn(f"Messages: {text}")

    def _read_settings(self) -> None:
        self._settings = load_settings()

    def _look(self, is_last: bool) -> None:
        self._guarded(self._read_settings)
        if not self._settings.addresses:
            return
        # Before the run is read, so that the run holds all that the verdicts speak of.
        verdicts, failure = self._judged()
        run = self._run = self._run or follow_run(self._path)
        self._guarded(run.refresh)
        label = RunLabel(run.run_id, f"{run.title} ({run.path.name})", run.simulated)
        # Instruments say only when they are opened that they are simulated.
        if self._courier and self._courier.run != label:
            self._courier.release()
            self._courier = None
        if run.simulated and not self._settings.simulated:
            return
        found: list[Message] = []
        for source in self._sources(run, verdicts, failure, is_last):
            self._guarded(partial(found.extend, source))
        self._post(label, found)

    def _sources(
        self, run: Run, verdicts: "Verdicts | None", failure: str, is_last: bool
    ) -> Iterator[Iterable[Message]]:
        # They load the analysis, which the runner does not wait for.
        from . import course, crossings, news

        yield news.faults(run)
        if verdicts:
            self._changes = self._changes or news.ChangeNews()
            yield self._changes.messages(run, verdicts)
            yield news.lost_sensors(run, verdicts)
        if failure:
            yield course.judging_failed(run, failure)
        for limit in self._settings.limits:
            yield crossings.crossings(limit, run, verdicts)
        # Of the days that ended while no runner was at work, only the last is told.
        days = course.days_run(run)
        told_days, self._told_days = max(days - 1, 0) if self._told_days is None else self._told_days, days
        yield course.signs_of_life(run, verdicts, self._status, range(told_days + 1, days + 1))
        if is_last:
            yield course.ending(run, verdicts, self._error)
        elif prompt := self._status.prompt:
            waited_s = time.monotonic() - self._asked_s
            yield course.waiting(run, verdicts, prompt, waited_s, 60 * self._settings.wait_min)

    def _post(self, label: RunLabel, found: list[Message]) -> None:
        if not (self._courier and self._courier.is_running):
            if self._courier:
                self._warn_once("The process that sends them ended, and was started again.")
            self._courier, self._posted = CourierProcess(label, self._warn), set()
        if new := [message for message in found if message.key not in self._posted]:
            self._posted.update(message.key for message in new)
            self._courier.post(new)
