"""What keeps a whole test from being green, though no step's evidence shows it."""

from dataclasses import dataclass

from ...acquisition import Activity, Run, events
from .wording import listed


@dataclass(frozen=True)
class Shortfall:
    sentence: str
    # For the headline.
    brief: str | None = None


_INTERRUPTIONS: dict[Activity, Shortfall] = {
    "stopped": Shortfall(
        "The test was stopped before its end, and nothing has been judged since.", "test stopped"
    ),
    "crashed": Shortfall("The runner ended unasked, and nothing has been judged since.", "not measuring"),
    "copied": Shortfall(
        "This file is incomplete and its parts folder is not beside it, so later records were not judged.",
        "records are missing",
    ),
}


def shortfalls_of(run: Run) -> list[Shortfall]:
    found = [_INTERRUPTIONS[activity]] if (activity := run.activity) in _INTERRUPTIONS else []
    found += _reported_by_operator(run)
    if skipped := [omission.step for omission in run.omissions if omission.cause == "step_skipped"]:
        found.append(Shortfall(f"Planned but never measured: {listed('step', skipped)}."))
    if run.problems:
        found.append(Shortfall("The stored data is damaged, and what is lost could not be judged."))
    return found


def _reported_by_operator(run: Run) -> list[Shortfall]:
    """A failure always, and another change of state while no step has followed it."""
    found: dict[type, Shortfall] = {}
    for entry in run.log:
        match entry.event:
            case events.EndedEarly(failure_load_kn=load_kn):
                load = "" if load_kn is None else f" at {load_kn:g} kN"
                found[events.EndedEarly] = Shortfall(
                    f"The operator reported that the specimen failed{load}.", f"failed{load}"
                )
            case events.StateChanged(closes=step) if step == run.steps[-1].name:
                sentence = f"The operator reported that the specimen has changed since step {step}."
                found[events.StateChanged] = Shortfall(sentence, "changed since")
    return list(found.values())
