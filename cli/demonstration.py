"""The paper's test on the simulated beam, from plan to report."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from ..acquisition import InputError, load_plan, open_run, plan_template
from ..acquisition.plans import parse_plan
from ..acquisition.running import run_plan
from ..experiments.laboratory import SimulatedSite
from ..gui import has_display
from .commentary import Commentary
from .run import open_window
from .terminal import Terminal

# Slow enough to watch the beam crack.
_WATCHED_BASELINE_SWEEP_S = 0.05
_WATCHED_SWEEP_S = 0.3


class _Narrator(Terminal):
    """Tells each step's verdict instead of each sweep's, and keeps a pace while a window is open."""

    def __init__(self, path: Path, is_watched: bool) -> None:
        super().__init__(has_window=False)
        self._path, self._is_watched = path, is_watched
        self._steps = self.commentary = Commentary(path, self.say, every_sweep=False, is_live=is_watched)
        self.window: subprocess.Popen[bytes] | None = None

    def saved(self, step: str, sensor: str | None, repeat: int) -> None:
        self._steps.saved(step, sensor, repeat)
        if self._is_watched:
            self.window = self.window or open_window("view", self._path)
            if self.window.poll() is None:
                time.sleep(_WATCHED_BASELINE_SWEEP_S if step == "baseline" else _WATCHED_SWEEP_S)


@contextlib.contextmanager
def _on_one_core() -> Iterator[None]:
    """The runner and instant instruments take turns 57,000 times, and waking another core is slow.

    Only Linux, where that was measured. Threads and processes that start within it stay on the core.
    """
    if sys.platform != "linux":
        yield
        return
    process = psutil.Process()
    cores = process.cpu_affinity()
    # A sandbox may forbid it.
    with contextlib.suppress(psutil.Error, OSError, ValueError):
        process.cpu_affinity([process.cpu_num()])
    try:
        yield
    finally:
        if process.cpu_affinity() != cores:
            process.cpu_affinity(cores)


def run_demo(folder: Path, headless: bool, seed: int) -> None:
    text = plan_template(vibration=True, seed=seed, mode="full")
    plan_path, path = folder / "plan.toml", folder / "run.h5"
    if not plan_path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        plan_path.write_text(text, "utf-8")
    elif load_plan(plan_path) != parse_plan(text):
        raise InputError(
            f"{plan_path} is not this demo's plan, and was left as it is. Name another folder with --out."
        )
    is_watched = not headless and has_display()
    narrator = _Narrator(path, is_watched)
    narrator.say("SIMULATED test of an FRP-strengthened beam: nine patches, four accelerometers, 17 steps.")
    if not (headless or is_watched):
        narrator.say("There is no display, so the demo runs without its window.")
    with narrator.attending(), contextlib.nullcontext() if is_watched else _on_one_core():
        run_plan(plan_path, path, narrator, SimulatedSite(), assume_yes=True)

    print("Training the autoencoders and writing the report...", flush=True)
    from ..analysis import write_report

    # A second process would save two seconds, and take 300 MB more.
    write_report(open_run(path), folder / "report.html")
    print(f"Data:   {path.resolve()}\nReport: {(folder / 'report.html').resolve()}")
    if is_watched:
        print("Close the window to end the demo.", flush=True)
        (narrator.window or open_window("view", path)).wait()
