"""Words what the operator must do to the specimen before a step."""

from ..plans import Plan, Stage, spoken_duration
from .dialogue import ACTIONS, NOTES, PEAK_KEY, REACHED, READING_KEY, TEMPERATURE, Choice, Field, Prompt


def step_prompt(stage: Stage, present: Stage | None, plan: Plan, is_first: bool) -> Prompt:
    """A "load" prompt wherever the specimen has to be touched, and otherwise a "start" prompt."""
    leave = [] if is_first else [Choice("skip_step", "Skip this step"), ACTIONS["end"]]
    leave.append(ACTIONS["stop"])
    clock = f" It is then measured every {spoken_duration(stage.every_s)}." if stage.every_s else ""
    target = _target(stage)
    if stage.renews:
        order = f"This is a new baseline of sensor {', '.join(stage.renews)}. "
        order += "Keep the load as it is." if stage.held else "The specimen must be unloaded."
    elif is_first and not (target or stage.held):
        order = "This is the baseline. The specimen must be unloaded."
    elif stage.every_s and present and not (target or stage.state or stage.held or present.held):
        order = "Leave the specimen unloaded."
    else:
        leads = (
            " Keep the analyzer's leads off the patches meanwhile."
            if plan.sensors and not plan.switch
            else ""
        )
        measure = Choice(
            "measure",
            "Done: measure",
            (REACHED, *_typed_peaks(plan, stage), *_typed_readings(plan), TEMPERATURE, NOTES),
        )
        return Prompt("load", f"Step {stage.name}. {_loading(stage)}{leads}{clock}", (measure, *leave))
    return Prompt(
        "start",
        f"Step {stage.name}. {order}{clock}",
        (Choice("measure", "Measure", (*_typed_readings(plan), TEMPERATURE, NOTES)), *leave),
    )


def _typed_readings(plan: Plan) -> list[Field]:
    typed = [reading for reading in plan.readings if not reading.meter]
    return [Field(READING_KEY + r.name, f"{r.name} now ({r.unit})", "number") for r in typed]


def _typed_peaks(plan: Plan, stage: Stage) -> list[Field]:
    """A load that is held is still at its peak."""
    typed = [r for r in plan.readings if not r.meter and r.follows_loading and not stage.held]
    return [Field(PEAK_KEY + r.name, f"{r.name} at the peak ({r.unit})", "number") for r in typed]


def _target(stage: Stage) -> str:
    if stage.displacement_mm:
        return f"a displacement of {stage.displacement_mm:g} mm"
    return f"{stage.load_kn:g} kN" if stage.load_kn else ""


def _loading(stage: Stage) -> str:
    times = f", {stage.cycles} times in all" if stage.cycles > 1 else ""
    if target := _target(stage):
        return f"Load to {target}" + (
            f"{times}, and HOLD the load." if stage.held else f" and unload{times}."
        )
    state = f"the state {stage.state}" if stage.state else "this step's state"
    return f"Bring the specimen to {state}, and {'HOLD its load' if stage.held else 'take any load off'}."
