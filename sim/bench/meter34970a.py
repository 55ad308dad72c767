"""The meter inside a 34970A mainframe: its channels' functions, and its scans."""

import math
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..transducers import SEEBECK_V_PER_K, LoadCell, StrainGauge, Thermocouple, Transducer, VoltageOutput
from .ieee488 import CommandError, Handler
from .switch34970a import CARDS, Simulated34970A

OVERLOAD = 9.9e37
CHANNEL_S = 0.08
_RANGES = {"VOLT": (0.1, 1, 10, 100, 300), "FRES": (1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8)}
_OVERRANGE = 1.2
# Standard deviations: of a voltage or a resistance as a share of its range, and of a temperature.
_NOISE_SHARE, _NOISE_K = 1e-6, 0.02
# What broken thermocouples read on a real meter with its check off.
_UNCHECKED_OPEN_C = (292.0, 789.0)


@dataclass
class ChannelSetup:
    function: str = "VOLT"
    # A range, which is infinite when automatic, or a type of thermocouple.
    option: float | str = math.inf
    checks_open: bool = False
    unit: str = "C"
    gain: float | None = None


class Simulated34970AWithMeter(Simulated34970A):
    """`transducers` says what is wired to each channel. Its settings outlast a power cut."""

    transducers: Mapping[int, Transducer] = {}

    def power_on(self) -> None:
        super().power_on()
        self._memory: list[float] = []
        if not hasattr(self, "setups"):
            self.setups: dict[int, ChannelSetup] = {}
            # As a logger leaves it.
            self.scan_count = math.inf

    def press_keys(self) -> None:
        if self.setups:
            self._setup(int(self.rng.choice(list(self.setups)))).gain = 2.0
        else:
            super().press_keys()

    def commands(self) -> dict[str, Handler]:
        has_meter = "no_internal_meter" not in self.quirks
        return super().commands() | {
            "INST:DMM:INST?": lambda _: str(int(has_meter)),
            "CONF:VOLT:DC": lambda text: self._configure("VOLT", text),
            "CONF:FRES": lambda text: self._configure("FRES", text),
            "CONF:TEMP": lambda text: self._configure("TEMP", text),
            "CONF?": self._query(lambda setup: f'"{setup.function} {setup.option}"'),
            "CALC:SCAL:STAT?": self._query(lambda setup: str(int(setup.gain is not None))),
            "TEMP:TRAN:TC:CHEC": self._set("checks_open", {"ON": True, "OFF": False}),
            "TEMP:TRAN:TC:CHEC?": self._query(lambda setup: str(int(setup.checks_open))),
            "UNIT:TEMP": self._set("unit", {"C": "C", "F": "F"}),
            "UNIT:TEMP?": self._query(lambda setup: setup.unit),
            "ROUT:SCAN:SIZE?": lambda _: self.integer(len(self.scan_list)),
            "TRIG:SOUR": lambda text: self._require(text == "IMM", '-224,"Illegal parameter value"'),
            "TRIG:SOUR?": lambda _: "IMM",
            "TRIG:COUN": lambda text: setattr(self, "scan_count", float(text)),
            "TRIG:COUN?": lambda _: f"{min(self.scan_count, OVERLOAD):+.8E}",
            "INIT": self._scan,
            "FETC?": self._fetch,
            "READ?": lambda text: self._scan(text) or self._fetch(text),
        }

    def _require(self, condition: object, error: str) -> None:
        if not condition:
            raise CommandError(error)

    def _setup(self, channel: int) -> ChannelSetup:
        return self.setups.setdefault(channel, ChannelSetup())

    def _query(self, describe: Callable[[ChannelSetup], str]) -> Handler:
        return lambda text: ",".join(describe(self._setup(channel)) for channel in self._channels(text))

    def _set(self, name: str, values: Mapping[str, object]) -> Handler:
        def assign(text: str) -> None:
            word, _, channels = text.partition(",")
            self._require(word in values, '-224,"Illegal parameter value"')
            for channel in self._channels(channels):
                setattr(self._setup(channel), name, values[word])

        return assign

    def _configure(self, function: str, text: str) -> None:
        self._require(not self.is_scanning, '+261,"Not able to execute while scan initiated"')
        self._require("no_internal_meter" not in self.quirks, '-241,"Hardware missing"')
        if not (parts := re.fullmatch(r"(?:TC,([A-Z])|(AUTO)|([\d.]+)),(\(.*)", text)):
            raise CommandError('-102,"Syntax error"')
        kind, _, expected, listed = parts.groups()
        self._require((kind in SEEBECK_V_PER_K) == (function == "TEMP"), '-224,"Illegal parameter value"')
        channels = self._channels(listed)
        if function == "FRES":
            half = CARDS[self._card_model][0] // 2
            self._require(all(c % 100 <= half for c in channels), '+305,"Not able to perform the operation"')
        option = kind or (_range_for(function, float(expected)) if expected else math.inf)
        self.setups |= {channel: ChannelSetup(function, option) for channel in channels}
        self.scan_list, self.scan_count = channels, 1

    def _scan(self, _: str) -> None:
        self._require(not self.is_scanning, '-213,"INIT ignored"')
        self.is_scanning = bool(self.scan_list) and self.scan_count == math.inf
        slots = {channel // 100 for channel in self.scan_list}
        opens_all = "scan_opens_other_cards" in self.quirks
        if moved := {relay for relay in self.wiring.closed if opens_all or relay // 100 in slots}:
            self.wiring.set_closed(self.wiring.closed - moved)
        self._memory = [self._measure(channel) for channel in sorted(self.scan_list)]
        if not self.is_scanning:
            self.busy_until_s = self.finish_time_s(CHANNEL_S * len(self._memory))

    def _fetch(self, _: str) -> str:
        self._require(self._memory, '-230,"Data stale"')
        self.reply_at_s = math.inf if self.is_scanning else max(self.busy_until_s, time.monotonic())
        return ",".join(f"{value:+.8E}" for value in self._memory)

    def _measure(self, channel: int) -> float:
        setup, wired = self._setup(channel), self.transducers.get(channel)
        wired = None if wired and wired.is_broken else wired
        noise = self.wiring.beam.noise * self.rng.standard_normal()
        if isinstance(setup.option, str):
            if not isinstance(wired, Thermocouple):
                return OVERLOAD if setup.checks_open else self.rng.uniform(*_UNCHECKED_OPEN_C)
            value = wired.taken_for_c(setup.option) + _NOISE_K * noise
            value = 1.8 * value + 32 if setup.unit == "F" else value
        else:
            value = _ohms(wired) if setup.function == "FRES" else _volts(wired)
            span = setup.option if setup.option < math.inf else _range_for("VOLT", min(abs(value), 300))
            if abs(value) > _OVERRANGE * span:
                return math.copysign(OVERLOAD, value)
            value += _NOISE_SHARE * span * noise
        return value * (setup.gain or 1)


def _range_for(function: str, expected: float) -> float:
    if expected > _RANGES[function][-1]:
        raise CommandError('-222,"Data out of range"')
    return next(span for span in _RANGES[function] if span >= expected)


def _ohms(wired: Transducer | None) -> float:
    return wired.resistance_ohm if isinstance(wired, StrainGauge) else math.inf


def _volts(wired: Transducer | None) -> float:
    """An open input reads zero: nothing tells it from a sensor at rest."""
    if isinstance(wired, LoadCell):
        return wired.v_per_v * wired.supply_v
    return wired.volts() if isinstance(wired, VoltageOutput) else 0.0
