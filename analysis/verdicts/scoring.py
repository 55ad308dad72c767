"""From a sweep's difference to a score: how many times more than temperature and scatter can explain."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import median
from typing import Literal

import numpy as np

from .baseline import THERMAL_UNEVENNESS, Baseline, Comparison
from .curves import Values
from .results import PatchHealth
from .witnesses import RATIO_DOUBT, Expectation, Range, Witness, student_margin

# Shift of resonances per fractional change of capacitance, and per kelvin: from steel to soft plastics.
_SHIFT_PER_CAPACITANCE = (-0.3, 0.0)
_SHIFT_PER_K = (-1e-3, 0.0)
_CAPACITANCE_PER_K = 8e-3
_THERMOMETER_SLACK_K = 1.0
# With nothing to check it against, a common shift up to this size passes for temperature.
_UNWITNESSED_SHIFT = 0.01
# However quiet a baseline was over minutes, these are not worth an alarm after days.
_LEAST_UNEVEN, _LEAST_SHAPE, _LEAST_GAIN, _LEAST_CAPACITANCE = 5e-5, 3e-4, 0.02, 0.03
# A sweep shows the ratio of shift to capacitance once the capacitance has changed this much.
_TELLING_CAPACITANCE = 0.007
_REMEMBERED_RATIOS = 32

Cause = Literal["uneven", "shift", "shape", "patch"]


@dataclass(frozen=True)
class Reading:
    """A sweep as the scorer sees it."""

    comparison: Comparison
    temperature_c: float | None = None
    step: str = ""


@dataclass(frozen=True)
class Score:
    """`value` is 1 at the threshold. `change` is the unexplained size, as a fractional shift of resonances."""

    value: float
    change: float
    cause: Cause
    # Since the reference.
    shift: float
    capacitance: float | None
    patch: PatchHealth
    # Whether anything but the shift itself spoke for the temperature.
    witnessed: bool
    # The sweep is so much noisier than the baseline that finding nothing in it proves little.
    too_noisy: bool

    @property
    def alarm(self) -> bool:
        return self.value > 1


@dataclass(frozen=True)
class Peers:
    """What the other patches say: their unalarmed sweeps of this step, and their ratios so far."""

    scores: Sequence[Score] = ()
    ratios: Sequence[float] = ()


class Scorer:
    """Scores one sensor's sweeps. `Scorer(Baseline(frequency_hz, spectra)).score(sweep)` needs no run."""

    def __init__(self, baseline: Baseline, temperatures_c: Sequence[float | None] = ()) -> None:
        self.baseline = baseline
        self._centre = float(baseline.shifts.mean())
        self._level = Witness(
            baseline.levels,
            baseline.shifts,
            _SHIFT_PER_CAPACITANCE,
            0.0 if baseline.has_capacitance else 0.01,
        )
        known = [temperatures_c[row] for row in baseline.rows] if temperatures_c else [None]
        self._thermometer = None
        if None not in known:
            self._thermometer = Witness(np.array(known), baseline.shifts, _SHIFT_PER_K, _THERMOMETER_SLACK_K)
        self._ratios: list[tuple[str, float]] = []

    def score(self, values: Values, temperature_c: float | None = None) -> Score | None:
        """One sweep by itself. None where too few of its points are valid."""
        comparison = self.baseline.compare(values)
        return comparison and self.weigh(Reading(comparison, temperature_c), Peers())

    def weigh(self, reading: Reading, peers: Peers, earlier: Reading | None = None) -> Score:
        """With `earlier`, the reading's comparison must be against that sweep."""
        found, baseline = reading.comparison, self.baseline
        start = earlier.comparison.shift if earlier else self._centre
        shift = found.shift - start
        start_level = earlier.comparison.level if earlier else self._level.centre
        capacitance = found.level - start_level if baseline.has_capacitance else None

        expectations = self._expectations(reading, peers, earlier)
        thermal = shift
        for expectation in expectations or [Expectation(-_UNWITNESSED_SHIFT, _UNWITNESSED_SHIFT, 0)]:
            thermal = expectation.nearest(thermal)
        shift_score = max(
            (abs(shift - e.nearest(shift)) / e.tolerance for e in expectations),
            default=abs(shift) / _UNWITNESSED_SHIFT,
        )
        # How much warmer or colder than the baseline has seen. Some specimens show it mostly in capacitance.
        unseen = max(
            _outside(start + thermal, start, baseline.known_shifts),
            0.03 * _outside(found.level, start_level, (baseline.levels.min(), baseline.levels.max()))
            if baseline.has_capacitance
            else 0,
        )

        uneven = sqrt(max(found.uneven_sq, 0))
        usual_limit = hypot(sqrt(found.scatter_sq), THERMAL_UNEVENNESS * unseen, _LEAST_UNEVEN)
        limit = hypot(usual_limit, sqrt(found.extra_noise_sq))
        shape_limit = hypot(
            student_margin(len(baseline.rows) - 1) * baseline.shape_scatter * (sqrt(2) if earlier else 1),
            (1.5 + 40 * baseline.pattern_size) * unseen,
            _LEAST_GAIN * baseline.pattern_size,
            _LEAST_SHAPE,
            limit,
        )
        unexplained_c = (
            0.0 if capacitance is None else self._unexplained(capacitance, shift, reading, peers, earlier)
        )
        parts: dict[Cause, float] = {
            "uneven": uneven / limit,
            "shift": shift_score,
            "shape": found.shape / shape_limit,
            "patch": abs(unexplained_c) / _LEAST_CAPACITANCE,
        }
        cause = max(parts, key=parts.__getitem__)
        patch: PatchHealth = "unknown" if capacitance is None else "sound"
        if parts["patch"] > 1:
            patch = "broken" if unexplained_c < 0 else "debonded"
        return Score(
            value=float(parts[cause]),
            change=hypot(uneven, shift - thermal, max(found.shape - shape_limit, 0)),
            cause=cause,
            shift=shift,
            capacitance=capacitance,
            patch=patch,
            witnessed=bool(expectations),
            too_noisy=limit > max(3 * usual_limit, 1e-3),
        )

    def remember(self, step: str, score: Score) -> None:
        """Learn how shift follows capacitance. Only early sweeps teach, so slow damage cannot."""
        telling = score.capacitance is not None and abs(score.capacitance) > _TELLING_CAPACITANCE
        if score.capacitance and telling and not score.alarm and len(self._ratios) < _REMEMBERED_RATIOS:
            self._ratios.append((step, score.shift / score.capacitance))

    def ratio(self, leaving_out: str | None = None, fewest: int = 1) -> float | None:
        ratios = [ratio for step, ratio in self._ratios if step != leaving_out]
        return median(ratios) if len(ratios) >= fewest else None

    def _expectations(self, reading: Reading, peers: Peers, earlier: Reading | None) -> list[Expectation]:
        expectations = []
        shifts = [peer.shift for peer in peers.scores]
        if self.baseline.has_capacitance or self._level.is_calibrated:
            # Repeats of one step must not vouch for one another.
            own = self.ratio(leaving_out=reading.step, fewest=3)
            ratios = None
            if own is not None:
                ratios = (own * RATIO_DOUBT, own / RATIO_DOUBT**2)
            elif peers.ratios:
                ratios = (median(peers.ratios) * 1.7, median(peers.ratios) / 3)
            found = self._level.expect(reading.comparison.level, earlier and earlier.comparison.level, ratios)
            if shifts and own is None and not self._level.is_calibrated:
                # A patch of another kind has another ratio, on the same structure.
                found = Expectation(
                    min(found.low, median(shifts)), max(found.high, median(shifts)), found.tolerance
                )
            expectations.append(found)
        if self._thermometer and (warming_k := self._warming_k(reading, earlier)) is not None:
            start_c = earlier and earlier.temperature_c
            expectations.append(self._thermometer.expect(reading.temperature_c or 0.0, start_c))
        if not expectations and len(shifts) >= 3:
            spread = max(shifts) - min(shifts) + (RATIO_DOUBT - 1) * abs(median(shifts))
            scatter = float(np.ptp(self.baseline.shifts)) / 2
            expectations.append(Expectation(min(shifts) - spread, max(shifts) + spread, hypot(1e-3, scatter)))
        return expectations

    def _warming_k(self, reading: Reading, earlier: Reading | None) -> float | None:
        start_c = earlier.temperature_c if earlier else self._thermometer and self._thermometer.centre
        return None if start_c is None or reading.temperature_c is None else reading.temperature_c - start_c

    def _unexplained(
        self, capacitance: float, shift: float, reading: Reading, peers: Peers, earlier: Reading | None
    ) -> float:
        """The part of a change in capacitance that no sign of temperature accounts for."""
        seen = float(np.ptp(self.baseline.levels))
        allowed = [-seen, seen]
        others = [peer.capacitance for peer in peers.scores if peer.capacitance is not None]
        if (warming_k := self._warming_k(reading, earlier)) is not None:
            allowed.append(_CAPACITANCE_PER_K * warming_k)
        elif reading.comparison.mismatch < 0.3:
            ratio = self._level.ratio or self.ratio(reading.step) or (peers.ratios and median(peers.ratios))
            allowed.append(-shift / max(-0.5 * (ratio or 0), 0.015))
        elif not others:
            # The resonances are past recognition, so their shift says nothing about the day.
            allowed += [-0.05, 0.05]
        if others:
            allowed.append(2 * median(others))
        return capacitance - min(max(capacitance, min(allowed)), max(allowed))


def _outside(end: float, start: float, known: Range) -> float:
    """How much of the way from `start` to `end` lies outside `known`."""
    return abs(end - start) - abs(min(max(end, known[0]), known[1]) - min(max(start, known[0]), known[1]))
