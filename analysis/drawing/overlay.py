"""Which of a sensor's sweeps are laid over one another to show the whole test."""

import numpy as np

from ...acquisition import Sweep, whole_if_any
from ..timeline import Timeline

MOST_OVERLAID = 40


def overlaid_sweeps(timeline: Timeline, sensor: str | None, until_step: int) -> list[Sweep]:
    """Each step's last sweep, a whole one if it has any. Of a long run, an even choice with both ends."""
    by_step = (timeline.sweeps_of(sensor, step) for step in range(until_step + 1))
    sweeps = [whole_if_any(own)[-1] for own in by_step if own]
    kept = np.linspace(0, len(sweeps) - 1, min(len(sweeps), MOST_OVERLAID)).round().astype(int)
    return [sweeps[index] for index in kept]
