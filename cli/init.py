"""`loadstep init`."""

from typing import Annotated

import typer

from .options import PlanPath


def init(
    plan_path: PlanPath,
    analyzer: Annotated[str, typer.Option(help="4294A, 4192A or E4990A.")] = "4294A",
    example: Annotated[
        str, typer.Option(help="frp (nine patches, 17 loads) or viaduct (two accelerometers).")
    ] = "frp",
    vibration: Annotated[
        bool, typer.Option("--vibration", help="Add four accelerometers to the frp plan.")
    ] = False,
) -> None:
    """Write a commented plan to edit."""
    from ..acquisition import InputError, plan_template
    from ..acquisition.plans import parse_plan, sentence_of_durations

    text = plan_template(example, analyzer, vibration=vibration, mode="quick-first")
    plan_path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with plan_path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{plan_path} exists and was left as it is. Choose another name.") from None
    print(f"Wrote {plan_path}. {sentence_of_durations(parse_plan(text))}")
    print(f"Next: edit it, then `loadstep check {plan_path}` (add --simulate to try it without instruments).")
