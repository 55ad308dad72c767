"""The modes of one series of recordings: their course, and their shapes before and after."""

from dataclasses import dataclass

import numpy as np

from ..timeline import Floats, Integers, Timeline
from ..vibration.findings import ModeTrack
from .sketch import Sketch


@dataclass(frozen=True)
class ModeCourse:
    """A mode's track with its steps as indices of the run's, and NaN where it is lost."""

    track: ModeTrack
    steps: Integers
    change_percent: Floats
    damping_percent: Floats

    @property
    def name(self) -> str:
        return f"{self.track.baseline_hz:.4g} Hz"

    def last_index(self, until_step: int) -> int:
        """In the track."""
        return max(int(np.searchsorted(self.steps, until_step, "right")) - 1, 0)

    def shapes(self, sketch: Sketch, until_step: int) -> tuple[Floats, Floats, Floats]:
        """Each channel's position in the sketch, and the shape there at the baseline and at the step."""
        track, positions = self.track, {spot.name: spot.position for spot in sketch.accelerometers}
        lost = [np.nan] * len(track.channels)
        before, after = (track.shapes[index] or lost for index in (0, self.last_index(until_step)))
        table = np.array([[positions.get(name) for name in track.channels], before, after], float)
        across, *shapes = table[:, np.argsort(table[0])]
        return across, *shapes


def mode_courses(timeline: Timeline, series: str) -> list[ModeCourse]:
    tracks = [track for track in timeline.vibration.modes if track.series == series]
    # The modes of a series share their steps.
    steps = np.array([timeline.step_index[name] for name in tracks[0].steps] if tracks else [], int)
    return [
        ModeCourse(
            track,
            steps,
            100 * (np.array(track.frequency_hz, float) / track.baseline_hz - 1),
            np.array(track.damping_percent, float),
        )
        for track in tracks
    ]


def most_moved(courses: list[ModeCourse], until_step: int, count: int) -> list[ModeCourse]:
    """In their own order. Lost modes come in only where there is room."""
    moves = [abs(course.change_percent[course.last_index(until_step)]) for course in courses]
    kept = np.argsort(-np.nan_to_num(moves, nan=-1), kind="stable")[:count]
    return [courses[index] for index in sorted(kept)]
