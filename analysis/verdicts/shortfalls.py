"""What keeps a whole test from being green, though no step's evidence shows it."""

from dataclasses import dataclass

from ...acquisition import Activity, Run, events
from .wording import listed


@dataclass(frozen=True)
class Shortfall:
    sentence: str
    # For the headline.
    brief: str | None = None
    is_failure: bool = False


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
    found = []
    if run.has_failed:
        load = "" if run.failure_load_kn is None else f" at {run.failure_load_kn:g} kN"
        found.append(
            Shortfall(
                f"The operator reported that the specimen failed{load}.", f"Failed{load}", is_failure=True
            )
        )
    closed = {entry.event.closes for entry in run.log if isinstance(entry.event, events.StateChanged)}
    if run.steps and run.steps[-1].name in closed:
        sentence = f"The operator reported that the specimen has changed since step {run.steps[-1].name}."
        found.append(Shortfall(sentence, "changed since"))
    return found
