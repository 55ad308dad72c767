"""Messages on how the run itself is going: a question that waits, a sign of life, and the end."""

import time
from collections.abc import Iterator
from datetime import datetime

from ...acquisition import Prompt, Run, Status, events
from ..verdicts import Verdicts
from .limits import PERIODS_S
from .message import Message, local_time
from .news import standing

# After a fault nothing is measured until somebody comes.
_FAULT_WAIT_S = 60


def waiting(
    run: Run, verdicts: Verdicts | None, prompt: Prompt, waited_s: float, wait_s: float
) -> Iterator[Message]:
    """The same question is news again only once something has been measured."""
    is_fault = prompt.kind == "fault"
    if waited_s >= (min(wait_s, _FAULT_WAIT_S) if is_fault else wait_s):
        newest = [each.sequence for each in (*run.sweeps[-1:], *run.recordings[-1:])]
        yield Message(
            f"waiting {newest} {prompt.text}",
            "Fault, waiting for the operator" if is_fault else "Waiting for the operator",
            f"{prompt.text}\n\n{standing(run, verdicts)}",
        )


def judging_failed(run: Run, failure: str) -> Iterator[Message]:
    text = f"{failure} While this lasts, no message can tell of a change."
    yield Message(f"no verdicts {_last_start(run)}", "Fault", text)


def days_run(run: Run) -> int:
    """Whole days since the run was made. A simulated run's clock is ahead of the real one."""
    now_s = max([time.time(), *(_seconds(step.time_utc) for step in run.steps[-1:] if step.time_utc)])
    return int((now_s - _seconds(run.log[0].time_utc)) // PERIODS_S["day"])


def signs_of_life(run: Run, verdicts: Verdicts | None, status: Status, days: range) -> Iterator[Message]:
    for day in days:
        said = [f"Day {day} of the test is over."]
        if status.step:
            said.append(
                f"It is at step {status.step}, with {status.steps_done} of {status.steps_total} done."
            )
        if status.state in ("paused", "prompting"):
            said.append(f"{status.activity}.")
        if times := [each.time_utc for each in (*run.sweeps[-1:], *run.recordings[-1:]) if each.time_utc]:
            said.append(f"The last measurement was at {local_time(max(map(_seconds, times)))}.")
        values = status.readings
        if readings := [
            f"{c.name} {c.spoken(values[c.name])}" for c in run.reading_channels if c.name in values
        ]:
            said.append(f"Readings: {', '.join(readings)}.")
        yield Message(f"day {day}", "Sign of life", f"{' '.join(said)}\n\n{standing(run, verdicts)}")


def ending(run: Run, verdicts: Verdicts | None, error: str | None) -> Iterator[Message]:
    if error:
        heading, text = "Stopped by a fault", error
    elif run.state == "finished":
        heading, text = "Finished", "The run is finished."
    else:
        heading, text = "Stopped", "Nothing is being measured. The same command continues the run."
    text = f"{text}\n\n{standing(run, verdicts, is_final=True)}"
    yield Message(f"{heading} {_last_start(run)}", heading, text, is_urgent=True)


def _last_start(run: Run) -> str:
    return next((e.time_utc for e in reversed(run.log) if isinstance(e.event, events.RunnerBegan)), "")


def _seconds(time_utc: str) -> float:
    return datetime.fromisoformat(time_utc).timestamp()
