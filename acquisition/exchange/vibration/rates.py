"""The sample rate, from a header, a time column or clock times."""

import math
import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ..tables import Dialect, Table
from .units import seconds_in

GIVE_RATE = "Give the rate with --sample-rate-hz (manifest column sample_rate_hz)."
RATE_NAME = (
    r"(?:sampl\w*|scan|acquisition|data)[ _]?(?:rate|freq\w*)|samples[ _]per[ _]sec\w*"
    r"|rate|f_?s|sr|abtastrate"
)
INTERVAL_NAME = r"delta[ _]?[xt]|d_?t|(?:sampl\w*|time)[ _]?(?:interval|period|step|increment)"
_UNIT = r"[^\W\d]+(?:/s)?"
_SETTING = re.compile(
    # A bare "rate" after another word is that of loading, strain or a serial port.
    rf"(?<![a-z])(?!(?<=\w )rate)(?:(?P<rate>{RATE_NAME})|{INTERVAL_NAME})"
    rf"(?:[ _(\[]+(?P<before>{_UNIT})[)\]]?)?"
    r"[\s:=,;\-\"]*(?:(?P<thousands>\d{1,2}) (?=\d{3}\b(?![.,]\d)))?(?P<value>\d[\d.,]*(?:e[+-]?\d+)?)"
    rf"\s*(?P<after>{_UNIT})?",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d(?:[.,:]\d+)?)")
# A 12-hour clock starts again twice a day.
_HALF_DAY_S = 43_200
_USUAL_RATES_HZ = sorted(2**twos * 5**fives for twos in range(21) for fives in range(5))


def header_rate(table: Table) -> float | None:
    return next(filter(None, (stated_rate(" ".join(row), table.dialect) for row in table.header[::-1])), None)


def stated_rate(line: str, dialect: Dialect) -> float | None:
    """From a line such as `Sampling Frequency - 5000`, `fs = 2 kHz` or `Delta_X 0.001`."""
    if not (match := _SETTING.search(line[:1000])):
        return None
    text = (match["thousands"] or "") + match["value"].rstrip(".,")
    value = dialect.number(text)
    if value is None and not re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        value = dialect.number(text.translate(str.maketrans(".,", ",.")))
    if not value or not math.isfinite(value):
        return None
    units = [(match[name] or "").lower() for name in ("after", "before")]
    if match["rate"]:
        prefixes = (1e3 if unit[0] == "k" else 1e6 for unit in units if re.match("[km](hz|s/s|sps)", unit))
        return value * next(prefixes, 1)
    return rate_from_interval(value * next(filter(None, map(seconds_in, units)), 1.0))


def rate_from_interval(interval_s: float) -> float:
    """Writers round the interval to six decimals: 0.000977 s stands for 1024 Hz."""
    rate_hz = 1 / interval_s
    if math.isfinite(rate_hz) and abs(rate_hz - round(rate_hz)) < 1e-6 * rate_hz:
        return float(round(rate_hz))
    usual = (rate for rate in _USUAL_RATES_HZ if round(1 / rate, 6) == interval_s)
    return float(min(usual, key=lambda rate: abs(rate - rate_hz), default=rate_hz))


def seconds_with_unit(text: str) -> float | None:
    """From a cell such as `0.005 s` or `5,0 ms`."""
    match = re.fullmatch(r"([+-]?\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)\s*(\D+)", text, re.IGNORECASE)
    scale = seconds_in(match[2]) if match else None
    return float(match[1].replace(",", ".")) * scale if match and scale else None


def clock_seconds(texts: NDArray[np.object_], place: Callable[[int], str]) -> NDArray[np.float64]:
    """Seconds since the first row. The time of day is enough, so day and month may come in any order."""
    seconds = np.empty(len(texts))
    for row, text in enumerate(texts):
        if match := _CLOCK.search(text):
            hours, minutes, rest = match.groups()
            seconds[row] = int(hours or 0) * 3600 + int(minutes) * 60 + float(re.sub("[,:]", ".", rest))
        elif re.fullmatch(r"[\d./-]{8,10}", text):
            # A spreadsheet gives midnight as a date alone.
            seconds[row] = 0
        elif (elapsed_s := seconds_with_unit(text)) is not None:
            seconds[row] = elapsed_s
        else:
            raise InputError(f"{place(row)}: {text[:40]!r} is not a time of day. Correct that line.")
    return np.unwrap(seconds - seconds[0], period=_HALF_DAY_S)


def time_rate(times_s: NDArray[np.floating], place: Callable[[int], str], stated_hz: float | None) -> float:
    """The rate of evenly spaced times that may be rounded: `stated_hz`, where they agree with it."""
    if not np.isfinite(times_s).all():
        raise InputError(f"{place(int(np.argmin(np.isfinite(times_s))))} has no time. Correct or delete it.")
    times_s = times_s.astype(float) - float(times_s[0])
    steps_s = np.diff(times_s)
    ticks = np.flatnonzero(steps_s > 0) + 1
    if not len(ticks):
        raise InputError(f"its times do not advance. {GIVE_RATE}")
    # A clock that is coarser than the samples is right only where it ticks.
    is_coarse = 2 <= len(ticks) < len(steps_s) / 2
    first, last = (ticks[0], ticks[-1]) if is_coarse else (0, len(steps_s))
    span_s = times_s[last] - times_s[first]
    tick_s = float(np.median(steps_s[ticks - 1]))
    is_odd = (steps_s < 0) | (steps_s > 1.5 * tick_s)
    # Rounding doubles many steps. Lost rows lengthen a few, or lengthen them more.
    if is_odd.mean() > 0.02:
        is_odd = (steps_s < 0) | (steps_s > 2.5 * tick_s)
    if is_odd.any():
        row = int(np.argmax(is_odd))
        raise InputError(
            f"{place(row + 1)}: the time jumps by {steps_s[row]:.6g} s where it usually rises by "
            f"{tick_s:.6g} s. Split the file there, or take the rows as evenly spaced with --sample-rate-hz "
            "(manifest column sample_rate_hz)."
        )
    rate_hz = float((last - first) / span_s)
    scatter_s = np.ptp(times_s[first:] - np.arange(len(times_s) - first) / rate_hz)
    if scatter_s > 2.5 * tick_s + 1e-4 * span_s:
        raise InputError(f"its times are not evenly spaced. Resample it. Or, if they should be: {GIVE_RATE}")
    doubt_hz = rate_hz * (1e-9 + (1 / rate_hz if is_coarse else scatter_s) / span_s)
    for round_hz in (stated_hz, round(rate_hz)):
        if round_hz and abs(round_hz - rate_hz) <= doubt_hz:
            return float(round_hz)
    return rate_hz
