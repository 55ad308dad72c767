"""Arguments and options that several commands take, and what Windows' shells leave undone for paths."""

import functools
import glob
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

SHELL_EXPANDS_PATHS = sys.platform != "win32"

PlanPath = Annotated[Path, typer.Argument(metavar="PLAN.toml", help="The plan.")]
RunPath = Annotated[Path, typer.Argument(metavar="RUN.h5", help="A finished, running or crashed run.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same numbers.")]
Simulate = Annotated[
    bool, typer.Option("--simulate", help="Use simulated instruments and a simulated specimen.")
]
Transcript = Annotated[
    Path | None, typer.Option(help="Append all wire traffic to this file, for a bug report.")
]


def expanding_paths(command: Callable[..., None]) -> Callable[..., None]:
    """Expands `~`, variables and wildcards in a command's paths. Typer would do so in notes too."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        if not SHELL_EXPANDS_PATHS:
            arguments = {name: _expand_argument(value) for name, value in arguments.items()}
        command(**arguments)

    return run


def _expand_argument(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(item, Path) for item in value):
        return [path for item in value for path in _expand_path(item)]
    if not isinstance(value, Path):
        return value
    path, *others = _expand_path(value)
    if others:
        raise typer.BadParameter(f"{value} matches {1 + len(others)} files, where one is needed.")
    return path


def _expand_path(path: Path) -> list[Path]:
    if os.path.lexists(path):
        return [path]
    path = Path(os.path.expandvars(path))
    # "~5 mm.h5" names no user.
    if path.parts[:1] == ("~",):
        path = path.expanduser()
    # Brackets are common in names, and no wildcard on Windows.
    matches = glob.glob(str(path).replace("[", "[[]"), recursive=True)  # noqa: PTH207
    return sorted(map(Path, matches)) or [path]
