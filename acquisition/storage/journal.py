"""Keeps readings through a crash until there are enough of them to be worth a part.

A journal is a line of JSON and then rows, each of doubles and a CRC-32. It is only ever appended to, so a
crash can spoil no more than the row that was being written.
"""

import contextlib
import json
import math
import os
import struct
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING
from zlib import crc32

import numpy as np

from .ledger import Ledger
from .parts import parts_folder
from .reading_log import ReadingBlock

if TYPE_CHECKING:
    from .writer import RunWriter

_SYNC_EVERY_S = 1.0
_CRC = struct.Struct("<I")


def _journal_folder(run_path: Path) -> Path:
    return parts_folder(run_path) / "journal"


class Journal:
    """Rows of the `channels` during one `step`, beside the run at `run_path` that has this `run_id`.

    It holds its rows in memory too, so that a full disk loses none while the runner lives.
    """

    def __init__(self, run_path: Path, run_id: str, step: str | None, channels: Sequence[str]) -> None:
        self.step, self.began_s = step, time.monotonic()
        self._name, self._channels = f"{time.time_ns()}-{uuid.uuid4().hex[:8]}", list(channels)
        self._rows: list[list[float]] = []
        self._path = _journal_folder(run_path) / f"{self._name}.rows"
        self._unwritten = json.dumps({"run_id": run_id, "step": step, "channels": self._channels}).encode()
        self._unwritten += b"\n"
        self._file: IO[bytes] | None = None
        self._synced_s = self.began_s

    def add(self, time_s: float, values: Mapping[str, float]) -> None:
        row = [time_s, *(values.get(name, math.nan) for name in self._channels)]
        self._rows.append(row)
        data = struct.pack(f"<{len(row)}d", *row)
        self._unwritten += data + _CRC.pack(crc32(data))
        with contextlib.suppress(OSError):
            if self._file is None:
                self._path.parent.mkdir(exist_ok=True)
                self._file = self._path.open("wb", buffering=0)
            self._unwritten = self._unwritten[self._file.write(self._unwritten) :]
            if time.monotonic() - self._synced_s >= _SYNC_EVERY_S:
                os.fsync(self._file.fileno())
                self._synced_s = time.monotonic()

    def close(self) -> None:
        if self._file:
            with contextlib.suppress(OSError):
                self._file.close()

    def seal(self, writer: "RunWriter") -> None:
        self.close()
        if self._rows:
            time_s, *values = np.array(self._rows).T
            writer.add_readings(self.step, time_s, dict(zip(self._channels, values, strict=True)), self._name)
        _delete(self._path)


def unsealed_blocks(run_path: Path, ledger: Ledger) -> list[ReadingBlock]:
    """The sound rows of each journal that the run does not hold yet, oldest first."""
    blocks = []
    for path in sorted(_journal_folder(run_path).glob("*.rows")):
        with contextlib.suppress(OSError, ValueError, KeyError):
            line, _, data = path.read_bytes().partition(b"\n")
            header = json.loads(line) | {"journal": path.stem}
            is_ours = header["run_id"] == ledger.about["run_id"]
            if (
                is_ours
                and not _is_sealed(path, ledger)
                and {*header["channels"]} <= {*ledger.reading_channels}
            ):
                layout = np.dtype([("row", "<f8", (1 + len(header["channels"]),)), ("crc", "<u4")])
                rows = np.frombuffer(data, layout, len(data) // layout.itemsize)
                is_sound = np.array([crc32(row.tobytes()) for row in rows["row"]]) == rows["crc"]
                blocks.append((header, rows["row"][is_sound].T))
    return blocks


def seal_journals(writer: "RunWriter") -> None:
    """Those that a runner left behind."""
    for header, (time_s, *values) in unsealed_blocks(writer.run.path, writer.ledger):
        named = dict(zip(header["channels"], values, strict=True))
        writer.add_readings(header["step"], time_s, named, header["journal"])
    for path in list(_journal_folder(writer.run.path).glob("*.rows")):
        with contextlib.suppress(OSError):
            # One that cannot be read stays, unless it was cut off before its first row.
            if _is_sealed(path, writer.ledger) or _is_empty(path):
                _delete(path)
    remove_journal_folder(writer.run.path)


def remove_journal_folder(run_path: Path) -> None:
    """Removes that of the run at `run_path`, if it is empty."""
    with contextlib.suppress(OSError):
        _journal_folder(run_path).rmdir()


def _is_sealed(path: Path, ledger: Ledger) -> bool:
    return any(header.get("journal") == path.stem for header in list(ledger.reading_blocks.values()))


def _is_empty(path: Path) -> bool:
    line, _, data = path.read_bytes().partition(b"\n")
    with contextlib.suppress(ValueError, KeyError):
        return len(data) < 8 * (1 + len(json.loads(line)["channels"])) + _CRC.size
    return not data


def _delete(path: Path) -> None:
    # On Windows a reader may hold it. The next writer then finds that it was sealed, and deletes it.
    with contextlib.suppress(OSError):
        path.unlink()
