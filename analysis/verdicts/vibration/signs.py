"""The signs of change in a step's pooled recordings, each over its limits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from ...modal import Mode
from ...modal.mode import Floats
from ...modal.settings import SETTINGS as MODAL
from ...modal.spectra import BAND_WIDTH, BandSpectra
from .baseline import RecordingBaseline
from .history import leading_mode
from .location import ChangePlace
from .peaks import PeakPattern, gain_db
from .settings import SETTINGS
from .shifts import ShiftTest, normal_chance

# The signs that have a chance share the false-alarm rates equally.
_TEST_COUNT = 5
# The signs that have none are confirmed at this many times their limit.
_CONFIRMING_FACTOR = 1.5
# The largest of three held-out recordings is often half of what later ones show.
_TIMES_HELD_OUT = 3
# The steadiness that random excitation of a constant strength reaches.
_STEADY = 0.8
# A peak counts as moved or gone once it has left its band and the next.
_PEAK_STEP_PERCENT = 200 * BAND_WIDTH


@dataclass(frozen=True)
class Sign:
    score: float
    confirmed_score: float
    # A clause that says what changed. Empty where another sign says it better.
    cause: str
    # The least shift of a resonance that gives this sign, where the sign does not measure it.
    least_percent: float = 0.0


@dataclass(frozen=True)
class Rates:
    """The share of healthy measurements that may show a sign, and that may confirm one."""

    sign: float
    confirmation: float

    def deviations(self, rate: float) -> float:
        return float(-scipy.special.ndtri(rate / _TEST_COUNT / 2))

    def weigh(self, chance: float, cause: str = "") -> Sign:
        deviations = float(-scipy.special.ndtri(max(chance, np.finfo(float).tiny) / 2))
        return Sign(
            deviations / self.deviations(self.sign), deviations / self.deviations(self.confirmation), cause
        )


def common_sign(test: ShiftTest, rates: Rates) -> Sign:
    is_even = rates.weigh(test.uneven_chance).score <= 1
    return rates.weigh(
        test.common_chance, f"the natural frequencies {_moved(test.common)}" if is_even else ""
    )


def uneven_sign(
    known: Sequence[Mode], followed: Sequence[Mode | None], test: ShiftTest, rates: Rates
) -> Sign:
    index = leading_mode(test)
    old_hz, new_hz = known[index].frequency_hz, (followed[index] or known[index]).frequency_hz
    cause = (
        f"the modes moved by unequal amounts, and that at {old_hz:.4g} Hz {_moved(np.log(new_hz / old_hz))}"
    )
    return rates.weigh(test.uneven_chance, cause)


def local_sign(placement: ChangePlace, rates: Rates) -> Sign:
    chance = min(placement.stretch_count * normal_chance(placement.deviations), 1)
    return rates.weigh(chance, "the mode shapes changed as they do when the stiffness changes in one place")


def damping_sign(baseline: RecordingBaseline, followed: Sequence[Mode | None], rates: Rates) -> Sign:
    """A rise only. Damping is as uncertain as frequency, so a small one gets that error added."""
    ratios = [
        np.log((new.damping_percent + errors) / (old.damping_percent + errors))
        for old, new, is_steady in zip(baseline.modes, followed, baseline.is_steady, strict=True)
        if new and is_steady
        for errors in [200 * np.hypot(old.frequency_error_hz, new.frequency_error_hz) / old.frequency_hz]
    ]
    rise = max(float(np.median(ratios)), 0) if ratios else 0
    return rates.weigh(
        normal_chance(rise / SETTINGS.damping_scatter), f"damping rose {np.exp(rise):.1f}-fold"
    )


def peak_limit(baseline: RecordingBaseline, spectra: BandSpectra, level: float) -> float:
    """Another level brings harmonics and takes others away, and every burst has peaks of its own."""
    least = SETTINGS.unsteady_peak_share
    if baseline.is_calibrated:
        steadiness = min(baseline.spectra.steadiness, spectra.steadiness)
        least = min(SETTINGS.moved_peak_share * max(_STEADY / steadiness, 1) ** 2, least)
    return max(least * (1 + abs(level)), _TIMES_HELD_OUT * baseline.moved_share)


def peak_sign(channel_scores: Floats, are_modes_unmoved: bool) -> Sign:
    """Peaks that move while every mode stays may be a machine's, so they confirm nothing."""
    # The lower median, so that one channel of two is not enough.
    score = float(np.quantile(channel_scores, 0.5, method="lower"))
    confirmed_score = min(score / _CONFIRMING_FACTOR, 1 if are_modes_unmoved else np.inf)
    return Sign(
        score, confirmed_score, "the peaks of the spectrum stand at other frequencies", _PEAK_STEP_PERCENT
    )


def loss_sign(
    baseline: RecordingBaseline, followed: Sequence[Mode | None], before: PeakPattern, now: PeakPattern
) -> Sign | None:
    """A strong mode whose peak has gone while its neighbours' stay. A weaker excitation excuses as much."""
    kept_hz = [old.frequency_hz for old, new in zip(baseline.modes, followed, strict=True) if new]
    if not kept_hz:
        return None
    kept_gains_db = gain_db(before, now, kept_hz)
    signs = []
    for index, mode in enumerate(baseline.modes):
        was_always_there = all(repeat[index] for repeat in baseline.repeats)
        is_there = before.near([mode.frequency_hz], SETTINGS.weather_shift)
        if (
            followed[index]
            or not was_always_there
            or mode.prominence_db < MODAL.strong_db
            or not is_there.any()
        ):
            continue
        after = np.searchsorted(kept_hz, mode.frequency_hz)
        neighbours_db = kept_gains_db[max(after - 1, 0) : after + 1].min()
        sunk_db = neighbours_db - gain_db(before, now, [mode.frequency_hz])[0]
        flattened_db = before.prominence_db[:, is_there].max() - now.prominence_db[:, is_there].max()
        limit_db = SETTINGS.lost_peak_db + abs(np.median(kept_gains_db)) + now.error_db[is_there].max()
        score = float(max(min(sunk_db, flattened_db), 0) / limit_db)
        signs.append(
            Sign(
                score,
                score / _CONFIRMING_FACTOR,
                f"the mode at {mode.frequency_hz:.4g} Hz is gone",
                _PEAK_STEP_PERCENT,
            )
        )
    return max(signs, key=lambda sign: sign.score, default=None)


def pooled_sign(signs: Sequence[Sign], rates: Rates) -> Sign:
    """Several weak signs together. None counts for so much that it would pass alone."""
    deviations = np.minimum([sign.score for sign in signs], 1) * rates.deviations(rates.sign)
    chance = scipy.special.chdtrc(len(signs), deviations @ deviations)
    return rates.weigh(chance)


def causes_of(signs: Sequence[Sign]) -> str | None:
    """The first two that pass their limits, or the strongest of several weak ones."""
    worded = [sign for sign in signs if sign.cause]
    if causes := [sign.cause for sign in worded if sign.score > 1]:
        return "; ".join(causes[:2])
    if any(sign.score > 1 for sign in signs):
        return f"several weak signs agree, chiefly that {max(worded, key=lambda sign: sign.score).cause}"
    return None


def _moved(shift: float) -> str:
    return f"{'fell' if shift < 0 else 'rose'} by {100 * abs(np.expm1(shift)):.1f} %"
