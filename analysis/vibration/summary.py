"""The recordings' verdicts, step by step and in plain words."""

from collections.abc import Sequence
from statistics import median

from .results import ModeTrack, RecordingResult, StepResult


def summarize_steps(
    results: Sequence[RecordingResult], tracks: Sequence[ModeTrack], steps: Sequence[str]
) -> tuple[StepResult, ...]:
    by_step: dict[str, list[RecordingResult]] = {step: [] for step in steps}
    for result in results:
        by_step[result.step].append(result)
    shifts: dict[str, list[tuple[ModeTrack, float]]] = {step: [] for step in steps}
    for track in tracks:
        for step, percent in zip(track.steps, track.change_percent, strict=True):
            shifts[step].append((track, percent))
    return tuple(_summarize_step(step, found, shifts[step]) for step, found in by_step.items() if found)


def summarize_study(steps: Sequence[StepResult]) -> str:
    judged = [step for step in steps if step.alarm is not None]
    if not judged:
        return f"No step has a vibration verdict yet. At {steps[-1].step}: {steps[-1].summary}"
    alarms, last = [step for step in judged if step.alarm], judged[-1]
    if not alarms:
        return f"The vibration has not changed from the baseline, up to {last.step}."
    latest = "" if last is alarms[0] else f" At {last.step}:"
    return f"The vibration first changed at {alarms[0].step}.{latest} {last.summary}"


def _summarize_step(
    step: str, results: list[RecordingResult], shifts: list[tuple[ModeTrack, float]]
) -> StepResult:
    scores: dict[str, list[float]] = {}
    for result in results:
        if result.score is not None:
            scores.setdefault(result.series, []).append(result.score)
    drifts_db = [result.drift_db for result in results if result.drift_db is not None]
    drift_db = median(drifts_db) if drifts_db else None
    if not scores:
        usable = [result for result in results if result.is_baseline and result.drift_db is not None]
        words = f"Baseline recordings: {len(usable)}." if usable else f"No verdict. {results[-1].reason}"
        return StepResult(step, None, None, drift_db, words)

    # Repeats outvote a single odd recording, but a change at any one set of accelerometers counts.
    score = max(map(median, scores.values()))
    alarm_count = sum(bool(result.alarm) for result in results)
    if score > 1:
        words = []
        if shifts:
            lowest, most = shifts[0], max(shifts, key=lambda shift: abs(shift[1]))
            moves = [f"{percent:+.1f} % from {track.baseline_hz:.4g} Hz" for track, percent in (lowest, most)]
            words.append(f"Natural frequencies moved by {' and '.join(dict.fromkeys(moves))}.")
        channels = [channel for result in results for channel in result.channels]
        if changed := dict.fromkeys(channel.name for channel in channels if (channel.score or 0) > 1):
            words.append(f"The spectrum has another shape at {', '.join(changed)}.")
    elif alarm_count:
        words = [
            f"No change overall, though {alarm_count} of {len(results)} recordings differ from the baseline."
        ]
    else:
        words = ["No change."]
    words += dict.fromkeys(
        channel.reason for result in results for channel in result.channels if channel.reason
    )
    return StepResult(step, score, score > 1, drift_db, " ".join(words))
