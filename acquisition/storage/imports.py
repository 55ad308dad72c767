"""Finds the records that each import added to a run, so that one can be withdrawn."""

from collections.abc import Iterator
from itertools import groupby

from .. import events
from ..records import Entry
from .ledger import Ledger
from .parts import Header

_ENTRIES_OF_AN_IMPORT = ("step", "sensor", "import_warning")
_ABOUT_THE_RUN = ("created", "origin", "finished")


def imports_of(ledger: Ledger) -> list[Entry]:
    """The last entry of each import in the `ledger`, withdrawn or not, oldest first."""
    return [entry for entry in ledger.log if isinstance(entry.event, events.ImportFinished)]


def records_to_withdraw(ledger: Ledger, last: Entry) -> tuple[tuple[int, int], ...]:
    """The records in the `ledger` of the import that ends with the entry `last`, as ranges of sequences.

    Each range includes both ends. A step or channel that other data uses stays.
    """
    own = {header["sequence"] for header in _records_of(ledger, ledger.headers[last.sequence])}
    others = [h for n, h in ledger.headers.items() if n not in own and n not in ledger.withdrawn]
    used_steps = {h.get("step") for h in others if h["kind"] != "readings"}
    used_channels = {name for h in others if h["kind"] == "readings" for name in h["channels"]}
    entries = [entry for entry in ledger.log if entry.sequence not in ledger.withdrawn]
    for entry in entries:
        if entry.sequence not in own and isinstance(entry.event, events.StepBegan):
            used_steps.add(entry.event.before)
    lost_steps = set()
    for entry in entries:
        match entry.event:
            case events.StepBegan(name) if entry.sequence in own and name not in used_steps:
                lost_steps.add(name)
            case events.StepCorrected(name) | events.StepRead(name) if name in lost_steps:
                own.add(entry.sequence)
            case events.StepRead(_, readings, peaks) if entry.sequence not in own:
                used_channels |= readings.keys() | peaks.keys()
            case events.StepBegan():
                own.discard(entry.sequence)
    own -= {
        e.sequence
        for e in entries
        if isinstance(e.event, events.ReadingDescribed) and e.event.name in used_channels
    }
    runs = [[n for _, n in run] for _, run in groupby(enumerate(sorted(own)), lambda pair: pair[1] - pair[0])]
    return tuple((run[0], run[-1]) for run in runs)


def _records_of(ledger: Ledger, last: Header) -> Iterator[Header]:
    yield last
    for header in reversed(ledger.headers.values()):
        if header["sequence"] >= last["sequence"]:
            continue
        if "batch" in last:
            if header.get("batch") != last["batch"]:
                return
        elif header.get("action") == "step_corrected":
            # Format 1 did not mark an import's records, so this one may be the user's own.
            continue
        elif not _looks_imported(header, ledger):
            return
        if header.get("action") not in _ABOUT_THE_RUN:
            yield header


def _looks_imported(header: Header, ledger: Ledger) -> bool:
    if header["kind"] == "entry":
        return header["action"] in _ENTRIES_OF_AN_IMPORT
    start = ledger.start_of(header["recording"]) if "recording" in header else header
    return bool(start and "file" in start.get("source", {}))
