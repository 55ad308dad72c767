"""`loadstep reproduce frp`: the impedance paper's analysis of the simulated beam."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .tables import text_table

if TYPE_CHECKING:
    from ..analysis import Study


def frp(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the run and its figures.")] = Path(
        "loadstep-frp"
    ),
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Of the specimen and the models.")] = 0,
    published: Annotated[
        bool, typer.Option("--published", help="The paper's networks and joint indicators: an hour on a CPU.")
    ] = False,
    cuda: Annotated[bool, typer.Option("--cuda", help="Train the networks of all sensors on a GPU.")] = False,
    epochs: Annotated[int | None, typer.Option(min=1, help="Shortens or lengthens their training.")] = None,
) -> None:
    """Draw the FRP-beam paper's kinds of figure from the simulated beam."""
    from ..experiments.frp_paper import PAPER_FINDINGS, reproduce_frp

    typer.echo(
        "SIMULATED beam: the paper's measurements are not public, so its numbers cannot be reproduced."
    )
    device = "cuda" if cuda else "cpu"
    if published:
        typer.echo(f"Training the published networks on {device}...")
    study, paths = reproduce_frp(out, seed, published, device, epochs)
    typer.echo(f"\n{_findings_table(study)}\n\n{PAPER_FINDINGS}\n")
    if published:
        typer.echo(
            "These indicators come from one seed, and the maps are in % of the furthest sweep's drift."
        )
    typer.echo(f"Figures in {out}: {', '.join(path.name for path in paths)}")


def _findings_table(study: "Study") -> str:
    rows = [
        (
            found.sensor,
            len(found.cluster_centres),
            *(
                " ".join(f"{value:.2f}" for value in values[-3:])
                for values in (
                    found.indicators.density,
                    found.indicators.hull_volume,
                    found.indicators.ellipse_overlap,
                )
            ),
        )
        for found in study.maps.values()
    ]
    title = f"Here, at the last three steps ({', '.join(list(study.verdicts.steps)[-3:])})"
    return text_table(title, ("sensor", "clusters", "density", "hull volume", "overlap"), rows)
