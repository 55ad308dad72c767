"""Any VISA resource, through a vendor's library or pyvisa-py."""

import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import pyvisa
from pyvisa.constants import ControlFlow, ResourceAttribute, StatusCode
from pyvisa.resources import MessageBasedResource, SerialInstrument, TCPIPSocket

from .port import MAX_LINE_BYTES, SerialLine

_INSTALL_ADVICE = (
    "Install NI-VISA (with NI-488.2 for a GPIB card) or the Keysight IO Libraries Suite, of the same bitness "
    "as Python. Without those, `pip install gpib-ctypes` drives a GPIB card and `pip install pyusb "
    "libusb-package` a USB instrument; LAN instruments and Prologix adapters need nothing more"
)
_Result = TypeVar("_Result")


class _WatchedSocket(socket.socket):
    """pyvisa-py takes a closed connection for silence, and spins on it until the timeout."""

    def recv(self, bufsize: int, flags: int = 0, /) -> bytes:
        received = super().recv(bufsize, flags)
        if not received:
            raise ConnectionResetError("the instrument closed the connection")
        return received


def _as_os_error(call: Callable[..., _Result], *arguments: Any, **options: Any) -> _Result:
    try:
        return call(*arguments, **options)
    except OSError:
        raise
    except Exception as error:
        # pyvisa-py raises bare Exception, and each of its transports has its own kinds.
        timed_out = isinstance(error, pyvisa.VisaIOError) and error.error_code == StatusCode.error_timeout
        raise (TimeoutError if timed_out else OSError)(str(error)) from error


def _open(resource: str, timeout_s: float) -> MessageBasedResource:
    try:
        # The manager is shared by the whole process, so it is never closed.
        manager = pyvisa.ResourceManager()
    except (OSError, ValueError) as error:
        raise OSError(f"no VISA library could be loaded. {_INSTALL_ADVICE}") from error
    try:
        return cast(
            MessageBasedResource, manager.open_resource(resource, open_timeout=round(1000 * timeout_s))
        )
    except pyvisa.VisaIOError as error:
        if error.error_code == StatusCode.error_invalid_resource_name:
            raise OSError(
                "not a VISA address. Write it like GPIB0::17::INSTR or TCPIP0::192.168.1.5::5025::SOCKET"
            ) from error
        raise
    except ValueError as error:
        if "device found" in str(error):
            raise OSError("no USB device has that address") from error
        raise OSError(
            f"the VISA library in use cannot open this kind of address. {_INSTALL_ADVICE}"
        ) from error


class VisaPort:
    def __init__(self, resource: str, terminator: bytes, serial_line: SerialLine, timeout_s: float) -> None:
        self._terminator = terminator
        self._timeout_s = None
        self._resource = _as_os_error(_open, resource, timeout_s)
        try:
            _as_os_error(self._prepare, serial_line, timeout_s)
        except BaseException:
            self.close()
            raise

    def clear(self) -> None:
        if not isinstance(self._resource, TCPIPSocket | SerialInstrument):
            _as_os_error(self._clear_if_able)

    def write(self, message: bytes) -> None:
        _as_os_error(self._resource.write_raw, message + self._terminator)

    def read_line(self, timeout_s: float) -> bytes:
        return _as_os_error(self._read_to_line_end, timeout_s)

    def read_bytes(self, count: int, timeout_s: float) -> bytes:
        return _as_os_error(self._read_through_line_ends, count, timeout_s)

    def close(self) -> None:
        with suppress(OSError):
            _as_os_error(self._resource.close)

    def _prepare(self, serial_line: SerialLine, timeout_s: float) -> None:
        self._resource.read_termination = "\n"
        self._set_timeout(timeout_s)
        if isinstance(self._resource, TCPIPSocket):
            self._mend_socket()
        elif isinstance(self._resource, SerialInstrument):
            self._resource.baud_rate = serial_line.baud_rate
            self._resource.flow_control = ControlFlow[serial_line.flow_control.replace("-", "_")]

    def _clear_if_able(self) -> None:
        try:
            self._resource.clear()
        except pyvisa.VisaIOError as error:
            # pyvisa-py has none for USB. Identifying the instrument skips a late reply anyway.
            if error.error_code != StatusCode.error_nonsupported_operation:
                raise

    def _mend_socket(self) -> None:
        # Only pyvisa-py has sessions. Its NODELAY attribute is broken, and without that a write followed by
        # a query costs 42 ms.
        if sessions := getattr(self._resource.visalib, "sessions", None):
            session = sessions[self._resource.session]
            session.interface = _WatchedSocket(socket.AF_INET, fileno=session.interface.detach())
            session.interface.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _set_timeout(self, timeout_s: float) -> None:
        if timeout_s != self._timeout_s:
            self._resource.timeout = 1000 * timeout_s
            self._timeout_s = timeout_s

    def _read_to_line_end(self, timeout_s: float) -> bytes:
        """A chunk at a time, since pyvisa-py's status cannot be trusted to say whether more will come.

        Over VXI-11 it misses an end that falls on a chunk's last byte, and over USB every chunk is an end.
        """
        self._set_timeout(timeout_s)
        line, chunk_size = b"", self._resource.chunk_size
        while True:
            chunk = self._resource.read_bytes(chunk_size, break_on_termchar=True)
            line += chunk
            if line.endswith(b"\n") or len(chunk) < chunk_size or len(line) > MAX_LINE_BYTES:
                return line

    def _read_through_line_ends(self, count: int, timeout_s: float) -> bytes:
        self._set_timeout(timeout_s)
        self._resource.set_visa_attribute(ResourceAttribute.termchar_enabled, False)
        received = self._resource.read_bytes(count)
        self._resource.set_visa_attribute(ResourceAttribute.termchar_enabled, True)
        return received
