"""Where a run stands, read from the disk, for when it has no runner to say."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..records import Activity
from ..storage.run import Run, read_store
from .dialogue import unmeasured_caution
from .progress import PlanProgress


@dataclass(frozen=True)
class RunOutline:
    """`caution` and `steps_to_come` are as in a runner's `Status`."""

    title: str
    simulated: bool
    activity: Activity
    newest_step: str | None
    caution: str = ""
    steps_to_come: tuple[str, ...] = ()


def outline_of(path: Path) -> RunOutline:
    """Raises InputError if there is no run at `path`."""
    store = read_store(path)
    if store.last_sequence < 0:
        raise InputError("The file is not there. It may have been moved, or its disk may be away.")
    run, newest = Run(store), store.ledger.newest_step
    plan = run.plan if run.state != "finished" else None
    if plan is None:
        return RunOutline(run.title, run.simulated, run.activity, newest)
    progress = PlanProgress(store.ledger, plan)
    caution = unmeasured_caution(newest) if progress.pending() else ""
    return RunOutline(run.title, run.simulated, run.activity, newest, caution, progress.steps_to_come)
