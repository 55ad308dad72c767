"""HP 4192A LF impedance analyzer: no queries and no sweep memory, so one checked reply for each point."""

import cmath
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InstrumentError
from ..protocols import Analyzer, Spectrum

# For each precision: the codes for high speed, normal or average, and seconds a point.
_SPEEDS = {1: ("V0H1", 0.08), 2: ("V0H0", 0.17), 3: ("V0H0", 0.17), 4: ("V1H0", 1.0), 5: ("V1H0", 1.0)}
# |Z| and phase in series mode, auto range, triggered by the host, no deviation, bias or zero offsets.
# R and X share one range, which would leave a patch's small R with two digits; the phase keeps more.
_SET_UP = "ANBNA1B1C2R8W0T3F1D0I0ZO0ZS0"
_SETTLING_S = 0.1
# Real replies have fixed widths, but too few have been seen to depend on those.
_DIGITS = r"[+-]?(?:\d+\.?\d*|\.\d+)"
_NUMBER = rf"({_DIGITS}E[+-]?\d\d?)"
_REPLY = re.compile(
    rf"(?:NZFN{_NUMBER}|[OU]ZF[^,]*),(?:NTDN{_NUMBER}|[OU](?:TD|UM)[^,]*),([KVY])({_DIGITS})", re.ASCII
)
_PADDING = re.compile(r"(?<![\d.]) +")
_DISPLAY_A_ALONE = re.compile(r"[NOU][A-Z]{3}[^,]*")
# Rounding a frequency may move it by no more than the instrument's basic accuracy.
_MOST_ROUNDING_SHARE = 1e-3
# A sweep takes twenty minutes, so a bad reply costs only its stretch of points.
STRETCH_POINTS = 100
STRETCH_ATTEMPTS = 3


