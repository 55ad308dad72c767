"""Messages to one instrument: deadlines, framing, the transcript, and errors that say what to do."""

import math
import os
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..errors import InstrumentError
from .port import Port, SerialLine

CHECK_CONNECTION = "Check that it is switched on and connected, and that no other program is using it"
CHECK_INTERFERENCE = "Nobody should touch its front panel during a test; if this recurs, check the cable"
_GENERAL_ADVICE = (CHECK_CONNECTION, CHECK_INTERFERENCE)
# The instruments behind one adapter share its connection, so they take turns.
_ADAPTER_LOCKS: defaultdict[str, "threading.RLock"] = defaultdict(threading.RLock)


@dataclass(frozen=True)
class Timing:
    """How long a driver waits.

    `reply_s` is allowed for any reply. `pace` multiplies everything that takes time on real hardware:
    measuring, and the settling of relays and settings. Only a simulator may have less than 1.
    """

    reply_s: float = 10.0
    pace: float = 1.0


HARDWARE = Timing()
INSTANT = Timing(reply_s=2.0, pace=0.0)


class Link:
    """Messages to the `model` at a `resource`, each ended by `terminator`.

    `serial_line` applies to RS-232. `prologix`, `transcript` and `timing` are as for `Instrument`.
    """

    def __init__(
        self,
        model: str,
        resource: str,
        terminator: bytes,
        prologix: str | None,
        serial_line: SerialLine,
        transcript: str | os.PathLike[str] | None,
        timing: Timing,
    ) -> None:
        self.timing = timing
        self._model, self._resource, self._terminator, self._prologix = model, resource, terminator, prologix
        self._serial_line = serial_line
        self._transcript = None if transcript is None else Path(transcript)
        self._port: Port | None = None
        self._last_message = ""
        # Held for a whole exchange: a meter is read from another thread than the switch and the analyzer.
        self.lock = _ADAPTER_LOCKS[prologix.upper()] if prologix else threading.RLock()
        # Another object after each `open`.
        self.connection = object()
        self._record("#", resource)

    @property
    def is_open(self) -> bool:
        return self._port is not None

    @property
    def address(self) -> str:
        through = f" through the Prologix adapter at {self._prologix}" if self._prologix else ""
        return f"{self._resource}{through}"

    def open(self, clear: bool = True) -> None:
        try:
            self._port, self.connection = self._new_port(), object()
            if clear:
                self._port.clear()
        except OSError as error:
            self.close()
            cause = "no answer" if isinstance(error, TimeoutError) else error
            raise self.error(f"could not connect: {cause}", CHECK_CONNECTION) from error

    def close(self) -> None:
        """The only cure for a timeout: on an open connection a late reply would answer the next query."""
        with self.lock:
            port, self._port = self._port, None
            if port:
                port.close()

    def error(self, cause: str, advice: str = CHECK_INTERFERENCE) -> InstrumentError:
        self._record("!", cause)
        if self._resource.upper().startswith(("ASRL", "COM")) and advice in _GENERAL_ADVICE:
            line = self._serial_line
            advice += (
                f". It must be set to {line.baud_rate} baud, 8 bits, no parity and flow control "
                f"{line.flow_control}; or give the plan its baud_rate and flow_control"
            )
        return InstrumentError(f"{self._model} at {self.address}: {cause}. {advice}.")

    def unexpected(self, reply: str | bytes) -> InstrumentError:
        return self.error(f"unexpected reply {reply[:60]!a} to {self._last_message!r}")

    def write(self, message: str) -> None:
        self._last_message = message
        self._record(">", message)
        self._use(self._open_port().write, message.encode("ascii"))

    def read_line(self, busy_s: float = 0) -> str:
        """`busy_s` is how long the hardware is expected to work before it replies."""
        line = self._read(self._open_port().read_line, self.timing.reply_s + 2 * self.timing.pace * busy_s)
        if not line.endswith(b"\n"):
            raise self.unexpected(line)
        return line.decode("latin-1").strip()

    def query(self, message: str, busy_s: float = 0) -> str:
        self.write(message)
        return self.read_line(busy_s)

    def query_twice(self, message: str) -> str:
        """For a reply that nothing else can vouch for: the bus has no checksum."""
        reply = self.query(message)
        if reply != self.query(message):
            raise self.error(f"two replies to {message!r} differ")
        return reply

    def query_number(self, message: str, busy_s: float = 0) -> float:
        reply = self.query(message, busy_s)
        try:
            if math.isfinite(number := float(reply)):
                return number
        except ValueError:
            pass
        raise self.unexpected(reply)

    def query_block(self, message: str, size_bytes: int) -> bytes:
        """The payload of an IEEE 488.2 definite-length block, which must have exactly this size."""
        self.write(message)
        read, timeout_s = self._open_port().read_bytes, self.timing.reply_s
        header = self._read(read, 2, timeout_s)
        if header[:1] != b"#" or header[1] not in b"123456789":
            raise self.unexpected(header)
        size = self._read(read, int(header[1:]), timeout_s)
        if not size.isdigit():
            raise self.unexpected(header + size)
        if int(size) != size_bytes:
            raise self.error(f"the reply to {message!r} announces {int(size)} bytes instead of {size_bytes}")
        payload = self._read(read, size_bytes + 1, timeout_s)
        if not payload.endswith(b"\n"):
            raise self.error(f"the reply to {message!r} does not end where it should")
        return payload[:-1]

    def _new_port(self) -> Port:
        # Imported here: checking a plan needs the drivers' limits, but no transport.
        if self._prologix:
            from .prologix import PrologixPort

            return PrologixPort(self._prologix, self._resource, self._terminator, self.timing.reply_s)
        from .visa import VisaPort

        return VisaPort(self._resource, self._terminator, self._serial_line, self.timing.reply_s)

    def _open_port(self) -> Port:
        if self._port is None:
            raise self.error("not connected", "Talk to it inside the driver's `session()`")
        return self._port

    def _read(self, read: Callable[..., bytes], *arguments: Any) -> bytes:
        received = self._use(read, *arguments)
        self._record("<", received)
        return received

    def _use(self, call: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return call(*arguments)
        except TimeoutError as error:
            raise self.error(
                f"no complete reply to {self._last_message!r} in time", CHECK_CONNECTION
            ) from error
        except OSError as error:
            raise self.error(f"the connection failed: {error}", CHECK_CONNECTION) from error

    def _record(self, direction: str, content: str | bytes) -> None:
        if self._transcript is None:
            return
        # Opened for each line, so that two instruments can share a file and a crash loses nothing.
        try:
            with self._transcript.open("a", encoding="ascii") as file:
                file.write(
                    f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}Z {self._model} {direction} {content!a}\n"
                )
        except OSError as error:
            # A broken transcript is reported once. It must not then stand in the way of opening the relays.
            self._transcript = None
            raise InstrumentError(f"Cannot write the transcript: {error}. Choose another file.") from error
