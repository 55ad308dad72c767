from .amendments import amend_run
from .bench import Site
from .checkup import Finding, check_bench
from .desk import Advice, Attendant
from .dialogue import ACTIONS, Choice, Field, Prompt, Request, Status
from .link import RunnerLink
from .runner import run_plan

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
    "amend_run",
    "check_bench",
    "run_plan",
]
