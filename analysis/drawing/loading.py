"""Load against deflection, from the first reading of each kind. Loads are in kN and deflections in mm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...acquisition import ReadingChannel, Run, Step, first_standard
from ...acquisition.readings import first_channel

Floats = NDArray[np.floating]
_MOST_POINTS = 4000
# Two meters do not read at the same instant. Rows that are further apart than this make no pair.
_PAIRING_S = 2.0
# Below this share of the largest, a load or deflection is too near its zero to give a stiffness.
_SMALLEST_SHARE = 0.005


@dataclass(frozen=True)
class StepPoints:
    """[step], as sizes, and NaN where a step has none."""

    load_kn: Floats
    deflection_mm: Floats
    # False where the deflections were only read as each step was measured, perhaps after unloading.
    is_under_load: bool

    @property
    def steps(self) -> NDArray[np.intp]:
        """Those that have a point."""
        return np.flatnonzero(np.isfinite(self.load_kn + self.deflection_mm))

    @property
    def deflection_label(self) -> str:
        return "Deflection (mm)" if self.is_under_load else "Deflection when measured (mm)"

    @property
    def stiffness_kn_per_mm(self) -> Floats:
        """The secant from the origin: load over deflection."""
        is_usable = np.full(len(self.load_kn), self.is_under_load)
        for sizes in (self.load_kn, self.deflection_mm):
            is_usable &= sizes > _SMALLEST_SHARE * np.fmax.reduce(sizes, initial=0)
        return self.load_kn / np.where(is_usable, self.deflection_mm, np.nan)


@dataclass(frozen=True)
class LoggedCurve:
    """[row] of the thinned log. The main direction of each channel is positive, and a gap is NaN."""

    load_kn: Floats
    deflection_mm: Floats
    step: NDArray[np.str_]

    def rows_until(self, step_names: Sequence[str]) -> slice:
        """Up to the last row that belongs to one of these steps."""
        return slice(np.flatnonzero(np.isin(self.step, step_names)).max(initial=-1) + 1)


def step_points(steps: Sequence[Step], channels: Sequence[ReadingChannel]) -> StepPoints:
    """Each step at its peak or, without one, at the load that it was held at."""

    def point(step: Step, readings: Mapping[str, float]) -> tuple[float | None, float | None]:
        load_kn = first_standard(channels, "load", readings)
        return step.load_kn if load_kn is None else load_kn, first_standard(channels, "deflection", readings)

    loaded = [point(s, (s.readings if s.held else {}) | s.peak_readings) for s in steps]
    is_under_load = any(None not in pair for pair in loaded)
    if not is_under_load:
        loaded = [(s.load_kn, first_standard(channels, "deflection", s.readings)) for s in steps]
    load_kn, deflection_mm = np.abs(np.array(loaded, float).reshape(-1, 2)).T
    # A baseline alone says nothing about either.
    return StepPoints(load_kn, deflection_mm, is_under_load or not (load_kn > 0).any())


def logged_curve(run: Run, channels: Sequence[ReadingChannel]) -> LoggedCurve | None:
    """None unless load and deflection were logged together."""
    load, deflection = first_channel(channels, "load"), first_channel(channels, "deflection")
    if not (load and deflection):
        return None
    log = run.reading_log([load.name, deflection.name], _MOST_POINTS)
    load_kn, deflection_mm = (log.values[c.name] * (c.standard(1) or 0) for c in (load, deflection))
    has_load, has_deflection = np.isfinite(load_kn), np.isfinite(deflection_mm)
    if not (has_load.any() and has_deflection.any()):
        return None
    paired_mm = _at_times(log.time_s[has_load], log.time_s[has_deflection], deflection_mm[has_deflection])
    if np.isnan(paired_mm).all():
        return None
    return LoggedCurve(_upright(load_kn[has_load]), _upright(paired_mm), log.step[has_load])


def _at_times(wanted_s: Floats, time_s: Floats, values: Floats) -> Floats:
    is_near = np.searchsorted(time_s, wanted_s + _PAIRING_S) > np.searchsorted(time_s, wanted_s - _PAIRING_S)
    return np.where(is_near, np.interp(wanted_s, time_s, values), np.nan)


def _upright(values: Floats) -> Floats:
    """A load cell in compression, or a gauge beneath the specimen, may count downwards."""
    return -values if -np.nanmin(values) > np.nanmax(values) else values
