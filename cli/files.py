"""`loadstep import` and `loadstep export`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .focus import DroppedModes, RawLatent, SweepBand, VibrationBand, focus_of
from .options import RunPath, Seed

if TYPE_CHECKING:
    from ..acquisition.exchange import Imported

_MAX_WARNINGS = 30


def _option(help_text: str, metavar: str = "TEXT") -> Any:
    return typer.Option(help=help_text, metavar=metavar, show_default=False)


def import_files(
    sources: Annotated[
        list[Path],
        typer.Argument(help="A manifest, data files, or a folder with --pattern.", show_default=False),
    ],
    out: Annotated[Path, _option("The run to make, or to add to.", "RUN.h5")],
    pattern: Annotated[
        str | None, _option("How a folder's files are named: '{sensor}_{step}_{repeat}.csv'.")
    ] = None,
    steps: Annotated[
        str | None,
        _option("Steps in order: 'new,cracked'. Name one of the run's to put a new step before it."),
    ] = None,
    sensor: Annotated[str | None, _option("The sensor, for files that hold only one.")] = None,
    step: Annotated[str | None, _option("The step, for files that hold only one.")] = None,
    columns: Annotated[
        str | None, _option("All columns in order, - to skip one: 'frequency (kHz), G (S)'.")
    ] = None,
    quantity: Annotated[
        str | None, _option("What the columns after the frequency hold: 'G (S)' or 'R, X'.")
    ] = None,
    frequency_unit: Annotated[
        str | None, _option("Hz, kHz or MHz, where the heading has none.", "UNIT")
    ] = None,
    sweep: Annotated[
        str | None, _option("One of a file's sweeps, by name or number; 'all' for repeats.")
    ] = None,
    sheet: Annotated[str | None, _option("Read only this sheet of a workbook.")] = None,
    decimal: Annotated[
        str | None, _option("The decimal mark, where the numbers leave it open.", "MARK")
    ] = None,
    sample_rate_hz: Annotated[float | None, _option("The sample rate; overrides the file's.", "HZ")] = None,
    unit: Annotated[str | None, _option("The unit of channels that state none: g, m/s^2, V.", "UNIT")] = None,
    channels: Annotated[str | None, _option("The channels to take: 'ai0, deck*'.")] = None,
    sensitivity_mv_per_g: Annotated[
        float | None, _option("Converts channels in volts to g.", "NUMBER")
    ] = None,
    read_as: Annotated[
        str | None, _option("readings or vibration, for a time history that could be either.", "KIND")
    ] = None,
    start: Annotated[
        str | None, _option("When a log of readings began: '2027-03-01 14:05:00'.", "TIME")
    ] = None,
    join: Annotated[str | None, _option("Joins a log to the steps by time or by cycles.", "WAY")] = None,
    skip_other_grids: Annotated[
        bool,
        typer.Option(
            "--skip-other-grids", help="Leave out sweeps with other frequencies than their baseline."
        ),
    ] = False,
) -> None:
    """Bring sweeps, vibration and readings into a run: all of them, or none."""
    from ..acquisition import exchange
    from ..acquisition.exchange.headings import parse_names

    options = exchange.ReadOptions(
        columns,
        quantity,
        frequency_unit,
        sweep,
        sheet,
        decimal,
        sample_rate_hz,
        unit,
        channels,
        sensitivity_mv_per_g,
        read_as,
        start,
        join,
    )
    imported = exchange.import_files(
        sources,
        out,
        pattern=pattern,
        steps=parse_names(steps) if steps else (),
        labels=exchange.Labels(sensor, step),
        options=options,
        skip_other_grids=skip_other_grids,
        track=_progress if sys.stderr.isatty() else iter,
        confirm=_confirm,
    )
    _print_import(imported, out)


def _confirm(question: str) -> bool:
    """A script cannot answer, and gets a warning."""
    return typer.confirm(question) if sys.stdin.isatty() and sys.stdout.isatty() else True


def _progress(listings: list[Any]) -> Any:
    from rich.console import Console
    from rich.progress import track

    return track(listings, "Reading", console=Console(stderr=True), transient=True)


def _print_import(imported: "Imported", out: Path) -> None:
    for reading, names in imported.readings.items():
        typer.echo(f"Read as {reading}:\n  {', '.join(names)}")
    for warning in imported.warnings[:_MAX_WARNINGS]:
        typer.echo(f"Warning: {warning}")
    if len(imported.warnings) > _MAX_WARNINGS:
        typer.echo(f"{len(imported.warnings) - _MAX_WARNINGS} more warnings are in the run's log.")
    if imported.steps:
        first, *later = imported.steps
        shown = later if len(later) <= 30 else [*later[:20], "...", *later[-3:]]
        typer.echo(f"Steps: {', '.join([f'{first} (the baseline)', *shown])}")
    typer.echo(f"Imported {imported.summary} into {out}.")
    typer.echo(f"Next: loadstep analyze {out}")


def export(
    run: RunPath,
    out: Annotated[
        Path, typer.Argument(help="The file to make: .csv, .xlsx, .mat or .uff.", show_default=False)
    ],
    sensor: Annotated[list[str] | None, _option("Only this sensor's data. May be repeated.")] = None,
    data_only: Annotated[
        bool, typer.Option("--data-only", help="Leave out the results, and skip the analysis.")
    ] = False,
    results_only: Annotated[
        bool, typer.Option("--results-only", help="Leave out sweeps and recordings.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier export.")] = False,
    seed: Seed = 0,
    band_hz: SweepBand = None,
    vibration_band_hz: VibrationBand = None,
    drop_mode_hz: DroppedModes = None,
    raw_latent: RawLatent = False,
) -> None:
    """Write a run's data and results as CSV, Excel, MATLAB or universal files."""
    from ..acquisition import InputError, open_run
    from ..acquisition.exchange import export_run

    if data_only and results_only:
        raise InputError("--data-only and --results-only leave nothing to export. Give one, or neither.")
    opened = open_run(run)

    def results() -> dict[str, list[dict[str, Any]]]:
        if out.suffix.lower() in (".uff", ".unv"):
            # It holds no other result, so it need not wait for them.
            from ..analysis.frequency_response import frequency_responses, response_rows

            return {"frequency_responses": response_rows(frequency_responses(opened))}
        from ..analysis import result_tables, study_run, using_other_cores

        focus = focus_of(band_hz, vibration_band_hz, drop_mode_hz)
        with using_other_cores():
            return result_tables(opened, study_run(opened, seed, focus=focus, raw_latent=raw_latent))

    paths = export_run(
        opened,
        out,
        dict if data_only else results,
        sensors=sensor or (),
        with_data=not results_only,
        overwrite=overwrite,
    )
    for problem in opened.problems:
        typer.echo(f"Warning: {problem}")
    for path in paths:
        typer.echo(f"Wrote {path}" + (" (simulated data)" if opened.simulated else ""))
