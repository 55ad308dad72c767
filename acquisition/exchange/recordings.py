"""Turns a file's traces into the blocks of recordings, in the stored units."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..storage.recording_writer import RecordingWriter
from .vibration import FileChannel, to_stored_unit

# Blocks this small stay in the processor's cache, and their memory is used again.
_BLOCK_VALUES = 2**19
_STRETCH_SAMPLES = 2**18
# With more gaps than this in a block, they stay in its samples as NaN, which spares a record for each.
_MOST_GAPS = 50


def sampled_together(traces: list[FileChannel]) -> Iterable[list[FileChannel]]:
    groups: dict[tuple[int, float, int], list[FileChannel]] = {}
    for trace in traces:
        groups.setdefault((trace.record, trace.sample_rate_hz, len(trace.samples)), []).append(trace)
    return groups.values()


def conversion(unit: str, sensitivity_mv_per_g: float | None) -> tuple[str, float]:
    """The stored unit, and the factor that leads to it."""
    stored, factor = to_stored_unit(unit)
    if sensitivity_mv_per_g is None or stored == "g":
        return stored or "unknown", factor
    if stored != "V" or not sensitivity_mv_per_g > 0:
        raise InputError(
            "a sensitivity must be above 0, and needs channels in volts. Give --unit V if they are."
        )
    return "g", factor * 1000 / sensitivity_mv_per_g


def identifying_stretches(traces: list[FileChannel]) -> Iterator[NDArray[np.generic]]:
    """The start, middle and end tell long recordings apart, and spare a second pass over a large file."""
    last = max(len(traces[0].samples) - _STRETCH_SAMPLES, 0)
    starts = sorted({0, last // 2, last})
    return (trace.samples[start : start + _STRETCH_SAMPLES] for trace in traces for start in starts)


def write_samples(
    record: RecordingWriter, traces: list[FileChannel], factors: Sequence[float], stay_open: bool
) -> None:
    """Traces that stay open are read again when the run is written, which spares a scratch copy of them."""
    width, count = max(1, _BLOCK_VALUES // len(traces)), len(traces[0].samples)
    for first in range(0, count, width):
        block = _block(traces, factors, first, min(first + width, count))
        for start, stop, is_gap in _stretches(np.isnan(block[0])):
            if is_gap and np.isnan(block[:, start:stop]).all():
                record.gap(stop - start)
            else:
                again = partial(_block, traces, factors, first + start, first + stop) if stay_open else None
                record.add(block[:, start:stop], again)


def _block(
    traces: list[FileChannel], factors: Sequence[float], start: int, stop: int
) -> NDArray[np.floating]:
    rows = [list(trace.parts(start, stop)) for trace in traces]
    block = np.empty((len(rows), stop - start), np.result_type(np.float32, *(row[0] for row in rows)))
    for out, row, factor in zip(block, rows, factors, strict=True):
        np.concatenate(row, out=out, casting="unsafe")
        if factor != 1:
            out *= factor
    return block


def _stretches(flags: NDArray[np.bool_]) -> Iterator[tuple[int, int, bool]]:
    edges = [0, *(np.flatnonzero(flags[1:] != flags[:-1]) + 1).tolist(), len(flags)]
    edges = edges if len(edges) < 2 * _MOST_GAPS else [0, len(flags)]
    return ((start, stop, bool(flags[start])) for start, stop in pairwise(edges))
