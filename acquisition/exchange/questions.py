"""Finds the loads and temperatures of an import that look like slips."""

from collections.abc import Iterator

from ..slips import load_in_name, question_about_load, question_about_temperature
from ..storage import Run


def questions_about(run: Run) -> Iterator[str]:
    temperatures_c: dict[str, dict[float | None, None]] = {
        step.name: {step.temperature_c: None, step.measured_temperature_c: None} for step in run.steps
    }
    for item in (*run.sweeps, *run.recordings):
        temperatures_c.setdefault(item.step, {})[item.temperature_c] = None
    earlier_kn: list[float] = []
    earlier_c: list[float] = []
    for step in run.steps:
        questions = []
        if (load_kn := step.applied_load_kn) is not None:
            planned_kn = step.planned_load_kn or load_in_name(step.name)
            questions.append(question_about_load(load_kn, planned_kn, earlier_kn))
            # The two highest are all that counts, which keeps a long run quick.
            earlier_kn = sorted([*earlier_kn, abs(load_kn)])[-2:]
        for temperature_c in temperatures_c[step.name]:
            if temperature_c is not None:
                questions.append(question_about_temperature(temperature_c, earlier_c))
                earlier_c.append(temperature_c)
        yield from (f"Step {step.name}: {question}" for question in questions if question)
