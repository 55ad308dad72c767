"""The detectors' state and their evidence so far, kept in the cache so that a resume replays nothing."""

import contextlib
import time
import zlib
from pathlib import Path

from ..acquisition import InputError, Run
from .archive import from_bytes, to_bytes
from .cache import cache_folder, require_room, store, stored
from .snapshot import Snapshot
from .verdicts.weighing import EvidenceTable, Weigher

# The most work that a kill can lose, in CPU seconds: some hundred sweeps. A long run takes as long to save.
SAVE_EVERY_S = 0.5


class ResumedWeigher(Weigher):
    """Starts from the run's checkpoint, if this code wrote it and its steps have not been amended since.

    The evidence is saved in batches, each of which adds to those before. The state comes last and has their
    checksums, so a save that is cut short leaves the checkpoint before it.
    """

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.evidence: EvidenceTable = {}
        # The checkpoint's evidence as it was archived, until the first `update` has given it.
        self.batches: list[bytes] = []
        self._checksums: list[int] = []
        self._unsaved: EvidenceTable = {}
        self._unsaved_s = 0.0
        with contextlib.suppress(OSError, InputError):
            self._load(run)

    def update(self, run: Run) -> EvidenceTable:
        """The first call also gives the evidence of the checkpoint."""
        started_s = time.thread_time()
        news = super().update(run)
        self._unsaved_s += time.thread_time() - started_s
        self._unsaved |= news
        self.evidence |= news
        batches, self.batches = self.batches, []
        return dict(self.evidence) if batches else news

    def save_if_due(self, run: Run) -> None:
        if self._unsaved_s >= SAVE_EVERY_S:
            self.save(run)

    def save(self, run: Run) -> None:
        """For the run's writer alone. `run` must not have been refreshed since the last `update`."""
        if not self._unsaved:
            return
        self._unsaved_s = 0.0
        # Neither a full disk nor a state that cannot be saved may cost the run its verdicts.
        with contextlib.suppress(OSError, TypeError):
            require_room(run.path)
            # The batches start afresh if they were deleted, or an amendment had everything weighed again.
            is_whole = all(_batch_path(run, n).exists() for n in range(len(self._checksums)))
            if 2 * len(self._unsaved) > len(self.evidence) or not is_whole:
                self._checksums, self._unsaved = [], dict(self.evidence)
            snapshot, batch = Snapshot.of(self.state(run)), to_bytes(self._unsaved)
            cache_folder(run.path).mkdir(exist_ok=True)
            _batch_path(run, len(self._checksums)).write_bytes(batch)
            self._checksums, self._unsaved = [*self._checksums, zlib.crc32(batch)], {}
            store(run.path, "checkpoint", run.run_id, (self._checksums, snapshot))

    def _load(self, run: Run) -> None:
        if not (found := stored(run.path, "checkpoint", run.run_id)):
            return
        checksums, snapshot = found
        batches = [_batch_path(run, number).read_bytes() for number in range(len(checksums))]
        if list(map(zlib.crc32, batches)) == checksums:
            evidence = {n: each for batch in batches for n, each in from_bytes(batch).items()}
            if self.resume(run, snapshot.restore()):
                self.evidence, self.batches, self._checksums = evidence, batches, checksums


def _batch_path(run: Run, number: int) -> Path:
    return cache_folder(run.path) / f"evidence-{number}.safetensors"
