"""A week of eight readings at 1 Hz, through the runner's own logger, with a meter that answers at once."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
import psutil
from PIL import Image

from loadstep.acquisition import InputError, ReadingChannel, events, open_run
from loadstep.acquisition.running.readings.logger import ReadingLogger
from loadstep.acquisition.running.readings.polling import PolledMeter
from loadstep.acquisition.storage import RunWriter, open_writer
from loadstep.instruments import Meter, MeterChannel

from .figures import Figure, best_seconds

DAY_S = 86_400
DAYS = 2 if os.environ.get("LOADSTEP_BENCH_QUICK") else 7
LOADING_S, PEAK_KN = 120, 50
CHANNELS = [
    ReadingChannel("Load", "kN", "load"),
    ReadingChannel("Deflection", "mm", "deflection"),
    *(ReadingChannel(f"Strain {number}", "µε", "strain") for number in range(1, 6)),
    ReadingChannel("Air", "°C", "temperature"),
]
NAMES = [channel.name for channel in CHANNELS]


class DailyLoading(Meter):
    """Two minutes of loading each noon, and noise."""

    def __init__(self) -> None:
        super().__init__([MeterChannel(name, name, "voltage") for name in NAMES])
        self.time_s, self._rng = 0, np.random.default_rng(0)

    @classmethod
    def check_channels(cls, channels: object) -> None: ...

    def __enter__(self) -> "DailyLoading":
        return self

    def __exit__(self, *_: object) -> None: ...

    def read_inputs(self) -> list[float | str]:
        load_kn = PEAK_KN * max(1 - abs(self.time_s % DAY_S - DAY_S / 2) / (LOADING_S / 2), 0)
        return self._rng.normal(load_kn, 0.02, len(NAMES)).tolist()


def _log(writer: RunWriter) -> Iterator[Figure]:
    meter, memory_mb, started_s = DailyLoading(), [], time.process_time()
    logger = ReadingLogger(writer, NAMES, 1, lambda: meter.time_s)
    logger.meters["meter"], logger.offsets = PolledMeter(meter, False), dict.fromkeys(NAMES, 0.0)
    for day in range(DAYS):
        for meter.time_s in range(day * DAY_S, (day + 1) * DAY_S):
            logger.log_row()
            logger.seal()
        memory_mb.append(psutil.Process().memory_info().rss / 1e6)
    logger.close()
    logger.seal(everything=True)
    yield Figure("Processor time for a row", 1e3 * (time.process_time() - started_s) / (DAYS * DAY_S), "ms")
    yield Figure(f"Memory gained from day 1 to day {DAYS}", memory_mb[-1] - memory_mb[0], "MB", "flat")
    yield Figure("Parts", len(writer.ledger.reading_blocks), "")


def _drawing(path: Path, source: str) -> Iterator[Figure]:
    seconds = best_seconds(lambda: open_run(path).reading_log(most_points=4000))
    yield Figure(f"Opened and thinned to 4,000 rows, from {source}", seconds, "s", "1 s")


def _refusal_s(writer: RunWriter, path: Path) -> float:
    started_s = time.perf_counter()
    try:
        writer.add_photo(None, path)
    except InputError:
        return time.perf_counter() - started_s
    raise AssertionError(f"{path.name} was taken")


def measure(scratch: Path) -> Iterator[Figure]:
    path = scratch / "run.h5"
    with (scratch / "huge.jpg").open("wb") as file:
        file.truncate(2_000_000_000)
    Image.new("1", (20_000, 20_000)).save(scratch / "wide.png")
    with open_writer(path) as writer:
        for channel in CHANNELS:
            writer.describe_reading(channel)
        yield from _log(writer)
        yield from _drawing(path, "parts")
        yield Figure("A 2 GB photo refused", 1e3 * _refusal_s(writer, scratch / "huge.jpg"), "ms")
        yield Figure("A 400 megapixel photo refused", 1e3 * _refusal_s(writer, scratch / "wide.png"), "ms")
        writer.log(events.Finished(), "The run is finished.")
        yield Figure("Merged and read back", best_seconds(writer.merge, 1), "s")
    yield from _drawing(path, "the run file")
    with h5py.File(path) as file:
        rows = np.asarray(file["readings/logs/1/time_s"])
    yield Figure(
        "Rows lost or doubled",
        np.setxor1d(rows, range(DAYS * DAY_S)).size + abs(rows.size - DAYS * DAY_S),
        "",
        "0",
    )
    thinned_kn = open_run(path).reading_log(["Load", "Deflection"], 4000).values["Load"]
    yield Figure(f"Rows kept of each {LOADING_S} s loading", np.sum(thinned_kn > 0.2) / DAYS, "")
