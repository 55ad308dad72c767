"""`loadstep check`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import PlanPath, Simulate, Transcript
from .run import site_for


def check(
    plan_path: PlanPath,
    simulate: Simulate = False,
    out: Annotated[
        Path | None, typer.Option(metavar="RUN.h5", help="Where the run will go, for the disk check.")
    ] = None,
    transcript: Transcript = None,
    survey: Annotated[
        bool, typer.Option("--survey", help="Also sweep each patch coarsely, and propose bands for it.")
    ] = False,
) -> None:
    """Verify the plan, instruments, sensors and disk before loading starts."""
    from ..acquisition import InputError, load_plan
    from ..acquisition.running import check_bench

    def have_leads_moved(sensor: str) -> bool:
        return sys.stdin.isatty() and typer.confirm(
            f"Connect the leads to sensor {sensor}. Is it connected?", default=True
        )

    plan, failures = load_plan(plan_path), 0
    if simulate:
        print("SIMULATED bench: no instrument or specimen is real.")
    for finding in check_bench(
        plan, site_for(simulate), (out or plan_path).parent, have_leads_moved, transcript, survey
    ):
        failures += finding.level == "FAILED"
        print(f"{finding.level:8}{finding.subject}: {finding.text}".replace("\n", "\n" + " " * 8), flush=True)
    if failures:
        raise InputError("The bench is not ready. Mend what FAILED above, and check again.")
    print("The bench is ready.")
