"""What a reading measures, as told by its unit and name, and its value in the units of the results."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from .forces import newtons_in

ReadingKind = Literal["load", "deflection", "strain", "crack_width", "temperature", "humidity", "other"]

_MILLIMETRES = {"mm": 1.0, "cm": 10.0, "m": 1e3, "um": 1e-3, "μm": 1e-3, "in": 25.4, "inch": 25.4}
# The scale and the zero that give degrees Celsius.
_CELSIUS = {
    r"(°|º|deg(rees?)?)?c(elsius)?|℃": (1.0, 0.0),
    r"(°|º|deg(rees?)?)?f(ahrenheit)?|℉": (5 / 9, 32.0),
    r"k(elvin)?": (1.0, 273.15),
}
_STRAIN_UNIT = r"(μ|u|micro|m|milli)?(ε|strains?)|[μu]e|[μum]m/m|mm/mm|m/m|in/in|‰"


@dataclass(frozen=True)
class ReadingChannel:
    """A slow channel. Its values are stored and given with `offset`, its zero, already taken off."""

    name: str
    unit: str
    kind: ReadingKind = "other"
    offset: float = 0.0

    def standard(self, value: float) -> float | None:
        """A load in kN, a length in mm or a temperature in °C. None for another kind, or an unknown unit."""
        if self.kind == "load" and (newtons := newtons_in(self.unit)):
            return value * (newtons / 1e3)
        if self.kind in ("deflection", "crack_width") and _plain(self.unit) in _MILLIMETRES:
            return value * _MILLIMETRES[_plain(self.unit)]
        if self.kind == "temperature" and (celsius := _celsius(self.unit)):
            return (value - celsius[1]) * celsius[0]
        return None

    def spoken(self, value: float) -> str:
        """With its unit. Less than half a newton or micrometre is noise, and reads as 0."""
        standard = self.standard(value) if self.kind != "temperature" else None
        return f"{0 if standard is not None and abs(standard) < 5e-4 else value:.4g} {self.unit}"


def rounded_load_kn(measured_kn: float) -> float:
    """Its size, to five digits: more than any load cell gives, and few enough for a sentence."""
    return float(f"{abs(measured_kn):.5g}")


def reading_kind(name: str, unit: str) -> ReadingKind:
    """What a reading measures, by its `unit` and, where that leaves doubt, by its `name`."""
    words, plain = name.casefold(), _plain(unit)
    if newtons_in(unit):
        return "load"
    if plain in _MILLIMETRES:
        return "crack_width" if re.search(r"crack|cmod|opening", words) else "deflection"
    if _celsius(unit):
        return "temperature"
    if re.fullmatch(_STRAIN_UNIT, plain) or (plain in ("%", "1", "-", "") and "strain" in words):
        return "strain"
    if plain in ("%rh", "rh", "rh%") or (plain == "%" and re.search(r"humid|\brh\b", words)):
        return "humidity"
    return "other"


def first_channel(channels: Iterable[ReadingChannel], kind: ReadingKind) -> ReadingChannel | None:
    """The one that speaks for the specimen. No other stands in for it."""
    return next((each for each in channels if each.kind == kind and each.standard(0) is not None), None)


def first_standard(
    channels: Iterable[ReadingChannel], kind: ReadingKind, values: Mapping[str, float]
) -> float | None:
    """In kN, mm or °C, the one of the `values` that is of the first of the `channels` of this `kind`."""
    channel = first_channel(channels, kind)
    return channel.standard(values[channel.name]) if channel and channel.name in values else None


def _plain(unit: str) -> str:
    return unit.replace(" ", "").casefold()


def _celsius(unit: str) -> tuple[float, float] | None:
    return next((scale for pattern, scale in _CELSIUS.items() if re.fullmatch(pattern, _plain(unit))), None)
