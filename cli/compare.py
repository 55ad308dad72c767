"""`loadstep compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from .tables import text_table


def compare(
    paths: Annotated[
        list[Path], typer.Argument(metavar="RUN.h5...", help="The runs, one for each specimen.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as one JSON object.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a report with the curves, as HTML.")
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, help="How many runs to judge at once.")] = 1,
) -> None:
    """Set specimens side by side: the load and place of the first change, and the failure load."""
    from ..analysis.comparison import compare_runs, comparison_document, comparison_listing
    from ..analysis.drawing.marks import LOOKS

    runs = compare_runs(paths, jobs)
    if as_json:
        typer.echo(json.dumps(comparison_document(runs), allow_nan=False))
    else:
        listing = comparison_listing(runs)
        rows = [
            [cell if isinstance(cell, str) else LOOKS[cell].label for cell in row] for row in listing.rows
        ]
        words = [column for column in range(len(listing.headings)) if column not in listing.numeric]
        typer.echo(text_table("First change and failure", listing.headings, rows, left=words))
    if out:
        from ..analysis.report import write_comparison

        typer.echo(f"Wrote {write_comparison(runs, out)}", err=as_json)
