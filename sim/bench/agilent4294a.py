"""The Agilent 4294A's commands."""

from types import MappingProxyType

import numpy as np

from .ieee488 import Handler, Number, Words
from .swept import SweptDevice, as_text

# What traces A and B show.
_MEASUREMENTS = {
    "IMPH": ("Z", "TZ"),
    "IRIM": ("R", "X"),
    "AMPH": ("Y", "TY"),
    "ARIM": ("G", "B"),
    "COMP": ("IMP", "ADM"),
    "CSR": ("CS", "R"),
    "CSD": ("CS", "D"),
    "CPG": ("CP", "G"),
    "CPD": ("CP", "D"),
}
_FORMATS = {"FORM2": ">f4", "FORM3": ">f8", "FORM4": None, "FORM5": "<f4"}


class Simulated4294A(SweptDevice):
    START, STOP, POINTS, SPACING, LEVEL, PRECISION = "STAR", "STOP", "POIN", "SWPT", "POWE", "BWFACT"
    COMPENSATION = ("COMSTA", "COMSTB", "COMSTC")
    OTHER_QUANTITY = ("MEAS", "IMPH")
    SETTINGS = MappingProxyType(
        {
            "MEAS": Words(" ".join(_MEASUREMENTS)),
            "SWPP": Words("FREQ OLEV DCB"),
            "SWPT": Words("LIN LOG"),
            "STAR": Number(40, 40, 110e6, 3),
            "STOP": Number(110e6, 40, 110e6, 3),
            "POIN": Number(201, 2, 801),
            "POWMOD": Words("VOLT CURR"),
            "POWE": Number(0.5, 0.005, 1, 3),
            "BWFACT": Number(1, 1, 5),
            "PAVERFACT": Number(4, 1, 256),
            "AVERFACT": Number(16, 1, 256),
            "PDELT": Number(0, 0, 30, 3),
            "SDELT": Number(0, 0, 30, 3),
            "TRGS": Words("INT EXT BUS MAN"),
            "TRAC": Words("A B"),
            "E4TP": Words("OFF M1 M2"),
            "CALP": Words("FIXED USER"),
            **dict.fromkeys(("PAVER", "AVER", "DCO", *COMPENSATION), False),
        }
    )

    @property
    def identity(self) -> str:
        return "HEWLETT-PACKARD,4294A,SIMULATED,REV1.11"

    @property
    def is_free_running(self) -> bool:
        return self._is_continuous and self.values["TRGS"] == "INT"

    def preset(self) -> None:
        super().preset()
        self._is_continuous, self._format = True, None

    def canonical(self, header: str) -> str:
        return header

    def commands(self) -> dict[str, Handler]:
        return {
            "PRES": lambda _: self.preset(),
            "*RST": lambda _: self.preset() or self._hold(),
            "CLES": lambda _: self.errors.clear(),
            "HOLD": lambda _: self._hold(),
            "CONT": lambda _: setattr(self, "_is_continuous", True),
            "SING": self._single,
            "*TRG": lambda _: self.start_sweep(),
            "OUTPERRO?": self.next_error,
            "OUTPSWPRM?": lambda _: self._array(self.frequency_hz()),
            "OUTPDATA?": lambda _: self._array(self.trace("IMP")),
            "OUTPDTRC?": lambda _: self._array(
                self.trace(_MEASUREMENTS[self.values["MEAS"]][self.values["TRAC"] == "B"])
            ),
            **{name: lambda _, kind=kind: setattr(self, "_format", kind) for name, kind in _FORMATS.items()},
        }

    def _hold(self) -> None:
        self._is_continuous = False
        self.abort_sweep()

    def _single(self, _: str) -> None:
        self._hold()
        # With any other trigger source it only arms.
        if self.values["TRGS"] == "INT":
            self.start_sweep()

    def _array(self, numbers: np.ndarray) -> str | bytes:
        if self._format is None:
            return as_text(numbers)
        payload = numbers.astype(self._format).tobytes()
        return b"#6%06d%s" % (len(payload), payload)
