"""A monitoring run of 20,000 sweeps through the real runner. It needs 9 GB of scratch disk."""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

from loadstep.acquisition import Request, plan_template
from loadstep.acquisition.running import Attendant, run_plan
from loadstep.acquisition.storage import RunWriter
from loadstep.experiments.laboratory import SimulatedSite

from .figures import Figure
from .processes import LOADSTEP, start_python

SWEEPS = 20_000


class _StopsWhenFull(Attendant):
    def __init__(self, saves_s: list[float]) -> None:
        self._saves_s = saves_s

    def requests(self) -> list[Request]:
        return [Request("stop")] if len(self._saves_s) >= SWEEPS else []


def _timed(method: Callable[..., Any], times_s: list[float]) -> Callable[..., Any]:
    def timed(*arguments: Any, **options: Any) -> Any:
        started_s = time.perf_counter()
        result = method(*arguments, **options)
        times_s.append(time.perf_counter() - started_s)
        return result

    return timed


def measure(scratch: Path) -> Iterator[Figure]:
    plan, out = scratch / "plan.toml", scratch / "run.h5"
    head = plan_template().partition("[[steps]]")[0]
    plan.write_text(head + '[[steps]]\nname = "cure"\nevery_min = 2\ncount = 2300\n', "utf-8")
    saves_s: list[float] = []
    merges_s: list[float] = []
    started_s = time.perf_counter()
    with (
        patch.object(RunWriter, "add_sweep", _timed(RunWriter.add_sweep, saves_s)),
        patch.object(RunWriter, "merge", _timed(RunWriter.merge, merges_s)),
        # As after a crash: the run file is left as far behind its parts as it ever is.
        patch("loadstep.acquisition.running.upkeep.DiskUpkeep.at_stop"),
    ):
        run_plan(plan, out, _StopsWhenFull(saves_s), SimulatedSite(), assume_yes=True)
    run_s = time.perf_counter() - started_s
    yield Figure("Save, median of the first 500 sweeps", 1e3 * statistics.median(saves_s[:500]), "ms", "3 ms")
    yield Figure(
        "Save, median of the last 500 of 20,000", 1e3 * statistics.median(saves_s[-500:]), "ms", "the same"
    )

    command = [*LOADSTEP, "run", plan, "--out", out, "--simulate", "--yes"]
    started_s = time.perf_counter()
    with start_python(*command) as process:
        next(line for line in process.stdout or () if line.startswith("saved"))
        yield Figure(
            "Resume after a crash, to the first sweep saved", time.perf_counter() - started_s, "s", "5 s"
        )
        process.kill()

    during_s, started_s = sum(merges_s), time.perf_counter()
    with patch.object(RunWriter, "merge", _timed(RunWriter.merge, merges_s)):
        run_plan(plan, out, site=SimulatedSite(), assume_yes=True)
    whole_s = run_s + time.perf_counter() - started_s
    yield Figure("Merging while measuring, instant instruments", 100 * during_s / run_s, "%", "5 %")
    yield Figure("The same with the final merge", 100 * sum(merges_s) / whole_s, "%", "5 %")
    yield Figure("The final merge, read back included", merges_s[-1], "s")
