"""Finds the records of steps that the operator set aside, having said too early that they were loaded."""

from collections.abc import Collection

from .. import events
from .parts import Header

_KINDS_OF_A_STEP = ("sweep", "fixture", "recording", "photo")


def undone_records(headers: Collection[Header]) -> set[int]:
    """The sequences that no longer count. The meters' log is true whatever was said, so it stays."""
    logged = [
        (header, events.read_event(header["action"], header["details"]))
        for header in headers
        if header["kind"] == "entry"
    ]
    found: set[int] = set()
    in_force: list[tuple[Header, events.StepUndone]] = []
    for header, event in logged:
        if isinstance(event, events.StepUndone):
            in_force.append((header, event))
        elif isinstance(event, events.StepPutBack) and in_force and event.step in in_force[-1][1].steps:
            found.add(in_force.pop()[0]["sequence"])
    owned = [(header, _step_of(event)) for header, event in logged]
    owned += [(header, header["step"]) for header in headers if header["kind"] in _KINDS_OF_A_STEP]
    for undoing, event in in_force:
        steps = set(event.steps)
        found |= {h["sequence"] for h, step in owned if step in steps and _is_before(h, undoing)}
    return found | {header["sequence"] for header in headers if header.get("recording") in found}


def _step_of(event: events.Event) -> str | None:
    match event:
        case events.StepBegan(name) | events.StepCorrected(name) | events.StateChanged(name):
            return name
    step = getattr(event, "step", None)
    return step if isinstance(step, str) else None


def _is_before(header: Header, other: Header) -> bool:
    """A record that arrived late has a later sequence than was its own."""
    key = "saved_ns" if "first_sequence" in header or "first_sequence" in other else "sequence"
    return header[key] < other[key]
