"""`loadstep run`."""

import subprocess
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .options import PlanPath, Simulate, Transcript

if TYPE_CHECKING:
    from ..acquisition.running import Site


def run(
    plan_path: PlanPath,
    out: Annotated[Path, typer.Option(metavar="RUN.h5", help="The run file to start or continue.")],
    simulate: Simulate = False,
    yes: Annotated[
        bool,
        typer.Option(
            "--yes", help="Answer the prompts. On real instruments this never confirms a load or a lead move."
        ),
    ] = False,
    gui: Annotated[bool, typer.Option("--gui", help="Open the window as well.")] = False,
    remote: Annotated[
        bool, typer.Option("--remote", help="With no terminal, wait for a window to answer.")
    ] = False,
    transcript: Transcript = None,
) -> None:
    """Run a plan. The same command resumes it."""
    from ..acquisition.running import run_plan
    from .unattended import ReportingTerminal

    terminal = ReportingTerminal(out, has_window=gui or remote)
    if gui:
        from ..gui import require_qt

        require_qt()
        terminal.on_start = lambda: open_window("gui", out)
    with terminal.attending():
        if simulate:
            terminal.say("SIMULATED run: no instrument or specimen is real.")
        state = run_plan(plan_path, out, terminal, site_for(simulate), assume_yes=yes, transcript=transcript)
    if state == "finished":
        print(f"The run is complete: {out}. Next: loadstep analyze {out}, or loadstep report {out}.")


def site_for(simulate: bool) -> "Site":
    if simulate:
        from ..experiments.laboratory import SimulatedSite

        return SimulatedSite()
    from ..acquisition.running import Site

    return Site()


def open_window(command: str, out: Path) -> "subprocess.Popen[bytes]":
    """In a process of its own, so that it can neither stall the runner nor take it down."""
    from ..acquisition.background import module_command

    return subprocess.Popen(module_command("loadstep.cli", command, str(out)), stdin=subprocess.DEVNULL)
