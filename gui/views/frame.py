"""What every view is given to draw, and the choice of sensor and step that they share."""

from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal

from ..following.curves import Loader
from ..following.follower import PartialSweep
from ..following.scene import Floats, Scene
from ..theme import Theme, shade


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

    scene: Scene
    sensor: str | None
    step: int
    theme: Theme
    loader: Loader
    # Whether this is the newest step, and the runner has yet to reach some of its sensors.
    is_under_way: bool
    # The sweep that is under way, if it belongs to this sensor and the newest step is shown.
    partial: PartialSweep | None

    @property
    def step_name(self) -> str:
        return self.scene.steps[self.step].name if self.step >= 0 else ""

    @property
    def row(self) -> int | None:
        return next(
            (row for row, sensor in enumerate(self.scene.sensors) if sensor.name == self.sensor), None
        )

    @property
    def stretch_m(self) -> tuple[float, float] | None:
        """Where the change lies, which the first few sensors of a step cannot say."""
        verdict = self.scene.step_verdict(self.step)
        return verdict.place.range_m if verdict and verdict.place and not self.is_under_way else None

    @property
    def no_map(self) -> str:
        """Why a view of the latent maps is empty."""
        if self.step < 0:
            return "Nothing has been measured yet."
        return "There is no map for this yet." if self.scene.study else "The maps are being fitted."


def loads_kn(scene: Scene) -> Floats | None:
    """Each step's load: as reached, or else as planned. None unless the steps have loads that differ."""
    loads = [
        step.planned_load_kn if step.reached_load_kn is None else step.reached_load_kn for step in scene.steps
    ]
    if len(loads) < 2 or None in loads[1:]:
        return None
    known = np.array([loads[0] or 0.0, *loads[1:]], float)
    # A monitoring run stays at one load, and only time tells its steps apart.
    return known if len(np.unique(known)) > max(1, len(known) // 10) else None


def step_colours(frame: Frame) -> tuple[list[str], str, str]:
    """A colour for each step, by load or else by order, and what the two ends of the scale stand for."""
    steps, loads = frame.scene.steps, loads_kn(frame.scene)
    if loads is None:
        shares, ends = np.linspace(0, 1, len(steps)), ("first", "last step")
    else:
        shares, ends = (loads - loads.min()) / np.ptp(loads), (f"{loads.min():g}", f"{loads.max():g} kN")
    return [shade(frame.theme.loads, share) for share in shares.tolist()], *ends
