"""Everything that the analysis finds in one run."""

from dataclasses import dataclass

from .latent import JointMap, SeriesMap
from .verdicts import Verdicts
from .vibration import VibrationStudy


@dataclass(frozen=True)
class Study:
    """What the window, the report, `analyze` and `export` show."""

    # Of the run as it was studied.
    fingerprint: str
    seed: int
    verdicts: Verdicts
    # By `Sweep.series`, in the order of the run's sensors.
    maps: dict[tuple[str, str], SeriesMap]
    # None with fewer than two comparable sensors.
    joint: JointMap | None
    vibration: VibrationStudy
