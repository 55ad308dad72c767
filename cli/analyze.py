"""`loadstep analyze`."""

import json
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .options import RunPath, Seed

if TYPE_CHECKING:
    from ..acquisition import Run
    from ..analysis import Study
    from ..analysis.latent import SavedMaps

Row = dict[str, Any]

_MOST_ROWS = 60
_WIDTH = 100
_VERDICTS = {True: "CHANGED", False: "no change", None: "-"}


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
) -> None:
    """Say whether, where and how surely the structure changed."""
    from ..acquisition import InputError, open_run
    from ..analysis import result_document
    from ..analysis.latent import SavedMaps

    run = open_run(path)
    if save_model and (save_model.exists() or not save_model.parent.is_dir()):
        raise InputError(f"Cannot save the model as {save_model}. Give a new name in an existing folder.")
    placed = _placed_rows(run, SavedMaps.load(model)) if model else []
    study = _study(run, seed)
    if save_model:
        SavedMaps.of(run, study.maps.values()).save(save_model)
    document = result_document(run, study) | ({"on_model": placed} if model else {})
    if as_json:
        typer.echo(json.dumps(document, allow_nan=False))
        return
    sections = _sections(document, sys.maxsize if everything else _MOST_ROWS)
    typer.echo("\n\n".join(section for section in sections if section))
    if save_model:
        typer.echo(f"\nSaved the model as {save_model}.")


def _study(run: "Run", seed: int) -> "Study":
    from ..analysis import study_run

    if not sys.stderr.isatty():
        return study_run(run, seed)
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Reading the run") as status:
        return study_run(run, seed, lambda doing: status.update(Text(doing)))


def _placed_rows(run: "Run", saved: "SavedMaps") -> list[Row]:
    placements = saved.place(run)
    return [
        {"sensor": sweep.sensor, "step": sweep.step, "repeat": sweep.repeat} | vars(placement)
        for sweep in run.sweeps
        if (placement := placements.get(sweep.sequence))
    ]


def _sections(document: Row, most_rows: int) -> list[str]:
    sweeps, vibration = document["sweeps"], document["vibration"]
    notes = [
        document["title"] + (" (simulated)" if document["simulated"] else ""),
        *document["problems"],
        "" if document["state"] == "finished" else "The run is not finished: this is what it holds so far.",
        document["finding"] if sweeps else "",
        vibration["summary"],
        "" if sweeps or vibration["recordings"] else "It holds no sweeps or recordings yet.",
    ]
    # Where the sweeps do not all fit, the latest step is the one that the operator is asking about.
    latest = sweeps if len(sweeps) <= most_rows else _at(sweeps, document["step_verdicts"][-1]["step"])
    shown = {row["step"] for row in latest}
    return [
        "\n".join(textwrap.fill(note.strip(), _WIDTH) for note in notes if note),
        _step_table(document["step_verdicts"], most_rows),
        _drift_table(document, most_rows) if latest is not sweeps else "",
        _sweep_table(latest, most_rows),
        _indicator_table([row for row in document["steps"] if row["step"] in shown], most_rows),
        text_table(
            "Vibration",
            ("step", "verdict", "score", "drift dB"),
            [
                (row["step"], _VERDICTS[row["alarm"]], _number(row["score"]), _number(row["drift_db"]))
                for row in vibration["steps"]
            ],
            most_rows,
        ),
        text_table(
            "On the saved model: drift from the earlier run's baseline, in %",
            ("sensor", "step", "repeat", "drift", "state"),
            [
                (*_names(row), _number(row["drift"]), "new" if row["cluster"] is None else row["cluster"])
                for row in document.get("on_model", [])
            ],
            most_rows,
        ),
        "" if latest is sweeps else "--all prints every sweep, and --json every result.",
    ]


def _step_table(steps: list[Row], most_rows: int) -> str:
    rows = [
        (
            row["step"],
            _number(row["load_kn"], "g"),
            _VERDICTS[row["alarm"]],
            _number(row["score"]),
            _VERDICTS[row["alarm_since_previous"]],
            ", ".join([rank["sensor"] for rank in row["ranking"] if rank["alarm"]][:3]) or "-",
            _number(row["position_m"]),
        )
        for row in steps
    ]
    headings = ("step", "load kN", "since baseline", "score", "since step before", "most changed", "at m")
    return text_table(
        "Steps: temperature is allowed for, and a score of 1 is the threshold", headings, rows, most_rows
    )


def _drift_table(document: Row, most_rows: int) -> str:
    drifts = {(row["step"], row["sensor"]): row["drift"] for row in document["steps"]}
    alarms = {(row["step"], row["sensor"]) for row in document["sweeps"] if row["alarm"]}
    sensors = list(dict.fromkeys(sensor for _, sensor in drifts))
    rows = [
        (step, *(_number(drifts.get((step, name))) + " *"[(step, name) in alarms] for name in sensors))
        for step in (row["step"] for row in document["step_verdicts"])
    ]
    title = (
        "Latent drift by sensor, in % of the baseline's resonances, temperature included; * marks an alarm"
    )
    return text_table(title, ("step", *(f"{name} " for name in sensors)), rows, most_rows)


def _sweep_table(sweeps: list[Row], most_rows: int) -> str:
    rows = [
        (
            *_names(row),
            _number(row["rmsd_percent"]),
            _number(row["ccd"], ".4f"),
            _number(row["drift"]),
            _number(row["cluster"], "d"),
            _number(row["score"]),
            _VERDICTS[row["alarm"]]
            + (f", patch {row['patch']}" if row["patch"] in ("broken", "debonded") else ""),
        )
        for row in sweeps
    ]
    headings = ("sensor", "step", "repeat", "RMSD %", "CCD", "drift %", "state", "score", "verdict")
    return text_table("Sweeps", headings, rows, most_rows)


def _indicator_table(steps: list[Row], most_rows: int) -> str:
    pairs = (
        ("density", "density_spread"),
        ("hull_volume", "hull_spread"),
        ("ellipse_overlap", "overlap_spread"),
    )
    rows = [
        (
            row["sensor"],
            row["step"],
            *("-" if row[name] is None else f"{row[name]:.2f} ({row[spread]:.2f})" for name, spread in pairs),
            f"{row['signs']} of 3",
        )
        for row in steps
    ]
    title = "Indicators, from 0 to 1 within each sensor (spread between seeds)"
    return text_table(
        title, ("sensor", "step", "density", "hull volume", "overlap", "signs of change"), rows, most_rows
    )


def text_table(title: str, headings: Sequence[str], rows: Sequence[Sequence[object]], most_rows: int) -> str:
    """Plain text, which a terminal of any width neither cuts short nor reads as markup."""
    if not rows:
        return ""
    if len(rows) > most_rows:
        rows = [*rows[: most_rows // 4], ["..."] * len(headings), *rows[-most_rows // 2 :]]
    cells = [[str(cell) for cell in row] for row in (headings, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ("  ".join([name.ljust(first), *map(str.rjust, rest, widths)]).rstrip() for name, *rest in cells)
    return "\n".join([title, *lines])


def _at(sweeps: list[Row], step: str) -> list[Row]:
    return [row for row in sweeps if row["step"] == step]


def _names(row: Row) -> tuple[str, str, int]:
    return row["sensor"], row["step"], row["repeat"]


def _number(value: float | None, style: str = ".2f") -> str:
    return "-" if value is None else format(value, style)
