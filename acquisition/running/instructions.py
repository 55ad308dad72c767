"""Words what the operator must do to the specimen before a step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..plans import Plan, Stage, spoken_duration
from .dialogue import ACTIONS, NOTES, PEAK_KEY, REACHED, READING_KEY, TEMPERATURE, Choice, Field, Prompt


def step_prompt(
    stage: Stage, present: Stage | None, plan: Plan, is_first: bool, lacking: Sequence[str] = ()
) -> Prompt:
    """A "load" prompt wherever the specimen has to be touched, and otherwise a "start" prompt.

    `lacking` are the sensors that the present step has not measured in full.
    """
    leave = [] if is_first else [Choice("skip_step", "Skip this step"), ACTIONS["end"]]
    leave.append(ACTIONS["stop"])
    clock = f" It is then measured every {spoken_duration(stage.every_s)}." if stage.every_s else ""
    target = _target(stage)
    if stage.renews:
        order = f"This is a new baseline of {sensors_in_words(stage.renews)}. "
        order += "Keep the load as it is." if stage.held else "The specimen must be unloaded."
    elif is_first and not (target or stage.held):
        order = "Later steps are compared with this one. The specimen must be unloaded."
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
        text = f"Step {stage.name}. {_loading(stage)}{leads}{clock}"
        text += warning_of_gaps(present, lacking)
        return Prompt("load", text, (measure, *leave), step=stage.name)
    return Prompt(
        "start",
        f"Step {stage.name}. {order}{clock}",
        (Choice("measure", "Measure", (*_typed_readings(plan), TEMPERATURE, NOTES)), *leave),
        step=stage.name,
    )


def warning_of_gaps(present: Stage | None, lacking: Sequence[str]) -> str:
    """A line for a prompt after which the specimen may be loaded. Empty if no sensor is `lacking`."""
    if not (present and lacking):
        return ""
    return f"\nStep {present.name} lacks {sensors_in_words(lacking)}. Retake that before loading, or never."


def slip_prompt(stage: Stage, question: str) -> Prompt:
    """Asks whether what was typed for `stage` is meant."""
    choices = Choice("yes", "Yes, that is right: measure"), Choice("no", "No, let me correct it")
    return Prompt("slip", f"Step {stage.name}. {question}", choices, step=stage.name)


def filled_in(prompt: Prompt, values: Mapping[str, Any]) -> Prompt:
    """The step's prompt anew, with the `values` that were given for its fields."""
    usual, *others = prompt.choices
    texts = {key: f"{v:.12g}" if isinstance(v, float) else v or "" for key, v in values.items()}
    fields = tuple(replace(field, typed=texts[field.key]) for field in usual.fields)
    return Prompt(prompt.kind, prompt.text, (replace(usual, fields=fields), *others), step=prompt.step)


def sensors_in_words(names: Sequence[str]) -> str:
    """Such as "sensor 3" or "sensors 1, 2 and 3"."""
    *others, last = names
    return f"sensors {', '.join(others)} and {last}" if others else f"sensor {last}"


def _typed_readings(plan: Plan) -> list[Field]:
    typed = [reading for reading in plan.readings if not reading.meter]
    return [Field(READING_KEY + r.name, f"{r.name} now ({r.unit})", "number", unit=r.unit) for r in typed]


def _typed_peaks(plan: Plan, stage: Stage) -> list[Field]:
    """A load that is held is still at its peak."""
    typed = [r for r in plan.readings if not r.meter and r.follows_loading and not stage.held]
    return [
        Field(PEAK_KEY + r.name, f"{r.name} at the peak ({r.unit})", "number", unit=r.unit) for r in typed
    ]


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
