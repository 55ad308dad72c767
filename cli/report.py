"""`loadstep report`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import RunPath, Seed


def report(
    path: RunPath,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The HTML file. [default: RUN.html, beside the run]")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Write the report to hand in: one HTML file that prints well."""
    from ..acquisition import open_run

    run = open_run(path)
    from ..analysis import write_report

    typer.echo(f"Wrote {write_report(run, out or path.with_suffix('.html'), seed)}")
