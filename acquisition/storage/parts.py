"""A part: one record as a small HDF5 file that is never changed once it has its name.

The file's user block holds checksums and the record's header, with the offset of each array. So a part opens
in any HDF5 tool, while Loadstep verifies and reads it without handing damaged bytes to the HDF5 library.
"""

import contextlib
import functools
import json
import os
import uuid
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from zlib_ng.zlib_ng import crc32

from ..errors import InputError
from .durable import patiently

Header = dict[str, Any]
Arrays = dict[str, NDArray[Any]]

HDF5_1_8 = ("earliest", "v108")
# A part's first line. The body is everything after that line, and starts with the header's line.
_HEADER_CHECKSUM = b"Loadstep part %08x"
_BODY_CHECKSUM = b" %08x\n"
_CHECKSUM_BYTES = len(_HEADER_CHECKSUM % 0 + _BODY_CHECKSUM % 0)
_USUAL_HEADER_BYTES = 2048


class DamagedRecordError(Exception):
    """The stored bytes of a record are missing or do not match their checksum."""

    def __init__(self, sequence: int | None) -> None:
        super().__init__(f"record {sequence} is damaged or missing")
        self.sequence = -1 if sequence is None else sequence

    def explained(self, path: Path) -> InputError:
        return InputError(
            f"In {path}, {self}. Use the run's copy on the second disk if it has one, or "
            f"`loadstep amend {path.name} --verify` to go on without that record."
        )


def parts_folder(run_path: Path) -> Path:
    return run_path.with_name(run_path.name + ".parts")


def part_path(folder: Path, sequence: int) -> Path:
    return folder / f"{sequence:09d}.h5"


def sequences_in(folder: Path) -> list[int]:
    return sorted(int(stem) for stem in _stems_in(folder) if stem.isdecimal())


def _stems_in(folder: Path) -> list[str]:
    # A long run has tens of thousands of parts, and a `Path` takes as long to make as a part to open.
    try:
        return [name[:-3] for name in os.listdir(folder) if name.endswith(".h5") and name[0].isdecimal()]  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []


def headers_in(folder: Path, known: Mapping[int, Header]) -> list[tuple[Path, Header]]:
    """Of every readable part, oldest first, under any name: a sync client renames one of two that clash.

    Parts that hold the very record that is `known` by their number are left out.
    """
    found = []
    for stem in _stems_in(folder):
        path, held = f"{folder}/{stem}.h5", known.get(int(stem)) if stem.isdecimal() else None
        with contextlib.suppress(OSError, DamagedRecordError):
            checksums, line = _first_lines(path)
            if not (held and b'"saved_ns": %d,' % held["saved_ns"] in line):
                found.append((Path(path), _parsed(checksums, line, None)[0]))
    return sorted(found, key=lambda pair: pair[1]["sequence"])


def delete_parts(folder: Path, is_merged: Callable[[Header], bool]) -> None:
    """Damaged parts and those that the run file does not hold stay."""
    with contextlib.suppress(OSError):
        # Newest first, so that what a crash leaves behind is still an unbroken start of the run.
        for path, header in reversed(headers_in(folder, {})):
            if is_merged(header):
                path.unlink()
        for leftover in folder.glob("[0-9]*.h5.tmp"):
            leftover.unlink()
        folder.rmdir()


def keep_aside(path: Path) -> None:
    """Frees the name of a part that another writer made."""
    if path.exists():
        path.rename(path.with_stem(f"{path.stem}-late-{uuid.uuid4().hex[:8]}"))


def checksum(buffers: Iterable[Any]) -> int:
    crc = 0
    for buffer in buffers:
        crc = crc32(buffer, crc)
    return crc


def encode_part(header: Header, arrays: Arrays) -> bytes:
    kinds = tuple((name, array.dtype.str, array.shape) for name, array in arrays.items())
    blank, offsets = _blank_image(kinds)
    layout = {name: (at, dtype, shape) for at, (name, dtype, shape) in zip(offsets, kinds, strict=True)}
    line = json.dumps([header, layout], allow_nan=False).encode("ascii") + b"\n"
    user_block = line.ljust(_user_block_bytes(len(line)) - _CHECKSUM_BYTES)
    body = bytearray(user_block) + blank
    for at, array in zip(offsets, arrays.values(), strict=True):
        np.ndarray(array.shape, array.dtype, body, len(user_block) + at)[...] = array
    return _HEADER_CHECKSUM % crc32(line) + _BODY_CHECKSUM % crc32(body) + body


@functools.lru_cache(maxsize=4)
def _blank_image(kinds: tuple[tuple[str, str, tuple[int, ...]], ...]) -> tuple[bytes, list[int]]:
    """An HDF5 file of zeros, and where its arrays lie. Building one takes longer than saving it."""
    with h5py.File.in_memory(libver=HDF5_1_8) as file:
        offsets = [
            file.create_dataset(name, data=np.zeros(shape, dtype)).id.get_offset()
            for name, dtype, shape in kinds
        ]
        file.flush()
        return file.id.get_file_image(), offsets


def read_header(folder: Path, sequence: int) -> Header:
    """Verifies the header alone, and leaves the arrays unread."""
    return _parsed(*patiently(lambda: _first_lines(f"{folder}/{sequence:09d}.h5")), sequence)[0]


def _first_lines(path: str) -> tuple[bytes, bytes]:
    with open(path, "rb", _USUAL_HEADER_BYTES) as file:  # noqa: PTH123
        return file.read(_CHECKSUM_BYTES), file.readline()


def read_part(folder: Path, sequence: int) -> tuple[Header, Arrays]:
    return read_part_at(part_path(folder, sequence), sequence)


def read_part_at(path: Path, sequence: int | None = None) -> tuple[Header, Arrays]:
    data = patiently(path.read_bytes)
    checksums = data[:_CHECKSUM_BYTES]
    if not checksums.endswith(_BODY_CHECKSUM % crc32(memoryview(data)[_CHECKSUM_BYTES:])):
        raise DamagedRecordError(sequence)
    line = data[_CHECKSUM_BYTES : data.find(b"\n", _CHECKSUM_BYTES) + 1]
    header, layout = _parsed(checksums, line, sequence)
    image_start = _user_block_bytes(len(line))
    return header, {
        name: np.ndarray(shape, dtype, data, image_start + offset)
        for name, (offset, dtype, shape) in layout.items()
    }


def _parsed(checksums: bytes, line: bytes, sequence: int | None) -> tuple[Header, dict[str, Any]]:
    if line and checksums.startswith(_HEADER_CHECKSUM % crc32(line)):
        header, layout = json.loads(line.decode("ascii"))
        if sequence in (None, header["sequence"]):
            return header, layout
    raise DamagedRecordError(sequence)


def _user_block_bytes(line_bytes: int) -> int:
    # HDF5 looks for its signature at 512 bytes and at each doubling of that.
    return max(512, 1 << (_CHECKSUM_BYTES + line_bytes - 1).bit_length())
