"""Fills the report's template and writes the file."""

import base64
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from ...acquisition import InputError, Run
from ..study import Study, study_run
from ..verdicts import STATUS_LABELS
from . import figures, rows, setup


def write_report(run: Run, path: str | PathLike[str], seed: int = 0) -> Path:
    """Writes one self-contained HTML file, and gives its full path. It replaces only another HTML file."""
    target = _checked_target(Path(path))
    target.write_text(_render(run, study_run(run, seed)), "utf-8", "replace")
    return target


def _checked_target(path: Path) -> Path:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the report's file, such as {path / 'report.html'}.")
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"The report is an HTML file, so {path} will not do. Give a name that ends in .html."
        )
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Make it, or put the report in another.")
    if path.exists():
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            if file.read(1024).lstrip()[:1] not in ("", "<"):
                raise InputError(f"{path} exists and is not HTML, so it was left alone. Give another name.")
    return path.resolve()


def _render(run: Run, study: Study) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(number=rows.number, moment=rows.moment, uri=partial(_data_uri, run.simulated))
    environment.globals.update(labels=STATUS_LABELS)
    environment.globals.update(run=run, study=study, plan=run.plan, draw=figures, rows=rows, setup=setup)
    return environment.get_template("report.jinja").render(
        version=version("loadstep"), written_utc=datetime.now(UTC).isoformat()
    )


def _data_uri(simulated: bool, figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(figures.figure_svg(figure, simulated)).decode()
