"""What a fresh process costs, with any that it starts."""

import compileall
import functools
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

import loadstep.cli

from .figures import Figure

LOADSTEP = ("-m", "loadstep.cli")
# Looking more often would take a share of the cores that are being timed. Finding children is the slow part.
_LOOK_EVERY_S, _LOOKS_PER_SEARCH = 0.02, 15


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    # Of all the processes together.
    peak_mb: float
    # When each line was printed.
    lines: list[tuple[float, str]]

    def seconds_to(self, opening: str) -> float:
        return next(seconds for seconds, line in self.lines if line.startswith(opening))

    def figure(self, name: str, target: str = "") -> Figure:
        return Figure(name, self.wall_s, f"s ({self.cpu_s:.2f} s of CPU), {self.peak_mb:.0f} MB", target)


def start_python(*arguments: object, folder: Path | None = None) -> "subprocess.Popen[str]":
    _compile()
    command = [sys.executable, "-P", *map(str, arguments)]
    return subprocess.Popen(
        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, encoding="utf-8"
    )


def run_python(*arguments: object, folder: Path | None = None) -> Cost:
    _compile()
    started_s, is_over = time.perf_counter(), threading.Event()
    cpu_s: dict[int, float] = {}
    peaks_bytes = [0]
    with start_python(*arguments, folder=folder) as process:
        watcher = threading.Thread(target=_watch, args=(process.pid, is_over, cpu_s, peaks_bytes))
        watcher.start()
        lines = [(time.perf_counter() - started_s, line) for line in process.stdout or ()]
    wall_s = time.perf_counter() - started_s
    is_over.set()
    watcher.join()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(wall_s, sum(cpu_s.values()), max(peaks_bytes) / 1e6, lines)


def _watch(pid: int, is_over: threading.Event, cpu_s: dict[int, float], peaks_bytes: list[int]) -> None:
    family: list[psutil.Process] = []
    while not is_over.wait(_LOOK_EVERY_S):
        if len(peaks_bytes) % _LOOKS_PER_SEARCH == 1:
            with suppress(psutil.Error):
                family = [parent := psutil.Process(pid), *parent.children(recursive=True)]
        peaks_bytes.append(0)
        for member in family:
            with suppress(psutil.Error):
                peaks_bytes[-1] += member.memory_info().rss
                cpu_s[member.pid] = sum(member.cpu_times()[:2])


@functools.cache
def _compile() -> None:
    """As pip does when it installs, and has done for the rivals."""
    root = Path(loadstep.cli.__file__).parents[1]
    for package in ("acquisition", "analysis", "cli", "experiments", "gui", "instruments", "sim"):
        compileall.compile_dir(root / package, quiet=1)


def best_costs(jobs: dict[str, tuple[object, ...]], out: Path, tries: int = 3) -> dict[str, Cost]:
    """The quickest of a few turns each, taken in rotation. Each job writes the file `out`."""
    costs: dict[str, list[Cost]] = {name: [] for name in jobs}
    for _ in range(tries):
        for name, arguments in jobs.items():
            out.unlink(missing_ok=True)
            costs[name].append(run_python(*arguments))
    return {name: min(found, key=lambda cost: cost.wall_s) for name, found in costs.items()}
