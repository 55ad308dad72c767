"""How quickly the window follows a run that another process is saving, and how fast it draws."""

import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QEventLoop, QSettings, Qt, QTimer

from loadstep.acquisition import Status
from loadstep.acquisition.running.link import LinkHost
from loadstep.acquisition.storage import open_writer
from loadstep.gui import MainWindow, has_display, make_application
from loadstep.gui.following.timeline import Timeline
from loadstep.sim import PAPER_LOADS_KN, PAPER_POSITIONS_M, FrpBeam

from .figures import Figure

FREQUENCY_HZ = np.linspace(10e3, 100e3, 7201)
BASELINE_REPEATS = 10


def save_sweeps(path: Path, orders: Connection) -> None:
    """Stands in for the runner: saves the sweep that is ordered, and answers with when it was on the disk."""
    beam, rng = FrpBeam(seed=7), np.random.default_rng(7)
    with open_writer(path, title="Benchmark", simulated=True) as writer:
        for index, position_m in enumerate(PAPER_POSITIONS_M):
            writer.describe_sensor(str(index + 1), position_m)
        host = LinkHost(path)
        while order := orders.recv():
            if order == "rest":
                host.publish(Status("paused"))
                continue
            step, index, repeat = order
            name, load_kn = f"step {step}", PAPER_LOADS_KN[min(step, len(PAPER_LOADS_KN) - 1)]
            if name not in writer.ledger.steps:
                writer.begin_step(name, reached_load_kn=load_kn)
            host.publish(Status("measuring", name, str(index + 1), repeat, step_done=index, step_total=9))
            z = beam.measure(index, FREQUENCY_HZ, load_kn, beam.ambient_c(step, repeat), rng)
            quantities = {"resistance_ohm": z.real, "reactance_ohm": z.imag}
            orders.send(
                (writer.add_sweep(str(index + 1), name, repeat, FREQUENCY_HZ, quantities), time.time())
            )


def wait_until(is_so: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer()
    timer.timeout.connect(lambda: loop.quit() if is_so() else None)
    timer.start(2)
    loop.exec()


def is_studied(timeline: Timeline) -> bool:
    return timeline.models.fingerprint == timeline.run.fingerprint


class Session:
    """The window on a growing run, with a timer that notes the longest time for which it was kept waiting."""

    def __init__(self, path: Path) -> None:
        context = multiprocessing.get_context("spawn")
        self._orders, theirs = context.Pipe()
        self._writer = context.Process(target=save_sweeps, args=(path, theirs))
        self._writer.start()
        self.window = MainWindow(path, read_only=True)
        self.window.resize(1366, 740)
        self.window.show()
        wait_until(lambda: self.window.dashboard.frame)
        self.window.repaint()
        self.longest_stall_s, self._beat_s = 0.0, time.perf_counter()
        self._heart = QTimer(timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(self._beat)
        self._heart.start(1)

    def save(self, step: int, index: int, repeat: int = 0) -> float:
        """Seconds from the sweep being on the disk until its curve and its verdict have been painted."""
        dashboard = self.window.dashboard
        self._orders.send((step, index, repeat))
        wait_until(self._orders.poll)
        sequence, saved_s = self._orders.recv()
        spectrum = next(panel for panel in dashboard.page.panels if hasattr(panel, "pairs"))
        wait_until(lambda: spectrum.pairs and spectrum.pairs[0].sweep.sequence == sequence)
        wait_until(lambda: sequence in dashboard.frame.timeline.verdicts.sweeps)
        make_application().processEvents()
        return time.time() - saved_s

    def wait_for_maps(self) -> None:
        follower = self.window.follower
        self._orders.send("rest")
        wait_until(lambda: follower.problem or (follower.timeline.models and is_studied(follower.timeline)))
        if follower.problem:
            raise RuntimeError(follower.problem)

    def frames_per_second(self, page: int, steps: list[int]) -> float:
        """Each frame is one of `steps`, drawn and painted in full. A new step is read from the disk."""
        dashboard = self.window.dashboard
        dashboard.turn_to(page)
        dashboard.refresh()
        panel = dashboard.page.panels[0]
        if hasattr(panel, "every_sensor"):
            panel.every_sensor.setChecked(True)
        self._heart.stop()
        start_s = time.perf_counter()
        for step in steps:
            dashboard.selection.choose(step=step)
            dashboard.refresh()
            while hasattr(panel, "pairs") and {p.sweep.step for p in panel.pairs} != {f"step {step}"}:
                time.sleep(0.001)
                dashboard.refresh()
            make_application().processEvents()
        rate = len(steps) / (time.perf_counter() - start_s)
        dashboard.turn_to(0)
        dashboard.selection.follow()
        dashboard.refresh()
        self._beat_s = time.perf_counter()
        self._heart.start()
        return rate

    def close(self) -> None:
        self._heart.stop()
        self.window.close()
        self._orders.send(None)
        self._writer.join()

    def _beat(self) -> None:
        now_s = time.perf_counter()
        self.longest_stall_s, self._beat_s = max(self.longest_stall_s, now_s - self._beat_s), now_s


def run_paper_test(scratch: Path) -> tuple[Session, list[float]]:
    if not has_display():
        os.environ.update(QT_QPA_PLATFORM="offscreen", QT_LOGGING_RULES="default.warning=false")
    make_application()
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(scratch))
    session, patches = Session(scratch / "run.h5"), range(len(PAPER_POSITIONS_M))
    delays_s = [session.save(0, index, repeat) for repeat in range(BASELINE_REPEATS) for index in patches]
    session.wait_for_maps()
    # From here the maps are refitted all the time, as the writer never pauses.
    delays_s += [session.save(step, index) for step in range(1, len(PAPER_LOADS_KN)) for index in patches]
    session.wait_for_maps()
    return session, delays_s


def measure(scratch: Path) -> Iterator[Figure]:
    session, delays_s = run_paper_test(scratch)
    stall_s = session.longest_stall_s
    replay = [*range(1, len(PAPER_LOADS_KN))] * 5
    rates = [session.frames_per_second(*job) for job in ((2, [10] * 80), (2, replay), (1, replay))]
    session.close()
    yield Figure("saved sweep on screen with its verdict, median of 234", 1e3 * np.median(delays_s), "ms")
    yield Figure("saved sweep on screen with its verdict, slowest", 1e3 * max(delays_s), "ms", "at most 200")
    yield Figure("longest stall of the event loop, refits included", 1e3 * stall_s, "ms", "at most 100")
    yield Figure("nine 7201-point spectra and their nine differences", rates[0], "frames/s", "at least 30")
    yield Figure("the same in a replay, each frame read from the disk", rates[1], "frames/s")
    yield Figure("the latent page in a replay", rates[2], "frames/s")
