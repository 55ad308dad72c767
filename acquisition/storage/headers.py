"""From a stored header to the record that readers see."""

from typing import Any
from zlib import crc32

from .. import events
from ..records import Entry, Recording, Step, Sweep
from .parts import Header


def entry_of(header: Header) -> Entry:
    action, details = header["action"], header["details"]
    event = events.read_event(action, details)
    return Entry(header["sequence"], header["time_utc"], action, header["text"], details, event)


def sweep_of(header: Header, sensor: str, step: Step, baseline_step: str) -> Sweep:
    """`sensor` is the patch's present name."""
    return Sweep(
        sensor=sensor,
        quantities=tuple(header["quantities"]),
        grid=grid_of(header),
        points=header.get("measured_points", header["points"]),
        is_whole="measured_points" not in header,
        baseline_step=baseline_step,
        **_common(header, step),
    )


def recording_of(
    header: Header, end: Header, blocks: list[Header], step: Step, baseline_step: str
) -> Recording:
    """From the records of its start, its end and its samples."""
    return Recording(
        channels=tuple(header["channels"]),
        units=tuple(header["units"]),
        sample_rate_hz=header["sample_rate_hz"],
        sample_count=end["sample_count"],
        gaps=gaps_between(blocks, end["sample_count"]),
        clipped=tuple(end["clipped"]),
        baseline_step=baseline_step,
        **_common(header, step),
    )


def grid_of(header: Header) -> int:
    """Equal for sweeps with the same frequencies and quantities."""
    return crc32(" ".join(header["quantities"]).encode(), header["grid"])


def gaps_between(blocks: list[Header], sample_count: int) -> tuple[tuple[int, int], ...]:
    starts = [block["start"] for block in blocks] + [sample_count]
    ends = [0] + [block["start"] + block["count"] for block in blocks]
    return tuple((end, start - end) for end, start in zip(ends, starts, strict=True) if start > end)


def temperature_of(header: Header, step: Step) -> float | None:
    """In °C. What was typed outranks what was measured, and a measurement's own value outranks the step's."""
    temperatures_c = (
        header["temperature_c"],
        step.temperature_c,
        header["source"].get("measured_temperature_c"),
        step.measured_temperature_c,
    )
    return next((each for each in temperatures_c if each is not None), None)


def _common(header: Header, step: Step) -> dict[str, Any]:
    return {
        "sequence": header["sequence"],
        "step": step.name,
        "repeat": header["repeat"],
        "time_utc": header["time_utc"],
        "temperature_c": temperature_of(header, step),
        "source": header["source"],
    }
