"""Makes sure that the analyzer is looking at the right patch.

A switch reports what it was told, not what its contacts did, and people swap leads.
"""

import math
from dataclasses import dataclass
from functools import cached_property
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
class SpotImpedance:
    impedance_ohm: complex
    frequency_hz: float = _SPOT_HZ

    @classmethod
    def read(cls, analyzer: Analyzer, level_v: float) -> "SpotImpedance":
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
    spot = SpotImpedance.read(analyzer, plan.sweep_settings.level_v)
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
    spot = SpotImpedance.read(analyzer, settings.level_v)
    is_open = not spot.is_short and abs(spot.capacitance_nf) <= settings.max_open_nf
    if not (is_open if kind == "open" else abs(spot.impedance_ohm) < _MAX_LEAD_OHM):
        raise InstrumentError(f"Channel {channel} does not read as {kind}. Check switch.{kind}_channel.")
    return channel


def capacitance_problem(
    spot: SpotImpedance, expected_nf: float | None, stray_nf: float, others_nf: dict[str, float]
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
class Appearance:
    """A sweep's valid points as conductance over frequency, in which a patch's resonances stand out."""

    frequency_hz: NDArray[np.float64]
    loss_f: NDArray[np.float64]
    is_whole: bool

    @classmethod
    def of(cls, grid_hz: NDArray[Any], impedance_ohm: NDArray[Any], is_measured: Any = None) -> "Appearance":
        frequency_hz = grid_hz if is_measured is None else grid_hz[is_measured]
        with np.errstate(invalid="ignore", divide="ignore"):
            loss_f = (1 / impedance_ohm).real / frequency_hz
        valid = np.isfinite(loss_f)
        return cls(frequency_hz[valid], loss_f[valid], is_measured is None)

    @cached_property
    def shape(self) -> NDArray[np.float64]:
        return _shape(self.frequency_hz, self.loss_f)


class PatchMemory:
    """How each patch looked in its baseline and in its latest sweep."""

    def __init__(self, run: Run, plan: Plan) -> None:
        self._planned_nf = {sensor.name: sensor.capacitance_nf for sensor in plan.sensors}
        # Of whole sweeps, which a look at any points can be held against.
        self._first: dict[str, Appearance] = {}
        self._latest: dict[str, Appearance] = {}
        self._sources: dict[str, dict[str, Any]] = {}
        latest = {sweep.sensor: sweep for sweep in run.sweeps if sweep.sensor in self._planned_nf}
        for sweep in latest.values():
            wholes = [each for each in run.sweeps if each.series == sweep.series and each.is_whole]
            for each in (*wholes[:1], *wholes[-1:]):
                self._recall(run, each)
            if "capacitance_nf" in sweep.source:
                self._sources[sweep.sensor] = sweep.source

    def _recall(self, run: Run, sweep: Sweep) -> None:
        spectra = run.spectra([sweep], corrected=False)
        if spectra.impedance_ohm is not None and "capacitance_nf" in sweep.source:
            self.remember(
                sweep.sensor, Appearance.of(spectra.frequency_hz, spectra.impedance_ohm[0]), sweep.source
            )

    def remember(self, sensor: str, seen: Appearance, source: dict[str, Any]) -> None:
        self._sources[sensor] = source
        if seen.is_whole:
            self._latest[sensor] = seen
            self._first.setdefault(sensor, seen)

    def forget(self, sensor: str) -> None:
        for known in (self._first, self._latest, self._sources):
            known.pop(sensor, None)

    def problem_before(
        self, sensor: str, spot: SpotImpedance, stray_nf: float, analyzer: Analyzer
    ) -> str | None:
        known_nf = {name: source["capacitance_nf"] for name, source in self._sources.items()}
        known_nf = {
            name: value for name, value in (self._planned_nf | known_nf).items() if value and value > 0
        }
        expected_nf = known_nf.pop(sensor, None)
        if problem := capacitance_problem(spot, expected_nf, stray_nf, known_nf):
            return problem
        if sensor not in self._sources:
            return None
        source = self._sources[sensor]
        # The fourth field is the firmware, which does not change a reading.
        if source["analyzer"].split(",")[:3] != analyzer.identity.split(",")[:3]:
            return f"was last swept by another analyzer ({source['analyzer']}). Start a new baseline."
        was, now = source["settings"].get("compensation", {}), analyzer.compensation()
        # A newer driver may read more of it.
        if not was.items() <= now.items():
            return f"was last swept with other compensation ({was}). Restore that, or start a new baseline."
        return None

    def problem_after(self, sensor: str, seen: Appearance, spot: SpotImpedance) -> str | None:
        if not seen.loss_f.size:
            return "gave no valid point. Check its leads."
        distances = {
            name: min(_distance(seen, known) for known in (self._first[name], latest))
            for name, latest in self._latest.items()
            if name == sensor
            or math.isclose(spot.capacitance_nf, self._sources[name]["capacitance_nf"], rel_tol=0.15)
        }
        # Damage takes a sweep away from its own past, but not towards another patch's. By chance a
        # look comes nearer to one than a whole sweep does.
        own = distances.pop(sensor, None)
        nearest = min(distances, key=distances.__getitem__, default=None)
        if nearest is not None and distances[nearest] < (
            0.02 if own is None else own / (2 if seen.is_whole else 4)
        ):
            return f"looks like sensor {nearest}. Are the leads swapped, or were they not moved?"
        return None


def _distance(seen: Appearance, known: Appearance) -> float:
    """0 for equal shapes, and about 1 for unrelated ones, at the points of `seen` that `known` covers."""
    if min(seen.loss_f.size, known.loss_f.size) < _MIN_SHAPE_POINTS:
        return 1.0
    known_hz = known.frequency_hz
    if np.array_equal(known_hz, seen.frequency_hz):
        first, second = seen.shape, known.shape
    else:
        above = np.clip(np.searchsorted(known_hz, seen.frequency_hz), 0, known_hz.size - 1)
        is_shared = np.isclose(known_hz[above], seen.frequency_hz, rtol=1e-9)
        if is_shared.sum() < _MIN_SHAPE_POINTS:
            return 1.0
        first, second = (
            _shape(seen.frequency_hz[is_shared], loss_f[is_shared])
            for loss_f in (seen.loss_f, known.loss_f[above])
        )
    if not seen.is_whole:
        # Among a look's few resonances, one strong one would decide.
        usual = np.median(np.abs(np.r_[first, second])) or 1.0
        first, second = np.tanh(first / usual), np.tanh(second / usual)
    size = np.sum(first**2) + np.sum(second**2)
    return float(np.sum((first - second) ** 2) / size) if size else 1.0


def _shape(frequency_hz: NDArray[Any], loss_f: NDArray[Any]) -> NDArray[np.float64]:
    """The resonances, less the smooth part that all patches share."""
    width = max(1, loss_f.size // _SHAPE_BINS)
    binned_hz, binned = (
        values[: values.size // width * width].reshape(-1, width).mean(axis=1)
        for values in (frequency_hz, loss_f)
    )
    # Evenly spaced for a whole sweep, on a log grid too.
    is_log = np.diff(binned_hz).min() * 2 < np.median(np.diff(binned_hz))
    place = np.log(binned_hz) if is_log else binned_hz
    place = np.interp(place, place[[0, -1]], [-1, 1])
    return binned - np.polyval(np.polyfit(place, binned, 3), place)
