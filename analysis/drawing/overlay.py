"""Which of a sensor's sweeps are laid over one another to show the whole test."""

from ...acquisition import Sweep, whole_if_any
from ..thinning import evenly
from ..timeline import Timeline

MOST_OVERLAID = 40


def overlaid_sweeps(timeline: Timeline, sensor: str | None, until_step: int) -> list[Sweep]:
    """Each step's last sweep, a whole one if it has any. Of a long run, an even choice with both ends."""
    by_step = (timeline.sweeps_of(sensor, step) for step in range(until_step + 1))
    sweeps = [whole_if_any(own)[-1] for own in by_step if own]
    return [sweeps[index] for index in evenly(len(sweeps), MOST_OVERLAID)]
