"""Logs the meters at the plan's rate, whatever the runner is busy with."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

from ...storage import Journal, RunWriter, remove_journal_folder
from .polling import PolledMeter, scan_together

# About a thousand parts a week.
_SEAL_AFTER_S, _SEAL_AFTER_ROWS = 600, 600


class ReadingLogger:
    """Its thread writes journals only. The runner's thread seals them, so the run keeps one writer."""

    def __init__(
        self, writer: RunWriter, channels: Sequence[str], interval_s: float, now_s: Callable[[], float]
    ) -> None:
        self._writer, self._channels, self._interval_s, self._now_s = writer, channels, interval_s, now_s
        self.meters: dict[str, PolledMeter] = {}
        # A channel is logged once it has its offset here.
        self.offsets: dict[str, float] = {}
        # Of each channel's newest read: its value or else its fault, and when that was.
        self.latest: dict[str, tuple[float | str, float]] = {}
        # The reasons of the faults since these were last taken, by channel.
        self.faults: dict[str, str] = {}
        self._step: str | None = None
        self._is_sweeping = False
        self._journals: deque[Journal] = deque()
        self._row_count = 0
        self._lock = threading.RLock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_time, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        """What has not been sealed stays on the disk, for the next writer."""
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()
        for journal in self._journals:
            journal.close()

    def label(self, step: str | None) -> None:
        """Rows belong to this step from now on."""
        self._step = step

    def set_sweeping(self, is_sweeping: bool) -> None:
        """While true, meters that share something with the sweep are read only when the runner asks."""
        if is_sweeping != self._is_sweeping:
            with self._lock:
                self._is_sweeping = is_sweeping

    def read_raw(self) -> dict[str, float]:
        with self._lock:
            return self._scan(self._readable(is_runner=True))

    def log_row(self, is_runner: bool = True) -> dict[str, float]:
        """Returns the sound values, with their offsets taken off."""
        with self._lock:
            meters = self._readable(is_runner)
            if not (is_runner or meters):
                return {}
            time_s, raw = self._now_s(), self._scan(meters)
            values = {name: value - self.offsets[name] for name, value in raw.items() if name in self.offsets}
            if self.offsets:
                self._open_journal().add(time_s, values)
                self._row_count += 1
            return values

    def log_row_if_due(self) -> None:
        """Between two sweeps, for the meters that the thread must leave alone."""
        waiting = [m for m in self.meters.values() if m.waits_for_sweeps and not m.has_hung]
        read_s = [self.latest.get(name, ("", -math.inf))[1] for meter in waiting for name in meter.names]
        if read_s and time.monotonic() - min(read_s) >= self._interval_s:
            self.log_row()

    def seal(self, everything: bool = False) -> None:
        if everything:
            with self._lock:
                self._row_count = _SEAL_AFTER_ROWS
                count = len(self._journals)
        else:
            count = len(self._journals) - 1
        for _ in range(count):
            self._journals[0].seal(self._writer)
            self._journals.popleft()
        if self._closing.is_set():
            remove_journal_folder(self._writer.run.path)

    def _readable(self, is_runner: bool) -> list[PolledMeter]:
        return [
            meter
            for meter in list(self.meters.values())
            if not (self._is_sweeping and meter.waits_for_sweeps) or (is_runner and not meter.has_hung)
        ]

    def _scan(self, meters: Sequence[PolledMeter]) -> dict[str, float]:
        scan, now_s = scan_together(meters), time.monotonic()
        self.latest = self.latest | {n: (scan.faults.get(n, v), now_s) for n, v in scan.values.items()}
        self.faults.update(scan.faults)
        return {name: value for name, value in scan.values.items() if math.isfinite(value)}

    def _open_journal(self) -> Journal:
        step = self._step
        newest = self._journals[-1] if self._row_count < _SEAL_AFTER_ROWS and self._journals else None
        if newest and newest.step == step and time.monotonic() - newest.began_s < _SEAL_AFTER_S:
            return newest
        run = self._writer.run
        self._journals.append(journal := Journal(run.path, run.run_id, step, self._channels))
        self._row_count = 0
        return journal

    def _keep_time(self) -> None:
        due_s = time.monotonic()
        while not self._closing.wait(due_s - time.monotonic()):
            self.log_row(is_runner=False)
            # The pause lets the runner take the lock, even from a meter that is slower than the interval.
            due_s = max(due_s + self._interval_s, time.monotonic() + 0.01)
