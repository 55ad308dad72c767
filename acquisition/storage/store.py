"""Finds a run's records, in its file or among its parts, without sharing any lock with the writer."""

import contextlib
import errno
from collections.abc import Callable, Iterator
from pathlib import Path

from ..errors import InputError
from ..events import RecordLost
from .ledger import Ledger
from .parts import (
    Arrays,
    DamagedRecordError,
    Header,
    delete_parts,
    headers_in,
    part_path,
    parts_folder,
    read_header,
    read_part,
    read_part_at,
    sequences_in,
)
from .runfile import Index, NewerFormatError, RunFile, Signature, signature_of
from .staging import Staging

# What h5py raises for a file that is cut short, garbled, or somebody else's.
_UNREADABLE = (OSError, KeyError, ValueError, RuntimeError)
# Damage among the newest parts must show at once, while their step can still be measured again. Older arrays
# are verified when they are loaded, like those in the run file, so that a long run opens quickly.
_VERIFIED_AT_ONCE = 2000


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = parts_folder(path)
        self.ledger = Ledger()
        # Set during an import, whose records get no parts.
        self.staging: Staging | None = None
        self.last_sequence = -1
        self.index: Index | None = None
        # Records that were found damaged and that the log does not mention yet.
        self.unreadable: list[int] = []
        # Parts that `verify` found outside the run.
        self.late_count = 0
        self.file_fault: str | None = None
        self._taken_signature: Signature | None = None

    def take(self, header: Header) -> None:
        self.ledger.take(header)
        self.last_sequence = header["sequence"]
        event = self.ledger.log[-1].event if header["kind"] == "entry" else None
        if isinstance(event, RecordLost) and event.record in self.unreadable:
            self.unreadable.remove(event.record)

    def copy(self) -> "Store":
        """A store of its own that has got as far, without the disk. Any thread may call it."""
        other, headers = Store(self.path), list(self.ledger.headers.values())
        for header in headers:
            other.take(header)
        other.index = self.index
        return other

    @property
    def is_behind(self) -> bool:
        """Whether something was saved since `catch_up`."""
        with contextlib.suppress(OSError):
            if not self.file_fault and signature_of(self.path.stat()) != self._taken_signature:
                return True
        return part_path(self.folder, self.last_sequence + 1).exists()

    def verify(self) -> None:
        """Reads every array, and leaves out the records that fail their checksum."""
        damaged = []
        with self.loading() as load:
            for sequence, header in self.ledger.headers.items():
                try:
                    if "crc32" in header:
                        load(header)
                except DamagedRecordError:
                    damaged.append(sequence)
        self.unreadable += damaged
        self.ledger.drop(*damaged)
        self.late_count = len(self.late_parts())

    def late_parts(self) -> list[Path]:
        """Whole parts of this run that it does not hold, although it has got past their numbers."""
        late = {}
        for path, header in headers_in(self.folder, self.ledger.headers):
            is_ours = header["run_id"] == self.ledger.about.get("run_id")
            is_renamed = path != part_path(self.folder, header["sequence"])
            is_passed = is_renamed or header["sequence"] <= self.last_sequence
            if is_ours and is_passed and not self.ledger.holds(header):
                with contextlib.suppress(OSError, DamagedRecordError):
                    read_part_at(path)
                    late[header["sequence"], header["saved_ns"]] = path
        return list(late.values())

    def catch_up(self) -> None:
        folder = self.folder
        # Only the first look lists the folder; after it, parts can only come one by one.
        listed = max(sequences_in(folder), default=-1) if self.last_sequence < 0 else -1
        self._take_run_file()
        if 0 <= listed <= self.last_sequence:
            with contextlib.suppress(FileNotFoundError, DamagedRecordError):
                self._check_same_run(read_part(folder, listed)[0]["run_id"])
        while (sequence := self.last_sequence + 1) <= listed or part_path(folder, sequence).exists():
            try:
                is_new = sequence > listed - _VERIFIED_AT_ONCE
                header = read_part(folder, sequence)[0] if is_new else read_header(folder, sequence)
            except (FileNotFoundError, DamagedRecordError):
                # The writer deletes parts once the run file holds them.
                self._take_run_file()
                if self.last_sequence < sequence:
                    self.unreadable.append(sequence)
                    self.last_sequence = sequence
            else:
                self._check_same_run(header["run_id"])
                self.take(header)
        self._take_run_file()

    @property
    def is_merged(self) -> bool:
        return self.index is not None and self.index.last_sequence == self.last_sequence

    def delete_parts_if_finished(self) -> None:
        if self.ledger.finished and self.is_merged:
            delete_parts(self.folder, self.ledger.holds)

    @contextlib.contextmanager
    def loading(self) -> Iterator[Callable[[Header], Arrays]]:
        """Yields a function that gives a record's verified arrays, from its part or the run file."""
        with contextlib.ExitStack() as stack:
            opened: list[tuple[RunFile, Index]] = []
            has_parts = self.folder.exists()

            def load(header: Header) -> Arrays:
                sequence = header["sequence"]
                if self.staging and (staged := self.staging.load(header)):
                    return staged
                if has_parts:
                    with contextlib.suppress(FileNotFoundError, DamagedRecordError):
                        stored, arrays = read_part(self.folder, sequence)
                        if (stored["saved_ns"], stored.get("crc32")) == (header["saved_ns"], header["crc32"]):
                            return arrays
                if not opened or opened[-1][1].last_sequence < sequence:
                    with contextlib.suppress(FileNotFoundError):
                        file = stack.enter_context(RunFile(self.path))
                        opened.append((file, file.index(self.index)))
                if opened and sequence in opened[-1][1].locations:
                    return opened[-1][0].arrays(header, opened[-1][1])
                if not self.folder.exists():
                    raise FileNotFoundError(errno.ENOENT, "The folder has gone", str(self.folder))
                raise DamagedRecordError(sequence)

            yield load

    def _take_run_file(self) -> None:
        try:
            signature = signature_of(self.path.stat())
            if signature == self._taken_signature:
                return
            with RunFile(self.path) as file:
                index = file.index(self.index)
        except (FileNotFoundError, NotADirectoryError):
            return
        except NewerFormatError:
            raise
        except _UNREADABLE as error:
            self.file_fault = str(error)
            return
        self._check_same_run(index.run_id)
        self.index, self._taken_signature, self.file_fault = index, signature, None
        for header in index.headers:
            if header["sequence"] > self.last_sequence:
                self.take(header)
        self.last_sequence = max(self.last_sequence, index.last_sequence)

    def _check_same_run(self, run_id: str) -> None:
        if self.ledger.about.get("run_id", run_id) != run_id:
            raise InputError(
                f"{self.path} and the folder {self.folder.name} beside it belong to different runs. "
                "Move one of them to another folder."
            )
