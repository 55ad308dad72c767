"""What every driver shares, and what the message-based ones add: starting afresh after a failure."""

import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar, Self

from .transport import HARDWARE, FlowControl, Link, SerialLine, Timing


class Driver(ABC):
    """A context manager that holds an instrument. Every failure of the instrument is an InstrumentError."""

    # Once it has been opened: what it says of itself, and what the operator should know about it.
    identity = ""
    warnings: Sequence[str] = ()

    @property
    def is_simulated(self) -> bool:
        """Simulated data never joins a real run."""
        return False

    @abstractmethod
    def __enter__(self) -> Self: ...

    @abstractmethod
    def __exit__(self, *_: object) -> None: ...


class Instrument(Driver):
    """A driver that exchanges messages with a VISA `resource`, such as GPIB0::17::INSTR.

    `prologix` is the address of the adapter that the instrument is behind, such as 192.168.1.50 or COM3.
    `transcript` is a file to which all traffic is appended. `timing` sets the deadlines. `baud_rate` and
    `flow_control` apply to an RS-232 resource, and must be as set at its front panel.
    """

    model: ClassVar[str]
    terminator: ClassVar[bytes] = b"\n"
    factory_flow_control: ClassVar[FlowControl] = "none"
    # Device clear empties the output queue, where a late reply may be waiting, but also stops any work.
    clears_on_connecting: ClassVar[bool] = True

    def __init__(
        self,
        resource: str,
        *,
        prologix: str | None = None,
        transcript: str | os.PathLike[str] | None = None,
        timing: Timing = HARDWARE,
        baud_rate: int = 9600,
        flow_control: FlowControl | None = None,
    ) -> None:
        serial_line = SerialLine(baud_rate, flow_control or self.factory_flow_control)
        self.link = Link(self.model, resource, self.terminator, prologix, serial_line, transcript, timing)
        self._identified_on: object = None

    @property
    def is_simulated(self) -> bool:
        has_serial_number = self.identity.count(",") >= 3
        if has_serial_number:
            return "SIMULATED" in self.identity
        # A 4192A has no identity to say so in, and no real one lives on this computer's own address.
        return bool(re.search(r"127\.0\.0\.1|localhost", self.link.address))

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
        with self.link.lock:
            try:
                if not self.link.is_open:
                    self.link.open(self.clears_on_connecting)
                # Another driver that shares the link may have connected it.
                if self._identified_on is not self.link.connection:
                    self._identified_on = self.link.connection
                    self.identity = self.identify()
                yield
            except BaseException:
                self.link.close()
                raise

    def settle(self, duration_s: float) -> None:
        """Waits `duration_s`, or as much less as the timing's pace allows a simulator."""
        if self.link.timing.pace:
            time.sleep(self.link.timing.pace * duration_s)
