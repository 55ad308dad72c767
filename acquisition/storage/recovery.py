"""Takes in parts that arrived late, as from a sync client, after other records had taken their numbers."""

from typing import TYPE_CHECKING, Any

from .. import events
from .parts import Arrays, Header, read_part_at
from .store import Store

if TYPE_CHECKING:
    from .writer import RunWriter


def recover_late_parts(store: Store, writer: "RunWriter") -> None:
    """Each is saved again under a new number, with its old one as `first_sequence`."""
    ledger, late = store.ledger, store.late_parts()
    for path in late:
        header, arrays = read_part_at(path)
        _save_again(writer, header, arrays)
        if header["kind"] == "recording" and ledger.start_of(header["sequence"]) is None:
            # The rest of the recording found its numbers free, and so far belongs to nothing.
            rest = [each for each in ledger.headers.values() if each.get("recording") == header["sequence"]]
            with store.loading() as load:
                for each in rest:
                    _save_again(writer, each, load(each) if "crc32" in each else {})
    if late:
        writer.log(events.PartsRecovered(len(late)), f"Records that arrived late were taken in: {len(late)}.")


def _save_again(writer: "RunWriter", header: Header, arrays: Arrays) -> None:
    fields: dict[str, Any] = {"first_sequence": header["sequence"]} | header
    del fields["sequence"]
    moved = writer.ledger.recovered
    if "recording" in fields:
        fields["recording"] = moved.get(fields["recording"], fields["recording"])
    if header["kind"] == "entry":
        match events.read_event(header["action"], header["details"]):
            case events.SweepsAccepted(sweeps):
                fields["details"] = events.SweepsAccepted(tuple(moved.get(n, n) for n in sweeps)).stored()
            case events.RecordLost():
                # Its number may now be that of a sound record.
                fields["details"] = events.RecordLost(-1).stored()
    grid_hz = arrays.pop("frequency_hz", None)
    writer.append(fields.pop("kind"), arrays, grid_hz, **fields)
