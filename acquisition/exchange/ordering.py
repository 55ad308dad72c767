"""The order of steps, where only their names tell it."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from ..errors import InputError
from .files import listed

_BASELINE = re.compile(
    r"(base(line)?|ref(erence)?|healthy|pristine|intact|undamaged)[\W_]*\d*", re.IGNORECASE
)
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_MAYBE_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2},\d{3}(?!\d)")


@cache
def _by_numbers() -> Callable[[str], Any]:
    from natsort import natsort_keygen, ns

    return natsort_keygen(alg=ns.FLOAT | ns.NOEXP | ns.IGNORECASE)


def natural_key(name: str) -> Any:
    """Puts `0,25kN` before `0,5kN`, and `6kN` before `14kN`."""
    return _by_numbers()(_DECIMAL_COMMA.sub(".", name))


def baseline_first(name: str) -> Any:
    return not _BASELINE.fullmatch(name), natural_key(name)


def are_numbered(steps: Iterable[str]) -> bool:
    """Whether the names, but for a baseline's, differ only in their numbers."""
    return len({re.sub(r"\d+([.,]\d+)?", "0", name) for name in steps if not _BASELINE.fullmatch(name)}) <= 1


def ordered_steps(names: Iterable[str], has_baseline: bool) -> list[str]:
    """The first step is the baseline, so the alphabet must not choose it."""
    steps = sorted(names, key=baseline_first)
    advice = "Give their order with --steps, the baseline first, with ; between names that have a comma."
    if not has_baseline and not are_numbered(steps) and not _BASELINE.fullmatch(steps[0]):
        raise InputError(
            f"The names do not say which of the steps {listed(steps, 30)} is the baseline. {advice}"
        )
    has_decimal_comma = any(_DECIMAL_COMMA.search(_MAYBE_THOUSANDS.sub("", name)) for name in steps)
    as_thousands = sorted(steps, key=lambda name: baseline_first(_DECIMAL_COMMA.sub("", name)))
    if not has_decimal_comma and as_thousands != steps:
        raise InputError(f"The commas in the steps {'; '.join(steps[:30])} could mark thousands. {advice}")
    return steps
