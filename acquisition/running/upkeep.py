"""Looks after the disks during a run: merges, the second copy, and what to do when a save fails."""

import contextlib
import time
from itertools import count
from pathlib import Path

from .. import events
from ..errors import InputError, StorageError
from ..storage import Mirror, RunWriter, original_of
from .dialogue import ACTIONS, Choice, Prompt
from .interaction import Interaction, StopRequested
from .progress import PlanProgress

# Each merge rewrites the whole file, so merging after every step would be quadratic.
_MERGE_SHARE = 0.02
_FIRST_GUESS_S_PER_BYTE = 1 / 200e6
_FIXED_MERGE_S = 0.02
_LONGEST_MERGE_AT_A_STOP_S = 30
_RETRY_EVERY_S = 10


class DiskUpkeep:
    def __init__(self, writer: RunWriter, progress: PlanProgress, interaction: Interaction) -> None:
        self._writer, self._progress, self._interaction = writer, progress, interaction
        self._started_s = time.monotonic()
        self._merging_s = 0.0
        self._s_per_byte = _FIRST_GUESS_S_PER_BYTE
        self._failing: set[str] = set()
        folder = progress.plan.mirror
        self._mirror = Mirror(writer, Path(folder)) if folder else None
        self.original = original_of(writer.run) if self._mirror else None
        # A mirror may itself be resumed, with the original's folder as its own mirror.
        if self._mirror and self.original == self._mirror.path:
            self.original = writer.run.path
        if self._mirror and self.original != writer.run.path:
            interaction.warn(f"This run is a copy of {self.original}, so it leaves that one's mirror alone.")
            self._mirror = None
        if self._mirror:
            # A disk that is away is no reason not to measure; `update` checks again before it writes.
            with contextlib.suppress(OSError):
                self._mirror.check()
        writer.should_retry = self._should_retry

    @property
    def _merge_cost_s(self) -> float:
        return _FIXED_MERGE_S + self._writer.array_bytes * self._s_per_byte

    def after_step(self) -> None:
        self.tidy(
            merge=self._merging_s + self._merge_cost_s <= _MERGE_SHARE * (time.monotonic() - self._started_s)
        )

    def at_stop(self) -> None:
        self.tidy(merge=self._merge_cost_s < _LONGEST_MERGE_AT_A_STOP_S)

    def tidy(self, merge: bool) -> None:
        """Neither job is needed to keep the data safe, so the test goes on if they fail."""
        if merge and not self._writer.is_merged:
            try:
                self._merge()
                self._failing.discard("merge")
            except StorageError as error:
                self._carry_on(
                    "merge", f"{error} Carrying on: the run file will be brought up to date later."
                )
        if self._mirror:
            try:
                self._mirror.update()
                self._failing.discard("mirror")
            except (OSError, InputError) as error:
                self._carry_on(
                    "mirror",
                    f"The copy at {self._mirror.path} failed ({error}). Carrying on without it for now.",
                )

    def at_end(self) -> None:
        for attempt in count(1):
            try:
                if not self._writer.is_merged:
                    self._merge()
                return self.tidy(merge=False)
            except StorageError as error:
                if not self._should_retry(error, attempt):
                    raise StorageError(
                        f"{error} The test is complete; run the same command to write its file."
                    ) from error
        return None

    def _merge(self) -> None:
        self._interaction.show(state="writing", activity="Writing the run file")
        started_s = time.monotonic()
        try:
            known = len(self._writer.run.problems)
            self._writer.merge(drop_damaged=True)
            for problem in self._writer.run.problems[known:]:
                self._interaction.warn(problem)
        finally:
            spent_s = time.monotonic() - started_s
            self._merging_s += spent_s
        self._s_per_byte = spent_s / max(self._writer.array_bytes, 20e6)

    def _carry_on(self, job: str, text: str) -> None:
        if job not in self._failing:
            self._failing.add(job)
            self._interaction.warn(text)
            if not self._writer.ledger.finished:
                self._writer.log(events.DiskFailed(), text)

    def _should_retry(self, error: StorageError, attempt: int) -> bool:
        # A virus scanner lets go of a new file within moments.
        if attempt <= 3:
            time.sleep(0.1 * attempt)
            return True
        stage = self._progress.stage
        is_unattended = bool(stage and stage.every_s and attempt * _RETRY_EVERY_S < 3 * stage.every_s)
        if not is_unattended and (
            self._interaction.assume_yes or not self._interaction.attendant.can_answer()
        ):
            return False
        prompt = Prompt(
            "fault",
            f"{error} Trying again every {_RETRY_EVERY_S} s.",
            (Choice("retry", "Retry now"), ACTIONS["stop"]),
        )
        try:
            return (
                self._interaction.ask(prompt, assumable=False, timeout_s=_RETRY_EVERY_S, can_log=False)[0]
                == "retry"
            )
        except StopRequested:
            return False