class HP4192A(Analyzer):
    """Measures point by point from 5 Hz to 13 MHz. Its options are those of `Instrument`."""

    model = "4192A"
    terminator = b"\r\n"
    frequency_range_hz = (5.0, 13e6)
    level_range_v = (0.005, 1.1)

    @classmethod
    def sweep_duration_s(cls, frequency_hz: ArrayLike, precision: int = 2) -> float:
        # Below a few hundred hertz it waits for whole cycles.
        return float(np.sum(_SPEEDS[precision][1] + 15 / np.asarray(frequency_hz, dtype=float)))

    @classmethod
    def window_overhead_s(cls, frequency_hz: np.ndarray) -> float:
        # The host sends each frequency anyway.
        return 0.0

    @classmethod
    def resolution_hz(cls, frequency_hz: np.ndarray) -> np.ndarray:
        # The panel has finer steps below 100 kHz, but the manual's program codes have four decimals of kHz.
        return np.where(frequency_hz < 1e6, 0.1, 1.0)

    @classmethod
    def check_sweep(cls, frequency_hz: ArrayLike, level_v: float = 1.0, precision: int = 2) -> None:
        super().check_sweep(frequency_hz, level_v, precision)
        grid_hz = np.asarray(frequency_hz, dtype=float)
        if (is_off := np.abs(cls._rounded_hz(grid_hz) / grid_hz - 1) > _MOST_ROUNDING_SHARE).any():
            raise ValueError(
                f"the 4192A cannot be set to {grid_hz[is_off][0]:.6g} Hz; "
                "start at 50 Hz or more, or use multiples of 0.1 Hz"
            )

    @classmethod
    def _rounded_hz(cls, frequency_hz: np.ndarray) -> np.ndarray:
        resolution_hz = cls.resolution_hz(frequency_hz)
        return np.round(frequency_hz / resolution_hz) * resolution_hz

    def identify(self) -> str:
        """It has no identity query; only a 4192A gives a reply of this shape."""
        self.settle(_SETTLING_S)  # Connecting has sent a device clear, which resets it.
        self._set_up(level_v=0.1, precision=2, frequency_hz=1e4)
        return "HEWLETT-PACKARD,4192A"

    def read_compensation(self) -> dict[str, Any]:
        return {}

    def measure(self, frequency_hz: np.ndarray, level_v: float, precision: int) -> Iterator[Spectrum]:
        level_v = round(level_v if level_v <= 0.1 else 0.005 * round(level_v / 0.005), 3)
        set_hz = self._rounded_hz(frequency_hz).tolist()
        impedance_ohm = np.empty(frequency_hz.size, complex)
        start, attempt, retries = 0, 1, []
        while start < frequency_hz.size:
            stop = min(start + STRETCH_POINTS, frequency_hz.size)
            try:
                with self.session():
                    if start == 0 or attempt > 1:
                        self._set_up(level_v, precision, set_hz[start])
                    for index in range(start, stop):
                        impedance_ohm[index] = self._read_point(set_hz[index], precision)
                        yield Spectrum(frequency_hz[: index + 1], impedance_ohm[: index + 1])
                    first = max(0, stop - STRETCH_POINTS)
                    retries += self._mend_spike(set_hz[first:stop], impedance_ohm[first:stop], precision)
                    self._check_level(level_v, set_hz[stop - 1], precision)
            except InstrumentError as error:
                if attempt == STRETCH_ATTEMPTS:
                    raise
                attempt += 1
                retries.append(str(error))
            else:
                start, attempt = stop, 1
        settings = {"level_v": level_v, "codes": _SET_UP + _SPEEDS[precision][0], "retries": retries}
        yield Spectrum(frequency_hz, impedance_ohm, settings)

    def _set_up(self, level_v: float, precision: int, frequency_hz: float) -> None:
        self.link.write(_SET_UP + _SPEEDS[precision][0])
        self.link.write(f"OL{level_v:.3f}EN{_frequency_code(frequency_hz)}")
        self.settle(_SETTLING_S)
        self._check_level(level_v, frequency_hz, precision)

    def _check_level(self, level_v: float, frequency_hz: float, precision: int) -> None:
        self.link.write("OLR")
        self.settle(_SETTLING_S)
        _, unit, shown = self._trigger("EX", frequency_hz, precision)
        if unit == "K" or not math.isclose(shown, level_v):
            raise self.link.error(f"the level reads back as {unit}{shown:+g}, not {level_v:g} V")
        self.link.write("FRR")
        self.settle(_SETTLING_S)

    def _read_point(self, frequency_hz: float, precision: int) -> complex:
        impedance_ohm, unit, shown = self._trigger(
            f"{_frequency_code(frequency_hz)}EX", frequency_hz, precision
        )
        if unit != "K" or not math.isclose(1000 * shown, frequency_hz):
            raise self.link.error(
                f"it echoes {unit}{shown:+.8g} for a frequency of {frequency_hz / 1000:.8g} kHz"
            )
        return impedance_ohm

    def _trigger(self, message: str, frequency_hz: float, precision: int) -> tuple[complex, str, float]:
        """Returns the impedance, and the unit and value of display C."""
        reply = self.link.query(message, _SPEEDS[precision][1] + 15 / frequency_hz)
        if _DISPLAY_A_ALONE.fullmatch(reply):  # A switch on the rear panel puts each display on its own line.
            reply = f"{reply},{self.link.read_line()},{self.link.read_line()}"
        if not (fields := _REPLY.fullmatch(_PADDING.sub("", reply))):
            raise self.link.unexpected(reply)
        magnitude_ohm, phase_degrees, unit, shown = fields.groups()
        if magnitude_ohm is None or phase_degrees is None:
            return complex(math.nan, math.nan), unit, float(shown)
        return cmath.rect(float(magnitude_ohm), math.radians(float(phase_degrees))), unit, float(shown)

    def _mend_spike(self, frequency_hz: list[float], impedance_ohm: np.ndarray, precision: int) -> list[str]:
        """A garbled digit makes a well-formed spike. Unlike a resonance, it does not come back."""
        valid = np.flatnonzero(np.abs(impedance_ohm) > 0)
        if valid.size < 3:
            return []
        bend = np.abs(np.diff(np.log(impedance_ohm[valid]), 2)) / 2
        tolerance, worst, notes = 5 * np.median(bend) + 1e-3, int(bend.argmax()), []
        for index in valid[worst : worst + 3] if bend[worst] > tolerance else ():
            readings_ohm = [impedance_ohm[index], self._read_point(frequency_hz[index], precision)]
            if abs(readings_ohm[1] / readings_ohm[0] - 1) > tolerance:
                readings_ohm.append(self._read_point(frequency_hz[index], precision))
                impedance_ohm[index] = complex(
                    np.median(np.real(readings_ohm)), np.median(np.imag(readings_ohm))
                )
                notes.append(
                    f"Two readings at {frequency_hz[index]:.10g} Hz differed; kept the median of three."
                )
        return notes


def _frequency_code(frequency_hz: float) -> str:
    """In kHz and never with an exponent, since E also starts EN."""
    whole, decimals = f"{frequency_hz / 1000:.4f}".split(".")
    return f"FR{whole}.{decimals.rstrip('0') or '0'}EN"
