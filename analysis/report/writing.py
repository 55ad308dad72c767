"""Fills the report's template and writes the file."""

import base64
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from ...acquisition import InputError, Run
from ...acquisition.geometry import coordinates
from ..comparison import ComparedRun, comparison_listing
from ..drawing import listings
from ..drawing.marks import LOOKS, Mark
from ..drawing.modes import mode_courses
from ..drawing.responses import response_pair, struck_recordings
from ..drawing.sketch import sketch_at
from ..study import Study, study_run
from ..timeline import timeline_of
from ..verdicts import Focus
from . import figures, photos, rows, setup


def write_report(
    run: Run,
    path: str | PathLike[str],
    seed: int = 0,
    *,
    focus: Focus | None = None,
    raw_latent: bool = False,
) -> Path:
    """Writes the `run` as one self-contained HTML file at `path`, and gives its full path.

    It replaces only another HTML file. `seed`, `focus` and `raw_latent` are as for `study_run`, and the
    report says when they were used.
    """
    target = _checked_target(Path(path))
    study = study_run(run, seed, focus=focus, raw_latent=raw_latent)
    target.write_text(_render(run, study, setup.choices(focus or Focus(), raw_latent)), "utf-8", "replace")
    return target


def write_comparison(runs: Sequence[ComparedRun], path: str | PathLike[str]) -> Path:
    """As `write_report` to `path`, for the `runs` that `compare_runs` gives."""
    target = _checked_target(Path(path))
    template = _environment(any(run.simulated for run in runs)).get_template("comparison.jinja")
    target.write_text(template.render(runs=runs, listing=comparison_listing(runs)), "utf-8", "replace")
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


def _render(run: Run, study: Study, choices: list[str]) -> str:
    environment = _environment(run.simulated)
    environment.globals.update(
        run=run, study=study, timeline=timeline_of(run, study), plan=run.plan, choices=choices
    )
    environment.globals.update(photos=photos, rows=rows, setup=setup, listings=listings)
    environment.globals.update(mode_courses=mode_courses, sketch_at=sketch_at, coordinates=coordinates)
    environment.globals.update(response_pair=response_pair, struck_recordings=struck_recordings)
    return environment.get_template("report.jinja").render()


def _environment(simulated: bool) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(
        number=listings.number, moment=rows.moment, zone=rows.zone, uri=partial(_data_uri, simulated)
    )
    environment.globals.update(draw=figures, looks=LOOKS, Mark=Mark, simulated=simulated)
    environment.globals.update(version=version("loadstep"), written_utc=datetime.now(UTC).isoformat())
    return environment


def _data_uri(simulated: bool, figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(figures.figure_svg(figure, simulated)).decode()
