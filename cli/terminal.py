"""The operator's loop at a terminal."""

import contextlib
import os
import queue
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator

import typer

from ..acquisition import ACTIONS, Choice, InputError, Prompt, Request, Status
from ..acquisition.events import StatusChanged
from ..acquisition.plans import spoken_time_left
from ..acquisition.running import Advice, Attendant, Ranking
from .commentary import Commentary
from .console_closing import interrupt_when_closed
from .printer import Printer

# A stray Enter must never vouch for the specimen or the leads.
_ENTER_WILL_DO = ("start", "hammer", "fault")
_YES, _NO = ("y", "yes"), ("n", "no")


class Terminal(Attendant):
    """Prints what happens and turns typed lines into requests. Measuring waits for neither."""

    def __init__(self, has_window: bool, lines: Iterable[bytes] | None = None) -> None:
        self._has_window = has_window
        self._source = lines
        self._is_typed = lines is None and sys.stdin is not None and sys.stdin.isatty()
        self._is_screen = sys.stdout is not None and sys.stdout.isatty()
        self._lines: queue.SimpleQueue[str | None] | None = None
        self._has_ended = self._stop_wanted = self._is_interrupted = False
        self._printer = Printer()
        # A line answers only a question that is on the screen, and a new one waits for an open menu or form.
        self._waiting: Prompt | None = None
        self._shown: Prompt | None = None
        self._is_menu_open = False
        self._form: tuple[Choice, dict[str, str], Prompt | None] | None = None
        # The last request from here, and the runner's question about it while that is open.
        self._sent: Request | None = None
        self._question = ""
        self.commentary: Commentary | None = None
        # Called once the run exists on disk.
        self.on_start: Callable[[], object] | None = None

    @contextlib.contextmanager
    def attending(self) -> Iterator[None]:
        """Within this, the first Ctrl-C stops the run at the next safe point, and the second at once."""
        received: list[int] = []

        def stop(number: int, _frame: object) -> None:
            if received:
                raise KeyboardInterrupt
            received.append(number)
            self._stop_wanted = self._is_interrupted = True

        numbers = [
            getattr(signal, name) for name in ("SIGTERM", "SIGBREAK", "SIGHUP") if hasattr(signal, name)
        ]
        # Under nohup a hang-up stays ignored.
        numbers = [
            signal.SIGINT,
            *(number for number in numbers if signal.getsignal(number) != signal.SIG_IGN),
        ]
        before = {number: signal.signal(number, stop) for number in numbers}
        try:
            with interrupt_when_closed(lambda: received.append(signal.SIGTERM)):
                yield
            if self.commentary:
                self.commentary.finish(with_finding=not received)
        except KeyboardInterrupt:
            self.say("Stopped at once. Nothing saved is lost, and the same command continues the run.")
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
            self._printer.flush()
        if received:
            raise typer.Exit(128 + received[0])

    def say(self, text: str) -> None:
        self._printer.write(f"{text}\n")

    def saved(self, step: str, sensor: str | None, repeat: int) -> None:
        if not self._is_screen:
            self.say(
                f"saved step={step} sensor={sensor} repeat={repeat}"
                if sensor
                else f"recorded step={step} repeat={repeat}"
            )
        if self.commentary:
            self.commentary.saved(step, sensor, repeat)

    def status_changes(self, wait: bool) -> list[tuple[StatusChanged, str]]:
        # Whoever pressed Ctrl-C does not want to wait.
        return self.commentary.status_changes(wait and not self._is_interrupted) if self.commentary else []

    def recap(self) -> None:
        if self.commentary:
            self.commentary.recap()

    def call(self) -> None:
        if self._is_screen:
            self._printer.write("\a")

    def advise(self, step: str, is_baseline: bool) -> Advice | None:
        return self.commentary.advise(step, is_baseline) if self.commentary else None

    def rank(self, step: str) -> Ranking | None:
        return self.commentary.rank(step) if self.commentary else None

    def can_answer(self) -> bool:
        return self._has_window or not self._has_ended

    def show(self, status: Status) -> None:
        if self.commentary:
            self.commentary.start()
        if self.on_start:
            self.on_start()
            self.on_start = None
        reply = self._sent and status.reply_to(self._sent)
        if reply and reply.outcome == "question" and not self._question:
            self._question = reply.text
            self._invite(f"\n{reply.text}\nType yes or no")
        if status.prompt != self._waiting:
            self._waiting, self._shown = status.prompt, None
            if self._form and self._form[2]:
                self._form = None
                self.say("\nThat question is no longer open.")
            if status.prompt and self._is_busy:
                self._invite("\nA question is waiting. Finish this first, or type cancel")
        if self._is_screen and status.step and not (self._is_busy or status.prompt):
            parts = [
                status.caution and "Do not load",
                f"{status.step} {status.step_done}/{status.step_total}",
                status.activity + ": type resume" * (status.state == "paused"),
                f"left: step {spoken_time_left(status.step_left_s or 0)}, "
                f"test {spoken_time_left(status.test_left_s or 0)}",
                "Enter: menu" * bool(self._lines),
            ]
            line = " | ".join(filter(None, parts))
            self._printer.show_status(line[: shutil.get_terminal_size().columns - 1])

    @property
    def _is_busy(self) -> bool:
        return self._is_menu_open or self._form is not None or bool(self._question)

    def requests(self) -> list[Request]:
        if self._stop_wanted:
            self._stop_wanted = False
            self.say("")
            return [Request("stop")]
        # Piped answers wait for their questions.
        while not self._has_ended and (self._shown or self._question or (self._is_typed and _is_in_front())):
            try:
                line = self._listen().get_nowait()
            except queue.Empty:
                break
            if line is None:
                self._has_ended = True
            elif request := self._confirm(line) if self._question else self._take(line):
                self._sent = request
                return [request]
        if self._waiting and not (self._shown or self._is_busy):
            self._shown = self._waiting
            self._offer(self._shown.text, self._shown.choices, 'Type a number, or "more"')
        return []

    def _listen(self) -> "queue.SimpleQueue[str | None]":
        if self._lines is None:
            self._lines = queue.SimpleQueue()
            threading.Thread(target=self._read, args=(self._lines,), daemon=True).start()
        return self._lines

    def _read(self, lines: "queue.SimpleQueue[str | None]") -> None:
        # Unbuffered, so that this thread holds no lock when Python exits.
        with contextlib.suppress(OSError), open(0, "rb", buffering=0, closefd=False) as keyboard:
            for line in keyboard if self._source is None else self._source:
                lines.put(line.decode("utf-8", "replace").strip())
        lines.put(None)

    def _confirm(self, line: str) -> Request | None:
        word, request, question = line.lower(), self._sent, self._question
        if word not in (*_YES, *_NO, "cancel"):
            return self._invite("Type yes or no")
        self._sent, self._question = None, ""
        if request and word in _YES:
            return request.confirming(question)
        return self.say("Nothing was done.")

    def _take(self, line: str) -> Request | None:
        if line.lower() == "cancel":
            self._form, self._is_menu_open, self._shown = None, False, None
        elif self._form:
            choice, values, _ = self._form
            field = choice.fields[len(values)]
            line = "" if line == "-" and field.typed else line or field.typed
            try:
                Choice(choice.key, choice.label, (field,)).parse({field.key: line})
                values[field.key] = line
            except InputError as error:
                self.say(str(error))
        elif choice := self._choose(line.lower()):
            self._form = (choice, {}, self._shown if self._shown and choice in self._shown.choices else None)
        if self._form is None:
            return None
        choice, values, prompt = self._form
        if len(values) < len(choice.fields):
            field = choice.fields[len(values)]
            kept = f" [Enter keeps {field.typed}; - empties it]" if field.typed else ""
            return self._invite(f"  {field.label}{kept}{'' if values else ', or cancel'}")
        # If the question stays open, it is shown again.
        self._form = self._shown = None
        return Request(choice.key, values, prompt.id if prompt else None)

    def _choose(self, word: str) -> Choice | None:
        was_menu, self._is_menu_open = self._is_menu_open, False
        prompt = None if was_menu else self._shown
        offered = tuple(ACTIONS.values()) if was_menu else prompt.choices if prompt else ()
        by_word = ACTIONS | {c.key: c for c in offered} | {str(n): c for n, c in enumerate(offered, 1)}
        if prompt:
            usual = (*_YES, "") if prompt.kind in _ENTER_WILL_DO else _YES
            by_word |= dict.fromkeys(usual, prompt.choices[0])
            by_word |= dict.fromkeys(_NO, by_word["no"]) if "no" in by_word else {}
        if word in by_word:
            return by_word[word]
        if word == "more" or not (prompt or was_menu):
            self._is_menu_open = True
            self._offer("At any time:", tuple(ACTIONS.values()), "Type a number, or Enter to go back")
        else:
            self._shown = None
        return None

    def _offer(self, heading: str, choices: tuple[Choice, ...], how: str) -> None:
        listed = "".join(f"  {number:2}  {choice.label}\n" for number, choice in enumerate(choices, 1))
        self._invite(f"\n{heading}\n{listed}{how}")

    def _invite(self, text: str) -> None:
        # Where no echo of the answer ends the line, the next "saved" must still start one.
        self._printer.write(f"{text}: " if self._is_typed and self._is_screen else f"{text}:\n")


def _is_in_front() -> bool:
    """Reading the terminal would suspend a background job."""
    with contextlib.suppress(OSError):
        return sys.platform == "win32" or os.tcgetpgrp(0) == os.getpgrp()
    return False
