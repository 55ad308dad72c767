"""Recording the bytes between a driver and a simulator, and playing them back without the simulator.

In a transcript, `>` is a line from the driver, `<` a reply, `+` a new connection and `=` a result.
"""

import select
import socket
import threading
from abc import ABC, abstractmethod
from contextlib import suppress

HOST = "127.0.0.1"
CONNECTED = "+ connected"


def as_line(direction, data):
    return f"{direction} {data.decode('latin-1').encode('unicode_escape').decode()}"


def as_bytes(line):
    return line[2:].encode().decode("unicode_escape").encode("latin-1")


class Tap(ABC):
    """Stands where the instrument would, on loopback, and notes in `lines` all that passes."""

    def __init__(self):
        self.lines = []
        self._listener = socket.create_server((HOST, 0))
        self.port = self._listener.getsockname()[1]
        self._is_closing = False
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._is_closing = True
        socket.create_connection((HOST, self.port)).close()
        self._thread.join()
        self._listener.close()

    @abstractmethod
    def converse(self, client): ...

    def _serve(self):
        while True:
            with self._listener.accept()[0] as client, suppress(OSError):
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if self._is_closing:
                    return
                self.lines.append(CONNECTED)
                self.converse(client)


class Recorder(Tap):
    def __init__(self, simulator_port):
        super().__init__()
        self._simulator_port = simulator_port

    def converse(self, client):
        with socket.create_connection((HOST, self._simulator_port)) as simulator:
            while True:
                source = select.select([client, simulator], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                if source is client:
                    self.lines += [as_line(">", line) for line in data.splitlines(keepends=True)]
                    simulator.sendall(data)
                else:
                    self.lines.append(as_line("<", data))
                    client.sendall(data)


class Player(Tap):
    """Hangs up at the first line that the transcript does not have in that place."""

    def __init__(self, transcript):
        super().__init__()
        self._transcript = transcript

    def converse(self, client):
        with client.makefile("rb") as received:
            for data in received:
                self.lines.append(as_line(">", data))
                if self.lines != self._transcript[: len(self.lines)]:
                    return
                for line in self._transcript[len(self.lines) :]:
                    if not line.startswith("<"):
                        break
                    self.lines.append(line)
                    client.sendall(as_bytes(line))
