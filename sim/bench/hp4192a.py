"""The HP 4192A's program codes and displays."""

import cmath
import math
import re

import numpy as np

from .device import Device

_CODE = re.compile(
    r"[ ,]*(?:(FR|OL)([+-]?(?:\d+\.?\d*|\.\d+))EN|(FRR|OLR|EX|AN|BN|I0)|(ZO|ZS|[ABCRVHTFDW])(\d))", re.ASCII
)
_BEYOND_FOUR_DECIMALS = re.compile(r"(?<=\.\d{4})\d+")
_LEADING_ZEROS = re.compile(r"(?<=[NKVY][+-])0+(?=\d)")
_CHOICES = {"A": "124", "B": "123", "C": "123", "R": "12345678", "T": "123"}
# Seconds a point, noise, and the display's counts.
_AVERAGE, _HIGH_SPEED, _NORMAL = (1.0, 0.35, 13000), (0.08, 1.5, 1300), (0.17, 1.0, 13000)
LARGEST_OHM = 1.3e6
SMALLEST_STEP_OHM = 1e-4


class Simulated4192A(Device):
    @property
    def uses_eoi(self) -> bool:
        return "no_eoi" not in self.quirks

    def power_on(self) -> None:
        self._modes = {"A": 1, "B": 1, "C": 1, "R": 8, "T": 1} | dict.fromkeys(
            ("V", "H", "F", "D", "W", "ZO", "ZS"), 0
        )
        self._frequency_khz, self._level_v, self._display_c = 100.0, 1.0, "FR"

    def clear(self) -> None:
        super().clear()
        self.power_on()

    def press_keys(self) -> None:
        self.execute(str(self.rng.choice(["C3", "A2", "A4", "OL0.123EN", "OLR", "B2"])))

    def execute(self, message: str) -> bytes:
        reply, position = b"", 0
        # It has no error queue: whatever follows a syntax error is lost without a word.
        while code := _CODE.match(message, position):
            position = code.end()
            parameter, number, action, mode, choice = code.groups()
            if parameter:
                self._enter(parameter, float(_BEYOND_FOUR_DECIMALS.sub("", number)))
            elif mode and choice in _CHOICES.get(mode, "01"):
                self._modes[mode] = int(choice)
            elif action in ("FRR", "OLR"):
                self._display_c = action[:2]
            elif action == "EX":
                reply = self._measure()
        return reply

    def _enter(self, parameter: str, number: float) -> None:
        if parameter == "FR" and 0.005 <= number <= 13000:
            self._frequency_khz = round(number, 6 - sum(number >= edge for edge in (10, 100, 1000)))
        elif parameter == "OL" and 0.005 <= number <= 1.1:
            self._level_v = round(number, 3) if number <= 0.1 else round(number * 200) / 200
        if "entry_leaves_display" not in self.quirks:
            self._display_c = parameter

    def _measure(self) -> bytes:
        point_s, noise_scale, counts = (
            _AVERAGE if self._modes["V"] else _HIGH_SPEED if self._modes["H"] else _NORMAL
        )
        self.reply_at_s = self.finish_time_s(point_s)
        z = complex(self.wiring.read_ohm(np.array([1000 * self._frequency_khz]), noise_scale)[0])
        largest_ohm = LARGEST_OHM / 10 ** max(0, 7 - self._modes["R"])
        displays = self._displays(z if abs(z) < largest_ohm else 0.5 * largest_ohm, counts)
        if abs(z) >= largest_ohm:
            is_plausible = "plausible_overflow" in self.quirks
            displays = [f"O{text[1:]}" if is_plausible else f"O{text[1:4]}+19999.E+09" for text in displays]
        if self._modes["F"]:
            volts = "Y" if "volts_as_y" in self.quirks else "V"
            unit, number = ("K", self._frequency_khz) if self._display_c == "FR" else (volts, self._level_v)
            displays.append(f"{unit}{number:+010.{6 - sum(number >= edge for edge in (10, 100, 1000))}f}")
        if "narrow_replies" in self.quirks:
            displays = [_LEADING_ZEROS.sub("", text) for text in displays]
        return ("\r\n" if "displays_on_separate_lines" in self.quirks else ",").join(
            displays
        ).encode() + b"\r\n"

    def _displays(self, z: complex, counts: int) -> list[str]:
        # In auto mode the quantity changes with the range.
        is_series = self._modes["C"] == 2 or (self._modes["C"] == 1 and abs(z) < 1e3)
        value = z if is_series else 1 / z
        step = max(_step(abs(value), counts), SMALLEST_STEP_OHM if is_series else 0)
        if self._modes["A"] == 1:
            scale, letters, last_digit = (
                (180 / math.pi, "TD", 1e-2) if self._modes["B"] == 1 else (1, "TR", 1e-3)
            )
            phase = _display(letters, scale * cmath.phase(value), last_digit * 13000 / counts, exponent=0)
            return [_display("ZF" if is_series else "YF", abs(value), step), phase]
        if self._modes["A"] == 2:
            # Both parts are shown on the range of the magnitude.
            real, imaginary = ("RF", "XF") if is_series else ("GF", "BF")
            return [_display(real, value.real, step), _display(imaginary, value.imag, step)]
        omega, imaginary_part = 2000 * math.pi * self._frequency_khz, value.imag or step
        farad = -1 / (omega * imaginary_part) if is_series else imaginary_part / omega
        loss = min(abs(value.real / imaginary_part), 1.9999)
        return [
            _display("CS" if is_series else "CP", farad, _step(abs(farad), counts)),
            _display("DF", loss, 1e-4, 0),
        ]


def _step(magnitude: float, counts: int) -> float:
    """The last digit's worth on the lowest range that holds the magnitude."""
    return 10.0 ** math.ceil(math.log10(max(magnitude, 1e-30) / counts))


def _display(letters: str, value: float, step: float, exponent: int | None = None) -> str:
    """Five digits with a moving point, and an exponent that is a multiple of three."""
    last_place = round(math.log10(step))
    if exponent is None:
        exponent = 3 * ((last_place + 4) // 3)
    return f"N{letters}N{value / 10.0**exponent:+07.{exponent - last_place}f}E{exponent:+03d}"
