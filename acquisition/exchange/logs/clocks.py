"""The times of a log's rows, from dates and times of day as loggers and spreadsheets write them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ..vibration.rates import seconds_with_unit

GIVE_START = "Give the first row's time with --start (manifest column start), as in '2027-03-01 14:05:00'."
DATE = re.compile(r"(?<![\d:])(\d{4}|\d\d?)([-/.])(\d\d?|[A-Za-z]{3})\2(\d{4}|\d\d?)(?![\d:])")
TIME_OF_DAY = re.compile(
    r"(\d+):(\d\d)(?::(\d\d(?:[.,:]\d+)?))?\s*([AP]M)?\s*(Z|UTC|[+-]\d\d:?\d\d)?", re.IGNORECASE
)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DAY_S = 86_400
Floats = NDArray[np.float64]
# The parts of the date, the seconds since midnight, and the zone.
_Stamp = tuple[tuple[str, ...] | None, float, str]


def start_time_s(text: str) -> float:
    """Since 1970, UTC. A time without a zone is this computer's."""
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OSError, OverflowError):
        raise InputError(f"the start {text!r} is no date and time. {GIVE_START}") from None


def local_text(time_s: float) -> str:
    return datetime.fromtimestamp(time_s).astimezone().isoformat(" ", "seconds")


def clock_times_s(
    texts: Sequence[str], place: Callable[[int], str], start_s: float | None
) -> tuple[Floats, bool]:
    """Each row's time, and whether that counts from 1970 and not merely from the first row."""
    if seconds_with_unit(texts[0]) is not None:
        return np.array([seconds_with_unit(text) for text in texts], float), False
    stamps = [_stamp(text, place, row) for row, text in enumerate(texts)]
    days = list(dict.fromkeys(day for day, _, _ in stamps))
    calendars = [] if None in days else _calendars([day for day in days if day])
    if not calendars and days != [None]:
        raise InputError("its dates are missing in some rows, do not exist, or do not rise. Correct them.")
    times_s = [_since_1970(stamps, calendar) for calendar in calendars]
    if len(times_s) == 1 or (times_s and start_s is not None):
        return min(times_s, key=lambda each: abs(each[0] - (start_s or 0))), True
    if len(days) > 1:
        raise InputError(
            f"its dates, such as {texts[0]!r}, could begin with the day or the month. {GIVE_START}"
        )
    seconds = np.array([seconds for _, seconds, _ in stamps])
    midnights = np.diff(seconds, prepend=seconds[0]) < -_DAY_S / 2
    return seconds + _DAY_S * midnights.cumsum(), False


def _stamp(text: str, place: Callable[[int], str], row: int) -> _Stamp:
    day = DATE.search(text)
    clock = TIME_OF_DAY.search(text, day.end() if day and not day.start() else 0)
    if not clock:
        # A spreadsheet gives midnight as a date alone.
        if day and day[0] == text.strip():
            return day.groups(), 0.0, ""
        raise InputError(f"{place(row)}: {text[:40]!r} is not a time. Correct that line.")
    hours, minutes, seconds, half, zone = clock.groups("")
    hour = int(hours) % 12 + 12 * (half.upper() == "PM") if half else int(hours)
    since_midnight_s = 3600 * hour + 60 * int(minutes) + float(re.sub("[,:]", ".", seconds) or 0)
    return day and day.groups(), since_midnight_s, zone.upper().replace("UTC", "Z")


def _calendars(days: list[tuple[str, ...]]) -> list[dict[tuple[str, ...], date]]:
    """Each way to read the dates in which they all exist and rise."""
    calendars = []
    for is_day_first in (True, False):
        with suppress(ValueError):
            dates = [_date(day, is_day_first) for day in days]
            calendar = dict(zip(days, dates, strict=True))
            if dates == sorted(dates) and calendar not in calendars:
                calendars.append(calendar)
    return calendars


def _date(parts: tuple[str, ...], is_day_first: bool) -> date:
    first, mark, middle, last = parts
    number = int(middle) if middle.isdecimal() else _MONTHS.index(middle.lower()) + 1
    if len(first) == 4:
        return date(int(first), number, int(last))
    year = int(last) + 2000 * (len(last) < 4)
    if is_day_first or mark == "." or not middle.isdecimal():
        return date(year, number, int(first))
    return date(year, int(first), number)


def _since_1970(stamps: list[_Stamp], calendar: dict[tuple[str, ...], date]) -> Floats:
    hour_s = cache(_hour_since_1970)
    return np.array(
        [hour_s(calendar[day], at_s // 3600, zone) + at_s % 3600 for day, at_s, zone in stamps if day]
    )


def _hour_since_1970(day: date, hour: float, zone: str) -> float:
    """Summer time begins and ends on the hour."""
    try:
        start = datetime.combine(day, time.fromisoformat(f"00:00{zone}"))
        return (start + timedelta(hours=hour)).timestamp()
    except (ValueError, OSError, OverflowError):
        raise InputError(f"it has a time on {day} that does not exist. Correct it.") from None
