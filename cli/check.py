"""`loadstep check`."""

import json
import sys
from dataclasses import asdict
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
    remote: Annotated[
        bool, typer.Option("--remote", hidden=True, help="For the window: JSON lines out, answers in.")
    ] = False,
) -> None:
    """Verify the plan, instruments, sensors and disk before loading starts."""
    from ..acquisition import InputError, load_plan
    from ..acquisition.running import check_bench

    def have_leads_moved(sensor: str) -> bool:
        if remote:
            print(json.dumps({"connect": sensor}), flush=True)
            return sys.stdin.readline().strip() == "yes"
        return sys.stdin.isatty() and typer.confirm(
            f"Connect the leads to sensor {sensor}. Is it connected?", default=True
        )

    plan, levels = load_plan(plan_path), []
    if simulate:
        print("SIMULATED bench: no instrument or specimen is real.")
    run_folder = (out or plan_path).parent
    for finding in check_bench(
        plan, site_for(simulate), run_folder, have_leads_moved, transcript, survey, plan_path.parent
    ):
        levels.append(finding.level)
        line = f"{finding.level:8}{finding.subject}: {finding.text}".replace("\n", "\n" + " " * 8)
        print(json.dumps(asdict(finding)) if remote else line, flush=True)
    if "FAILED" in levels:
        if remote:
            raise typer.Exit(1)
        raise InputError("The bench is not ready. Mend what FAILED above, and check again.")
    if not remote:
        print("The bench is ready." + " Read the warnings above." * ("warning" in levels))
