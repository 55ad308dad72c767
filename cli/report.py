"""`loadstep report`."""

from pathlib import Path
from typing import Annotated

import typer


def report(
    path: Annotated[Path, typer.Argument(metavar="RUN.h5", help="A finished, running or crashed run.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The HTML file. [default: RUN.html, beside the run]")
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same numbers.")
    ] = 0,
) -> None:
    """Write the report to hand in: one HTML file that prints well."""
    from ..acquisition import open_run

    run = open_run(path)
    from ..analysis.report import write_report

    typer.echo(f"Wrote {write_report(run, out or path.with_suffix('.html'), seed)}")
