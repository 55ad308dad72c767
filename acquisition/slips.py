"""Notices a value that is more likely a slip of the finger than a fact, wherever it is typed or imported."""

import re
from collections.abc import Sequence

# A dropped or added digit changes a load tenfold. A frame seldom misses its load by this factor.
_LOAD_FACTOR = 2
# Early steps may double or treble the load.
_JUMP_FACTOR = 5
# More than between a laboratory's day and night, and less than between 21 and 2.1.
_TEMPERATURE_JUMP_K = 15
_WEATHER_C = (-40, 60)
# So that the right value after a slip is not asked about in its turn.
_RECENT_VALUES = 3
_LOAD_IN_NAME = re.compile(r"(?<![\d.,])(\d+(?:[.,]\d+)?) ?kN", re.IGNORECASE)


def load_in_name(step: str) -> float | None:
    """In kN. An imported run has no plan, but its steps are often named for their loads."""
    named = _LOAD_IN_NAME.findall(step)
    return float(named[0].replace(",", ".")) if len(named) == 1 else None


def question_about_load(load_kn: float, planned_kn: float | None, earlier_kn: Sequence[float]) -> str | None:
    """`earlier_kn` are the loads of the steps before."""
    size_kn, loaded_kn = abs(load_kn), [abs(each) for each in earlier_kn if each]
    if planned_kn:
        is_near = 1 / _LOAD_FACTOR <= size_kn / abs(planned_kn) <= _LOAD_FACTOR
        return (
            None if is_near or not load_kn else f"Is {load_kn:g} kN right, for a planned {planned_kn:g} kN?"
        )
    if len(loaded_kn) > 1 and size_kn > _JUMP_FACTOR * max(loaded_kn):
        return f"Is {load_kn:g} kN right, after at most {max(loaded_kn):g} kN?"
    return None


def question_about_failure_load(load_kn: float, earlier_kn: Sequence[float]) -> str | None:
    """A specimen seldom fails far below a load that it has carried."""
    carried_kn = max(map(abs, earlier_kn), default=0)
    if abs(load_kn) < carried_kn / _LOAD_FACTOR:
        return f"Is a failure at {load_kn:g} kN right, after the specimen carried {carried_kn:g} kN?"
    return question_about_load(load_kn, None, earlier_kn)


def question_about_temperature(temperature_c: float, earlier_c: Sequence[float]) -> str | None:
    if not earlier_c:
        return None if _WEATHER_C[0] <= temperature_c <= _WEATHER_C[1] else f"Is {temperature_c:g} °C right?"
    if all(abs(temperature_c - each) > _TEMPERATURE_JUMP_K for each in earlier_c[-_RECENT_VALUES:]):
        return f"Is {temperature_c:g} °C right, after {earlier_c[-1]:g} °C?"
    return None
