"""Where the runner meets its operator: status out, requests and answers in."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from .. import events
from ..errors import InputError
from ..storage import RunWriter
from .amendments import Amendments
from .dialogue import ACTIONS, CALL_EVERY_S, Prompt, Reply, Request, Status, UnconfirmedError
from .link import LinkHost
from .progress import PlanProgress
from .sources import Task

_POLL_S = 0.05
_CLOCK_STEP_S = 5
# Both keep the status within its file.
_REPLIES_KEPT, _LONGEST_REPLY = 4, 1000


class StopRequested(Exception):
    """The operator stopped the run. The same command continues it."""


class Redirected(Exception):
    """An act of the operator changed what there is to do."""


@dataclass(frozen=True)
class Advice:
    """What the analysis says of a completed step, and the (sensor, repeat) that it would measure again."""

    text: str
    sweeps: tuple[tuple[str, int], ...] = ()


@dataclass(frozen=True)
class Ranking:
    """A step's patches after their quick looks, the most changed first, and those that want a full sweep."""

    sensors: tuple[str, ...] = ()
    worth_sweeping: tuple[str, ...] = ()


class Attendant:
    """The runner's own front end. This one shows nothing, and leaves all answering to a window."""

    def show(self, status: Status) -> None: ...

    def say(self, text: str) -> None: ...

    def saved(self, step: str, sensor: str | None, repeat: int) -> None:
        """A sweep, or with no sensor a recording, is on the disk."""

    def recap(self) -> None:
        """A run goes on after a break, and nothing has been asked or measured yet."""

    def call(self) -> None:
        """Something has been waiting for the operator."""

    def requests(self) -> list[Request]:
        return []

    def can_answer(self) -> bool:
        return True

    def advise(self, step: str, is_baseline: bool) -> Advice | None:
        return None

    def rank(self, step: str) -> Ranking | None:
        return None

    def status_changes(self, wait: bool) -> list[tuple[events.StatusChanged, str]]:
        """Those since the last call, and their text for the log. `wait` for what is yet to be judged."""
        return []

    def warnings(self) -> list[str]:
        """Those since the last call, from work that goes on beside the runner."""
        return []


