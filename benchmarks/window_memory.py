"""The window's speed and memory at step 10 and at step 2,000 of one timed test, behind a real runner."""

import gc
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import psutil

from .figures import Figure
from .window import Session, delay_figures

PATCHES, BASELINE_REPEATS = 3, 10
EARLY_STEP, LATE_STEP, TIMED_STEPS = 10, 2000, 30
PLAN = f"""
analyzer = {{ model = "4294A", resource = "GPIB0::17::INSTR" }}
switch = {{ model = "34970A", resource = "GPIB0::9::INSTR" }}
sweep = {{ start_hz = 10000, stop_hz = 100000, points = 801, baseline_repeats = {BASELINE_REPEATS} }}
sensors = [
    {{ name = "1", channel = 101, position_m = 0.4 }},
    {{ name = "2", channel = 102, position_m = 0.7 }},
    {{ name = "3", channel = 103, position_m = 1.0 }},
]
steps = [
    {{ name = "baseline" }},
    {{ name = "cracked", load_kn = 30 }},
    {{ name = "watch", every_min = 30, count = {LATE_STEP + 2 * TIMED_STEPS} }},
]
"""


def resident_mb() -> float:
    gc.collect()
    return psutil.Process().memory_info().rss / 1e6


def timed_sweeps(session: Session, step: int) -> Iterator[Figure]:
    """The maps are refitted all the while, and the last fit's arrival counts among the stalls."""
    # The judge rests after the flood of sweeps that brought the test here, so one step is not timed.
    for _ in range(PATCHES):
        session.save()
    session.wait_for_maps()
    session.longest_stall_s = 0
    delays_s = [session.save() for _ in range(TIMED_STEPS * PATCHES)]
    session.wait_for_maps()
    for figure in delay_figures(delays_s, session.longest_stall_s):
        yield replace(figure, name=f"from step {step}: {figure.name}")
    yield Figure(f"from step {step}: the window's memory", resident_mb(), "MB")


def measure(scratch: Path) -> Iterator[Figure]:
    session = Session(scratch, PLAN)
    session.save((BASELINE_REPEATS + EARLY_STEP - 2) * PATCHES)
    yield from timed_sweeps(session, EARLY_STEP)
    session.save((LATE_STEP - EARLY_STEP - TIMED_STEPS - 1) * PATCHES)
    yield from timed_sweeps(session, LATE_STEP)
    for page in ("Overview", "Finding"):
        rate = session.frames_per_second(page, [*range(LATE_STEP - 20, LATE_STEP)])
        yield Figure(f"a replay of the page {page}", rate, "frames/s", "at least 10")
    session.close()
