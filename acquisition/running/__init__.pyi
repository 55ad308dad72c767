from .amending import amend_run
from .bench import Site
from .checkup import check_bench
from .dialogue import (
    ACTIONS,
    RENAME,
    USUAL_CAUTION,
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
from .outline import RunOutline, outline_of
from .runner import run_plan
from .sources import CheckResult

__all__ = [
    "ACTIONS",
    "RENAME",
    "USUAL_CAUTION",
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
    "RunOutline",
    "RunnerLink",
    "Site",
    "Status",
    "UnconfirmedError",
    "amend_run",
    "check_bench",
    "outline_of",
    "run_plan",
]
