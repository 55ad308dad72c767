"""From a sweep's difference to a score: how many times more than temperature and scatter can explain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import hypot, sqrt
from statistics import median
from typing import Literal

import numpy as np

from .baseline import Baseline, Comparison
from .curves import Values
from .experience import Experience
from .impedance.details import PatchHealth
from .witnesses import RATIO_DOUBT, Expectation, Range, Witness, clamp, student_margin

# Shift of resonances per fractional change of capacitance, and per kelvin: from plastics to steel.
_SHIFT_PER_CAPACITANCE = (-0.3, 0.0)
_SHIFT_PER_K = (-1e-3, 0.0)
_MOST_CAPACITANCE_PER_K = 8e-3
_LEAST_SHIFT_PER_CAPACITANCE = 0.015
_THERMOMETER_SLACK_K = 1.0
# The level of R or G also drifts with the leads and the humidity.
_LOSS_SLACK = 0.01
# With nothing to check it against, a common shift up to this size passes for temperature.
_UNWITNESSED = Expectation(-0.009, 0.009, tolerance=0.001, likely=None)
_UNWITNESSED_CAPACITANCE = 0.05
# However quiet a baseline was over minutes, less than these is not worth an alarm after days.
_LEAST_UNEVEN, _LEAST_SHAPE, _LEAST_GAIN = 5e-5, 3e-4, 0.02
# Debonding frees a patch to strain, which adds a few per cent; a break takes away a share of its area.
_DEBONDED_CAPACITANCE, _BROKEN_CAPACITANCE = 0.03, 0.05
_SHIFT_ERRORS = 4.0

Cause = Literal["uneven", "shift", "shape", "patch"]


@dataclass(frozen=True)
class Reading:
    """A sweep as the scorer sees it."""

    comparison: Comparison
    temperature_c: float | None = None
    step: str = ""


@dataclass(frozen=True)
class Score:
    """`value` is 1 at the threshold. Shifts and `change` are fractions of the resonant frequencies."""

    value: float
    cause: Cause
    # The size of what temperature and noise leave unexplained.
    change: float
    # The uneven shift that would have alarmed.
    smallest_change: float
    shift: float
    capacitance: float | None
    patch: PatchHealth
    # The part of the shift that was put down to temperatures which the baseline has not seen.
    unseen: float
    # Whether anything but the shift itself spoke for the temperature.
    witnessed: bool
    # The sweep is so much noisier than the baseline that finding nothing in it proves little.
    too_noisy: bool

    @property
    def alarm(self) -> bool:
        return self.value > 1


@dataclass(frozen=True)
class Peers:
    """What the other patches say: their latest sweeps of this step, and their ratios so far."""

    scores: Sequence[Score] = ()
    ratios: Sequence[Range] = ()

    @property
    def shifts(self) -> list[float]:
        return [score.shift for score in self.scores if not score.alarm]

    @property
    def capacitances(self) -> list[float]:
        """These tell the day even where the structure has changed."""
        return [score.capacitance or 0.0 for score in self.scores if score.patch == "sound"]


@dataclass(frozen=True)
class _Move:
    """How a sweep differs as a whole from its reference, the baseline's mean or an earlier sweep."""

    start_shift: float
    start_level: float
    start_c: float | None
    shift: float
    level: float
    warming_k: float | None
    # The reference's own scatter counts for more when it is one sweep.
    variances: float


