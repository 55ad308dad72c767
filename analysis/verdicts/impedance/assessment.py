"""From a sweep's comparisons to the numbers of its evidence. Sizes are shifts of resonances, in percent."""

from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from ..evidence import Estimate
from .changes import Changes
from .comparisons import SINCE_BASELINE, SINCE_STEP, Comparisons, compare
from .curves import Reals
from .details import Band, PatchHealth
from .drift import Drift
from .track import Track
from .trend import Progress, find_progress
from .witnesses import CAPACITANCE, OTHERS_CAPACITANCE, THERMOMETER

# A test is taken to have at least this many sweeps, when its false alarms are shared out among them.
_FEWEST_TEST_SWEEPS = 100
# A look knows drift less surely, and a whole sweep can settle its sign. With 1 it alarms falsely as often.
_LOOK_DRIFT_MARGIN = 1.2
_SLICES, _MOST_BANDS = 24, 3
# What soft ceramics reach.
_MOST_CAPACITANCE_PERCENT_PER_K = 0.8


@dataclass(frozen=True)
class Assessment:
    score: float
    confirmed_score: float
    # Of this sweep alone, without the stretch of it that changed most.
    lone_score: float
    # "uneven", "shift" or "patch".
    cause: str
    change: Estimate
    smallest_change: float
    # Whether the limit is mostly the allowance for weather that has not been seen before.
    is_new_weather: bool
    progress: Progress
    patch: PatchHealth
    bands: tuple[Band, ...]


def assess(before: Track, drift: Drift, sweep_count: int = 0) -> tuple[Track, Assessment]:
    """`drift` is of the track that is `before` with one more sweep, which is given back with its findings."""
    changes, track, limits = drift.own.changes.proven(), drift.own.changes.track, before.baseline.limits
    own, rate = compare(drift), limits.false_sign_rate
    usual, weather = changes.limits_sq(own.chance, own.drift.for_sign, rate)
    limits_sq = usual + weather
    sign = max(own.highest_score(limits_sq), _unproven_score(changes))
    patch_score = _patch_score(track, before, resonances_hold=sign < 1)
    lone = own.lone_score(np.add(*changes.limits_sq(own.chance, own.drift.for_confirming, rate)))
    strict_sq = _confirming_limits_sq(changes, own, drift, sweep_count)
    confirmed = max(
        own.lone_score(strict_sq) / limits.lone_sweep_ratio, own.pooled_score(strict_sq), abs(patch_score)
    )
    progress = find_progress(changes, drift, sqrt(max(own.energies[SINCE_STEP], 0) / limits_sq[SINCE_STEP]))

    ((change, uneven),) = changes.sizes(np.array([-1]))
    if (excess := max(sign, confirmed)) > 1 >= abs(patch_score):
        # Chance makes no more of a change than its limit.
        change = replace(change, low=max(change.low, float(change.value * (1 - 1 / excess))))
    # However new the weather, what is left of it is seldom as large as a whole ordinary day's.
    score = max(sign, confirmed, progress.rise_score, change.value / limits.weather_percent)
    has_changed = confirmed > 1 or (before.samples[-1].has_changed and change.low > 0)
    found = Assessment(
        score=score,
        confirmed_score=confirmed,
        lone_score=max(lone, abs(patch_score)),
        cause="patch" if abs(patch_score) > 1 else "uneven" if uneven > change.value / 3 else "shift",
        change=change,
        smallest_change=sqrt(min(limits_sq[SINCE_BASELINE], limits_sq[SINCE_STEP])),
        is_new_weather=bool(weather[SINCE_BASELINE] > usual[SINCE_BASELINE]),
        progress=progress,
        patch=_health(track, patch_score if score > 1 else 0),
        bands=_bands(changes) if score > 1 or has_changed else (),
    )
    track = track.with_last(
        change=change,
        damage=uneven * has_changed,
        change_since_step=found.progress.size,
        has_jumped=found.progress.jump_score > 1,
        has_changed=has_changed,
        is_damaged=has_changed and found.patch not in ("broken", "debonded"),
    )
    return track, found


