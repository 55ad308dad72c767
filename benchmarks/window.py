"""How quickly the window follows a real runner in another process, and how fast it draws."""

import gc
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QEventLoop, Qt, QTimer

from loadstep.acquisition import plan_template
from loadstep.acquisition.events import StatusChanged
from loadstep.acquisition.running import Attendant, run_plan
from loadstep.analysis.timeline import Timeline
from loadstep.cli.commentary import Commentary
from loadstep.cli.start import OBJECTS_BETWEEN_COLLECTIONS
from loadstep.experiments.laboratory import SimulatedSite
from loadstep.gui import MainWindow, has_display, make_application
from loadstep.gui.views.pages import PAGES

from .figures import Figure

PATCHES, BASELINE_REPEATS, STEPS = 9, 10, 17


class PacedAttendant(Attendant):
    """Judges as `loadstep run` does. It says when each sweep was saved, and waits to be asked for more."""

    def __init__(self, path: Path, orders: Connection) -> None:
        self._commentary, self._orders, self._owed = Commentary(path, self.say), orders, 1

    def saved(self, step: str, sensor: str | None, repeat: int) -> None:
        saved_s = time.time()
        self._commentary.saved(step, sensor, repeat)
        self._owed -= 1
        if not self._owed:
            self._orders.send((step, sensor, repeat, saved_s))
            self._owed = self._orders.recv()

    def status_changes(self, wait: bool) -> list[tuple[StatusChanged, str]]:
        return self._commentary.status_changes(wait)


def run_test(plan: Path, path: Path, orders: Connection) -> None:
    # As the `loadstep` command does.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    run_plan(plan, path, PacedAttendant(path, orders), SimulatedSite(), assume_yes=True)


def wait_until(is_so: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer()
    timer.timeout.connect(lambda: loop.quit() if is_so() else None)
    timer.start(2)
    loop.exec()


def is_judged_and_mapped(timeline: Timeline, step: str, sensor: str, sequence: int) -> bool:
    if not (timeline.verdicts and sequence in timeline.verdicts.sweeps):
        return False
    trails = [trail for trail in timeline.trails if trail.sensor == sensor]
    return timeline.models is None or trails[-1].steps[-1] == timeline.step_index[step]


class Session:
    """The window on a growing run, with a timer that notes the longest time for which it was kept waiting."""

    def __init__(self, scratch: Path, plan_text: str) -> None:
        if not has_display():
            os.environ.update(QT_QPA_PLATFORM="offscreen", QT_LOGGING_RULES="default.warning=false")
        make_application()
        os.environ["LOADSTEP_SETTINGS"] = str(scratch)
        plan, path, context = scratch / "plan.toml", scratch / "run.h5", multiprocessing.get_context("spawn")
        plan.write_text(plan_text, "utf-8")
        self._orders, theirs = context.Pipe()
        self._runner = context.Process(target=run_test, args=(plan, path, theirs), daemon=True)
        self._runner.start()
        self.window = MainWindow(path, read_only=True)
        self.window.resize(1366, 740)
        self.window.show()
        self._shown()
        self.window.repaint()
        self.longest_stall_s, self._beat_s = 0.0, time.perf_counter()
        self._heart = QTimer(timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(self._beat)
        self._heart.start(1)

    def save(self, count: int = 1) -> float:
        """Seconds from the last sweep being on the disk until its curve, verdict and place are painted."""
        self._orders.send(count)
        return self._shown()

    def _shown(self) -> float:
        wait_until(self._orders.poll)
        step, sensor, repeat, saved_s = self._orders.recv()
        dashboard = self.window.dashboard
        wait_until(lambda: dashboard.frame)
        spectrum = next(panel for panel in dashboard.page.panels if hasattr(panel, "pairs"))
        wait_until(
            lambda: (
                [(p.sweep.step, p.sweep.sensor, p.sweep.repeat) for p in spectrum.pairs]
                == [(step, sensor, repeat)]
            )
        )
        sequence = spectrum.pairs[0].sweep.sequence
        wait_until(lambda: is_judged_and_mapped(dashboard.frame.timeline, step, sensor, sequence))
        make_application().processEvents()
        return time.time() - saved_s

    def wait_for_maps(self) -> None:
        """Until the fit that is under way, or the first, has been drawn."""
        follower = self.window.follower
        wait_until(lambda: follower.problem or (follower.timeline.models and not follower.is_fitting))
        if follower.problem:
            raise RuntimeError(follower.problem)

    def frames_per_second(self, page: str, steps: list[int]) -> float:
        """Each frame is one of `steps`, drawn and painted in full. A new step is read from the disk."""
        dashboard = self.window.dashboard
        dashboard.turn_to(list(PAGES).index(page))
        dashboard.refresh()
        panel, names = dashboard.page.panels[0], dashboard.frame.timeline.step_names
        if hasattr(panel, "every_sensor"):
            panel.every_sensor.setChecked(True)
        self._heart.stop()
        start_s = time.perf_counter()
        for step in steps:
            dashboard.selection.choose(step=step)
            dashboard.refresh()
            while hasattr(panel, "pairs") and {pair.sweep.step for pair in panel.pairs} != {names[step]}:
                time.sleep(0.001)
                dashboard.refresh()
            make_application().processEvents()
        return len(steps) / (time.perf_counter() - start_s)

    def close(self) -> None:
        self._heart.stop()
        self.window.close()
        self._runner.kill()
        self._runner.join()

    def _beat(self) -> None:
        now_s = time.perf_counter()
        self.longest_stall_s, self._beat_s = max(self.longest_stall_s, now_s - self._beat_s), now_s


def delay_figures(delays_s: list[float], stall_s: float) -> Iterator[Figure]:
    name = "saved sweep on screen with its verdict and on the map"
    yield Figure(f"{name}, median of {len(delays_s)}", 1e3 * np.median(delays_s), "ms", "at most 200")
    yield Figure("the same, 95th percentile", 1e3 * np.percentile(delays_s, 95), "ms", "at most 200")
    yield Figure("the same, slowest", 1e3 * max(delays_s), "ms", "at most 200")
    yield Figure("longest stall of the event loop, refits included", 1e3 * stall_s, "ms", "at most 100")


def measure(scratch: Path) -> Iterator[Figure]:
    session = Session(scratch, plan_template())
    session.save(PATCHES * BASELINE_REPEATS)
    session.wait_for_maps()
    # From here the maps are refitted all the time, as the runner never pauses.
    session.longest_stall_s = 0
    delays_s = [session.save() for _ in range(PATCHES * (STEPS - 1) - 1)]
    session.wait_for_maps()
    stall_s, replay = session.longest_stall_s, [*range(1, STEPS)] * 5
    jobs = (("Spectra", [10] * 80), ("Spectra", replay), ("Latent", replay))
    rates = [session.frames_per_second(*job) for job in jobs]
    session.close()
    yield from delay_figures(delays_s, stall_s)
    yield Figure("nine 7201-point spectra and their nine differences", rates[0], "frames/s", "at least 30")
    yield Figure("the same in a replay, each frame read from the disk", rates[1], "frames/s")
    yield Figure("the latent page in a replay", rates[2], "frames/s")
