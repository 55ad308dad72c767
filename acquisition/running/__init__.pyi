from .amending import amend_run
from .bench import Site
from .checkup import check_bench
from .dialogue import (
    ACTIONS,
    RENAME,
    WITHDRAW,
    Choice,
    Field,
    Prompt,
    Reply,
    Request,
    Status,
    UnconfirmedError,
)
from .interaction import Advice, Attendant, Ranking
from .link import RunnerLink
from .runner import run_plan
from .sources import CheckResult

__all__ = [
    "ACTIONS",
    "RENAME",
    "WITHDRAW",
    "Advice",
    "Attendant",
    "CheckResult",
    "Choice",
    "Field",
    "Prompt",
    "Ranking",
    "Reply",
    "Request",
    "RunnerLink",
    "Site",
    "Status",
    "UnconfirmedError",
    "amend_run",
    "check_bench",
    "run_plan",
]
