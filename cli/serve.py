"""`loadstep sim serve`: simulated instruments for other programs to talk to."""

import time
from typing import Annotated

import typer


def serve(
    seed: Annotated[int, typer.Option(min=0, help="Which specimen.")] = 0,
    load_kn: Annotated[float, typer.Option(min=0, max=94, help="The highest load that it has carried.")] = 0,
    noise: Annotated[float, typer.Option(min=0, max=100, help="Scales noise and lead parasitics.")] = 1,
    realtime: Annotated[bool, typer.Option("--realtime", help="Take as long as real instruments.")] = False,
    fault: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=CHANCE", help="A fault and its chance at each closing of a relay."),
    ] = None,
) -> None:
    """Serve simulated analyzers and a switch on loopback, until Ctrl-C.

    The beam's nine patches are on channels 101 to 109; 101 starts closed. 110 is open and 111 is a short.
    """
    from ..experiments.serving import served_instruments

    chances = dict(map(_parse_fault, fault or []))
    with served_instruments(seed, load_kn, noise, realtime, chances) as resources:
        try:
            typer.echo("\n".join(f"{model} {resource}" for model, resource in resources.items()))
            while True:
                time.sleep(60)
        except KeyboardInterrupt:
            return


def _parse_fault(text: str) -> tuple[str, float]:
    name, _, chance = text.partition("=")
    try:
        return name.strip(), float(chance)
    except ValueError:
        raise typer.BadParameter(
            f"write it like late_reply=0.05, not {text!r}", param_hint="--fault"
        ) from None
