"""The operator's loop at a terminal."""

import contextlib
import queue
import shutil
import sys
import threading
from collections.abc import Callable, Iterable

from ..acquisition import ACTIONS, Choice, InputError, Prompt, Request, Run, Status
from ..acquisition.plans import spoken_duration
from ..acquisition.running import Advice, Attendant
from .commentary import Commentary

# A stray Enter must never vouch for the state of the specimen.
_NEEDS_A_WORD = ("load", "resume", "baseline", "finish")


class Terminal(Attendant):
    """Prints what happens and turns typed lines into requests. Measuring never waits for typing."""

    def __init__(self, has_window: bool, lines: Iterable[bytes] | None = None) -> None:
        self._has_window = has_window
        self._source = lines
        self._is_typed = lines is None and sys.stdin is not None and sys.stdin.isatty()
        self._is_screen = sys.stdout is not None and sys.stdout.isatty()
        self._lines: queue.SimpleQueue[str | None] | None = None
        self._has_ended = False
        self._printing = threading.Lock()
        self._status_width = 0
        self._prompt: Prompt | None = None
        self._menu: tuple[Choice, ...] = ()
        self._filling: tuple[Choice, dict[str, str], str | None] | None = None
        self.commentary: Commentary | None = None
        self.stop_wanted = False
        # Called once the run exists on disk.
        self.on_start: Callable[[], object] | None = None

    def say(self, text: str) -> None:
        self._write(f"{text}\n")

    def saved(self, step: str, sensor: str | None, repeat: int) -> None:
        if not self._is_screen:
            self.say(
                f"saved step={step} sensor={sensor} repeat={repeat}"
                if sensor
                else f"recorded step={step} repeat={repeat}"
            )
        if self.commentary and sensor:
            self.commentary.wake()

    def call(self) -> None:
        if self._is_screen:
            self._write("\a")

    def advise(self, run: Run, step: str, is_baseline: bool) -> Advice | None:
        return self.commentary.advise(step, is_baseline) if self.commentary else None

    def can_answer(self) -> bool:
        return self._has_window or not self._has_ended

    def show(self, status: Status) -> None:
        if self.on_start:
            self.on_start()
            self.on_start = None
        if status.prompt != self._prompt:
            self._prompt, self._filling, self._menu = status.prompt, None, ()
            if status.prompt:
                self._offer(status.prompt.text, status.prompt.choices, 'Type a number, or "more"')
        if self._is_screen and status.step and not (self._menu or self._filling or status.prompt):
            line = (
                f"{status.step} {status.step_done}/{status.step_total} | {status.activity} | left: step "
                f"{spoken_duration(status.step_left_s or 0)}, test {spoken_duration(status.test_left_s or 0)}"
            )
            line += " | Enter: menu" if self._lines else ""
            self._write(line[: shutil.get_terminal_size().columns - 1], is_status=True)

    def requests(self) -> list[Request]:
        if self.stop_wanted:
            self.stop_wanted = False
            return [Request("stop")]
        # Piped answers wait for their questions.
        while not self._has_ended and (self._prompt or (self._is_typed and self._lines)):
            try:
                line = self._listen().get_nowait()
            except queue.Empty:
                break
            if line is None:
                self._has_ended = True
            elif request := self._take(line):
                return [request]
        return []

    def _listen(self) -> "queue.SimpleQueue[str | None]":
        # Not before the first question, because reading the terminal would suspend a background job.
        if self._lines is None:
            self._lines = queue.SimpleQueue()
            threading.Thread(target=self._read, args=(self._lines,), daemon=True).start()
        return self._lines

    def _read(self, lines: "queue.SimpleQueue[str | None]") -> None:
        with contextlib.suppress(OSError):
            # Unbuffered, so that this thread holds no lock when Python exits.
            for line in open(0, "rb", buffering=0, closefd=False) if self._source is None else self._source:  # noqa: SIM115
                lines.put(line.decode("utf-8", "replace").strip())
        lines.put(None)

    def _take(self, line: str) -> Request | None:
        if self._filling is None:
            choice = self._choose(line.lower())
            if choice is None:
                return None
            is_answer = self._prompt and choice in self._prompt.choices
            self._menu, self._filling = (
                (),
                (choice, {}, self._prompt.id if self._prompt and is_answer else None),
            )
        else:
            choice, values, _ = self._filling
            field = choice.fields[len(values)]
            try:
                Choice(choice.key, choice.label, (field,)).parse({field.key: line})
                values[field.key] = line
            except InputError as error:
                self.say(str(error))
        choice, values, prompt_id = self._filling
        if len(values) < len(choice.fields):
            self._invite(f"  {choice.fields[len(values)].label}")
            return None
        self._filling = None
        return Request(choice.key, values, prompt_id)

    def _choose(self, word: str) -> Choice | None:
        prompt = self._prompt
        offered = self._menu or (prompt.choices if prompt else ())
        by_word = (
            ACTIONS
            | {choice.key: choice for choice in offered}
            | {str(n): c for n, c in enumerate(offered, 1)}
        )
        if prompt and offered == prompt.choices:
            by_word |= dict.fromkeys(
                ["y", "yes"] if prompt.kind in _NEEDS_A_WORD else ["y", "yes", ""], prompt.choices[0]
            )
        if word in by_word:
            return by_word[word]
        if word == "more" or not (prompt or self._menu):
            self._offer("At any time:", tuple(ACTIONS.values()), "Type a number, or Enter to go back")
        elif prompt:
            self._offer(prompt.text, prompt.choices, 'Type a number, or "more"')
        else:
            self._menu = ()
        return None

    def _offer(self, heading: str, choices: tuple[Choice, ...], how: str) -> None:
        self._menu = choices
        listed = "".join(f"  {number:2}  {choice.label}\n" for number, choice in enumerate(choices, 1))
        self._invite(f"\n{heading}\n{listed}{how}")

    def _invite(self, text: str) -> None:
        # Where no echo of the answer ends the line, the next "saved" must still start one.
        self._write(f"{text}: " if self._is_typed and self._is_screen else f"{text}:\n")

    def _write(self, text: str, is_status: bool = False) -> None:
        # A closed pipe or terminal must not end the test.
        with self._printing, contextlib.suppress(OSError):
            erase = f"\r{' ' * self._status_width}\r" if self._status_width else ""
            self._status_width = len(text) if is_status else 0
            print(erase + text, end="", flush=True)
