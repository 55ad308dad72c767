"""`loadstep report`."""

from pathlib import Path
from typing import Annotated

import typer

from .focus import DroppedModes, RawLatent, SweepBand, VibrationBand, focus_of
from .options import RunPath, Seed


def report(
    path: RunPath,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The HTML file. [default: RUN.html, beside the run]")
    ] = None,
    seed: Seed = 0,
    sweep_band_hz: SweepBand = None,
    vibration_band_hz: VibrationBand = None,
    dropped_modes_hz: DroppedModes = None,
    raw_latent: RawLatent = False,
) -> None:
    """Write the report to hand in: one HTML file that prints well."""
    from ..acquisition import open_run

    run = open_run(path)
    from ..analysis import using_other_cores, write_report

    focus = focus_of(sweep_band_hz, vibration_band_hz, dropped_modes_hz)
    with using_other_cores():
        written = write_report(
            run, out or path.with_suffix(".html"), seed, focus=focus, raw_latent=raw_latent
        )
    typer.echo(f"Wrote {written}")
