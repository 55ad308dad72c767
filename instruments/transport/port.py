"""What a link needs from a transport."""

from dataclasses import dataclass
from typing import Literal, Protocol, get_args

# The longest honest line is an E4990A trace of 64 kB.
MAX_LINE_BYTES = 200_000
FlowControl = Literal["none", "xon-xoff", "rts-cts", "dtr-dsr"]


@dataclass(frozen=True)
class SerialLine:
    """RS-232 with 8 data bits, no parity and one stop bit."""

    baud_rate: int
    flow_control: FlowControl

    def __post_init__(self) -> None:
        if self.flow_control not in get_args(FlowControl):
            choices = ", ".join(get_args(FlowControl))
            raise ValueError(f"flow control is one of {choices}, not {self.flow_control!r}")


class Port(Protocol):
    """An open connection to one instrument. Silence raises TimeoutError, any other failure OSError."""

    def clear(self) -> None:
        """Device clear, where the transport has one."""
        ...

    def write(self, message: bytes) -> None: ...

    def read_line(self, timeout_s: float) -> bytes:
        """Up to and including the next LF."""
        ...

    def read_bytes(self, count: int, timeout_s: float) -> bytes:
        """Exactly `count` bytes, LF or not."""
        ...

    def close(self) -> None: ...
