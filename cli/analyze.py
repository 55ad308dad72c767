"""`loadstep analyze`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .focus import DroppedModes, RawLatent, SweepBand, VibrationBand, focus_of
from .options import RunPath, Seed

if TYPE_CHECKING:
    from ..acquisition import Run
    from ..analysis import Study
    from ..analysis.study import Judgement

_MOST_ROWS = 60
# About 150 sweeps of 7201 points.
_LARGE_RUN_BYTES = 20_000_000


def analyze(
    path: RunPath,
    as_json: Annotated[bool, typer.Option("--json", help="Print every result as one JSON object.")] = False,
    seed: Seed = 0,
    everything: Annotated[bool, typer.Option("--all", help="Print every row of a long run.")] = False,
    save_model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the sensors' latent maps to a new file.")
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also place the sweeps on maps saved from an earlier run."),
    ] = None,
    band_hz: SweepBand = None,
    vibration_band_hz: VibrationBand = None,
    drop_mode_hz: DroppedModes = None,
    raw_latent: RawLatent = False,
) -> None:
    """Say whether, where and how surely the structure changed."""
    from ..acquisition.memory import loading_libraries
    from ..analysis import using_other_cores

    # Before the slow imports, so that another process does its own meanwhile.
    with using_other_cores(at_once=path.is_file() and path.stat().st_size > _LARGE_RUN_BYTES):
        with loading_libraries():
            from ..acquisition import InputError, open_run
            from ..analysis import judge_run
            from .result_text import opening, sections

        focus, run = focus_of(band_hz, vibration_band_hz, drop_mode_hz), open_run(path)
        if save_model and (save_model.exists() or not save_model.parent.is_dir()):
            raise InputError(f"Cannot save the model as {save_model}. Give a new name in an existing folder.")
        placed = _placed_rows(run, model) if model else []
        # The finding does not wait for the autoencoders.
        judgement = judge_run(run, focus, lambda verdicts: as_json or typer.echo(opening(run, verdicts)))
        study = _study(run, seed, raw_latent, judgement)
    from ..analysis import result_document
    from ..analysis.latent import SavedMaps

    if save_model:
        SavedMaps.of(run, study.maps.values()).save(save_model)
    document = result_document(run, study) | ({"on_model": placed} if model else {})
    if as_json:
        typer.echo(json.dumps(document, allow_nan=False))
        return
    for section in filter(None, sections(document, sys.maxsize if everything else _MOST_ROWS, raw_latent)):
        typer.echo(f"\n{section}")
    if save_model:
        typer.echo(f"\nSaved the model as {save_model}.")


def _study(run: "Run", seed: int, raw_latent: bool, judgement: "Judgement") -> "Study":
    from ..analysis import study_run

    if not sys.stderr.isatty():
        return study_run(run, seed, raw_latent=raw_latent, judgement=judgement)
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Reading the run") as status:
        return study_run(
            run, seed, lambda doing: status.update(Text(doing)), raw_latent=raw_latent, judgement=judgement
        )


def _placed_rows(run: "Run", model: Path) -> list[dict[str, Any]]:
    from ..analysis.latent import SavedMaps

    placements = SavedMaps.load(model).place(run)
    return [
        {"sensor": sweep.sensor, "step": sweep.step, "repeat": sweep.repeat}
        | {"latent": placed.latent, "drift": placed.drift, "cluster": placed.cluster}
        for sweep in run.sweeps
        if (placed := placements.get(sweep.sequence))
    ]
