"""What every message-based driver shares: connecting, and starting afresh after a failure."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar, Self

from .transport import HARDWARE, Link, Timing


class Instrument(ABC):
    """A context manager over a VISA resource string.

    `prologix` is the address of the adapter that the instrument is behind, such as 192.168.1.50 or COM3.
    `transcript` is a file to which all traffic is appended. `timing` is shortened for simulators only.
    """

    model: ClassVar[str]
    terminator: ClassVar[bytes] = b"\n"

    def __init__(
        self,
        resource: str,
        *,
        prologix: str | None = None,
        transcript: str | os.PathLike[str] | None = None,
        timing: Timing = HARDWARE,
    ) -> None:
        self.link = Link(self.model, resource, self.terminator, prologix, transcript, timing)
        self.identity = ""

    def __enter__(self) -> Self:
        with self.session():
            return self

    def __exit__(self, *_: object) -> None:
        self.link.close()

    @abstractmethod
    def identify(self) -> str:
        """Proves that the right instrument is on the newly opened link, and returns its identity."""

    @contextmanager
    def session(self) -> Iterator[None]:
        """Connects if need be. Any failure, or Ctrl-C, drops the connection and what is pending on it."""
        try:
            if not self.link.is_open:
                self.link.open()
                self.identity = self.identify()
            yield
        except BaseException:
            self.link.close()
            raise

    def settle(self, duration_s: float) -> None:
        if self.link.timing.pace:
            time.sleep(self.link.timing.pace * duration_s)
