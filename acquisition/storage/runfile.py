"""Reads records back from a run file. `merge` writes it."""

import contextlib
import json
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np

from ..errors import InputError
from .columns import group_name
from .durable import patiently
from .parts import Arrays, DamagedRecordError, Header, checksum

FORMAT_VERSION = 2

# Where each record's arrays are: its group, and its row there.
Locations = dict[int, tuple[str, int]]
Signature = tuple[int, int, int]


def signature_of(status: os.stat_result) -> Signature:
    return status.st_ino, status.st_size, status.st_mtime_ns


class NewerFormatError(InputError):
    pass


@dataclass(frozen=True)
class Index:
    """The records of one merge. A later merge of the same run always has a higher `last_sequence`."""

    run_id: str
    last_sequence: int
    headers: list[Header]
    locations: Locations
    signature: Signature
    # The frequencies that have been read so far, by their checksum.
    grids: dict[int, Any] = field(default_factory=dict)
    # Where the datasets that have been read so far begin in the file of this `signature`, by group and name.
    offsets: dict[tuple[str, str], int | None] = field(default_factory=dict)


class RunFile:
    """Open only for the length of one read, since on Windows an open file cannot be replaced."""

    def __init__(self, path: Path, source: Any = None) -> None:
        self._path = path
        self._exits = contextlib.ExitStack()
        # Through a Python file, HDF5 takes no lock and shares nothing with the user's own h5py handles.
        self._source = source or self._exits.enter_context(patiently(lambda: path.open("rb", buffering=0)))
        self._datasets: dict[tuple[str, str], Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    @cached_property
    def _file(self) -> Any:
        """Opening it takes longer than reading a sweep whose offset is known."""
        return self._exits.enter_context(h5py.File(self._source, "r"))

    def index(self, known: Index | None = None) -> Index:
        signature = signature_of(os.fstat(self._source.fileno()))
        if known and known.signature == signature:
            return known
        attributes = self._file.attrs
        if attributes["format_version"] > FORMAT_VERSION:
            raise NewerFormatError(
                f"{self._path} was written by a newer Loadstep. Upgrade Loadstep to open it."
            )
        run_id, last_sequence = attributes["run_id"], int(attributes["last_sequence"])
        if known and (known.run_id, known.last_sequence) == (run_id, last_sequence):
            return replace(known, signature=signature, offsets={})
        records = self._file["records"]
        lines = records["header"][:].tolist()
        if checksum(lines) != records.attrs["crc32"]:
            raise OSError("its list of records fails the checksum")
        headers = json.loads(b"[" + b",".join(lines) + b"]")
        places = zip(headers, records["group"].asstr()[:], records["row"][:].tolist(), strict=True)
        locations = {header["sequence"]: (group, row) for header, group, row in places}
        return Index(run_id, last_sequence, headers, locations, signature)

    def arrays(self, header: Header, index: Index) -> Arrays:
        try:
            group, row = index.locations[header["sequence"]]
            arrays = self._unverified(header, index, group, row)
        except (KeyError, IndexError, OverflowError) as error:
            raise DamagedRecordError(header["sequence"]) from error
        if checksum(arrays.values()) != header["crc32"]:
            raise DamagedRecordError(header["sequence"])
        if "grid" in header:
            arrays["frequency_hz"] = self._frequency_hz(group, header, index)
        return arrays

    def _unverified(self, header: Header, index: Index, group: str, row: int) -> Arrays:
        match header["kind"]:
            case "block":
                samples = self._dataset(group, "samples")[
                    :, header["start"] : header["start"] + header["count"]
                ]
                return {"samples": samples.astype(header["dtype"], copy=False)}
            case "photo":
                return {"image": self._dataset(group, "image")[:]}
            case "readings":
                names = ["time_s", *(f"values/{group_name(name)}" for name in header["channels"])]
                return {
                    "rows": np.stack(
                        [self._doubles(index, group, name, row, header["count"]) for name in names]
                    )
                }
        points = header["points"]
        arrays = {
            name: self._doubles(index, group, name, row * points, points) for name in header["quantities"]
        }
        if "measured_points" in header:
            arrays["is_measured"] = self._dataset(group, "is_measured")[row]
        return arrays

    def _doubles(self, index: Index, group: str, name: str, first: int, count: int) -> Any:
        """A stretch of a dataset of one dimension, or a whole row of one of two."""
        if (group, name) not in index.offsets:
            index.offsets[group, name] = self._dataset(group, name).id.get_offset()
        if (offset := index.offsets[group, name]) is None:
            # Its owner has compressed the file.
            dataset = self._dataset(group, name)
            return dataset[first : first + count] if dataset.ndim == 1 else dataset[first // count]
        # Twice as fast as asking HDF5, and the checksum shows that these are the right bytes.
        values = np.empty(count, "<f8")
        self._source.seek(offset + first * values.itemsize)
        self._source.readinto(values.data)
        return values

    def _dataset(self, group: str, name: str) -> Any:
        if (group, name) not in self._datasets:
            self._datasets[group, name] = self._file[f"{group}/{name}"]
        return self._datasets[group, name]

    def _frequency_hz(self, group: str, header: Header, index: Index) -> Any:
        grid = header["grid"]
        # Where one sensor's copy of the frequencies is damaged, another's will do.
        sources = chain([group], (other for other, _ in index.locations.values() if other))
        while grid not in index.grids and (source := next(sources, None)):
            with contextlib.suppress(KeyError):
                frequency_hz = self._dataset(source, "frequency_hz")[:]
                index.grids[checksum([frequency_hz])] = frequency_hz
        if grid not in index.grids:
            raise DamagedRecordError(header["sequence"])
        return index.grids[grid]
