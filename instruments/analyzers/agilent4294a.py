"""Agilent (HP) 4294A precision impedance analyzer."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import ieee488
from ..ieee488 import Setting
from .swept import SweptAnalyzer

# For each bandwidth factor: seconds a point, and cycles of the test signal on top.
_POINT_TIME = {1: (0.0032, 30), 2: (0.0078, 30), 3: (0.0144, 24.8), 4: (0.0514, 24.8), 5: (0.160, 24.8)}


class Agilent4294A(SweptAnalyzer):
    """Sweeps from 40 Hz to 110 MHz, 801 points at a time. Its options are those of `Instrument`."""

    model = "4294A"
    frequency_range_hz = (40.0, 110e6)
    max_segment_points = 801
    error_query = "OUTPERRO?"
    # No preset: it could switch the operator's compensation off.
    preamble = "HOLD;FORM3"

    @classmethod
    def sweep_duration_s(cls, frequency_hz: ArrayLike, precision: int = 2) -> float:
        fixed_s, cycles = _POINT_TIME[precision]
        return float(np.sum(fixed_s + cycles / np.asarray(frequency_hz, dtype=float)))

    def read_compensation(self) -> dict[str, Any]:
        flags = {"open": "COMSTA", "short": "COMSTB", "load": "COMSTC"}
        return {name: ieee488.read_flag(self.link, header) for name, header in flags.items()} | {
            "adapter": self.link.query_twice("E4TP?"),
            "frequencies": self.link.query_twice("CALP?"),
        }

    def settings(self, level_v: float, precision: int) -> dict[str, Setting]:
        return {
            "TRGS": "INT",
            "SWPP": "FREQ",
            "MEAS": "COMP",
            "TRAC": "A",
            "POWMOD": "VOLT",
            "POWE": level_v,
            "BWFACT": precision,
            "PAVER": False,
            "AVER": False,
            "PDELT": 0,
            "SDELT": 0,
            "DCO": False,
        }

    def run_segment(
        self, start_hz: str, stop_hz: str, count: int, sweep_type: str, duration_s: float
    ) -> None:
        # Linear first, since a log sweep cannot be narrow. From the bottom, the two ends never cross.
        span = f"SWPT LIN;STAR 40;STOP {stop_hz};STAR {start_hz};POIN {count};SWPT {sweep_type}"
        ieee488.wait_for(self.link, f"{span};SING", duration_s)

    def read_impedance_ohm(self, count: int) -> np.ndarray:
        # The data array comes before trace arithmetic, so reading both catches arithmetic that was left on.
        # Sorting makes that independent of how the array is laid out.
        trace, again, data = (
            self._read_numbers(query, 2 * count) for query in ("OUTPDTRC?", "OUTPDTRC?", "OUTPDATA?")
        )
        if not np.array_equal(trace, again, equal_nan=True):
            raise self.link.error("two readings of the same trace differ")
        with np.errstate(all="ignore"):
            if not np.allclose(np.sort(trace), np.sort(data), rtol=1e-4, atol=1e-6, equal_nan=True):
                raise self.link.error("trace A differs from the measured data", "Switch trace arithmetic off")
        return trace.view(complex)

    def read_frequency_hz(self, count: int) -> np.ndarray:
        return self._read_numbers("OUTPSWPRM?", count)

    def _read_numbers(self, query: str, count: int) -> np.ndarray:
        return np.frombuffer(self.link.query_block(query, 8 * count), ">f8").astype(float)
