"""`loadstep amend`."""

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
        str | None, typer.Option(metavar="NAME", help="Bring back a retired sensor or a skipped step.")
    ] = None,
    new_baseline: Annotated[
        str | None,
        typer.Option(
            metavar="SENSOR", help="After replacing something: a sensor, patches, accelerometers or all."
        ),
    ] = None,
    step: Annotated[str, typer.Option(help="The step to correct, swap or accept in.")] = "",
    load_kn: Annotated[str, typer.Option(metavar="NUMBER", help="The load that --step really reached.")] = "",
    temperature_c: Annotated[str, typer.Option(metavar="NUMBER", help="The temperature at --step.")] = "",
    swap: Annotated[
        tuple[str, str] | None, typer.Option(metavar="A B", help="Swap two patches' labels.")
    ] = None,
    rename: Annotated[tuple[str, str] | None, typer.Option(metavar="OLD NEW", help="Rename a patch.")] = None,
    accept: Annotated[
        str | None, typer.Option(metavar="SENSOR", help="Use its sweeps that were set aside.")
    ] = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Check every record and bring the run file up to date.")
    ] = False,
) -> None:
    """Correct a run by a logged entry. Nothing is overwritten."""
    from ..acquisition import InputError, Request
    from ..acquisition.running import amend_run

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
    ]
    requests = [request for request in asked if isinstance(request, Request)]
    if len(requests) + verify != 1:
        raise InputError("Give one change at a time. `loadstep amend --help` lists them.")
    if step and (verify or "step" not in requests[0].values):
        raise InputError("--step goes only with --load-kn, --temperature-c, --swap or --accept.")
    print(amend_run(run_path, requests[0] if requests else None))
