"""Whether the window's memory stays flat while it follows 2,000 sweeps of 7201 points."""

import gc
import pickle
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from loadstep.sim import PAPER_LOADS_KN, PAPER_POSITIONS_M

from .figures import Figure
from .window import FREQUENCY_HZ, Session, run_paper_test

SWEEPS = 2000


def resident_mb() -> float:
    gc.collect()
    return psutil.Process().memory_info().rss / 1e6


def maps_mb(session: Session) -> float:
    return len(pickle.dumps(session.window.follower.timeline.models)) / 1e6


def measure(scratch: Path) -> Iterator[Figure]:
    session, _ = run_paper_test(scratch)
    before_mb, maps_before_mb = resident_mb(), maps_mb(session)
    orders = (divmod(number, len(PAPER_POSITIONS_M)) for number in range(SWEEPS))
    delays_s = []
    for step, index in orders:
        delays_s.append(session.save(len(PAPER_LOADS_KN) + step, index))
    stall_s = session.longest_stall_s
    session.wait_for_maps()
    after_mb = resident_mb()
    maps_growth_mb = maps_mb(session) - maps_before_mb
    session.close()
    yield Figure("window's memory after the paper's test", before_mb, "MB")
    yield Figure(
        f"its growth over {SWEEPS} more sweeps", after_mb - before_mb, "MB", "flat apart from the data"
    )
    yield Figure("growth of the fitted maps, which is part of that", maps_growth_mb, "MB")
    yield Figure("size of those sweeps", SWEEPS * 2 * FREQUENCY_HZ.nbytes / 1e6, "MB")
    yield Figure("saved sweep on screen, median of the last 200", 1e3 * np.median(delays_s[-200:]), "ms")
    yield Figure("saved sweep on screen, slowest", 1e3 * max(delays_s), "ms", "at most 200")
    yield Figure("longest stall of the event loop", 1e3 * stall_s, "ms", "at most 100")
