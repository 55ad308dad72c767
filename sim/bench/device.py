"""An instrument as the bus sees it: messages in, replies out, and faults in between."""

import time
from abc import ABC, abstractmethod
from collections.abc import Collection

import numpy as np

from .faults import REPLY_FAULTS, corrupt
from .wiring import Wiring


class Device(ABC):
    gpib_address = 17

    def __init__(
        self, wiring: Wiring, quirks: Collection[str], realtime: bool, rng: np.random.Generator
    ) -> None:
        self.wiring, self.quirks, self.rng = wiring, quirks, rng
        self._realtime = realtime
        self.output = bytearray()
        self.reply_at_s = 0.0
        self._late_reply = b""
        self._messages = 0
        self._pending_faults: list[tuple[int, str]] = []
        self.power_on()

    @property
    def uses_eoi(self) -> bool:
        return True

    @abstractmethod
    def power_on(self) -> None: ...

    @abstractmethod
    def press_keys(self) -> None:
        """Changes something at the front panel."""

    @abstractmethod
    def execute(self, message: str) -> bytes:
        """Returns the reply with its terminator, or nothing."""

    def finish_time_s(self, duration_s: float) -> float:
        return time.monotonic() + duration_s * self._realtime

    def schedule(self, fault: str, after_messages: int) -> None:
        self._pending_faults.append((self._messages + after_messages, fault))

    def clear(self) -> None:
        """GPIB device clear."""
        self.discard_replies()

    def discard_replies(self) -> None:
        self.output.clear()
        self._late_reply, self.reply_at_s = b"", 0.0

    def receive(self, message: bytes) -> str | None:
        """Queues the reply. Returns the fault that struck, if the transport has to act on it."""
        with self.wiring.lock:
            self._messages += 1
            # A late reply turns up at the worst moment: when the host waits for its next one.
            self.output += self._late_reply
            self._late_reply = b""
            fault = self._due_fault(on_reply=False)
            if fault == "power_cycle":
                self.clear()
                self.power_on()
            if fault in ("power_cycle", "dropped_connection"):
                return fault
            if fault == "front_panel":
                self.press_keys()
            if reply := self.execute(message.decode("latin-1")):
                fault = self._due_fault(on_reply=True)
                if fault == "late_reply":
                    self._late_reply = reply
                else:
                    self.output += corrupt(reply, fault, self.rng)
            return None

    def take_output(self, count: int | None = None) -> bytes:
        with self.wiring.lock:
            taken = bytes(self.output[:count])
            del self.output[:count]
            return taken

    def _due_fault(self, on_reply: bool) -> str | None:
        for pending in self._pending_faults:
            after, fault = pending
            if self._messages > after and (fault in REPLY_FAULTS) == on_reply:
                self._pending_faults.remove(pending)
                self.wiring.struck.append(fault)
                return fault
        return None
