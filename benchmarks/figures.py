"""What every benchmark reports."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    target: str = ""


def best_seconds(job: Callable[[], object], tries: int = 3) -> float:
    """The shortest of a few runs: the others were disturbed by something else on the machine."""
    times_s = []
    for _ in range(tries):
        start_s = time.perf_counter()
        job()
        times_s.append(time.perf_counter() - start_s)
    return min(times_s)


def median_time(name: str, times_s: list[float], target: str) -> Figure:
    spread = f"s ({min(times_s):.2f} to {max(times_s):.2f})"
    return Figure(f"{name}, median of {len(times_s)}", median(times_s), spread, target)
