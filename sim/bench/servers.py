"""The two ways in: a raw TCP socket, and a Prologix GPIB-Ethernet adapter. Both listen on loopback only."""

import re
import selectors
import socket
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import nullcontext, suppress

from .device import Device

HOST = "127.0.0.1"
MAX_MESSAGE_BYTES = 65536
# A client that leaves its replies unread for this long is dropped, so that it cannot hold up closing.
SEND_TIMEOUT_S = 10.0


class Server(ABC):
    def __init__(self, one_connection: bool) -> None:
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]
        self._turn = threading.Lock() if one_connection else nullcontext()
        self._closing = threading.Event()
        # Windows does not wake a thread in `recv` when its socket is shut down, so each watches this pair.
        self._closing_signal, self._closing_sender = socket.socketpair()
        self._conversations: list[threading.Thread] = []
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    @abstractmethod
    def converse(self, client: socket.socket) -> None: ...

    def close(self) -> None:
        if self._closing.is_set():
            return
        self._closing.set()
        self._closing_sender.send(b"!")
        self._acceptor.join()
        for thread in self._conversations:
            thread.join()
        for connection in (self._listener, self._closing_signal, self._closing_sender):
            connection.close()

    def sleep_until(self, time_s: float) -> None:
        while (left_s := time_s - time.monotonic()) > 0 and not self._closing.wait(min(left_s, 60)):
            pass

    def lines(self, client: socket.socket, line: re.Pattern[bytes]) -> Iterator[bytes]:
        pending = b""
        for _ in self._each_arrival(client):
            if len(pending) >= MAX_MESSAGE_BYTES or not (received := client.recv(4096)):
                return
            pending += received
            while found := line.match(pending):
                pending = pending[found.end() :]
                if found[1]:
                    yield found[1]

    def _each_arrival(self, connection: socket.socket) -> Iterator[None]:
        """Yields whenever there is something to receive or accept, until the server closes."""
        with selectors.DefaultSelector() as selector:
            for watched in (connection, self._closing_signal):
                selector.register(watched, selectors.EVENT_READ)
            while not self._closing.is_set():
                if [key.fileobj for key, _ in selector.select()] == [connection]:
                    yield

    def _accept(self) -> None:
        for _ in self._each_arrival(self._listener):
            thread = threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True)
            thread.start()
            self._conversations = [*filter(threading.Thread.is_alive, self._conversations), thread]

    def _serve(self, client: socket.socket) -> None:
        with client, self._turn, suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.settimeout(SEND_TIMEOUT_S)
            self.converse(client)


class SocketServer(Server):
    _LINE = re.compile(rb"([^\n]*)\n")

    def __init__(self, device: Device) -> None:
        self._device = device
        super().__init__("one_connection" in device.quirks)

    @property
    def resource(self) -> str:
        return f"TCPIP0::{HOST}::{self.port}::SOCKET"

    def converse(self, client: socket.socket) -> None:
        device = self._device
        if "reply_outlives_connection" not in device.quirks:
            device.discard_replies()
        for message in self.lines(client, self._LINE):
            with device.wiring.lock:
                if device.receive(message):
                    return
                reply, reply_at_s = device.take_output(), device.reply_at_s
            if reply:
                self.sleep_until(reply_at_s)
                client.sendall(reply)


class PrologixServer(Server):
    # A line ends at the first CR or LF that no ESC protects.
    _LINE = re.compile(rb"((?:\x1b.|[^\x1b\r\n])*+)[\r\n]", re.DOTALL)
    _ENDINGS = (b"\r\n", b"\r", b"\n", b"")

    def __init__(self, devices: Collection[Device], quirks: Collection[str]) -> None:
        self._devices, self._quirks = {device.gpib_address: device for device in devices}, quirks
        self._settings = {
            "mode": 1,
            "addr": 0,
            "auto": 0,
            "eoi": 1,
            "eos": 0,
            "eot_enable": 0,
            "read_tmo_ms": 500,
        }
        if "old_adapter" not in quirks:
            self._settings["savecfg"] = 1
        super().__init__(one_connection=True)

    def converse(self, client: socket.socket) -> None:
        for line in self.lines(client, self._LINE):
            device = self._devices.get(self._settings["addr"])
            if line.startswith(b"++"):
                name, _, argument = line[2:].decode("latin-1").strip().partition(" ")
                self._obey(client, device, name, argument)
            elif device:
                # An unprotected + is the adapter's own, and is not passed on.
                message = (
                    re.sub(rb"\x1b(.)|\+", rb"\1", line, flags=re.DOTALL)
                    + self._ENDINGS[self._settings["eos"] % 4]
                )
                is_ended = message.endswith(b"\n") or (self._settings["eoi"] and device.uses_eoi)
                if is_ended and device.receive(message) == "dropped_connection":
                    return
                if self._settings["auto"]:
                    self._read(client, device, "eoi")

    def _obey(self, client: socket.socket, device: Device | None, name: str, argument: str) -> None:
        if name == "read":
            self._read(client, device, argument)
        elif name == "clr":
            if device:
                device.clear()
        elif name == "ver":
            client.sendall(b"Prologix GPIB-ETHERNET Controller version 01.06.06.00\r\n")
        elif name not in self._settings:
            client.sendall(b"Unrecognized command\r\n")
        elif re.fullmatch("[0-9]{1,4}", argument):
            self._settings[name] = int(argument)
        else:
            client.sendall(b"%d\r\n" % self._settings[name])

    def _read(self, client: socket.socket, device: Device | None, until: str) -> None:
        give_up_s = time.monotonic() + min(self._settings["read_tmo_ms"], 3000) / 1000
        if device and device.output and (device.reply_at_s <= give_up_s or "patient_adapter" in self._quirks):
            self.sleep_until(device.reply_at_s)
            client.sendall(
                device.take_output(device.output.find(b"\n") + 1 or None if until == "10" else None)
            )
            if until == "10" or (until == "eoi" and device.uses_eoi):
                return
        self.sleep_until(give_up_s)
