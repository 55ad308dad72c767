from .amendments import amend_run
from .bench import Site
from .checkup import check_bench
from .dialogue import ACTIONS, Choice, Field, Prompt, Request, Status
from .interaction import Advice, Attendant, Ranking
from .link import RunnerLink
from .runner import run_plan
from .sources import CheckResult

__all__ = [
    "ACTIONS",
    "Advice",
    "Attendant",
    "CheckResult",
    "Choice",
    "Field",
    "Prompt",
    "Ranking",
    "Request",
    "RunnerLink",
    "Site",
    "Status",
    "amend_run",
    "check_bench",
    "run_plan",
]
