"""What is wrong with a plan, and where."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ..errors import InputError
from .statements import KeyPath

_LEADING_KEYS = re.compile(r"(?:[a-z_]\w*(?:\[\d+\]|\.\w+)*: )*")


@dataclass(frozen=True)
class Mistake:
    # Empty where the text is not TOML.
    path: KeyPath
    # Without the key, and with it.
    text: str
    sentence: str
    line: int | None = None

    @classmethod
    def from_sentence(cls, sentence: str) -> Self:
        """Each check begins its sentence with the key to correct, as in "readings[2]: unit: is missing"."""
        keys = found[0] if (found := _LEADING_KEYS.match(sentence)) else ""
        parts = re.findall(r"\[(\d+)\]|(\w+)", keys)
        path = tuple(int(number) - 1 if number else key for number, key in parts)
        return cls(path, sentence[len(keys) :], sentence)


class PlanError(InputError):
    """A plan cannot be used. The message names its `mistakes`."""

    def __init__(self, message: str, mistakes: Sequence[Mistake] = ()) -> None:
        super().__init__(message)
        self.mistakes = tuple(mistakes)
