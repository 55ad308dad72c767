"""The process that sends. No server can hold up the runner through it, and it outlives the runner.

It reads lines of JSON, and prints the operator's warnings as such. `dispatch.py` is its other end.
"""

import contextlib
import json
import os
import sys
import threading
import time
from functools import partial

from ...acquisition.errors import InputError
from ...acquisition.settings import settings_folder
from .delivery import Delivery, Receipts
from .message import Message, RunLabel
from .sending import send, service_at
from .settings import MessageSettings, address_label, load_settings

# How long it goes on trying after the runner has ended.
_LINGER_S = 3600
_LOOK_EVERY_S, _SOON_S = 1.0, 0.1
_RUNNER_DIED = (
    "The runner has ended unasked, so nothing is being measured. Nothing saved is lost, "
    "and the same command continues the run."
)


class Courier:
    """Each address has a thread, so that one that hangs delays no other."""

    def __init__(self, run: RunLabel) -> None:
        self._run = run
        # Replaced whole, since other threads read it.
        self._posted_s: dict[Message, float] = {}
        self._settings = MessageSettings()
        self._threads: dict[str, threading.Thread] = {}
        self._has_ended = False
        self._news = threading.Condition()

    def serve(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        until_s = None
        while until_s is None or (time.monotonic() < until_s and self._is_busy):
            has_ended = self._has_ended
            self._follow_settings(may_start=until_s is None)
            if has_ended:
                until_s = until_s or time.monotonic() + _LINGER_S
                time.sleep(_SOON_S)
            else:
                with self._news:
                    self._news.wait_for(lambda: self._has_ended, _LOOK_EVERY_S)

    @property
    def _is_busy(self) -> bool:
        return any(self._threads[address].is_alive() for address in self._settings.addresses)

    def _listen(self) -> None:
        for line in sys.stdin:
            if not line.endswith("\n"):
                continue
            if (messages := json.loads(line)) is None:
                return self._post([], is_last=True)
            self._post([Message(**fields) for fields in messages])
        # The runner has gone without saying so.
        return self._post([Message(f"died {time.time()}", "Fault", _RUNNER_DIED, True)], is_last=True)

    def _post(self, messages: list[Message], is_last: bool = False) -> None:
        with self._news:
            self._posted_s = self._posted_s | dict.fromkeys(messages, time.time())
            self._has_ended = is_last
            self._news.notify_all()

    def _follow_settings(self, may_start: bool) -> None:
        # The runner warns of settings that cannot be read, and until they can the last ones hold.
        with contextlib.suppress(InputError):
            settings = load_settings()
            self._settings = MessageSettings() if self._run.simulated and not settings.simulated else settings
        for address in self._settings.addresses:
            if address not in self._threads or (may_start and not self._threads[address].is_alive()):
                self._threads[address] = threading.Thread(target=self._deliver, args=(address,), daemon=True)
                self._threads[address].start()

    def _deliver(self, address: str) -> None:
        receipts = Receipts(self._run.run_id, address)
        delivery = Delivery(self._run, receipts, partial(send, address), partial(self._warn, address))
        has_ended = False
        while address in self._settings.addresses:
            if self._has_ended and not has_ended:
                has_ended = True
                delivery.hurry()
            posted_s = self._posted_s
            is_done = delivery.work(posted_s, time.monotonic(), is_last_chance=has_ended)
            if is_done and has_ended:
                return
            with self._news:
                if posted_s is self._posted_s:
                    self._news.wait(_LOOK_EVERY_S if is_done else _SOON_S)

    def _warn(self, address: str, text: str) -> None:
        addresses = self._settings.addresses
        if address in addresses:
            _answer(f"Messages, {address_label(addresses.index(address) + 1, address)}: {text}")


def _answer(text: str | None) -> None:
    # Nobody listens once the runner has ended.
    with contextlib.suppress(OSError):
        os.write(1, f"{json.dumps(text)}\n".encode())


def main() -> None:
    # Only `_answer` reaches the operator.
    sys.stdout = sys.stderr
    match json.loads(sys.stdin.readline()):
        case {"check": address}:
            try:
                service_at(address)
                _answer(None)
            except InputError as error:
                _answer(str(error))
        case {"test": address}:
            _answer(send(address, "Loadstep: Test message", "Messages from Loadstep will reach you here."))
        case {"run": run}:
            # On Windows a working folder cannot be moved while a process is in it.
            os.environ["LOADSTEP_SETTINGS"] = str(settings_folder().resolve())
            os.chdir(os.sep)
            Courier(RunLabel(**run)).serve()
    # Apprise would wait at exit for a send that hangs.
    os._exit(0)


if __name__ == "__main__":
    main()
