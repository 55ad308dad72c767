"""Exchanges that all IEEE 488.2 instruments have in common."""

import math
import re
import time
from collections.abc import Collection, Mapping

from .transport import Link

Setting = str | bool | float
_IDENTITY = re.compile(r"[A-Za-z][ -+.\w-]*,([ .\w-]+),[^,]*,[ -~]*", re.ASCII)
_FLAGS = {"0": False, "OFF": False, "1": True, "ON": True}


def identify(link: Link, models: Collection[str]) -> str:
    """Matches on the model alone, since the maker's name has changed twice."""
    deadline_s = time.monotonic() + link.timing.reply_s
    reply = link.query("*CLS;*IDN?")
    # A reply that was owed to an earlier connection may come first.
    while not (fields := _IDENTITY.fullmatch(reply)):
        if time.monotonic() > deadline_s:
            raise link.unexpected(reply)
        reply = link.read_line()
    if link.query("*IDN?") != reply:
        raise link.error("two replies to '*IDN?' differ")
    if fields[1].strip() not in models:
        raise link.error(f"the instrument there is {reply!a}", "Correct the address or the model")
    return reply


def wait_for(link: Link, commands: str, busy_s: float = 0) -> None:
    if (done := link.query_number(f"{commands};*OPC?", busy_s)) != 1:
        raise link.unexpected(f"{done:g}")


def check_errors(link: Link, query: str) -> None:
    """Raises the oldest error in the instrument's queue. Reconnecting clears the rest."""
    reply = link.query(query)
    if not re.match(r"[+-]?0+\s*,", reply):
        raise link.error(f"it reports the error {reply[:100]!a}")


def read_flag(link: Link, header: str) -> bool:
    reply = link.query(f"{header}?")
    if (flag := _FLAGS.get(reply.lstrip("+"))) is None:
        raise link.unexpected(reply)
    return flag


def as_commands(settings: Mapping[str, Setting]) -> str:
    words = {True: "ON", False: "OFF"}
    return ";".join(
        f"{header} {words[value] if isinstance(value, bool) else value}" for header, value in settings.items()
    )


def read_back(link: Link, settings: Mapping[str, Setting]) -> dict[str, Setting]:
    """Queries each setting: an instrument may clamp a value without a word, and anyone can press its keys."""
    found: dict[str, Setting] = {}
    for header, wanted in settings.items():
        if isinstance(wanted, bool):
            value = read_flag(link, header)
        elif isinstance(wanted, str):
            value = link.query(f"{header}?")
        else:
            value = link.query_number(f"{header}?")
        is_close = isinstance(value, float) and math.isclose(value, float(wanted), rel_tol=1e-6)
        if value != wanted and not is_close:
            raise link.error(f"{header} reads back as {value!a}, not {wanted!a}")
        found[header] = value
    return found
