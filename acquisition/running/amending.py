"""Amends a run from outside its runner: through the runner if there is one, and otherwise directly."""

import time
from collections.abc import Callable
from pathlib import Path

from .. import events
from ..errors import InputError
from ..storage import Mirror, RunWriter, last_original, mirror_path, open_run, open_writer
from .amendments import Amendments
from .dialogue import ACTIONS, Request, UnconfirmedError
from .link import RunnerLink
from .progress import PlanProgress

_ANSWER_WITHIN_S = 20


def amend_run(path: Path, request: Request | None, confirm: Callable[[str], bool] = lambda _: False) -> str:
    """Logs one `request` in the run at `path`, live or not, and says what was done.

    With none it verifies the run, and drops what is damaged. `confirm` is asked about a value that looks like
    a slip. Without its yes, UnconfirmedError is raised.
    """
    while True:
        try:
            return _amend(path, request)
        except UnconfirmedError as question:
            # Nothing holds the run while the operator thinks.
            if request is None or not confirm(str(question)):
                raise
            request = request.confirming(str(question))


def _amend(path: Path, request: Request | None) -> str:
    known = len(open_run(path).log)
    link = RunnerLink(path)
    if link.is_live() and request and request.action in ACTIONS:
        ACTIONS[request.action].parse(request.values)
        return _ask_runner(link, request)
    with open_writer(path, simulated=None) as writer:
        plan = writer.run.plan
        recovered = [e.text for e in writer.run.log[known:] if isinstance(e.event, events.PartsRecovered)]
        lines = (
            [Amendments(writer, plan and PlanProgress(writer.ledger, plan)).apply(request)] if request else []
        )
        try:
            writer.merge(drop_damaged=request is None)
            if plan and plan.mirror:
                lines += _update_mirror(writer, Path(plan.mirror))
        except (OSError, InputError) as error:
            if request is None:
                raise
            # Said as a success, because a swap that is repeated undoes itself.
            lines.append(f"That is logged; do not repeat it. But {path.name} or its copy is behind: {error}")
            lines.append(f"`loadstep amend {path.name} --verify` brings it up to date.")
        verdict = writer.run.problems or ["Every record is intact."] * (request is None)
        return "\n".join(recovered + lines + verdict)


def _update_mirror(writer: RunWriter, folder: Path) -> list[str]:
    """Only the original does so. Returns what the user should know."""
    path = writer.run.path
    if last_original(writer.run) == path:
        Mirror(writer, folder).update()
    elif mirror_path(path, folder) != path:
        return [f"The mirror was left as it is, since {path} may be a copy. `loadstep run` updates it."]
    return []


def _ask_runner(link: RunnerLink, request: Request) -> str:
    link.request(request)
    until_s = time.monotonic() + _ANSWER_WITHIN_S
    while time.monotonic() < until_s and (status := link.status()):
        if reply := status.reply_to(request):
            if reply.outcome != "done":
                raise (UnconfirmedError if reply.outcome == "question" else InputError)(reply.text)
            return "The runner has logged it."
        time.sleep(0.05)
    return "The runner is busy and has not taken it yet. Look in the run's log before you repeat it."
