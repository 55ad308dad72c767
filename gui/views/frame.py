"""What every view is given to draw, and the choice of sensor and step that they share."""

from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal

from ...analysis.timeline import Timeline
from ...analysis.verdicts import Finding
from ..following.curves import Loader
from ..following.follower import PartialSweep
from ..theme import Theme


class Selection(QObject):
    """None follows the test: its newest step, and the sensor just measured or else the one most changed."""

    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.sensor: str | None = None
        self.step: int | None = None

    def choose(self, sensor: str | None = None, step: int | None = None) -> None:
        self.sensor = self.sensor if sensor is None else sensor
        self.step = self.step if step is None else step
        self.changed.emit()

    def follow(self) -> None:
        self.sensor = self.step = None
        self.changed.emit()


@dataclass(frozen=True)
class Frame:
    """The test as it stood at `step`."""

    timeline: Timeline
    sensor: str | None
    step: int
    theme: Theme
    loader: Loader
    finding: Finding
    # Whether the runner has asked for the next load, which may by now be going on.
    is_loading: bool
    # The sweep that is under way, if it belongs to this sensor and the newest step is shown.
    partial: PartialSweep | None

    @property
    def step_name(self) -> str:
        return self.timeline.steps[self.step].name if self.step >= 0 else ""

    @property
    def row(self) -> int | None:
        return next(
            (row for row, sensor in enumerate(self.timeline.sensors) if sensor.name == self.sensor), None
        )

    @property
    def is_replay(self) -> bool:
        return self.step < self.timeline.last_step

    @property
    def no_map(self) -> str:
        """Why a view of the latent maps is empty."""
        if self.step < 0:
            return "Nothing has been measured yet."
        return "There is no map for this yet." if self.timeline.models else "The maps are being fitted."


def step_colours(frame: Frame) -> tuple[list[str], str, str]:
    """A colour for each step, by load or else by order, and what the two ends of the scale stand for."""
    steps, loads = frame.timeline.steps, frame.timeline.loads_kn
    if loads is None:
        shares, ends = np.linspace(0, 1, len(steps)), ("first", "last step")
    else:
        shares, ends = (loads - loads.min()) / np.ptp(loads), (f"{loads.min():g}", f"{loads.max():g} kN")
    places = np.round(shares * (len(frame.theme.loads) - 1)).astype(int)
    return [frame.theme.loads[place] for place in places.tolist()], *ends
