"""Reads a large text table a piece at a time, with the result that reading it whole would give."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..storage.parts import checksum
from ..storage.staging import StagedArray, stage
from . import impedance, vibration
from .impedance import FileSweep
from .tables import Table
from .vibration import FileChannel
from .vibration.rates import GIVE_RATE

# A recording that goes on in the next piece is read again for this many rows, so that the joint is checked.
OVERLAP_ROWS = 10_000
# Whether the time starts again at a row shows only in the two rows after it.
_LOOK_AHEAD_ROWS = 2
_SAME_RATE_TOLERANCE = 1e-3


def sweeps_in_pieces(
    pieces: Iterable[Table],
    hints: impedance.Hints,
    read: Callable[[list[Table]], list[FileSweep]],
    scratch: IO[bytes],
) -> list[FileSweep]:
    """The values wait in the file `scratch`."""
    grids_hz: dict[int, NDArray[Any]] = {}
    sweeps: list[FileSweep] = []
    waiting: list[Table] = []

    def take(tables: list[Table]) -> None:
        for sweep in read([replace(Table.stacked(tables), footer=tables[-1].footer)]):
            # Sweeps on one grid share its array.
            own_hz = sweep.frequency_hz
            known_hz = grids_hz.setdefault(checksum([own_hz]), own_hz)
            shared_hz = known_hz if np.array_equal(known_hz, own_hz) else own_hz
            staged = _StagedValues({name: stage(scratch, v) for name, v in sweep.quantities.items()})
            sweeps.append(replace(sweep, frequency_hz=shared_hz, quantities=staged))

    for piece in pieces:
        if start := impedance.last_sweep_start(piece, hints):
            take([*waiting, piece.rows(slice(start))])
            waiting = []
        waiting.append(piece.rows(slice(start, None)))
    take(waiting)
    return sweeps


class _StagedValues(Mapping[str, NDArray[Any]]):
    def __init__(self, arrays: dict[str, StagedArray]) -> None:
        self._arrays = arrays

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._arrays[name].read()

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


def traces_in_pieces(
    pieces: Iterable[Table], hints: vibration.VibrationHints, scratch: IO[bytes]
) -> list[FileChannel]:
    """The samples wait in the file `scratch`."""
    records: list[dict[tuple[str, int], _Joined]] = []
    row_count = record_row = 0
    pieces = iter(pieces)
    first = next(pieces)
    for table, overlap in _overlapping(chain([first], pieces), hints):
        for number, (rows, traces) in enumerate(vibration.records_in(table, hints)):
            skipped = overlap if number == 0 else 0
            if not skipped:
                records.append({})
                record_row = 0
            names = [trace.name for trace in traces]
            for index, trace in enumerate(traces):
                key = trace.name, names[:index].count(trace.name)
                joined = records[-1].setdefault(key, _Joined(replace(trace, samples=np.empty(0))))
                joined.add(record_row, stage(scratch, trace.samples[skipped:]), trace.sample_rate_hz)
            record_row += rows.stop - rows.start - skipped
        row_count += len(table.lines) - overlap
    joined_records = [[joined.trace() for joined in record.values()] for record in records]
    return vibration.traces_of_records(joined_records, first, row_count, hints)


def _overlapping(pieces: Iterable[Table], hints: vibration.VibrationHints) -> Iterator[tuple[Table, int]]:
    """Each table with the count of its first rows that ended the table before, in an unfinished record."""
    rest: list[Table] = []
    overlap = 0
    for piece in pieces:
        table = Table.stacked([*rest, piece])
        start, stop = vibration.last_record_start(table, hints), len(table.lines) - _LOOK_AHEAD_ROWS
        if stop - start > 2 * OVERLAP_ROWS:
            yield table.rows(slice(stop)), overlap
            start, overlap = stop - OVERLAP_ROWS, OVERLAP_ROWS
        elif start:
            yield table.rows(slice(start)), overlap
            overlap = 0
        rest = [table.rows(slice(start, None))]
    yield rest[0], overlap


@dataclass
class _Joined:
    """The parts of one channel, as the samples of a trace. What no part holds is NaN."""

    first: FileChannel
    parts: list[tuple[int, StagedArray]] = field(default_factory=list)
    rates_hz: list[float] = field(default_factory=list)

    def add(self, start: int, samples: StagedArray, rate_hz: float) -> None:
        if samples.shape[0]:
            self.parts.append((start, samples))
            self.rates_hz.append(rate_hz)

    def trace(self) -> FileChannel:
        rates_hz = np.array(self.rates_hz or [0])
        if np.ptp(rates_hz) > _SAME_RATE_TOLERANCE * rates_hz.max():
            raise InputError(
                f"its times are not evenly spaced. Resample it. Or, if they should be: {GIVE_RATE}"
            )
        counts = np.array([samples.shape[0] for _, samples in self.parts])
        rate_hz = counts.sum() / (counts / rates_hz).sum() if np.ptp(rates_hz) else rates_hz[0]
        return replace(self.first, sample_rate_hz=float(rate_hz), samples=self)

    def __len__(self) -> int:
        return max((start + samples.shape[0] for start, samples in self.parts[-1:]), default=0)

    def __getitem__(self, index: slice) -> NDArray[Any]:
        first, stop, _ = index.indices(len(self))
        values = np.full(max(stop - first, 0), np.nan)
        for start, samples in self.parts:
            low, high = max(first, start), min(stop, start + samples.shape[0])
            if low < high:
                values[low - first : high - first] = samples.read()[low - start : high - start]
        return values
