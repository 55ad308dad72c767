"""The whole test in a headline and a few sentences."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from ...acquisition.geometry import position_text
from .decide import Status, combine
from .evidence import Kind
from .results import Finding, Gap, KindVerdict, StepVerdict, Verdicts
from .shortfalls import Shortfall
from .weighing import MEASUREMENTS
from .wording import (
    comparisons,
    counted,
    gap_sentences,
    listed,
    percent,
    reach,
    sentences,
    sign_sentence,
    state_of_change,
    where,
)

_MOST_NOTES = 4
_MOST_STATES = 6
_MOST_JUMPS = 3

Told = Sequence[tuple[StepVerdict, KindVerdict]]


def finding_at(verdicts: Verdicts, step: str) -> Finding:
    """The finding as it stood at the end of `step`, for a replay."""
    steps = list(verdicts.steps.values())
    count = list(verdicts.steps).index(step) + 1
    return verdicts.latest if count == len(steps) else finding_of(steps[:count])


def finding_of(steps: Sequence[StepVerdict], shortfalls: Sequence[Shortfall] = ()) -> Finding:
    said = [shortfall.sentence for shortfall in shortfalls]
    brief = next((shortfall.brief for shortfall in shortfalls if shortfall.brief), None)
    if not steps:
        return Finding("no_verdict", "Nothing measured yet", sentences(["Nothing was measured.", *said]))
    last = steps[-1]
    gaps = [gap for step in steps for gap in step.gaps if gap.is_lasting or step is last]
    status = combine([last.test_status], bool(shortfalls))
    news, quiet, by_kind = [], [], dict[Kind, str]()
    for kind in MEASUREMENTS:
        if told := [(step, step.kinds[kind]) for step in steps if kind in step.kinds]:
            story = _story(kind, told)
            (news if story else quiet).append(words := story or _quiet(kind, told))
            by_kind[kind] = sentences([words, *gap_sentences(gap for gap in gaps if gap.kind == kind)])
    opening = [*news, *quiet] if news else [_quiet_opening(status, steps)]
    text = sentences([*opening, *gap_sentences(gaps), *said, *_notes(steps)])
    return Finding(status, _headline(status, steps, gaps, brief), text, by_kind)


def _quiet_opening(status: Status, steps: Sequence[StepVerdict]) -> str:
    judged = counted(sum(step.alarm is not None for step in steps), "step")
    if status == "unchanged":
        dismissed = [step.step for step in steps if step.status == "unconfirmed"]
        passed = f" A sign of change at {listed('step', dismissed)} did not last." if dismissed else ""
        return f"No change was found in {judged} after the baseline.{passed}{_latest_reach(steps[-1])}"
    if status == "partial":
        opening = f"Only part of the test was judged. In {judged}, nothing changed in that part."
        return opening + _latest_reach(steps[-1])
    if status == "baseline":
        return "Only the baseline has been measured so far."
    return "Nothing could be judged."


def _latest_reach(step: StepVerdict) -> str:
    said = sentences(map(reach, step.kinds.values()))
    return said and f" At step {step.step}, {said[0].lower()}{said[1:]}"


def _quiet(kind: Kind, told: Told) -> str:
    subject = "the patches" if kind == "impedance" else "the vibration"
    judged = [step for step, verdict in told if verdict.alarm is not None]
    if not judged:
        return f"There is no verdict from {subject}."
    scope = (
        ""
        if all(verdict.status in ("unchanged", "baseline") for _, verdict in told)
        else " what was judged of"
    )
    return f"No change shows in{scope} {subject}, up to step {judged[-1].step}."


def _story(kind: Kind, told: Told) -> str | None:
    """None where this kind of sensor has nothing to report."""
    changed = [(step, verdict) for step, verdict in told if verdict.status == "changed"]
    if changed:
        return sentences(_story_of_change(kind, told, changed))
    uncalibrated = [
        (step, verdict)
        for step, verdict in told
        if verdict.status == "unconfirmed" and verdict.score is None and verdict.sensors[0].is_judged
    ]
    step, latest = told[-1]
    if latest.status != "unconfirmed":
        passed = listed("step", [step.step for step, _ in uncalibrated]) if uncalibrated else None
        return passed and f"Uncalibrated: there is a sign of change at {passed}, but not at step {step.step}."
    if uncalibrated:
        return _uncalibrated_story(kind, uncalibrated)
    sign = sign_sentence(latest)
    return f"At step {step.step}, {sign[0].lower()}{sign[1:]}"


def _story_of_change(kind: Kind, told: Told, changed: Told) -> list[str | None]:
    (first_step, first), (last_step, last) = changed[0], told[-1]
    subject = "A change was first found" if kind == "impedance" else "The vibration first changed"
    parts: list[str | None] = [f"{subject} at {_named(first_step)}, {where(first)}."]
    lasting = list(takewhile(lambda pair: pair[1].status == "changed", reversed(told)))
    if not lasting:
        parts.append(f"It lasted until step {changed[-1][0].step}, and later measurements rule it out.")
        return [*parts, sign_sentence(last) if last.status == "unconfirmed" else None]
    if last_step is not first_step:
        parts.append(f"At {_named(last_step)} it is {where(last)}.")
    parts += state_of_change(last)
    if lasting[-1][0] is not first_step:
        parts.append(f"It came and went, and has stayed since step {lasting[-1][0].step}.")
    return [*parts, _jumps(changed[:-1]), *comparisons(last.sensors)]


def _jumps(changed: Told) -> str | None:
    """The largest, in their order. The first change has been told already."""
    rises = {
        step.step: _size_percent(verdict) - _size_percent(before)
        for (_, before), (step, verdict) in pairwise(changed)
        if verdict.trend == "jumped"
    }
    largest = set(sorted(rises, key=lambda name: -rises[name])[:_MOST_JUMPS])
    names = listed("step", [name for name in rises if name in largest]) if rises else None
    how_often = f" {len(rises)} times, most" if len(rises) > _MOST_JUMPS else ""
    return names and f"Before that it jumped{how_often} at {names}."


def _size_percent(verdict: KindVerdict) -> float:
    size = verdict.sensors[0].change_percent
    return size.value if size else 0.0


def _uncalibrated_story(kind: Kind, told: Told) -> str:
    sizes = [
        (step, verdict, size.value) for step, verdict in told if (size := verdict.sensors[0].change_percent)
    ]
    subject = "the spectra differ" if kind == "impedance" else "the vibration differs"
    parts = [f"Uncalibrated: {subject} from the baseline, first at {_named(told[0][0])}."]
    if len(sizes) > 1:
        grows = all(before[2] < after[2] for before, after in pairwise(sizes))
        shown = sizes if len(sizes) <= _MOST_STATES else sorted(sizes, key=lambda row: row[2])[-_MOST_STATES:]
        order = ", ".join(
            f"{step.step} {percent(size)}" for step, _, size in sorted(shown, key=lambda r: r[2])
        )
        parts.append(f"The change {'grows from step to step' if grows else 'rises and falls'}: {order}.")
    if sizes:
        step, verdict, size = max(sizes, key=lambda row: row[2])
        evidence = verdict.sensors[0].evidence
        place = f", {where(verdict)}" if kind == "impedance" else ""
        cause = f": {evidence.cause}" if evidence and evidence.cause else ""
        parts.append(f"It is largest at step {step.step} ({percent(size)}){place}{cause}.")
    return sentences(parts)


def _named(step: StepVerdict) -> str:
    """With its load, unless its name gives that."""
    load = f"{step.load_kn:.4g}" if step.load_kn else ""
    is_in_name = step.step.lower().replace(" ", "") == f"{load}kn"
    return f"step {step.step} ({load} kN)" if load and not is_in_name else f"step {step.step}"


def _notes(steps: Sequence[StepVerdict]) -> list[str]:
    """Those on the baseline bear on every verdict, and the latest on the present one."""
    notes = list(dict.fromkeys(note for step in (steps[0], *reversed(steps)) for note in step.notes))
    extra = len(notes) - _MOST_NOTES
    return notes if extra < 2 else [*notes[:_MOST_NOTES], f"The steps have {extra} more notes."]


def _headline(status: Status, steps: Sequence[StepVerdict], gaps: Sequence[Gap], brief: str | None) -> str:
    last = steps[-1]
    if status == "changed":
        words = _headline_of_change(last)
    elif status == "unconfirmed":
        leader = next(kind for kind in last.kinds.values() if kind.status == "unconfirmed").sensors[0]
        words = "Possible change " + (
            f"at sensor {leader.sensor}" if leader.kind == "impedance" else "in vibration"
        )
    elif status == "partial":
        words = "Measuring" if last.is_under_way and not brief else "Partial verdict"
    else:
        words = {"unchanged": "No change", "baseline": "Baseline", "no_verdict": "No verdict"}[status]
    scope = brief or _scope(last, gaps, status)
    return f"{words} ({scope})" if scope else words


def _headline_of_change(step: StepVerdict) -> str:
    changed = [verdict for verdict in step.kinds.values() if verdict.status == "changed"]
    if not changed:
        return "Earlier change, gone now"
    leader, place, between = changed[0].sensors[0], step.place, step.between
    if leader.kind == "vibration":
        words = "Change in vibration" + (" between {} and {}".format(*between) if between else "")
    elif place:
        words = f"Change at {position_text(place.position_m)} m, near sensor {place.sensor}"
    else:
        words = f"Change near sensor {leader.sensor}"
    if step.trend is None or (step.is_under_way and step.trend == "stable"):
        return words
    # The trend is the step's gravest, and need not be that of the largest change.
    named = place.sensor if place else leader.sensor
    movers = [s for kind in step.kinds.values() for s in kind.sensors if s.trend == step.trend]
    if step.trend == "stable" or any(s.sensor in (named, leader.sensor) for s in movers):
        return f"{words}: {step.trend}"
    mover = f"at sensor {movers[0].sensor}" if movers[0].kind == "impedance" else "in vibration"
    return f"{words}: {step.trend} {mover}"


def _scope(step: StepVerdict, gaps: Sequence[Gap], status: Status) -> str | None:
    """How much of the latest step the headline rests on, where that is not all of it."""
    sensors = [sensor for kind in step.kinds.values() for sensor in kind.sensors]
    expected = {
        gap.sensor
        for gap in step.gaps
        if gap.step == step.step and gap.cause in ("pending", "omitted", "flaw")
    }
    judged = {sensor.sensor for sensor in sensors if sensor.is_judged}
    if expected - judged and status != "baseline":
        return f"{len(judged)} of {len(judged | expected)} judged"
    return "uncalibrated" if any(gap.cause == "uncalibrated" for gap in gaps) else None