class Interaction:
    def __init__(
        self, writer: RunWriter, progress: PlanProgress, attendant: Attendant, assume_yes: bool
    ) -> None:
        self._writer = writer
        self._progress = progress
        self._amendments = Amendments(writer, progress)
        self.attendant = attendant
        self.assume_yes = assume_yes
        self.link = LinkHost(writer.run.path)
        self.status = Status()
        # The measurement under way.
        self.task: Task | None = None
        self.on_pause: Callable[[], object] | None = None
        # Called whenever the runner waits or is between measurements, and may save records.
        self.on_idle: Callable[[], object] = lambda: None
        self._requests: deque[Request] = deque()
        self._paused = self._redirected = False
        self._polled_s = -math.inf
        self._clock_offset_s = time.time() - time.monotonic()

    def show(self, **changes: Any) -> None:
        self.status = replace(self.status, **changes)
        self.link.publish(self.status)
        self.attendant.show(self.status)

    def warn(self, text: str) -> None:
        self.attendant.say(text)
        self.show(notice=text[:4000], notice_count=self.status.notice_count + 1)

    def log(self, event: events.Event, text: str) -> None:
        self._writer.log(event, text)
        self.attendant.say(text)

    def log_status_changes(self, wait: bool = False) -> None:
        for event, text in self.attendant.status_changes(wait):
            self._writer.log(event, text)

    def skip(self, step: str, task: Task, repeat: int | None = None) -> None:
        what = task.subject if repeat is None else task.description
        what = what[0].upper() + what[1:]
        self.log(
            events.Skipped(step, task.sensor, repeat, task.is_fixture), f"{what} was skipped in step {step}."
        )
        self._progress.reload()

    def amend(self, request: Request) -> None:
        self.attendant.say(self._amendments.apply(request))
        self._redirected = True
        if task := self.task:
            event = self._writer.ledger.log[-1].event
            is_retaken = (
                isinstance(event, events.RetakeRequested) and (task.sensor, task.repeat) in event.tasks
            )
            # What is under way is spoilt, or no longer belongs to its step.
            if is_retaken or task not in self._progress.pending():
                self._raise_if_redirected()

    def poll(self) -> None:
        """For use within a measurement, which is cut short only if it is no longer wanted."""
        if time.monotonic() - self._polled_s >= _POLL_S:
            self._serve(None)

    def checkpoint(self, wait_s: float = 0) -> None:
        """Between measurements: waits, holds while paused, and raises Redirected if the work has changed."""
        until_s = time.monotonic() + wait_s
        self._catch_up()
        self._serve(None)
        if self._paused and self.on_pause:
            self.on_pause()
        while not self._redirected and (self._paused or time.monotonic() < until_s):
            if self._paused:
                state, activity = "paused", "Paused"
            else:
                state, activity = (
                    "waiting",
                    f"Next measurement in {minutes_and_seconds(until_s - time.monotonic())}",
                )
            if activity != self.status.activity:
                self.show(state=state, activity=activity)
            time.sleep(_POLL_S)
            self._catch_up()
            self._serve(None)
        if self.status.state == "paused" and not self._paused:
            self.show(state="waiting", activity="")
        self._raise_if_redirected()

    def ask(
        self, prompt: Prompt, *, assumable: bool = False, timeout_s: float = math.inf, can_log: bool = True
    ) -> tuple[str, dict[str, Any]]:
        """The chosen key and its values. The first choice is taken on a timeout, and by --yes if `assumable`.

        A choice that is one of ACTIONS is carried out here, and so ends in StopRequested or Redirected.
        """
        usual = prompt.choices[0]
        if self.assume_yes and assumable:
            return usual.key, usual.parse({})
        before = self.status
        self.show(state="prompting", prompt=prompt, activity="Waiting for the operator")
        try:
            started_s, called_s = time.monotonic(), -math.inf
            while time.monotonic() - started_s < timeout_s:
                if time.monotonic() - called_s > CALL_EVERY_S:
                    self.attendant.call()
                    called_s = time.monotonic()
                if can_log:
                    self._catch_up()
                someone_is_there = self.attendant.can_answer()
                if answer := self._serve(prompt, can_log):
                    return answer
                if can_log:
                    self._raise_if_redirected()
                if not someone_is_there:
                    raise InputError(
                        f"{prompt.text}\nThis needs an operator, and there is no input to read. "
                        "Run the same command at a terminal, or with --gui."
                    )
                time.sleep(_POLL_S)
            return usual.key, usual.parse({})
        finally:
            self.show(state=before.state, prompt=before.prompt, activity=before.activity)

    def _catch_up(self) -> None:
        self.log_status_changes()
        for text in self.attendant.warnings():
            self.warn(text)
        self.on_idle()

    def _raise_if_redirected(self) -> None:
        if self._redirected:
            self._redirected = False
            raise Redirected

    def _serve(self, prompt: Prompt | None, can_log: bool = True) -> tuple[str, dict[str, Any]] | None:
        self._polled_s = time.monotonic()
        if can_log:
            self._notice_clock_step()
        self._requests += self.link.requests() + self.attendant.requests()
        for request in list(self._requests):
            is_answer = request.prompt_id is not None
            if request not in self._requests or not (can_log or is_answer or request.action == "stop"):
                continue
            if request.action == "undo" and self.task and self._amendments.is_ready_to_undo(request):
                # What is under way is saved as far as it got, and so has to end before its step is set aside.
                raise Redirected
            self._requests.remove(request)
            reply = Reply(request.id, "done")
            try:
                if not is_answer:
                    self._carry_out(request)
                elif prompt and request.prompt_id == prompt.id and not (can_log and self._redirected):
                    choice = next((choice for choice in prompt.choices if choice.key == request.action), None)
                    if choice is None:
                        raise InputError(f"{request.action!r} is not one of the choices.")
                    if choice != ACTIONS.get(choice.key):
                        return choice.key, choice.parse(request.values)
                    self._carry_out(request)
            except UnconfirmedError as question:
                reply = Reply(request.id, "question", str(question))
            except InputError as error:
                reply = Reply(request.id, "refused", str(error)[:_LONGEST_REPLY])
                self.warn(str(error))
            finally:
                self.show(replies=(*self.status.replies, reply)[-_REPLIES_KEPT:])
        return None

    def _carry_out(self, request: Request) -> None:
        match request.action:
            case "stop":
                raise StopRequested
            case "pause" | "resume":
                if self._paused != (request.action == "pause"):
                    self._paused = not self._paused
                    if self._paused:
                        self.log(events.Paused(), "Paused.")
                    else:
                        self.log(events.Unpaused(), "Resumed after a pause.")
            case "skip":
                if self.task is None or self.status.step is None:
                    raise InputError("Nothing is being measured, so there is nothing to skip.")
                self.skip(self.status.step, self.task)
                raise Redirected
            case "note" | "correct" | "photo" | "reading" | "failure" | "details":
                self.attendant.say(self._amendments.apply(request))
            case action if action in ACTIONS:
                self.amend(request)
            case action:
                raise InputError(f"{action!r} is not something that the runner can do.")

    def _notice_clock_step(self) -> None:
        step_s = time.time() - time.monotonic() - self._clock_offset_s
        if abs(step_s) > _CLOCK_STEP_S:
            self._clock_offset_s += step_s
            text = f"The computer's clock jumped by {step_s:+.0f} s. The test goes on, with its own timing."
            self.log(events.ClockStepped(step_s), text)


def minutes_and_seconds(seconds: float) -> str:
    minutes, seconds = divmod(math.ceil(max(seconds, 0)), 60)
    return f"{minutes}:{seconds:02d}"
