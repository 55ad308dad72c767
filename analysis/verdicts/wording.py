"""The verdicts in plain words, written once for the terminal, the window and the report."""

from collections.abc import Sequence
from itertools import takewhile

from .results import Band, SensorRank, StepVerdict
from .scoring import Score
from .screening import FEWEST_SWEEPS

IS_BASELINE = "This sweep is part of the baseline, which later sweeps are judged against."
BASELINE_STEP = "Baseline: later steps are judged against these sweeps."
TOO_FEW_POINTS = "No verdict: too few of this sweep's points are valid. Check the leads and sweep again."
TOO_NOISY = "No verdict: this sweep is far noisier than the baseline. Check the leads and sweep again."
_CAUSES = {
    "uneven": "resonances moved by unequal amounts, which temperature does not explain",
    "shift": "all resonances shifted by an amount that the temperature does not bear out",
    "shape": "the resonances changed in height or width more than temperature explains",
    "patch": "the patch's capacitance changed more than temperature explains",
}


def thin_baseline(count: int) -> str:
    if count >= FEWEST_SWEEPS:
        problem = f"fewer than {FEWEST_SWEEPS} of this sensor's {count} baseline sweeps are valid and agree"
    else:
        problem = f"this sensor has {counted(count, 'baseline sweep')} and needs {FEWEST_SWEEPS}"
    return (
        f"No verdict is possible: {problem}. Measure at least {FEWEST_SWEEPS}, better 10, before any load "
        "and if possible at different temperatures."
    )


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def sweep_summary(
    score: Score,
    bands: Sequence[Band],
    since: Score | None,
    previous_step: str | None,
    alarm_step: str | None,
) -> str:
    """`alarm_step` is the last earlier step in which this sensor alarmed."""
    if not score.alarm:
        text = f"No change beyond temperature and scatter (score {score.value:.2f})."
        text += f" An uneven shift of resonances by {100 * score.smallest_change:.1g} % would have shown."
        if alarm_step is not None:
            text += f" This sensor alarmed at step {alarm_step}; another temperature can hide a small change."
        if not score.witnessed and abs(score.shift) > 1e-3:
            text += (
                f" All resonances shifted by {100 * score.shift:+.2f} %. That was taken for temperature, "
                "with no capacitance or thermometer to check it."
            )
        return text
    text = f"Changed since the baseline (score {score.value:.1f}): {_CAUSES[score.cause]}"
    if bands and score.cause == "uneven":
        text += f", most of all at {band_text(bands[0])}"
    text += "."
    if since:
        text += (
            f" {'Changed again' if since.alarm else 'No further change shows'} since step {previous_step}."
        )
    if score.patch in ("broken", "debonded") and score.capacitance is not None:
        text += (
            f" The patch looks {score.patch} (capacitance {100 * score.capacitance:+.0f} %): inspect it, "
            "and the structure beneath it."
        )
    return text


def band_text(band: Band) -> str:
    digits = 3 if band.high_hz > 1.05 * band.low_hz else 5
    low_khz, high_khz = (float(f"{hz / 1000:.{digits}g}") for hz in (band.low_hz, band.high_hz))
    return f"{low_khz:g} to {high_khz:g} kHz"


def step_summary(step: StepVerdict, unjudged: Sequence[str]) -> str:
    if step.alarm:
        alarmed = [rank for rank in step.ranking if rank.alarm]
        text = f"The structure {'or a patch ' if all(map(_is_suspect, alarmed)) else ''}has changed"
        if len(step.ranking) > 1:
            text += f" at {len(alarmed)} of {len(step.ranking)} sensors"
        text += f"{',' if len(step.ranking) > 1 else ''} {_place(step)}."
        if step.alarm_since_previous is not None:
            since = "There is new change" if step.alarm_since_previous else "No further change shows"
            text += f" {since} since the step before."
        text += "".join(f" Patch {rank.sensor} looks {rank.patch}." for rank in alarmed if _is_suspect(rank))
    elif step.confirm:
        text = "A change is possible, but not yet confirmed."
    else:
        text = f"No change at {counted(len(step.ranking), 'sensor')}."
    if step.confirm:
        text += f" Another sweep of {_sensors(step.confirm)} would confirm or dismiss the alarm there."
    if unjudged:
        text += f" No verdict for {_sensors(unjudged)}."
    return text


def finding(steps: Sequence[StepVerdict], unjudged: Sequence[str]) -> str:
    judged = [step for step in steps if step.alarm is not None]
    if not judged:
        reasons = [step.summary for step in steps if step.summary != BASELINE_STEP]
        return reasons[-1] if reasons else "No verdict yet: no sweep has been measured after the baseline."
    alarmed, last = [step for step in judged if step.alarm], judged[-1]
    if not alarmed:
        text = f"No change was found in {counted(len(judged), 'step')} after the baseline."
        if last.confirm:
            text += f" The alarm of {_sensors(last.confirm)} at step {last.step} is unconfirmed."
    else:
        text = f"A change was first found at step {alarmed[0].step}, {_place(alarmed[0])}."
        lasting = list(takewhile(lambda step: step.alarm, reversed(judged)))
        if len(lasting) > 1 and lasting[-1] is not alarmed[0]:
            text += f" It came and went, and has stayed since step {lasting[-1].step}."
        if not last.alarm:
            text += f" The latest step with a verdict, {last.step}, does not show it."
        elif last is not alarmed[0]:
            text += f" At step {last.step} it is {_place(last, 'largest')}."
        suspects = [rank for rank in last.ranking if _is_suspect(rank)]
        text += "".join(f" Patch {rank.sensor} looks {rank.patch}." for rank in suspects)
    if steps[-1].alarm is None and steps[-1].summary != BASELINE_STEP:
        text += f" The latest step, {steps[-1].step}, has no verdict."
    return text + (f" There is no verdict for {_sensors(unjudged)}." if unjudged else "")


def _is_suspect(rank: SensorRank) -> bool:
    return rank.patch in ("broken", "debonded")


def _place(step: StepVerdict, most: str = "most") -> str:
    leader, *others = step.ranking
    text = f"{most + ' ' if others else ''}at sensor {leader.sensor}"
    if step.position_range_m and others:
        start_m, end_m = step.position_range_m
        text += f" (near {step.position_m:.2f} m, within {start_m:.2f} to {end_m:.2f} m)"
    return text


def _sensors(names: Sequence[str]) -> str:
    return f"sensor {names[0]}" if len(names) == 1 else f"sensors {', '.join(names[:-1])} and {names[-1]}"
