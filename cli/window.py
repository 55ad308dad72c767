"""`loadstep gui` and `loadstep view`."""

from pathlib import Path
from typing import Annotated

import typer


def gui(
    path: Annotated[
        Path | None,
        typer.Argument(metavar="[PLAN.toml | RUN.h5]", help="A plan to start, or a run to join."),
    ] = None,
) -> None:
    """Run a test from the window, or return to one that is under way."""
    from ..acquisition import open_run
    from ..acquisition.plans import read_plan_text
    from ..gui import show_window

    if path:
        (read_plan_text if path.suffix.lower() == ".toml" else open_run)(path)
    raise typer.Exit(show_window(path))


def view(run: Annotated[Path, typer.Argument(metavar="RUN.h5", help="A running or finished run.")]) -> None:
    """Look at a run in the window, without being able to change it."""
    from ..acquisition import open_run
    from ..gui import show_window

    open_run(run)
    raise typer.Exit(show_window(run, read_only=True))
