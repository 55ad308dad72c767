"""The caller's end of the courier. An address travels by a pipe, never on a command line."""

import contextlib
import json
import subprocess
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict

from ...acquisition.background import start_in_background
from ...acquisition.errors import InputError
from .message import Message, RunLabel
from .settings import address_label

_COURIER = f"{__package__}.courier"
# Apprise gives a service 60 s.
_LONGEST_ANSWER_S = 75


def check_address(address: str) -> None:
    """Raises InputError, which does not quote it, if the `address` cannot be used. Nothing is sent."""
    if problem := _ask({"check": address}):
        raise InputError(problem)


def send_test(addresses: Sequence[str]) -> tuple[bool, str]:
    """Sends a test message to each of the `addresses`. Returns whether all took it, and a line on each."""
    problems = [_ask({"test": address}) for address in addresses]
    lines = [
        f"Test of {address_label(number, address)}: " + (f"failed. {problem}" if problem else "sent.")
        for number, (address, problem) in enumerate(zip(addresses, problems, strict=True), 1)
    ]
    return bool(addresses) and not any(problems), "\n".join(lines) or "There is no address to test."


def _ask(question: dict[str, str]) -> str | None:
    with start_in_background(_COURIER) as process:
        try:
            answer, _ = process.communicate(json.dumps(question) + "\n", _LONGEST_ANSWER_S)
        except subprocess.TimeoutExpired:
            return f"There was no answer within {_LONGEST_ANSWER_S} s."
        finally:
            process.kill()
    return json.loads(answer) if answer else "Apprise could not be started. Install Loadstep again."


class CourierProcess:
    """Takes one run's messages. `warn` is called from a thread of its own."""

    def __init__(self, run: RunLabel, warn: Callable[[str], object]) -> None:
        self.run, self._process = run, start_in_background(_COURIER)
        self._write({"run": asdict(run)})
        self._listener = threading.Thread(target=self._listen, args=(warn,), daemon=True)
        self._listener.start()

    @property
    def is_running(self) -> bool:
        return self._listener.is_alive()

    def post(self, messages: Sequence[Message]) -> None:
        self._write(list(map(asdict, messages)))

    def release(self) -> None:
        """Says that the runner is ending in good order. The courier ends when it has delivered all."""
        self._write(None)

    def wait(self, longest_s: float) -> None:
        self._listener.join(longest_s)

    def _write(self, value: object) -> None:
        # If the courier has died, `is_running` says so.
        with contextlib.suppress(OSError, ValueError):
            print(json.dumps(value), file=self._process.stdin, flush=True)

    def _listen(self, warn: Callable[[str], object]) -> None:
        with contextlib.suppress(OSError), self._process:
            for line in self._process.stdout or ():
                warn(json.loads(line))
