"""The commands. Each imports what it needs only when it runs, so that help is instant."""

import typer

from .amend import amend
from .analyze import analyze
from .check import check
from .classify import classify
from .compare import compare
from .demo import demo
from .files import export, import_files
from .init import init
from .notify import notify
from .options import expanding_paths
from .report import report
from .reproduce_beam import beam
from .reproduce_frp import frp
from .run import run
from .serve import serve
from .window import gui, view


def _group(text: str) -> typer.Typer:
    return typer.Typer(
        help=text,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


app = _group("Load a structure step by step, lose no measurement, and see whether and where it changed.")
# Without a short help of its own, the list of commands cuts each sentence off at the end of its line.
for command in (demo, init, check, run, amend, gui, view, analyze, compare, classify, report, export):
    app.command(short_help=command.__doc__)(expanding_paths(command))
app.command("import", short_help=import_files.__doc__)(expanding_paths(import_files))
app.command()(notify)
app.add_typer(
    reproduce := _group("The papers' experiments, beside their published figures."), name="reproduce"
)
reproduce.command()(expanding_paths(beam))
reproduce.command()(expanding_paths(frp))
app.add_typer(sim := _group("Simulated instruments."), name="sim")
sim.command()(serve)
