"""Keeps a copy of a run on a second disk. The copy is itself a run that opens and resumes."""

import contextlib
import shutil
from pathlib import Path

from ..errors import InputError
from ..events import RunnerBegan
from .durable import replacing
from .parts import delete_parts, part_path, parts_folder
from .run import Run, open_run, read_store
from .runfile import RunFile
from .writer import RunWriter


def mirror_path(run_path: Path, folder: Path) -> Path:
    """Where the copy of `run_path` lies. A relative `folder` is taken from the run's own."""
    return (run_path.parent / folder).resolve() / run_path.name


def last_original(run: Run) -> Path | None:
    """Where the `run` was when a runner last fed the mirror from it. The first release did not say."""
    starts = (entry.event for entry in reversed(run.log) if isinstance(entry.event, RunnerBegan))
    return next((Path(start.original) for start in starts if start.original), None)


def original_of(run: Run) -> Path:
    """The path of the `run` itself, unless it is a copy of one that is still in its place."""
    original = last_original(run)
    if original and original != run.path:
        with contextlib.suppress(InputError, OSError):
            if open_run(original).run_id == run.run_id:
                return original.resolve()
    return run.path


class Mirror:
    """Keeps a copy of the `writer`'s run in another `folder`."""

    def __init__(self, writer: RunWriter, folder: Path) -> None:
        self._writer = writer
        self._source = writer.run.path
        self.path = mirror_path(self._source, folder)
        if self.path == self._source:
            raise InputError("mirror: this is the run's own folder. Name a folder on another disk.")
        self._copied_through: int | None = None
        self._file_copied_ns = 0

    def check(self) -> None:
        """Refuses to overwrite anything but an earlier state of this same run."""
        theirs, ours = read_store(self.path), self._writer.ledger.headers
        newest = next(reversed(theirs.ledger.headers.values()), None)
        if newest and ours.get(newest["sequence"], {}).get("saved_ns") != newest["saved_ns"]:
            raise InputError(
                f"mirror: {self.path} holds another run, or records that {self._source} lacks. "
                "Move it away, or name another folder."
            )
        self._copied_through = theirs.last_sequence

    def update(self) -> None:
        source, target = parts_folder(self._source), parts_folder(self.path)
        if self._copied_through is None or not (self.path.exists() and target.exists()):
            self.check()
            self._file_copied_ns = 0
        target.mkdir(parents=True, exist_ok=True)
        merged_ns = self._source.stat().st_mtime_ns
        if merged_ns != self._file_copied_ns:
            if self.path.exists():
                with RunFile(self.path) as file:
                    theirs = file.index()
                if not self._writer.holds_all_of(theirs):
                    # It may be the only place where a record that was lost here is still whole.
                    _copy(self.path, self.path.with_name(f"{self.path.name}.whole-{theirs.last_sequence}"))
            _copy(self._source, self.path)
            self._file_copied_ns = merged_ns
        if self._writer.ledger.finished and self._writer.is_merged:
            delete_parts(target, self._writer.ledger.holds)
            return
        newest = next(reversed(self._writer.ledger.headers))
        for sequence in range((self._copied_through or 0) + 1, newest + 1):
            if part_path(source, sequence).exists():
                _copy(part_path(source, sequence), part_path(target, sequence))
            self._copied_through = sequence


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as original, replacing(target) as copy:
        shutil.copyfileobj(original, copy, 2**22)
