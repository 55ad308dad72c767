"""Joins a runner to any number of windows, through small files beside the run.

No socket is opened and neither side ever waits for the other, so a window can freeze, die or come late.
"""

import contextlib
import io
import json
import shutil
import time
import uuid
import zlib
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..storage import is_being_written, live_folder
from .dialogue import Choice, Field, Prompt, Reply, Request, Status

# The status is rewritten in place at this size, so that it can still tell of a full disk.
_STATUS_BYTES = 2**16


def _sealed(payload: bytes, size: int = 0) -> bytes:
    return (b"%08x%08x" % (len(payload), zlib.crc32(payload)) + payload).ljust(size)


def _unsealed(path: Path) -> bytes | None:
    """None if the file is absent or was caught in the middle of a write."""
    with contextlib.suppress(OSError, ValueError):
        data = path.read_bytes()
        payload = data[16 : 16 + int(data[:8], 16)]
        if zlib.crc32(payload) == int(data[8:16], 16):
            return payload
    return None


class RunnerLink:
    """The window's end of the link to the runner that writes `run_path`."""

    def __init__(self, run_path: str | PathLike[str]) -> None:
        self._run_path = Path(run_path).resolve()
        self._folder = live_folder(self._run_path)
        self._status: Status | None = None
        self._sent_ns = 0

    def is_live(self) -> bool:
        return self._folder.is_dir() and is_being_written(self._run_path)

    def status(self) -> Status | None:
        """None when no runner is at work."""
        if not self.is_live():
            self._status = None
        elif payload := _unsealed(self._folder / "status"):
            values = json.loads(payload)
            values["prompt"] = values["prompt"] and _prompt(values["prompt"])
            values["replies"] = tuple(Reply(**reply) for reply in values["replies"])
            values["steps_to_come"] = tuple(values["steps_to_come"])
            self._status = Status(**values)
        return self._status

    def partial_sweep(self) -> tuple[NDArray[np.float64], NDArray[np.complex128]] | None:
        """Frequencies and impedances, so far, of a slow sweep that is under way."""
        payload = _unsealed(self._folder / "partial")
        if not payload:
            return None
        frequency_hz, impedance_ohm = np.load(io.BytesIO(payload), allow_pickle=False)
        return frequency_hz.real, impedance_ohm

    def answer(self, prompt: Prompt, choice_key: str, values: dict[str, str] | None = None) -> None:
        self.request(Request(choice_key, values or {}, prompt.id))

    def request(self, request: Request) -> None:
        # Names sort in the order of sending, even where the clock is coarse.
        self._sent_ns = max(self._sent_ns + 1, time.time_ns())
        path = self._folder / f"{self._sent_ns}-{uuid.uuid4().hex}.request"
        path.write_bytes(_sealed(json.dumps(asdict(request)).encode()))


class LinkHost:
    """The runner's end. Failing to reach a window never stops a measurement."""

    def __init__(self, run_path: Path) -> None:
        self._folder = live_folder(run_path)
        self._taken: set[Path] = set()
        # Requests that a dead runner left behind were not meant for this one.
        self.close()
        with contextlib.suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            (self._folder / "status").touch()
        self.publish(Status())

    def close(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def publish(self, status: Status) -> None:
        with contextlib.suppress(OSError), (self._folder / "status").open("r+b") as file:
            file.write(_sealed(json.dumps(asdict(status)).encode(), _STATUS_BYTES))

    def publish_partial(self, points: NDArray[np.complex128] | None) -> None:
        with contextlib.suppress(OSError):
            if points is None:
                (self._folder / "partial").unlink()
            else:
                buffer = io.BytesIO()
                np.save(buffer, points)
                (self._folder / "partial").write_bytes(_sealed(buffer.getvalue()))

    def requests(self) -> list[Request]:
        found = []
        try:
            waiting = set(self._folder.glob("*.request"))
        except OSError:
            return []
        for path in sorted(waiting - self._taken):
            if payload := _unsealed(path):
                found.append(Request(**json.loads(payload)))
                # A virus scanner may hold the file, and a request must not be carried out twice.
                self._taken.add(path)
                with contextlib.suppress(OSError):
                    path.unlink()
        return found


def _prompt(values: dict[str, Any]) -> Prompt:
    choices = (
        Choice(choice["key"], choice["label"], tuple(Field(**field) for field in choice["fields"]))
        for choice in values["choices"]
    )
    return Prompt(values["kind"], values["text"], tuple(choices), values["id"], values["step"])
