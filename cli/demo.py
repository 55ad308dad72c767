"""`loadstep demo`."""

from pathlib import Path
from typing import Annotated

import typer


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")] = Path(
        "loadstep-demo"
    ),
    headless: Annotated[bool, typer.Option("--headless", help="Open no window.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives another specimen.")] = 0,
) -> None:
    """Run the whole simulated beam test, and leave run.h5 and report.html."""
    from .demonstration import run_demo

    run_demo(out, headless, seed)
