"""Asks about what the operator typed for a step, if it looks like a slip."""

from itertools import takewhile

from ..readings import first_standard
from ..records import Step
from ..slips import load_in_name, question_about_load, question_about_temperature
from ..storage import Ledger


def question_about_step(ledger: Ledger, typed: Step) -> str:
    """`typed` has the step's name, its planned load and the values just typed. Empty if all are likely."""
    earlier = list(takewhile(lambda step: step.name != typed.name, ledger.steps.values()))
    planned_kn = typed.planned_load_kn or load_in_name(typed.name)
    channels = ledger.reading_channels.values()
    loads_kn = (typed.reached_load_kn, first_standard(channels, "load", typed.peak_readings))
    temperatures_c = (typed.temperature_c, first_standard(channels, "temperature", typed.readings))
    earlier_kn = [step.load_kn for step in earlier if step.load_kn is not None]
    earlier_c = [c for s in earlier for c in (s.measured_temperature_c, s.temperature_c) if c is not None]
    questions = [question_about_load(kn, planned_kn, earlier_kn) for kn in loads_kn if kn is not None]
    questions += [question_about_temperature(c, earlier_c) for c in temperatures_c if c is not None]
    return " ".join(dict.fromkeys(filter(None, questions)))


def loads_so_far_kn(ledger: Ledger) -> list[float]:
    """Of the steps that have one."""
    return [step.load_kn for step in ledger.steps.values() if step.load_kn is not None]
