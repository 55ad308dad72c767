"""The whole test in a few sentences."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from .decide import Status, combine
from .evidence import Kind
from .headline import headline_of
from .results import Finding, Headline, KindVerdict, StepVerdict, Verdicts
from .shortfalls import Shortfall
from .weighing import MEASUREMENTS
from .wording import (
    NOT_PLACED,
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
    """The finding of these `verdicts` as it stood at the end of `step`, for a replay."""
    steps = list(verdicts.steps.values())
    count = list(verdicts.steps).index(step) + 1
    return verdicts.latest if count == len(steps) else finding_of(steps[:count])


def finding_of(steps: Sequence[StepVerdict], shortfalls: Sequence[Shortfall] = ()) -> Finding:
    said = [shortfall.sentence for shortfall in shortfalls]
    if not steps:
        return Finding(
            "no_verdict", Headline("Nothing measured yet"), sentences(["Nothing was measured.", *said])
        )
    last = steps[-1]
    gaps = [gap for step in steps for gap in step.gaps if gap.is_lasting or step is last]
    status = combine([last.test_status], bool(shortfalls))
    news, quiet, by_kind = [], [], dict[Kind, str]()
    told: dict[Kind, Told] = {
        kind: [(step, step.kinds[kind]) for step in steps if kind in step.kinds] for kind in MEASUREMENTS
    }
    # Whichever kind of sensor saw the change first tells of it first.
    first = next((step for step in steps if step.status == "changed"), last)
    leaders: list[Kind] = [kind for kind, verdict in first.kinds.items() if verdict.status == "changed"]
    kinds: list[Kind] = [*leaders, *(kind for kind in told if told[kind] and kind not in leaders)]
    for kind in kinds:
        story = _story(kind, told[kind], is_first=kind in leaders)
        (news if story else quiet).append(words := story or _quiet(kind, told[kind]))
        by_kind[kind] = sentences([words, *gap_sentences(gap for gap in gaps if gap.kind == kind)])
    opening = [*news, *quiet] if news else [_quiet_opening(status, steps)]
    text = sentences([*opening, *gap_sentences(gaps), *said, *_notes(steps)])
    return Finding(status, headline_of(status, last, gaps, shortfalls), text, by_kind)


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


def _story(kind: Kind, told: Told, is_first: bool) -> str | None:
    """None where this kind of sensor has nothing to report."""
    changed = [(step, verdict) for step, verdict in told if verdict.status == "changed"]
    if changed:
        return sentences(_story_of_change(kind, told, changed, is_first))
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


def _story_of_change(kind: Kind, told: Told, changed: Told, is_first: bool) -> list[str | None]:
    (first_step, first), (last_step, last) = changed[0], told[-1]
    subject = "A change was first found" if is_first else "The patches first showed a change"
    subject = subject if kind == "impedance" else "The vibration first changed"
    parts: list[str | None] = [f"{subject} at {_named(first_step)}{_place_clause(first)}."]
    lasting = list(takewhile(lambda pair: pair[1].status == "changed", reversed(told)))
    if not lasting:
        parts.append(f"It lasted until step {changed[-1][0].step}, and later measurements rule it out.")
        return [*parts, sign_sentence(last) if last.status == "unconfirmed" else None]
    is_later = last_step is not first_step
    if has_moved := is_later and where(last) not in (where(first), NOT_PLACED):
        parts.append(f"At {_named(last_step)} it is {where(last, 'largest')}.")
    parts += state_of_change(last, _named(last_step) if is_later and not has_moved else None)
    if lasting[-1][0] is not first_step:
        parts.append(f"It came and went, and has stayed since step {lasting[-1][0].step}.")
    return [*parts, _jumps(changed[:-1]), *comparisons(last.sensors)]


def _place_clause(verdict: KindVerdict) -> str:
    place = where(verdict, "largest")
    return "" if place == NOT_PLACED else f", {place}"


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
    return names and f"Earlier it jumped{how_often} at {names}."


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
        course = "grows from step to step" if grows else "rises and falls. From least to most, it is"
        parts.append(f"The change {course}: {order}.")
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
