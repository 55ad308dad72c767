"""Prologix GPIB adapters, Ethernet and USB, spoken to directly.

pyvisa-py's support for them loses any reply slower than 50 ms, which is every measurement.
"""

import re
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakValueDictionary

import serial

from .port import MAX_LINE_BYTES

TCP_PORT = 1234
LONGEST_ADAPTER_WAIT_S = 3.0
# Reads wait in slices so that Ctrl-C works on Windows.
_SLICE_S = 0.05
_GPIB_RESOURCE = re.compile(r"GPIB\d*::([12]?\d|30)(?:::INSTR)?", re.IGNORECASE)
_SERIAL_ADDRESS = re.compile(r"COM\d+|/.+", re.IGNORECASE)
_NETWORK_ADDRESS = re.compile(r"([\w-]{1,63}(?:\.[\w-]{1,63})*)(?::(\d{1,5}))?", re.ASCII)


class _NetworkStream:
    def __init__(self, address: str, timeout_s: float) -> None:
        parts = _NETWORK_ADDRESS.fullmatch(address)
        if not parts or int(parts[2] or 0) > 65535:
            raise OSError("write the adapter's address like 192.168.1.50, COM3 or /dev/ttyUSB0")
        self._socket = socket.create_connection((parts[1], int(parts[2] or TCP_PORT)), timeout_s)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.settimeout(_SLICE_S)
        self.send, self.close = self._socket.sendall, self._socket.close

    def receive(self) -> bytes:
        try:
            received = self._socket.recv(65536)
        except TimeoutError:
            return b""
        if not received:
            raise ConnectionResetError("the adapter closed the connection")
        return received


class _SerialStream:
    def __init__(self, address: str, timeout_s: float) -> None:
        self._serial = serial.Serial(address, 115200, timeout=_SLICE_S, write_timeout=timeout_s)
        self.send, self.close = self._serial.write, self._serial.close

    def receive(self) -> bytes:
        return self._serial.read(max(1, self._serial.in_waiting))


class _Adapter:
    """An adapter takes one connection, so all the instruments on its bus share this object."""

    def __init__(self, address: str, timeout_s: float) -> None:
        self._address = address
        self._timeout_s = timeout_s
        self._wait_s = min(LONGEST_ADAPTER_WAIT_S, timeout_s / 2)
        self._stream: _NetworkStream | _SerialStream | None = None
        self._selection = b""
        self._listening_until_s = 0.0
        self.received = bytearray()

    def send(self, selection: bytes, line: bytes) -> None:
        stream = self._connected()
        stream.send((selection if selection != self._selection else b"") + line + b"\n")
        self._selection, self._listening_until_s = selection, 0.0

    def receive_until(self, is_complete: Callable[[], bool], request: bytes, timeout_s: float) -> None:
        """Asks again whenever the adapter has given up, which it does after three seconds at most."""
        stream = self._connected()
        deadline_s = time.monotonic() + timeout_s
        while not is_complete():
            if time.monotonic() > deadline_s:
                raise TimeoutError
            # Asking while it still listens would cut the reply short, or address the instrument twice for it.
            has_given_up = time.monotonic() >= self._listening_until_s
            if has_given_up:
                stream.send(request)
            received = stream.receive()
            if has_given_up or received:
                self._listening_until_s = time.monotonic() + 1.2 * self._wait_s
            self.received += received

    def read_line(self, request: bytes, timeout_s: float) -> bytes:
        self.receive_until(
            lambda: b"\n" in self.received or len(self.received) > MAX_LINE_BYTES, request, timeout_s
        )
        self._listening_until_s = 0.0
        return self.take(self.received.find(b"\n") + 1 or MAX_LINE_BYTES)

    def take(self, count: int) -> bytes:
        taken = bytes(self.received[:count])
        del self.received[:count]
        return taken

    def close(self) -> None:
        stream, self._stream, self._selection = self._stream, None, b""
        self.received.clear()
        if stream:
            with suppress(OSError):
                stream.close()

    def _connected(self) -> _NetworkStream | _SerialStream:
        if self._stream is None:
            kind = _SerialStream if _SERIAL_ADDRESS.fullmatch(self._address) else _NetworkStream
            self._stream = kind(self._address, self._timeout_s)
            # `savecfg 0` comes first: otherwise every change of address wears the adapter's EEPROM.
            self._stream.send(
                b"\n++savecfg 0\n++mode 1\n++auto 0\n++eoi 1\n++eot_enable 0\n++read_tmo_ms %d\n++ver\n"
                % max(1, 1000 * self._wait_s)
            )
            self._skip_to_version()
        return self._stream

    def _skip_to_version(self) -> None:
        """Proves that the adapter is there, and drops whatever an earlier connection left unread."""
        deadline_s = time.monotonic() + self._timeout_s
        try:
            while b"GPIB" not in self.read_line(b"", deadline_s - time.monotonic()).upper():
                pass
        except TimeoutError:
            raise OSError("the Prologix adapter does not answer") from None


_adapters: WeakValueDictionary[str, _Adapter] = WeakValueDictionary()


class PrologixPort:
    def __init__(self, adapter_address: str, resource: str, terminator: bytes, timeout_s: float) -> None:
        gpib = _GPIB_RESOURCE.fullmatch(resource)
        if not gpib:
            raise OSError("behind a Prologix adapter, write the instrument's address like GPIB0::17::INSTR")
        self._adapter = _adapters.setdefault(adapter_address, _Adapter(adapter_address, timeout_s))
        # Instruments that want CR LF predate IEEE 488.2, and need not mark the end of a reply with EOI.
        is_old = terminator == b"\r\n"
        self._selection = b"++addr %d\n++eos %d\n" % (int(gpib[1]), 0 if is_old else 2)
        self._request = b"++read 10\n" if is_old else b"++read eoi\n"

    def clear(self) -> None:
        self._adapter.send(self._selection, b"++clr")

    def write(self, message: bytes) -> None:
        self._adapter.send(self._selection, re.sub(rb"[+\r\n\x1b]", b"\x1b\\g<0>", message))

    def read_line(self, timeout_s: float) -> bytes:
        return self._adapter.read_line(self._request, timeout_s)

    def read_bytes(self, count: int, timeout_s: float) -> bytes:
        self._adapter.receive_until(lambda: len(self._adapter.received) >= count, self._request, timeout_s)
        return self._adapter.take(count)

    def close(self) -> None:
        """Another instrument on the adapter reconnects at its next message."""
        self._adapter.close()
