"""What a link needs from a transport."""

from typing import Protocol

# The longest honest line is an E4990A trace of 64 kB.
MAX_LINE_BYTES = 200_000


class Port(Protocol):
    """An open connection to one instrument. Silence raises TimeoutError, any other failure OSError."""

    def write(self, message: bytes) -> None: ...

    def read_line(self, timeout_s: float) -> bytes:
        """Up to and including the next LF."""
        ...

    def read_bytes(self, count: int, timeout_s: float) -> bytes:
        """Exactly `count` bytes, LF or not."""
        ...

    def close(self) -> None: ...
