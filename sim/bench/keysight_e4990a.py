"""The Keysight E4990A's commands, with the 10 MHz option."""

import time
from types import MappingProxyType

import numpy as np

from .ieee488 import CommandError, Handler, Number, Words
from .swept import QUANTITIES, SweptDevice, as_text

NO_SPEED_OPTION_S = 0.027
# What a memory trace holds, for trace arithmetic.
MEMORY = 2.0
_ARITHMETIC = {
    "NORM": lambda data: data,
    "DIV": lambda data: data / MEMORY,
    "MULT": lambda data: data * MEMORY,
}


class SimulatedE4990A(SweptDevice):
    START, STOP, POINTS, SPACING = "SENS:FREQ:STAR", "SENS:FREQ:STOP", "SENS:SWE:POIN", "SENS:SWE:TYPE"
    LEVEL, PRECISION = "SOUR:VOLT", "SENS:APER"
    COMPENSATION = ("SENS:CORR2:OPEN", "SENS:CORR2:SHOR", "SENS:CORR2:LOAD", "SENS:CORR:STAT")
    OTHER_QUANTITY = ("CALC:PAR:DEF", "Z")
    SETTINGS = MappingProxyType(
        {
            START: Number(20, 20, 10e6, 3),
            STOP: Number(10e6, 20, 10e6, 3),
            POINTS: Number(201, 2, 1601),
            SPACING: Words("LIN LOG SEGM"),
            LEVEL: Number(0.5, 0.005, 1, 3),
            PRECISION: Number(1, 1, 5),
            "SOUR:MODE": Words("VOLT CURR"),
            "CALC:PAR:DEF": Words(" ".join(["Z", *QUANTITIES])),
            "CALC:PAR2:DEF": Words(" ".join(["TZ", *QUANTITIES])),
            "CALC:PAR:COUN": Number(2, 1, 4),
            # Each trace has its own, which is reached by selecting the trace.
            **dict.fromkeys(("CALC:PAR:MATH", "CALC:PAR2:MATH"), Words(" ".join(_ARITHMETIC))),
            "SENS:SWE:DIR": Words("UP DOWN"),
            "TRIG:SOUR": Words("INT EXT MAN BUS"),
            "FORM:DATA": Words("ASC"),
            "SENS:ADAP:TYPE": Words("NONE E4M1 E4M2"),
            "SENS:CORR:COLL:FPO": Words("FIX USER"),
            "SENS:CORR2:EDEL:TIME": Number(0, -1e-6, 1e-6, 15),
            "INIT:CONT": True,
            **dict.fromkeys(("TRIG:POIN", "SOUR:ALC", "SENS:CORR2:EDEL:STAT"), False),
            **dict.fromkeys(("SENS:AVER:STAT", "CALC:AVER", "SOUR:BIAS:STAT", *COMPENSATION), False),
        }
    )

    @property
    def identity(self) -> str:
        maker = "Keysight" if "newer_names" in self.quirks else "Agilent"
        return f"{maker} Technologies,E4990A,SIMULATED,A.02.12"

    @property
    def is_free_running(self) -> bool:
        return self.values["INIT:CONT"] and self.values["TRIG:SOUR"] == "INT"

    def preset(self) -> None:
        super().preset()
        self._active_trace = "CALC:PAR"
        self._table_hz = np.array([20.0, 20.0])

    @property
    def point_count(self) -> int:
        return self._table_hz.size if self.values[self.SPACING] == "SEGM" else super().point_count

    def frequency_hz(self) -> np.ndarray:
        return self._table_hz if self.values[self.SPACING] == "SEGM" else super().frequency_hz()

    def canonical(self, header: str) -> str:
        return super().canonical(header).replace("CALC:MATH:FUNC", f"{self._active_trace}:MATH")

    def point_s(self, frequency_hz: np.ndarray) -> np.ndarray:
        return super().point_s(frequency_hz) + NO_SPEED_OPTION_S * ("no_speed_option" in self.quirks)

    def commands(self) -> dict[str, Handler]:
        return {
            "SYST:PRES": lambda _: self.preset(),
            "*RST": lambda _: self.preset() or self.assign("INIT:CONT", False),
            "SYST:ERR?": self.next_error,
            "ABOR": lambda _: self.abort_sweep(),
            "TRIG:SING": self._trigger,
            "CALC:PAR:SEL": lambda _: setattr(self, "_active_trace", "CALC:PAR"),
            "CALC:PAR2:SEL": self._select_second_trace,
            "SENS:SEGM:DATA": self._load_table,
            "SENS:FREQ:DATA?": lambda _: _as_wide_text(self.frequency_hz()),
            "CALC:DATA:FDAT?": self._formatted_trace,
            "CALC:DATA:RDAT?": lambda _: _as_wide_text(self.trace("IMP")),
        }

    def _load_table(self, argument: str) -> None:
        """Only the form with a start, a stop and a count in each row."""
        try:
            numbers = np.array(argument.split(","), float)
            rows = numbers[9:].reshape(-1, 3)
        except ValueError:
            raise CommandError('-109,"Missing parameter"') from None
        ends_hz, counts = rows[:, :2], rows[:, 2]
        if numbers[:9].tolist() != [7, 0, 0, 0, 0, 0, 0, 0, len(rows)] or not 1 <= len(rows) <= 201:
            raise CommandError('-224,"Illegal parameter value"')
        if counts.min() < 2 or counts.sum() > 1601 or ends_hz.min() < 20 or ends_hz.max() > 10e6:
            raise CommandError('-222,"Data out of range"')
        self._table_hz = np.concatenate([np.linspace(a, b, int(count)) for a, b, count in rows]).round(3)

    def _select_second_trace(self, _: str) -> None:
        if self.values["CALC:PAR:COUN"] < 2:
            raise CommandError('-221,"Settings conflict"')
        self._active_trace = "CALC:PAR2"

    def _formatted_trace(self, _: str) -> str:
        arithmetic = _ARITHMETIC[self.values[f"{self._active_trace}:MATH"]]
        return _as_wide_text(arithmetic(self.trace(self.values[f"{self._active_trace}:DEF"])))

    def _trigger(self, _: str) -> None:
        is_armed = self.values["INIT:CONT"] and self.values["TRIG:SOUR"] == "BUS"
        if not is_armed or time.monotonic() < self.busy_until_s:
            raise CommandError('-211,"Trigger ignored"')
        self.start_sweep(1 if self.values["TRIG:POIN"] else None)


def _as_wide_text(numbers: np.ndarray) -> str:
    """Its exponents have three digits."""
    return as_text(numbers).replace("E+", "E+0").replace("E-", "E-0")
