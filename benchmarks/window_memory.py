"""The window's speed and memory after a real runner has taken it through 2,000 timed steps."""

import gc
from collections.abc import Iterator
from pathlib import Path

import psutil

from .figures import Figure
from .window import Session, delay_figures

PATCHES, STEPS, TIMED_SWEEPS = 3, 2000, 150
PLAN = f"""
analyzer = {{ model = "4294A", resource = "GPIB0::17::INSTR" }}
switch = {{ model = "34970A", resource = "GPIB0::9::INSTR" }}
sweep = {{ start_hz = 10000, stop_hz = 100000, points = 801, baseline_repeats = 10 }}
sensors = [
    {{ name = "1", channel = 101, position_m = 0.4 }},
    {{ name = "2", channel = 102, position_m = 0.7 }},
    {{ name = "3", channel = 103, position_m = 1.0 }},
]
steps = [
    {{ name = "baseline" }},
    {{ name = "cracked", load_kn = 30 }},
    {{ name = "watch", every_min = 30, count = {STEPS + TIMED_SWEEPS} }},
]
"""


def resident_mb() -> float:
    gc.collect()
    return psutil.Process().memory_info().rss / 1e6


def measure(scratch: Path) -> Iterator[Figure]:
    session = Session(scratch, PLAN)
    session.save(20 * PATCHES)
    session.wait_for_maps()
    before_mb = resident_mb()
    session.save(STEPS * PATCHES)
    session.wait_for_maps()
    session.longest_stall_s = 0
    delays_s = [session.save() for _ in range(TIMED_SWEEPS)]
    stall_s, after_mb = session.longest_stall_s, resident_mb()
    rates = {
        page: session.frames_per_second(page, [*range(STEPS - 20, STEPS)]) for page in ("Overview", "Finding")
    }
    session.close()
    yield from delay_figures(delays_s, stall_s)
    yield Figure("window's memory at step 10", before_mb, "MB")
    yield Figure(
        f"its growth over {STEPS} more steps", after_mb - before_mb, "MB", "flat apart from the results"
    )
    for page, rate in rates.items():
        yield Figure(f"a replay of the page {page}", rate, "frames/s", "at least 10")