def _confirming_limits_sq(changes: Changes, own: Comparisons, drift: Drift, sweep_count: int) -> Reals:
    limits = changes.track.baseline.limits
    rate, mislearnt = limits.false_alarm_rate / max(sweep_count, _FEWEST_TEST_SWEEPS), changes.mislearnt_sq()
    if drift.is_witnessed:
        # Each comparison is then made twice. And once another patch is damaged, the test as a whole is no
        # false alarm, so that only the rate of each sweep is left to hold.
        rate = limits.false_sign_rate / 4 if drift.has_damaged_others else rate / 2
    mislearnt /= 4 if drift.has_damaged_others else 1
    # Nothing is confirmed that sound patches do by themselves, however quiet this one has been.
    least = limits.drift_percent**2 / 6
    margin = 1 if changes.track.samples[-1].looked_at is None else _LOOK_DRIFT_MARGIN
    allowed = least + margin**2 * np.maximum(own.drift.for_confirming - least, 0)
    return np.add(*changes.limits_sq(own.chance, allowed, rate)) + mislearnt


def hindsight(track: Track) -> dict[int, Estimate]:
    """The sizes of the track's later sweeps by sequence, with all that it knows of the weather."""
    changes, rows = Changes(track, track).proven(), np.arange(track.baseline_count, len(track.samples))
    sizes = changes.sizes(rows) if rows.size else []
    found = {track.samples[row].occasion.sequence: size for row, (size, _) in zip(rows, sizes, strict=True)}
    # Nothing has been learnt since the newest, so it keeps the size that it was judged to have.
    newest = track.samples[-1]
    return found | ({newest.occasion.sequence: newest.change} if newest.change else {})


def _unproven_score(changes: Changes) -> float:
    """Without a witness, weather can be at most twice as large as any that has gone again."""
    track = changes.track
    if track.samples[-1].is_witnessed:
        return 0.0
    found = changes.since_baseline(np.array([-1]), reach=2 * track.returned_warmth)
    chance = changes.chance(found)
    usual, weather = changes.limits_sq(chance, chance.drift, track.baseline.limits.false_sign_rate)
    return sqrt(max(changes.inner(found.contrasts, found.contrasts)[0, 0], 0) / (usual + weather)[0])


def _patch_score(track: Track, before: Track, resonances_hold: bool) -> float:
    """The change in capacitance that no sign of warmth accounts for. Past ±1 the patch is faulty."""
    sample, limits = track.samples[-1], track.baseline.limits
    if not track.baseline.capacitance_power:
        return 0.0
    seen = sample.readings + track.witness_steps - track.baseline_readings
    by_warmth = [2 * seen[OTHERS_CAPACITANCE], _MOST_CAPACITANCE_PERCENT_PER_K * seen[THERMOMETER]]
    if resonances_hold and track.baseline.template.has_resonances:
        by_warmth.append(2 * before.calibration.gains[CAPACITANCE] * sample.warmth)
    unwitnessed = [-limits.broken_capacitance_percent, limits.broken_capacitance_percent]
    by_warmth = [change for change in by_warmth if np.isfinite(change)] or unwitnessed
    by_age = limits.capacitance_drift_percent_per_day * sample.occasion.days_since(track.samples[0].occasion)
    odd = sample.capacitance - float(
        np.clip(sample.capacitance, min(0, *by_warmth) - by_age, max(0, *by_warmth))
    )
    return odd / (limits.debonded_capacitance_percent if odd > 0 else limits.broken_capacitance_percent)


def _health(track: Track, patch_score: float) -> PatchHealth:
    # Less is needed to suspect the patch of a change than to find one.
    if abs(patch_score) > 0.6:
        return "broken" if patch_score < 0 else "debonded"
    return "sound" if track.baseline.capacitance_power else "unknown"


def _bands(changes: Changes) -> tuple[Band, ...]:
    """Joins the slices that hold more than an even share of the change, and gives the largest stretches."""
    knots = changes.track.baseline.template.knots
    energies = changes.bin_energies(changes.outlook.changes[-1:])[0]
    amounts, edges = np.histogram(knots, np.linspace(knots[0], knots[-1], _SLICES + 1), weights=energies)
    amounts = np.maximum(amounts, 0)
    if not amounts.sum() > 0:
        return ()
    stretches = np.flatnonzero(np.diff(amounts >= amounts.mean(), prepend=False, append=False)).reshape(-1, 2)
    edges_hz, shares = np.exp(edges), amounts / amounts.sum()
    bands = [Band(float(edges_hz[a]), float(edges_hz[b]), float(shares[a:b].sum())) for a, b in stretches]
    return tuple(sorted(bands, key=lambda band: -band.share)[:_MOST_BANDS])
