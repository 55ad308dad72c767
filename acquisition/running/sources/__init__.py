"""One source for each kind of measurement. The runner and `check` know them only as a `Source`."""

from ...plans import Plan
from .impedance import ImpedanceSource
from .source import Attempt, CheckResult, Source, SuspectSensorError, Task, active_sensors
from .vibration import VibrationSource

# In the order in which a step measures them.
_SOURCES: tuple[type[Source], ...] = (ImpedanceSource, VibrationSource)


def sources_of(plan: Plan) -> list[Source]:
    """A source for each kind of measurement in the `plan`."""
    return [source(plan) for source in _SOURCES if source.is_in(plan)]


__all__ = ["Attempt", "CheckResult", "Source", "SuspectSensorError", "Task", "active_sensors", "sources_of"]
