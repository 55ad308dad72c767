"""The grammar, settings and error queue that IEEE 488.2 instruments share."""

import re
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from .device import Device

Handler = Callable[[str], str | bytes | None]
_NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:E[+-]?\d{1,2})?) *(|HZ|KHZ|MHZ|V|S)")
_COMMAND = re.compile(r'(?:"[^"]*"|[^;"])+')
ERROR_QUEUE_LENGTH = 20


class CommandError(Exception):
    """Goes to the error queue as `code,"text"`."""


@dataclass(frozen=True)
class Number:
    initial: float
    low: float
    high: float
    decimals: int = 0


@dataclass(frozen=True)
class Words:
    """The first word is the power-on value."""

    choices: str


class Ieee488Device(Device):
    # A bool stands for an ON/OFF setting with that power-on value.
    SETTINGS: ClassVar[Mapping[str, Number | Words | bool]] = {}
    terminator = b"\n"

    @property
    @abstractmethod
    def identity(self) -> str: ...

    @abstractmethod
    def commands(self) -> dict[str, Handler]:
        """Everything that is not a plain setting, by header."""

    def power_on(self) -> None:
        self.errors: list[str] = []
        self.busy_until_s = 0.0
        self.preset()

    def preset(self) -> None:
        self.values: dict[str, Any] = {header: _initial(kind) for header, kind in self.SETTINGS.items()}

    def execute(self, message: str) -> bytes:
        replies = []
        for command in _COMMAND.findall(message.upper()):
            header, _, argument = command.strip().partition(" ")
            try:
                reply = self._run(self.canonical(header), argument.strip()) if header else None
            except CommandError as error:
                self.errors = [*self.errors, str(error)][:ERROR_QUEUE_LENGTH]
                continue
            if reply is not None:
                replies.append(reply.encode() if isinstance(reply, str) else reply)
        return b";".join(replies) + self.terminator if replies else b""

    def canonical(self, header: str) -> str:
        """SCPI's short form, without the leading colon or the default suffix 1."""
        return re.sub(r"(?<=[A-Z])1\b", "", re.sub(r"[A-Z]{5,}", _short_form, header)).removeprefix(":")

    def assign(self, header: str, value: Any) -> None:
        self.values[header] = value

    def integer(self, value: int) -> str:
        return f"{value:d}" if "unsigned_integers" in self.quirks else f"{value:+d}"

    def next_error(self, _: str) -> str:
        return self.errors.pop(0) if self.errors else f'{self.integer(0)},"No error"'

    @cached_property
    def _handlers(self) -> dict[str, Handler]:
        return {
            "*IDN?": lambda _: self.identity,
            "*CLS": lambda _: self.errors.clear(),
            "*RST": lambda _: self.preset(),
            "*WAI": self._wait,
            "*OPC?": lambda _: self._wait(_) or self.integer(1),
        } | self.commands()

    def _wait(self, _: str) -> None:
        self.reply_at_s = self.busy_until_s

    def _run(self, header: str, argument: str) -> str | bytes | None:
        if header in self._handlers:
            return self._handlers[header](argument)
        name = header.removesuffix("?")
        if name not in self.SETTINGS:
            raise CommandError('-113,"Undefined header"')
        if header != name:
            return self._show(self.values[name])
        self.assign(name, self._parse(self.SETTINGS[name], argument))
        return None

    def _show(self, value: bool | int | float | str) -> str:
        if isinstance(value, bool):
            return ("OFF", "ON")[value] if "flags_as_words" in self.quirks else str(int(value))
        if isinstance(value, int):
            return self.integer(value)
        return value if isinstance(value, str) else f"{value:+.11E}"

    def _parse(self, kind: Number | Words | bool, argument: str) -> bool | int | float | str:
        if isinstance(kind, bool) and argument in ("ON", "OFF", "1", "0"):
            return argument in ("ON", "1")
        if isinstance(kind, Words) and argument in kind.choices.split():
            return argument
        if isinstance(kind, Number) and (number := _NUMBER.fullmatch(argument)):
            value = float(number[1]) * {"KHZ": 1e3, "MHZ": 1e6}.get(number[2], 1)
            if "rejects_out_of_range" in self.quirks and not kind.low <= value <= kind.high:
                raise CommandError('-222,"Data out of range"')
            return _rounded(min(max(value, kind.low), kind.high), kind)
        raise CommandError('-224,"Illegal parameter value"')


def _rounded(value: float, kind: Number) -> float:
    return round(float(value), kind.decimals) if kind.decimals else round(value)


def _initial(kind: Number | Words | bool) -> bool | float | str:
    if isinstance(kind, Number):
        return _rounded(kind.initial, kind)
    return kind.choices.split()[0] if isinstance(kind, Words) else kind


def _short_form(word: re.Match[str]) -> str:
    return word[0][: 3 if word[0][3] in "AEIOU" else 4]
