"""Tells the log of a test frame or of slow gauges from a vibration record."""

import re

import numpy as np

from ...errors import InputError
from ...forces import newtons_in
from ..files import listed
from .channels import FileChannel, VibrationHints
from .units import is_reading_unit, to_stored_unit

_READING_NAME = re.compile(
    r"(?<![a-z])(load|force|kraft|strain|stress|displacement|disp|deflection|extension|stroke|crosshead|lvdt"
    r"|temp|temperature|humidity)(?![a-z])",
    re.IGNORECASE,
)
# Hammers and shakers are rated in newtons.
_FRAME_UNIT = re.compile(r"kn|kips?", re.IGNORECASE)
# What a mean over this time keeps is slower than about 1 Hz: loading, and no mode of a specimen.
_SLOW_S = 0.5
_FEWEST_MEANS = 8
_MOST_SAMPLES = 2**22


def is_reading(name: str, unit: str) -> bool:
    """Whether a channel is a load, a deflection, a strain or the weather, by its unit or its name."""
    return to_stored_unit(unit)[0] != "g" and (is_reading_unit(unit) or bool(_READING_NAME.search(name)))


def slow_traces(traces: list[FileChannel], hints: VibrationHints) -> list[FileChannel]:
    """Those that make the file a log of readings. Judged as vibration, the loading would read as damage."""
    units = {to_stored_unit(trace.unit or hints.unit or "")[0] for trace in traces}
    # An exported run numbers its repeats, and holds only what was taken for vibration before.
    is_exported = traces[0].labels.repeat is not None
    if "g" in units or ("V" in units and hints.has_sensitivity) or is_exported:
        return []
    # Loggers put a few values of the weather beside their records.
    longest = max(len(trace.samples) for trace in traces)
    return [trace for trace in traces if 100 * len(trace.samples) > longest and _is_slow(trace, hints)]


def refuse_slow_log(traces: list[FileChannel], hints: VibrationHints) -> None:
    if slow := slow_traces(traces, hints):
        names = listed({f"{trace.name} ({trace.unit})" if trace.unit else trace.name: None for trace in slow})
        raise InputError(
            f"it holds slow readings and no acceleration, like a test frame's log: {names}. "
            "`loadstep import` takes them as readings. Name any vibration among them as `channels`."
        )


def is_excitation(trace: FileChannel) -> bool:
    """A hammer's or a shaker's force swings about zero, and a frame's load does not."""
    if not newtons_in(trace.unit):
        return False
    samples = np.asarray(trace.samples[:_MOST_SAMPLES], float)
    samples = samples[np.isfinite(samples)]
    return bool(samples.size and abs(samples.mean()) < samples.std()) and not _moves_slowly(
        trace, trace.sample_rate_hz
    )


def _is_slow(trace: FileChannel, hints: VibrationHints) -> bool:
    rate_hz = hints.sample_rate_hz or trace.sample_rate_hz
    if _FRAME_UNIT.fullmatch(trace.unit) or 0 < rate_hz <= 1 / _SLOW_S:
        return True
    return is_reading(trace.name, trace.unit) and _moves_slowly(trace, rate_hz)


def _moves_slowly(trace: FileChannel, rate_hz: float) -> bool:
    samples = np.asarray(trace.samples[:_MOST_SAMPLES], float)
    samples = samples[np.isfinite(samples)]
    width = max(1, int(min(_SLOW_S * rate_hz or np.inf, len(samples) / _FEWEST_MEANS)))
    stretches = samples[: len(samples) // width * width].reshape(-1, width)
    return bool(stretches.size and stretches.mean(axis=1).var() >= stretches.var() / 2)
