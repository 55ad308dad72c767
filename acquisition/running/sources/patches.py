"""Makes sure that the analyzer is looking at the right patch.

A switch reports what it was told, not what its contacts did, and people swap leads.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....instruments import Analyzer, InstrumentError, Switch
from ...plans import Plan
from ...records import Sweep
from ...storage import Run

# It lies below a patch's own resonances.
_SPOT_HZ = 10_000.0
_SHORT_OHM = 3.0
_MAX_LEAD_OHM = 30.0
_LEADS_NF = 0.2
# With fewer points, two patches can look alike by chance.
_MIN_SHAPE_POINTS = 50
_SHAPE_BINS = 900


@dataclass(frozen=True)
class Spot:
    impedance_ohm: complex
    frequency_hz: float = _SPOT_HZ

    @classmethod
    def read(cls, analyzer: Analyzer, level_v: float) -> "Spot":
        frequency_hz = analyzer.nearest_frequency_hz(_SPOT_HZ)
        return cls(analyzer.spot(frequency_hz, level_v), frequency_hz)

    @property
    def is_short(self) -> bool:
        return abs(self.impedance_ohm) < _SHORT_OHM

    @property
    def capacitance_nf(self) -> float:
        """Zero for an overflow, which is what an open circuit gives on some analyzers."""
        if math.isnan(abs(self.impedance_ohm)) or self.impedance_ohm == 0:
            return 0.0
        return (1 / self.impedance_ohm).imag / (2 * math.pi * self.frequency_hz) * 1e9


def verify_open_circuit(analyzer: Analyzer, switch: Switch, plan: Plan) -> float:
    """Opens every channel, and returns the capacitance in nF that is left."""
    switch.open_all()
    spot = Spot.read(analyzer, plan.sweep_settings.level_v)
    if spot.is_short or abs(spot.capacitance_nf) > plan.sweep_settings.max_open_nf:
        reading = "a short" if spot.is_short else f"{spot.capacitance_nf:.3g} nF"
        raise InstrumentError(
            f"With every channel open the analyzer still sees {reading}, so a relay is stuck or a lead "
            "bypasses the switch. Check both. If long cables explain it, raise sweep.max_open_nf."
        )
    return spot.capacitance_nf


def verify_fixture(analyzer: Analyzer, switch: Switch, plan: Plan, kind: str) -> int:
    """Selects the unused "open" or "short" channel, proves that it is one, and returns its number."""
    channel, settings = getattr(plan.switch, f"{kind}_channel"), plan.sweep_settings
    verify_open_circuit(analyzer, switch, plan)
    switch.select(channel)
    spot = Spot.read(analyzer, settings.level_v)
    is_open = not spot.is_short and abs(spot.capacitance_nf) <= settings.max_open_nf
    if not (is_open if kind == "open" else abs(spot.impedance_ohm) < _MAX_LEAD_OHM):
        raise InstrumentError(f"Channel {channel} does not read as {kind}. Check switch.{kind}_channel.")
    return channel


def capacitance_problem(
    spot: Spot, expected_nf: float | None, stray_nf: float, others_nf: dict[str, float]
) -> str | None:
    """What is wrong with a patch that reads like this, to follow the words "Sensor N"."""
    found_nf = spot.capacitance_nf
    if spot.is_short or found_nf < -_LEADS_NF:
        return f"reads as a short circuit ({abs(spot.impedance_ohm):.3g} ohm). Check its leads."
    if found_nf < max(_LEADS_NF, 1.5 * stray_nf):
        return f"reads as an open circuit ({found_nf:.2g} nF). Check its leads and its relay."
    if expected_nf is None or 0.6 < found_nf / expected_nf < 1.6:
        return None
    reading = f"reads {found_nf:.3g} nF where {expected_nf:.3g} nF was expected"
    alike = [name for name, other_nf in others_nf.items() if abs(found_nf / other_nf - 1) < 0.1]
    if alike:
        return f"{reading}, which is like sensor {' or '.join(alike)}. Are the leads swapped?"
    cause = "Are two patches in parallel?" if found_nf > expected_nf else "Is the patch or a lead broken?"
    return f"{reading}. {cause}"


@dataclass(frozen=True)
class _Likeness:
    shape: NDArray[np.float64]
    source: dict[str, Any]


class PatchMemory:
    """How each patch looked in its baseline and in its latest sweep."""

    def __init__(self, run: Run, plan: Plan) -> None:
        self._planned_nf = {sensor.name: sensor.capacitance_nf for sensor in plan.sensors}
        self._first: dict[str, _Likeness] = {}
        self._latest: dict[str, _Likeness] = {}
        latest = {sweep.sensor: sweep for sweep in run.sweeps if sweep.sensor in self._planned_nf}
        first = {sweep.series: sweep for sweep in reversed(run.sweeps)}
        for sweep in latest.values():
            self._recall(run, first[sweep.series])
            self._recall(run, sweep)

    def _recall(self, run: Run, sweep: Sweep) -> None:
        spectra = run.spectra([sweep], corrected=False)
        if spectra.impedance_ohm is not None and "capacitance_nf" in sweep.source:
            self.remember(sweep.sensor, spectra.frequency_hz, spectra.impedance_ohm[0], sweep.source)

    def remember(
        self, sensor: str, frequency_hz: NDArray[Any], impedance_ohm: NDArray[Any], source: dict[str, Any]
    ) -> None:
        self._latest[sensor] = _Likeness(_shape(frequency_hz, impedance_ohm), source)
        self._first.setdefault(sensor, self._latest[sensor])

    def forget(self, sensor: str) -> None:
        self._first.pop(sensor, None)
        self._latest.pop(sensor, None)

    def problem_before(self, sensor: str, spot: Spot, stray_nf: float, analyzer: Analyzer) -> str | None:
        known_nf = {name: seen.source["capacitance_nf"] for name, seen in self._latest.items()}
        known_nf = {
            name: value for name, value in (self._planned_nf | known_nf).items() if value and value > 0
        }
        expected_nf = known_nf.pop(sensor, None)
        if problem := capacitance_problem(spot, expected_nf, stray_nf, known_nf):
            return problem
        if sensor not in self._latest:
            return None
        source = self._latest[sensor].source
        # The fourth field is the firmware, which does not change a reading.
        if source["analyzer"].split(",")[:3] != analyzer.identity.split(",")[:3]:
            return f"was last swept by another analyzer ({source['analyzer']}). Start a new baseline."
        was, now = source["settings"].get("compensation", {}), analyzer.compensation()
        # A newer driver may read more of it.
        if not was.items() <= now.items():
            return f"was last swept with other compensation ({was}). Restore that, or start a new baseline."
        return None

    def problem_after(
        self, sensor: str, frequency_hz: NDArray[Any], impedance_ohm: NDArray[Any], spot: Spot
    ) -> str | None:
        if not np.isfinite(impedance_ohm).any():
            return "gave no valid point. Check its leads."
        if frequency_hz.size < _MIN_SHAPE_POINTS:
            return None
        shape = _shape(frequency_hz, impedance_ohm)
        distances = {
            name: min(_distance(shape, seen.shape) for seen in (self._first[name], latest))
            for name, latest in self._latest.items()
            if name == sensor
            or math.isclose(spot.capacitance_nf, latest.source["capacitance_nf"], rel_tol=0.15)
        }
        # Damage takes a sweep away from its own past, but not towards another patch's.
        own = distances.pop(sensor, None)
        nearest = min(distances, key=distances.__getitem__, default=None)
        if nearest is not None and distances[nearest] < (0.02 if own is None else own / 2):
            return f"looks like sensor {nearest}. Are the leads swapped, or were they not moved?"
        return None


def _shape(frequency_hz: NDArray[Any], impedance_ohm: NDArray[Any]) -> NDArray[np.float64]:
    """The resonances in the conductance, less the smooth part that all patches share."""
    with np.errstate(invalid="ignore", divide="ignore"):
        loss_f = (1 / impedance_ohm).real / frequency_hz
    valid = np.isfinite(loss_f)
    if valid.sum() < _MIN_SHAPE_POINTS:
        return np.zeros(1)
    loss_f = np.interp(frequency_hz, frequency_hz[valid], loss_f[valid])
    width = max(1, loss_f.size // _SHAPE_BINS)
    binned = loss_f[: loss_f.size // width * width].reshape(-1, width).mean(axis=1)
    place = np.linspace(-1, 1, binned.size)
    return binned - np.polyval(np.polyfit(place, binned, 3), place)


def _distance(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    """0 for equal shapes, and about 1 for unrelated ones."""
    size = np.sum(first**2) + np.sum(second**2)
    return float(np.sum((first - second) ** 2) / size) if size else 1.0
