"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

PlanPath = Annotated[Path, typer.Argument(metavar="PLAN.toml", help="The plan.")]
RunPath = Annotated[Path, typer.Argument(metavar="RUN.h5", help="A finished, running or crashed run.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same numbers.")]
Simulate = Annotated[
    bool, typer.Option("--simulate", help="Use simulated instruments and a simulated specimen.")
]
Transcript = Annotated[
    Path | None, typer.Option(help="Append all wire traffic to this file, for a bug report.")
]
