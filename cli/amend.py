"""`loadstep amend`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import RunPath


def amend(
    run_path: RunPath,
    note: Annotated[str | None, typer.Option(help="Add this note to the log.")] = None,
    retire: Annotated[
        str | None, typer.Option(metavar="SENSOR", help="Stop measuring a dead sensor.")
    ] = None,
    restore: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Bring back a retired sensor, or a step that was skipped or set aside."
        ),
    ] = None,
    new_baseline: Annotated[
        str | None,
        typer.Option(
            metavar="SENSOR", help="After replacing something: a sensor, patches, accelerometers or all."
        ),
    ] = None,
    step: Annotated[str, typer.Option(help="The step that the change is for.")] = "",
    load_kn: Annotated[str, typer.Option(metavar="NUMBER", help="The load that --step really reached.")] = "",
    temperature_c: Annotated[str, typer.Option(metavar="NUMBER", help="The temperature at --step.")] = "",
    swap: Annotated[
        tuple[str, str] | None, typer.Option(metavar="A B", help="Swap two patches' labels.")
    ] = None,
    rename: Annotated[tuple[str, str] | None, typer.Option(metavar="OLD NEW", help="Rename a patch.")] = None,
    accept: Annotated[
        str | None, typer.Option(metavar="SENSOR", help="Use its sweeps that were set aside.")
    ] = None,
    photo: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep a JPEG or PNG with --step, or the newest.")
    ] = None,
    reading: Annotated[
        tuple[str, str] | None, typer.Option(metavar="NAME VALUE", help="Correct a reading of --step.")
    ] = None,
    peak: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="NAME VALUE", help="Correct a reading at the peak of --step."),
    ] = None,
    failure_load_kn: Annotated[
        str, typer.Option(metavar="NUMBER", help="The load at which the specimen failed.")
    ] = "",
    operator: Annotated[str, typer.Option(metavar="TEXT", help="Who ran the test.")] = "",
    specimen: Annotated[str, typer.Option(metavar="TEXT", help="What was tested.")] = "",
    project: Annotated[str, typer.Option(metavar="TEXT", help="What the test is part of.")] = "",
    field: Annotated[
        tuple[str, str] | None, typer.Option(metavar="NAME TEXT", help="Any other detail of the test.")
    ] = None,
    withdraw: Annotated[
        str, typer.Option(metavar="NUMBER", help="Stop using an import: 1 for the first, or last.")
    ] = "",
    undo_step: Annotated[
        bool, typer.Option("--undo-step", help="Done was pressed too early: set the newest step aside.")
    ] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Check every record and bring the run file up to date.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Confirm an unusual value, or --undo-step, without being asked.")
    ] = False,
) -> None:
    """Correct a run by a logged entry. Nothing is overwritten."""
    from ..acquisition import InputError, Request
    from ..acquisition.running import UnconfirmedError, amend_run
    from ..analysis.mirror_report import renew_mirror_report

    details = {"operator": operator, "specimen": specimen, "project": project}
    details |= {"name": field[0], "text": field[1]} if field else {}
    asked = [
        note and Request("note", {"notes": note}),
        retire and Request("retire", {"sensor": retire}),
        restore and Request("restore", {"name": restore}),
        new_baseline and Request("baseline", {"sensor": new_baseline}),
        (load_kn or temperature_c)
        and Request("correct", {"step": step, "reached_load_kn": load_kn, "temperature_c": temperature_c}),
        swap and Request("swap", {"sensor": swap[0], "other": swap[1], "step": step}),
        rename and Request("rename", {"sensor": rename[0], "name": rename[1]}),
        accept and Request("accept", {"sensor": accept, "step": step}),
        # A live runner has another working folder.
        photo and Request("photo", {"path": str(photo.absolute()), "step": step}),
        reading and Request("reading", {"step": step, "name": reading[0], "value": reading[1]}),
        peak and Request("reading", {"step": step, "name": peak[0], "peak": peak[1]}),
        failure_load_kn and Request("failure", {"failure_load_kn": failure_load_kn}),
        any(details.values()) and Request("details", details),
        withdraw and Request("withdraw", {"number": withdraw}),
        undo_step and Request("undo"),
    ]
    requests = [request for request in asked if isinstance(request, Request)]
    if len(requests) + verify != 1:
        raise InputError("Give one change at a time. `loadstep amend --help` lists them.")
    if step and (verify or "step" not in requests[0].values):
        raise InputError("--step goes only with a value to correct, --photo, --swap or --accept.")
    can_ask = sys.stdin.isatty() and sys.stdout.isatty()

    def confirm(question: str) -> bool:
        return yes or (can_ask and typer.confirm(question))

    try:
        print(amend_run(run_path, requests[0] if requests else None, confirm))
    except UnconfirmedError as question:
        advice = f"{question} The run was not changed. To confirm, add --yes."
        raise InputError("The run was not changed." if can_ask else advice) from None
    renew_mirror_report(run_path)
