"""The Keysight E4990A's commands, with the 10 MHz option."""

import time
from types import MappingProxyType

from .ieee488 import CommandError, Handler, Number, Words
from .swept import QUANTITIES, SweptDevice, as_text


class SimulatedE4990A(SweptDevice):
    START, STOP, POINTS, SPACING = "SENS:FREQ:STAR", "SENS:FREQ:STOP", "SENS:SWE:POIN", "SENS:SWE:TYPE"
    LEVEL, PRECISION = "SOUR:VOLT", "SENS:APER"
    COMPENSATION = ("SENS:CORR2:OPEN", "SENS:CORR2:SHOR", "SENS:CORR2:LOAD")
    OTHER_QUANTITY = ("CALC:PAR:DEF", "Z")
    SETTINGS = MappingProxyType(
        {
            START: Number(20, 20, 10e6, 3),
            STOP: Number(10e6, 20, 10e6, 3),
            POINTS: Number(201, 2, 1601),
            SPACING: Words("LIN LOG"),
            LEVEL: Number(0.5, 0.005, 1, 3),
            PRECISION: Number(1, 1, 5),
            "SOUR:MODE": Words("VOLT CURR"),
            "CALC:PAR:DEF": Words(" ".join(["Z", *QUANTITIES])),
            "CALC:PAR2:DEF": Words(" ".join(["TZ", *QUANTITIES])),
            "TRIG:SOUR": Words("INT EXT MAN BUS"),
            "FORM:DATA": Words("ASC"),
            "SENS:ADAP:TYPE": Words("NONE E4M1 E4M2"),
            "SENS:CORR:COLL:FPO": Words("FIX USER"),
            "INIT:CONT": True,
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
        self._active_trace = "CALC:PAR:DEF"

    def commands(self) -> dict[str, Handler]:
        return {
            "SYST:PRES": lambda _: self.preset(),
            "*RST": lambda _: self.preset() or self.assign("INIT:CONT", False),
            "SYST:ERR?": self.next_error,
            "ABOR": lambda _: self.abort_sweep(),
            "TRIG:SING": self._trigger,
            "CALC:PAR:SEL": lambda _: setattr(self, "_active_trace", "CALC:PAR:DEF"),
            "CALC:PAR2:SEL": lambda _: setattr(self, "_active_trace", "CALC:PAR2:DEF"),
            "SENS:FREQ:DATA?": lambda _: as_text(self.frequency_hz()),
            "CALC:DATA:FDAT?": lambda _: as_text(self.trace(self.values[self._active_trace])),
            "CALC:DATA:RDAT?": lambda _: as_text(self.trace("IMP")),
        }

    def _trigger(self, _: str) -> None:
        is_armed = self.values["INIT:CONT"] and self.values["TRIG:SOUR"] == "BUS"
        if not is_armed or time.monotonic() < self.busy_until_s:
            raise CommandError('-211,"Trigger ignored"')
        self.start_sweep()
