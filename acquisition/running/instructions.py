"""Words what the operator must do to the specimen before a step."""

from ..plans import Plan, Stage, spoken_duration
from .dialogue import ACTIONS, NOTES, REACHED, TEMPERATURE, Choice, Prompt


def step_prompt(stage: Stage, present: Stage | None, plan: Plan, is_first: bool) -> Prompt:
    """A "load" prompt wherever the specimen has to be touched, and otherwise a "start" prompt."""
    leave = [] if is_first else [Choice("skip_step", "Skip this step"), ACTIONS["end"]]
    leave.append(ACTIONS["stop"])
    clock = f" It is then measured every {spoken_duration(stage.every_s)}." if stage.every_s else ""
    if stage.renews:
        order = f"This is a new baseline of sensor {', '.join(stage.renews)}. "
        order += "Keep the load as it is." if stage.held else "The specimen must be unloaded."
    elif is_first and not (stage.load_kn or stage.held):
        order = "This is the baseline. The specimen must be unloaded."
    elif stage.every_s and present and not (stage.load_kn or stage.state or stage.held or present.held):
        order = "Leave the specimen unloaded."
    else:
        leads = (
            " Keep the analyzer's leads off the patches meanwhile."
            if plan.sensors and not plan.switch
            else ""
        )
        measure = Choice("measure", "Done: measure", (REACHED, TEMPERATURE, NOTES))
        return Prompt("load", f"Step {stage.name}. {_loading(stage)}{leads}{clock}", (measure, *leave))
    return Prompt(
        "start",
        f"Step {stage.name}. {order}{clock}",
        (Choice("measure", "Measure", (TEMPERATURE, NOTES)), *leave),
    )


def _loading(stage: Stage) -> str:
    times = f", {stage.cycles} times in all" if stage.cycles > 1 else ""
    if stage.load_kn:
        return f"Load to {stage.load_kn:g} kN" + (
            f"{times}, and HOLD the load." if stage.held else f" and unload{times}."
        )
    state = f"the state {stage.state}" if stage.state else "this step's state"
    return f"Bring the specimen to {state}, and {'HOLD its load' if stage.held else 'take any load off'}."
