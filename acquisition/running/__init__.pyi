from .amendments import amend_run
from .bench import Site
from .checkup import Finding, check_bench
from .desk import Attendant, Stopped
from .dialogue import ACTIONS, Choice, Field, Prompt, Request, Status
from .link import RunnerLink
from .runner import Advice, run_plan

__all__ = [
    "ACTIONS",
    "Advice",
    "Attendant",
    "Choice",
    "Field",
    "Finding",
    "Prompt",
    "Request",
    "RunnerLink",
    "Site",
    "Status",
    "Stopped",
    "amend_run",
    "check_bench",
    "run_plan",
]
