"""Puts what was found of a sweep into its evidence, with the clauses that explain it."""

from dataclasses import replace

import numpy as np

from ....acquisition import Sweep
from ..decide import confirms, exceeds
from ..evidence import Evidence
from .assessment import Assessment
from .details import SweepDetails
from .series import BLIND_SHARE, Measurement
from .track import Track
from .witnesses import THERMOMETER


def settled(evidence: Evidence[SweepDetails], following: Evidence[SweepDetails]) -> Evidence[SweepDetails]:
    """A sign of change is confirmed if the next sweep of the same step confirms it."""
    if confirms(following) and exceeds(evidence.score) and not confirms(evidence):
        return replace(
            evidence, doubt=None, confirmed_score=min(evidence.score or 0, following.confirmed_score or 0)
        )
    return evidence


def unweighed(sweep: Sweep, measurement: Measurement) -> Evidence[SweepDetails]:
    """For a baseline sweep, or one with a flaw."""
    details = SweepDetails(measurement.rmsd_percent, measurement.ccd)
    return Evidence(
        "impedance",
        sweep.sequence,
        sweep.step,
        (sweep.sensor,),
        sweep.baseline_step,
        details,
        measurement.flaw,
    )


def weighed(
    sweep: Sweep, measurement: Measurement, track: Track, found: Assessment
) -> Evidence[SweepDetails]:
    sample, baseline, blank = track.samples[-1], track.baseline, unweighed(sweep, measurement)
    blind_spots, notes = [baseline.blind_spot] if baseline.blind_spot else [], []
    if band := measurement.shared_band:
        notes.append(f"It is compared with its baseline over the band that they share, {band.text}.")
        if band.share <= BLIND_SHARE:
            blind_spots.append(f"it covers only {band.text} of its baseline's band")
    if measurement.is_too_coarse:
        blind_spots.append("its points are too few for most of its baseline's resonances")
    if sample.doubts_temperature:
        notes.append(
            f"The recorded temperature at step {sweep.step} does not fit the sweeps, and was not used."
        )
    if found.is_new_weather and found.score <= 1:
        notes.append("Some weather was new to the patches, which widened their limits on those days.")
    return replace(
        blank,
        details=replace(
            blank.details,
            shift_percent=float(100 * np.expm1(sample.shift / 100)),
            capacitance_change_percent=float(100 * np.expm1(sample.capacitance / 100))
            if baseline.capacitance_power
            else None,
            change_since_previous_percent=found.progress.size,
            patch=found.patch,
            bands=found.bands,
        ),
        score=found.score,
        confirmed_score=found.confirmed_score,
        is_calibrated=baseline.is_calibrated,
        doubt=_doubt(track, found),
        blind_spots=tuple(blind_spots),
        change_percent=found.change,
        smallest_change_percent=found.smallest_change,
        growth_percent_per_step=found.progress.growth,
        previous_step=track.samples[track.step_ends()[-2]].occasion.step,
        score_since_previous=found.progress.score,
        jump_score=found.progress.jump_score,
        cause=_cause(track, found) if found.score > 1 else None,
        sensor_fault=found.patch if found.patch in ("broken", "debonded") else None,
        notes=tuple(notes),
    )


def _doubt(track: Track, found: Assessment) -> str | None:
    last, sample = track.samples[-2:]
    if (
        1 < sample.excess_unevenness < 2
        and found.change.value < 2 * track.usual_warmth
        and last.excess_unevenness <= 1
        and found.score > 1
        and found.cause != "patch"
        and _saw_weather(track)
    ):
        return "it may be weather of an unusual kind, unless it stays"
    if found.score <= 1 or found.confirmed_score > 1:
        return None
    if not sample.is_witnessed:
        return "there is no capacitance, thermometer or other patch to tell it from weather"
    if found.cause == "shift" and np.isnan(sample.readings[:THERMOMETER]).all():
        return "only the recorded temperature speaks against weather"
    return "this weather is new to the patch" if found.is_new_weather else None


def _saw_weather(track: Track) -> bool:
    """Whether anything leaves room for weather as large as a drift."""
    opinions, errors = track.witnessed(track.samples[-1], None)
    return not track.samples[-1].is_witnessed or bool(np.any(np.abs(opinions.values) > 2 * errors))


def _cause(track: Track, found: Assessment) -> str:
    sample = track.samples[-1]
    if found.cause == "patch" or found.patch in ("broken", "debonded"):
        percent = 100 * np.expm1(sample.capacitance / 100)
        return f"the patch's capacitance {'rose' if percent > 0 else 'fell'} by {abs(percent):.2g} %"
    if found.cause == "shift" or not found.bands:
        return f"resonances {'rose' if sample.shift > 0 else 'fell'} together by more than weather explains"
    return f"resonances moved by unequal amounts, most at {found.bands[0].text}"
