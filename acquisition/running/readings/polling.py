"""Reads a meter on a thread of its own, so that one which hangs stops nothing else."""

import math
import threading
import time
from collections.abc import Sequence

from ....instruments import Meter, MeterScan

# A 34970A takes about 0.1 s a thermocouple, and an NI 9213 half of that.
_PATIENCE_S, _PATIENCE_S_PER_CHANNEL = 2.0, 0.2
NO_ANSWER = "the meter does not answer"


class PolledMeter:
    def __init__(self, meter: Meter, waits_for_sweeps: bool) -> None:
        self._meter = meter
        self.names = [channel.name for channel in meter.channels]
        self._patience_s = _PATIENCE_S + _PATIENCE_S_PER_CHANNEL * len(self.names)
        # It shares its mainframe or its bus with the patches' instruments.
        self.waits_for_sweeps = waits_for_sweeps
        # Until it has answered in time again, nobody waits for it.
        self.has_hung = False
        self._done = threading.Event()
        self._done.set()
        self._asked_s, self._scan = 0.0, self._failed(NO_ANSWER)

    def ask(self) -> None:
        if self._done.is_set():
            self._done.clear()
            self._asked_s = time.monotonic()
            # A daemon, because a pool's threads would keep Python from ending while one hangs.
            threading.Thread(target=self._read, daemon=True).start()

    def answer(self) -> MeterScan:
        """To the last `ask`. One that comes late is dropped, since its time is unknown."""
        if not self.has_hung and not self._done.wait(self._asked_s + self._patience_s - time.monotonic()):
            self.has_hung = True
        return self._failed(NO_ANSWER) if self.has_hung or not self._done.is_set() else self._scan

    def _read(self) -> None:
        try:
            self._scan = self._meter.read()
        # Not even a driver's own bug may end the test.
        except Exception as error:  # noqa: BLE001
            self._scan = self._failed(str(error) or repr(error))
        self.has_hung = time.monotonic() - self._asked_s > self._patience_s
        self._done.set()

    def _failed(self, reason: str) -> MeterScan:
        return MeterScan(dict.fromkeys(self.names, math.nan), dict.fromkeys(self.names, reason))


def scan_together(meters: Sequence[PolledMeter]) -> MeterScan:
    for meter in meters:
        meter.ask()
    scans = [meter.answer() for meter in meters]
    return MeterScan(
        {name: value for scan in scans for name, value in scan.values.items()},
        {name: fault for scan in scans for name, fault in scan.faults.items()},
    )