class Scorer:
    """Scores one sensor's sweeps. `Scorer(Baseline(frequency_hz, spectra)).score(sweep)` needs no run."""

    def __init__(self, baseline: Baseline, temperatures_c: Sequence[float | None] = ()) -> None:
        self.baseline = baseline
        self.experience = Experience(baseline.response.unevenness)
        self._centre = float(baseline.shifts.mean())
        slack = 0.0 if baseline.has_capacitance else _LOSS_SLACK
        self._level = Witness(baseline.levels, baseline.shifts, _SHIFT_PER_CAPACITANCE, slack)
        self._thermometer = None
        known_c = [temperatures_c[row] for row in baseline.rows] if len(temperatures_c) else [None]
        if None not in known_c:
            self._thermometer = Witness(
                np.array(known_c), baseline.shifts, _SHIFT_PER_K, _THERMOMETER_SLACK_K
            )

    def score(self, values: Values, temperature_c: float | None = None) -> Score | None:
        """One sweep by itself. None where too few of its points are valid."""
        laid = self.baseline.lay(values)
        comparison = laid and self.baseline.compare(laid)
        return comparison and self.weigh(Reading(comparison, temperature_c), Peers())

    def weigh(self, reading: Reading, peers: Peers, earlier: Reading | None = None) -> Score:
        """With `earlier`, the reading's comparison must be against that sweep."""
        found, baseline, move = reading.comparison, self.baseline, self._move(reading, earlier)
        witnesses = self._expectations(move, peers, reading.step) if baseline.has_resonances else []
        expectations, thermal = witnesses or [_UNWITNESSED], move.shift
        for expectation in expectations:
            thermal = expectation.nearest(thermal)
        unseen = _outside(move.start_shift, thermal, baseline.response.known_shifts)
        if baseline.has_capacitance:
            # Some specimens show a warm day mostly in the patch.
            unseen = max(unseen, 0.03 * _outside(move.start_level, move.level, self._level.known))

        uneven, aliasing = sqrt(max(found.uneven_sq, 0)), sqrt(found.aliasing_sq)
        usual_limit = hypot(
            sqrt(found.scatter_sq), aliasing, self.experience.unevenness * unseen, _LEAST_UNEVEN
        )
        limit = hypot(usual_limit, sqrt(found.extra_noise_sq))
        shape_limit = hypot(
            student_margin(len(baseline.rows) - 1) * baseline.shape_scatter * sqrt(move.variances),
            (1.5 + 40 * baseline.pattern_size) * unseen,
            _LEAST_GAIN * baseline.pattern_size,
            _LEAST_SHAPE,
            4 * aliasing,
            limit,
        )
        # Ten sweeps can agree on the shift by luck, so what the noise must do to it counts as well.
        blur = hypot(aliasing, _SHIFT_ERRORS * baseline.shift_error * sqrt(move.variances))
        patch_score = self._patch_score(move, peers, baseline.has_resonances and uneven < limit)
        parts: dict[Cause, float] = {
            "uneven": uneven / limit,
            "shift": max(e.excess(move.shift, blur) for e in expectations),
            "shape": found.shape / shape_limit,
            "patch": abs(patch_score),
        }
        patch: PatchHealth = "sound" if baseline.has_capacitance else "unknown"
        value = float(max(parts.values()))
        # Less is needed to suspect the patch of an alarm than to raise one.
        if value > 1 and parts["patch"] > 0.6:
            patch = "broken" if patch_score < 0 else "debonded"
        if value <= 1:
            thermal = move.shift
        elif (likely := expectations[0].likely) is not None:
            # The edge of a wide range is right for doubting an alarm, and wrong for sizing one.
            thermal = likely
        return Score(
            value=value,
            cause=next(cause for cause, part in parts.items() if part > 1 or part == value),
            change=hypot(uneven, move.shift - thermal, max(found.shape - shape_limit, 0)),
            smallest_change=limit,
            shift=move.shift,
            capacitance=move.level if baseline.has_capacitance else None,
            patch=patch,
            unseen=unseen,
            witnessed=bool(witnesses),
            too_noisy=limit > max(3 * usual_limit, 1e-3),
        )

    def learn(self, reading: Reading, score: Score) -> None:
        """Takes in a sweep's score against the baseline."""
        if self.baseline.has_resonances and not score.alarm:
            self.experience.learn_unevenness(reading.comparison.uneven_sq, score.unseen)
            self.experience.learn_ratio(reading.step, score.capacitance or 0.0, score.shift)

    def _move(self, reading: Reading, earlier: Reading | None) -> _Move:
        shift, level = self._centre, self._level.centre
        start_c = self._thermometer and self._thermometer.centre
        if earlier:
            shift, level, start_c = earlier.comparison.shift, earlier.comparison.level, earlier.temperature_c
        now, now_c = reading.comparison, reading.temperature_c
        warming_k = None if start_c is None or now_c is None else now_c - start_c
        variances = 2.0 if earlier else 1 + 1 / len(self.baseline.rows)
        return _Move(shift, level, start_c, now.shift - shift, now.level - level, warming_k, variances)

    def _expectations(self, move: _Move, peers: Peers, step: str) -> list[Expectation]:
        """What each witness bears out. A shift must satisfy them all."""
        expectations, shifts = [], peers.shifts
        if self.baseline.has_capacitance or self._level.is_calibrated:
            own = self.experience.own_ratios(step, fewest=3)
            ratios = own or self._borrowed_ratios(peers, step)
            found = self._level.expect(move.start_level, move.level, move.variances, ratios)
            if shifts and own is None and not self._level.is_calibrated:
                # A patch of another kind has another ratio, but sits on the same structure.
                found = replace(
                    found, low=min(found.low, median(shifts)), high=max(found.high, median(shifts))
                )
            expectations.append(found)
        if self._thermometer and move.start_c is not None and move.warming_k is not None:
            expectations.append(self._thermometer.expect(move.start_c, move.warming_k, move.variances))
        if not expectations and len(shifts) >= 3:
            spread = max(shifts) - min(shifts) + (RATIO_DOUBT - 1) * abs(median(shifts))
            tolerance = hypot(_UNWITNESSED.tolerance, float(np.ptp(self.baseline.shifts)) / 2)
            expectations.append(
                Expectation(min(shifts) - spread, max(shifts) + spread, tolerance, median(shifts))
            )
        return expectations

    def _borrowed_ratios(self, peers: Peers, step: str) -> Range | None:
        if not peers.ratios:
            return None
        steepest, flattest = map(median, zip(*peers.ratios, strict=True))
        if len(peers.shifts) >= 2:
            return 1.1 * steepest, flattest / 2
        # The first patches of a step have no shifts of others to fall back on, if they are of another kind.
        own_steepest, _ = self.experience.own_ratios(step, fewest=1) or (0.0, 0.0)
        return min(RATIO_DOUBT * steepest, own_steepest), flattest / 2

    def _patch_score(self, move: _Move, peers: Peers, resonances_hold: bool) -> float:
        """The change in capacitance that no sign of temperature accounts for; past ±1 the patch is faulty."""
        if not self.baseline.has_capacitance:
            return 0.0
        days = [2 * median(peers.capacitances)] if peers.capacitances else []
        if move.warming_k is not None:
            days.append(_MOST_CAPACITANCE_PER_K * move.warming_k)
        if resonances_hold:
            flattest = (self._level.ratios or self.experience.ratios or _SHIFT_PER_CAPACITANCE)[1]
            days.append(-move.shift / max(-flattest, _LEAST_SHIFT_PER_CAPACITANCE))
        days = days or [-_UNWITNESSED_CAPACITANCE, _UNWITNESSED_CAPACITANCE]
        scatter = 0.0 if self._level.is_calibrated else self._level.known[1] - self._level.known[0]
        odd = move.level - clamp(move.level, (min(0, *days) - scatter, max(0, *days) + scatter))
        return odd / (_DEBONDED_CAPACITANCE if odd > 0 else _BROKEN_CAPACITANCE)


def _outside(start: float, change: float, known: Range) -> float:
    """How much of a change from `start` lies outside `known`."""
    return abs(change) - abs(clamp(start + change, known) - clamp(start, known))
