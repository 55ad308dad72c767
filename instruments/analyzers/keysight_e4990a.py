"""Keysight E4990A impedance analyzer. Traces travel as text, the only format known to work on a real one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import ieee488
from ..ieee488 import Setting
from .agilent4294a import Agilent4294A
from .segments import split_grid
from .swept import SweptAnalyzer

# The 10 to 50 MHz models without option 001 are said to take about 30 ms a point, where the others take 3 ms.
# No measured figure is known, so the deadline allows three times that on top.
SLOW_MODEL_POINT_S = 0.1


class KeysightE4990A(SweptAnalyzer):
    """Sweeps from 20 Hz to at most 120 MHz, 1601 points at a time. Its options are those of `Instrument`."""

    model = "E4990A"
    # The top is lower with most options; the frequencies read back show that.
    frequency_range_hz = (20.0, 120e6)
    max_segment_points = 1601
    max_table_segments = 201
    error_query = ":SYST:ERR?"
    preamble = ":FORM:DATA ASC"

    @classmethod
    def sweep_duration_s(cls, frequency_hz: ArrayLike, precision: int = 2) -> float:
        # Its five measurement times are close to its predecessor's.
        return Agilent4294A.sweep_duration_s(frequency_hz, precision)

    @classmethod
    def window_overhead_s(cls, frequency_hz: np.ndarray) -> float:
        # A table is one sweep, but holds only linear segments.
        is_linear = not any(each.is_logarithmic for each in split_grid(frequency_hz, cls.max_segment_points))
        return 0.0 if is_linear else super().window_overhead_s(frequency_hz)

    def read_compensation(self) -> dict[str, Any]:
        flags = {"open": "OPEN", "short": "SHOR", "load": "LOAD"}
        has_extension = ieee488.read_flag(self.link, ":SENS1:CORR2:EDEL:STAT")
        return {
            name: ieee488.read_flag(self.link, f":SENS1:CORR2:{word}") for name, word in flags.items()
        } | {
            "adapter": self.link.query_twice(":SENS:ADAP:TYPE?"),
            "frequencies": self.link.query_twice(":SENS1:CORR:COLL:FPO?"),
            "user_calibration": ieee488.read_flag(self.link, ":SENS1:CORR1:STAT"),
            "port_extension_s": self.link.query_number(":SENS1:CORR2:EDEL:TIME?") if has_extension else 0.0,
        }

    def settings(self, level_v: float, precision: int) -> dict[str, Setting]:
        return {
            ":TRIG:SOUR": "BUS",
            ":TRIG:POIN": False,
            ":INIT1:CONT": True,
            ":SENS1:SWE:DIR": "UP",
            ":CALC1:PAR:COUN": 2,
            ":CALC1:PAR1:DEF": "R",
            ":CALC1:PAR2:DEF": "X",
            ":CALC1:PAR1:SEL;:CALC1:MATH:FUNC": "NORM",
            ":CALC1:PAR2:SEL;:CALC1:MATH:FUNC": "NORM",
            ":SOUR1:MODE": "VOLT",
            ":SOUR1:ALC": False,
            ":SOUR1:VOLT": level_v,
            ":SENS1:APER": precision,
            ":SENS1:AVER:STAT": False,
            ":CALC1:AVER": False,
            ":SOUR:BIAS:STAT": False,
        }

    def run_segment(
        self, start_hz: str, stop_hz: str, count: int, sweep_type: str, duration_s: float
    ) -> None:
        # Linear first, since a log sweep cannot be narrow. From the bottom, the two ends never cross.
        widest = ":SENS1:SWE:TYPE LIN;:SENS1:FREQ:STAR 20"
        span = f":SENS1:FREQ:STOP {stop_hz};:SENS1:FREQ:STAR {start_hz}"
        shape = f":SENS1:SWE:POIN {count};:SENS1:SWE:TYPE {sweep_type}"
        # A sweep under way ignores triggers.
        commands = f"{widest};{span};{shape};:ABOR;:TRIG:SING"
        ieee488.wait_for(self.link, commands, duration_s + SLOW_MODEL_POINT_S * count)

    def run_table(self, rows: list[tuple[str, str, int]], duration_s: float) -> None:
        # The zeros say that rows give a start and a stop, and that the channel's own settings apply to all.
        cells = ",".join(str(cell) for row in rows for cell in row)
        table = f":SENS1:SEGM:DATA 7,0,0,0,0,0,0,0,{len(rows)},{cells}"
        commands = f"{table};:SENS1:SWE:TYPE SEGM;:ABOR;:TRIG:SING"
        ieee488.wait_for(self.link, commands, duration_s + SLOW_MODEL_POINT_S * sum(row[2] for row in rows))

    def read_impedance_ohm(self, count: int) -> np.ndarray:
        # Each point of a trace is its value and a zero.
        r_ohm, x_ohm = (
            self._numbers(self.link.query_twice(f":CALC1:PAR{trace}:SEL;:CALC1:DATA:FDAT?"), 2 * count)[::2]
            for trace in (1, 2)
        )
        return np.column_stack([r_ohm, x_ohm]).ravel().view(complex)

    def read_frequency_hz(self, count: int) -> np.ndarray:
        return self._numbers(self.link.query(":SENS1:FREQ:DATA?"), count)

    def _numbers(self, reply: str, count: int) -> np.ndarray:
        try:
            numbers = np.array(reply.split(","), dtype=float)
        except ValueError:
            raise self.link.unexpected(reply) from None
        if numbers.size != count:
            raise self.link.error(f"a trace has {numbers.size} numbers instead of {count}")
        return numbers
