"""A user's limit on a reading or on the patches' change, or on the rate of either."""

import re
from dataclasses import dataclass

from ...acquisition.errors import InputError
from ...acquisition.names import checked_name
from ...acquisition.typed import typed_number

# The name that stands for the patches' change since the baseline, in percent.
CHANGE = "change"
PERIODS_S = {"minute": 60, "hour": 3600, "day": 86_400}

_LONGEST_TEXT = 200
_FORM = re.compile(
    r"(?P<name>.+) (?P<side>above|below) (?P<number>[-+]?\d*[.,]?\d+(e[-+]?\d{1,2})?)"
    rf" ?(?P<unit>[^\s\d.,]\S*?)??(( per | ?/ ?)(?P<period>{'|'.join(PERIODS_S)}|min|hr?|d))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class UserLimit:
    """`str` gives the text that `parse_limit` reads."""

    name: str
    is_upper: bool
    value: float
    # Empty for the reading's own.
    unit: str = ""
    # One of PERIODS_S for a limit on the rate, and empty for one on the value.
    period: str = ""

    def __str__(self) -> str:
        words = (self.name, "above" if self.is_upper else "below", f"{self.value:.12g}", self.unit)
        return " ".join(filter(None, (*words, self.period and f"per {self.period}")))


def parse_limit(text: str) -> UserLimit:
    """Reads a `text` such as "Deflection above 12 mm" or "change below 0.01 % per day"."""
    found = _FORM.fullmatch(" ".join(text.split())) if len(text) <= _LONGEST_TEXT else None
    if not found:
        raise InputError(
            f'{text[:80]!r} is not a limit. Write such as "Deflection above 12 mm", '
            '"Deflection above 0.1 mm per hour" or "change below 0.01 % per day".'
        )
    period = (found["period"] or "").lower()
    limit = UserLimit(
        name=checked_name(found["name"], "reading"),
        is_upper=found["side"].lower() == "above",
        value=typed_number(found["number"]),
        unit=found["unit"] or "",
        period=period and next(name for name in PERIODS_S if name[0] == period[0]),
    )
    if limit.period and limit.value <= 0:
        raise InputError(f"{limit}: a rate counts by its size, rising or falling, so give a number above 0.")
    return limit
