"""Has the operator bring the specimen to a step, and makes sure of what they typed."""

from typing import Any

from ..plans import Stage
from ..records import Step
from ..storage import Ledger
from .dialogue import PEAK_KEY, READING_KEY, Prompt
from .instructions import filled_in, slip_prompt
from .interaction import Interaction
from .questions import question_about_step


def ask_for_step(
    interaction: Interaction, ledger: Ledger, stage: Stage, prompt: Prompt, assumable: bool
) -> tuple[str, dict[str, Any]]:
    """As `Interaction.ask`. A value that looks like a slip is returned only once it has been confirmed."""
    while True:
        answer, values = interaction.ask(prompt, assumable=assumable)
        question = answer == "measure" and question_about_step(ledger, _as_step(stage, values))
        if not question or interaction.ask(slip_prompt(stage, question))[0] == "yes":
            return answer, values
        prompt = filled_in(prompt, values)


def _as_step(stage: Stage, values: dict[str, Any]) -> Step:
    readings, peaks = (
        {k.removeprefix(prefix): v for k, v in values.items() if k.startswith(prefix) and v is not None}
        for prefix in (READING_KEY, PEAK_KEY)
    )
    return Step(
        stage.name,
        stage.load_kn,
        values.get("reached_load_kn"),
        values["temperature_c"],
        readings=readings,
        peak_readings=readings if stage.held else peaks,
    )
