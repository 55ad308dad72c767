"""The sweep engine of the 4294A and the E4990A."""

import time
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from .ieee488 import Ieee488Device

# For each precision: seconds a point, cycles of the test signal on top, and noise.
_PRECISION = {
    1: (0.0032, 30, 1.5),
    2: (0.0078, 30, 1.0),
    3: (0.0144, 24.8, 0.7),
    4: (0.0514, 24.8, 0.35),
    5: (0.160, 24.8, 0.2),
}
LEAST_LOG_SPAN_HZ = 20


class SweptDevice(Ieee488Device):
    # This model's headers for the settings that the engine needs.
    START: ClassVar[str]
    STOP: ClassVar[str]
    POINTS: ClassVar[str]
    SPACING: ClassVar[str]
    LEVEL: ClassVar[str]
    PRECISION: ClassVar[str]
    COMPENSATION: ClassVar[tuple[str, ...]]
    # One more change for the front panel: it alters what a trace means.
    OTHER_QUANTITY: ClassVar[tuple[str, str]]

    @property
    @abstractmethod
    def is_free_running(self) -> bool: ...

    def power_on(self) -> None:
        before = {} if "power_cycle_drops_compensation" in self.quirks else getattr(self, "values", {})
        super().power_on()
        self.values |= {header: before[header] for header in self.COMPENSATION if header in before}
        self._old_ohm = self._new_ohm = np.zeros(1, complex)

    def press_keys(self) -> None:
        changes = [
            (self.LEVEL, 0.123),
            (self.POINTS, 17),
            (self.START, 12345.0),
            (self.PRECISION, self.values[self.PRECISION] % 5 + 1),
            self.OTHER_QUANTITY,
        ]
        self.assign(*changes[self.rng.integers(len(changes))])

    def assign(self, header: str, value: Any) -> None:
        super().assign(header, value)
        least_span_hz = LEAST_LOG_SPAN_HZ if self.values[self.SPACING] == "LOG" else 0
        if self.values[self.START] + least_span_hz > self.values[self.STOP]:
            moves_start = (header == self.STOP) != ("ends_cannot_cross" in self.quirks)
            if moves_start:
                self.values[self.START] = self.values[self.STOP] - least_span_hz
            else:
                self.values[self.STOP] = self.values[self.START] + least_span_hz

    @property
    def point_count(self) -> int:
        return self.values[self.POINTS]

    def frequency_hz(self) -> np.ndarray:
        start_hz, stop_hz, count = (self.values[header] for header in (self.START, self.STOP, self.POINTS))
        if self.values[self.SPACING] == "LIN":
            return np.linspace(start_hz, stop_hz, count).round(3)
        return np.geomspace(start_hz, stop_hz, count).round(3)

    def point_s(self, frequency_hz: np.ndarray) -> np.ndarray:
        fixed_s, cycles, _ = _PRECISION[self.values[self.PRECISION]]
        return fixed_s + cycles / frequency_hz

    def start_sweep(self, point_count: int | None = None) -> None:
        """With `point_count`, the rest of the trace stays as it was."""
        frequency_hz = self.frequency_hz()[:point_count]
        noise_scale = _PRECISION[self.values[self.PRECISION]][2]
        self._old_ohm, self._new_ohm = self._new_ohm, np.resize(self._new_ohm, self.point_count)
        self._new_ohm[:point_count] = self.wiring.read_ohm(frequency_hz, noise_scale)
        self.busy_until_s = self.finish_time_s(float(self.point_s(frequency_hz).sum()))

    def abort_sweep(self) -> None:
        self.busy_until_s = 0.0

    def impedance_ohm(self) -> np.ndarray:
        """Whoever reads without waiting for the sweep gets the one before, and no error."""
        if self.is_free_running:
            self.start_sweep()
            self.abort_sweep()
        is_done = time.monotonic() >= self.busy_until_s or self.reply_at_s >= self.busy_until_s
        return np.resize(self._new_ohm if is_done else self._old_ohm, self.point_count)

    def trace(self, quantity: str) -> np.ndarray:
        """Two numbers a point; the second is 0 unless the quantity is complex."""
        z, omega = self.impedance_ohm(), 2 * np.pi * self.frequency_hz()
        with np.errstate(all="ignore"):
            return np.asarray(QUANTITIES[quantity](z, omega), complex).view(float)


def as_text(numbers: np.ndarray) -> str:
    return ("%+.11E," * numbers.size % tuple(numbers.tolist()))[:-1]


QUANTITIES = {
    "IMP": lambda z, _: z,
    "ADM": lambda z, _: 1 / z,
    "Z": lambda z, _: np.abs(z),
    "Y": lambda z, _: 1 / np.abs(z),
    "TZ": lambda z, _: np.angle(z, deg=True),
    "TY": lambda z, _: -np.angle(z, deg=True),
    "R": lambda z, _: z.real,
    "X": lambda z, _: z.imag,
    "G": lambda z, _: (1 / z).real,
    "B": lambda z, _: (1 / z).imag,
    "D": lambda z, _: z.real / np.abs(z.imag),
    "CS": lambda z, omega: -1 / (omega * z.imag),
    "CP": lambda z, omega: (1 / z).imag / omega,
}
