"""The time histories among a file's named arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..labels import Labels
from ..variables import Variables, named, stated_unit
from .channels import FileChannel, is_ramp
from .rates import INTERVAL_NAME, RATE_NAME, rate_from_interval, time_rate
from .units import seconds_in

_MIN_SAMPLES = 16
_TIME_NAME = r"t|t_m?s|.*time.*"
_RATE_VARIABLE = rf"(.*_)?({RATE_NAME})(_?hz)?"
_INTERVAL_VARIABLE = rf"({INTERVAL_NAME})(_s)?"


def has_clock(variables: Variables) -> bool:
    """Whether the `variables` hold a time axis, a sample rate or an interval."""
    arrays = _real_arrays(variables)
    return bool(_time_axes(arrays) or named(arrays, f"{_RATE_VARIABLE}|{_INTERVAL_VARIABLE}"))


def has_records_beside(variables: Variables, frequencies: list[NDArray[Any]]) -> bool:
    """Whether long arrays among the `variables` do not run over these `frequencies`, or over time too."""
    arrays, sizes = _real_arrays(variables), {len(axis) for axis in frequencies}
    times = _time_axes(arrays)
    # The axis of an FFT has the record's length, and ends below its sample rate.
    if any(len(t) == len(f) and f.max() * (t[1] - t[0]) <= 1.01 for t in times.values() for f in frequencies):
        return True
    others = [array for name, array in arrays.items() if name not in times and not sizes & set(array.shape)]
    return any(max(array.shape, default=0) >= max(_MIN_SAMPLES, *sizes) for array in others)


def _real_arrays(variables: Variables) -> Variables:
    return {name: array for name, array in variables.items() if array.dtype.kind in "fiu" and array.size}


def _time_axes(arrays: Variables) -> Variables:
    axes = named(arrays, _TIME_NAME, axes_only=True)
    return {name: axis for name, axis in axes.items() if len(axis) >= _MIN_SAMPLES}


def array_traces(variables: Variables, wants_all: bool) -> list[FileChannel]:
    arrays = _real_arrays(variables)
    long = {name: array for name, array in arrays.items() if max(array.shape, default=0) >= _MIN_SAMPLES}
    time_name = next(iter(_time_axes(arrays)), None)
    rate_hz, reading = _rate(arrays, time_name, stated_unit(variables, time_name or ""))
    if time_name:
        signals = {
            n: array for n, array in long.items() if n != time_name and len(long[time_name]) in array.shape
        }
    else:
        spectrum_sizes = {len(axis) for axis in named(long, r"f|.*freq.*", axes_only=True).values()}
        signals = {name: array for name, array in long.items() if max(array.shape) not in spectrum_sizes}
    signals = signals if wants_all else named(signals, "acc.*") or signals
    return [trace for name in signals for trace in _traces(name, variables, rate_hz, reading)]


def _rate(arrays: Variables, time_name: str | None, time_unit: str) -> tuple[float, str]:
    scalars = {name: array for name, array in arrays.items() if array.size == 1 and 0 < array.item() < np.inf}
    rates = {name: float(value.item()) for name, value in named(scalars, _RATE_VARIABLE).items()}
    rates |= {
        name: rate_from_interval(value.item()) for name, value in named(scalars, _INTERVAL_VARIABLE).items()
    }
    name, stated_hz = next(iter(rates.items()), ("", 0.0))
    if stated_hz and all(np.isclose(rate_hz, stated_hz, rtol=1e-4) for rate_hz in rates.values()):
        return stated_hz, f"rate from variable {name!r}"
    if not time_name:
        return 0, ""
    time_unit = time_unit or ("ms" if time_name.lower().endswith("_ms") else "seconds")
    scale = seconds_in(time_unit) or 1
    rate_hz = time_rate(arrays[time_name] * scale, lambda row: f"{time_name}, value {row + 1}", None)
    # As in tables, a coarse step with no unit may as well be a counter or in milliseconds.
    return (
        rate_hz if rate_hz > 10 else 0,
        f"rate from variable {time_name!r}, in {time_unit}",
    )


def _traces(name: str, variables: Variables, rate_hz: float, reading: str) -> Iterator[FileChannel]:
    """The longest axis is time. Three axes are [record, channel, sample]."""
    array = variables[name]
    if array.ndim > 3:
        return
    records = np.moveaxis(array, int(np.argmax(array.shape)), -1)
    records = records.reshape((1,) * (3 - records.ndim) + records.shape)
    record_count, channel_count, _ = records.shape
    numbered = [f"{name} {number + 1}" for number in range(channel_count)] if channel_count > 1 else [name]
    names = _texts(variables, r"(channel|sensor)?_?(names|labels)|channels", channel_count) or numbered
    units = (
        _texts(variables, r"units?", channel_count)
        or (_texts(variables, r"units?", 1) or [stated_unit(variables, name)]) * channel_count
    )
    states = _texts(variables, "state", record_count)
    for record, channels in enumerate(records):
        labels = Labels(state=states[record] if states else None)
        for channel, unit, samples in zip(names, units, channels, strict=True):
            if not is_ramp(samples):
                yield FileChannel(channel, rate_hz, unit, samples, reading, record, labels=labels)


def _texts(variables: Variables, pattern: str, count: int) -> list[str]:
    found = (array for array in named(variables, pattern).values() if array.size == count)
    return [str(text).strip() for text in next(found, np.empty(0)).flat]
