"""Measurements' and steps' verdicts in plain words, written once for every output."""

from collections.abc import Iterable, Sequence
from typing import Any

from ...acquisition import Omission, ordinal
from ...acquisition.geometry import position_text
from .decide import SIGNS, Status, Trend, confirms
from .evidence import Estimate, Evidence, Kind
from .results import Gap, KindVerdict, SensorVerdict, StepVerdict

STATUS_LABELS: dict[Status, str] = {
    "baseline": "Baseline",
    "unchanged": "Unchanged",
    "partial": "Partial",
    "unconfirmed": "Unconfirmed",
    "changed": "Changed",
    "no_verdict": "No verdict",
}
SENSOR_NOUNS: dict[Kind | None, str] = {"impedance": "sensor", "vibration": "accelerometer"}
MEASUREMENT_NOUNS: dict[Kind | None, str] = {"impedance": "sweep", "vibration": "recording"}
_OMISSIONS = {
    "fault": "a fault is waiting",
    "skipped": "skipped",
    "set_aside": "set aside as doubtful",
    "retired": "retired",
    "missing": "not measured",
}
NOT_PLACED = "not placed"
_MOST_NAMES = 12
_MOST_GAP_SENTENCES = 6


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(noun: str, names: Sequence[str]) -> str:
    """Such as "sensor 4" or "sensors 1, 2 and 5"."""
    if len(names) == 1:
        return f"{noun} {names[0]}"
    if len(names) > _MOST_NAMES:
        names = [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1} more"]
    return f"{noun}s {', '.join(names[:-1])} and {names[-1]}"


def sentences(parts: Iterable[str | None]) -> str:
    return " ".join(part[0].upper() + part[1:] for part in parts if part)


def percent(value: float, digits: int = 2) -> str:
    return f"{float(f'{value:.{digits}g}'):g} %" if abs(value) >= 1e-3 else "0 %"


def interval(size: Estimate) -> str:
    values = (size.value, size.low, size.high)
    # A third digit, where two would not tell the value from its bounds.
    digits = 2 if len({percent(value) for value in values}) == len(values) else 3
    value, low, high = (percent(value, digits) for value in values)
    return f"{value} ({low.removesuffix(' %')} to {high})"


def omission_reason(omission: Omission) -> str:
    reason = _OMISSIONS.get(omission.cause, "")
    return f"some repeats: {reason}" if omission.is_partial else reason


def baseline_notes(evidence: Evidence[Any], repeat: int) -> list[str]:
    noun = MEASUREMENT_NOUNS[evidence.kind]
    owner = f" of sensor {evidence.sensors[0]}" if evidence.kind == "impedance" else ""
    if evidence.flaw:
        which = f"The {ordinal(repeat)} baseline {noun}{owner} at step {evidence.step}"
        return [f"{which} is left out: {evidence.flaw}."]
    return [f"In the baseline{owner}, {reason}." for reason in evidence.blind_spots]


def measurement_summary(
    evidence: Evidence[Any], status: Status, trend: Trend | None, is_rebased: bool, carried_from: str | None
) -> str:
    """`is_rebased` says that its baseline is not the test's first step."""
    noun = MEASUREMENT_NOUNS[evidence.kind]
    since = f"since step {evidence.baseline_step}" if is_rebased else "since the baseline"
    if evidence.flaw:
        opening = f"{'Left out of the baseline' if evidence.is_baseline else 'No verdict'}: {evidence.flaw}."
    elif evidence.is_baseline:
        opening = f"This {noun} is part of the baseline, which later {noun}s are judged against."
    elif not evidence.is_calibrated:
        opening = _uncalibrated(evidence, status, since)
    else:
        opening = _judged(evidence, status, since)
    return sentences(
        [
            opening,
            growth_sentence(evidence, trend) if status == "changed" else None,
            _fault_sentence(evidence) if status in SIGNS else None,
            *(f"not judged: {reason}." for reason in evidence.blind_spots),
            carried_from and f"The change found at step {carried_from}, against an earlier baseline, stays.",
            *evidence.notes,
        ]
    )


def _size_and_cause(evidence: Evidence[Any]) -> str:
    size = f", by {interval(evidence.change_percent)}" if evidence.change_percent else ""
    return size + (f": {evidence.cause}." if evidence.cause else ".")


def _judged(evidence: Evidence[Any], status: Status, since: str) -> str:
    if status == "changed" and not confirms(evidence):
        return f"The change confirmed {since} stays: this measurement does not rule it out."
    if status == "changed":
        return f"Changed {since}{_size_and_cause(evidence)}"
    if status == "unconfirmed":
        doubt = evidence.doubt or "weather or chance could still explain it"
        return f"A sign of change {since}{_size_and_cause(evidence)} It is unconfirmed: {doubt}."
    smallest = evidence.smallest_change_percent
    visible = f" A change of {percent(smallest)} would have shown." if smallest else ""
    return f"No change {since} beyond weather and scatter (score {evidence.score:.2f}).{visible}"


def _uncalibrated(evidence: Evidence[Any], status: Status, since: str) -> str:
    found = f"a sign of change {since}{_size_and_cause(evidence)}"
    quiet = f"no change {since} beyond typical weather and scatter."
    needed = f"A verdict needs at least 3 good baseline {MEASUREMENT_NOUNS[evidence.kind]}s."
    return f"Uncalibrated: {found if status in SIGNS else quiet} {needed}"


def growth_sentence(evidence: Evidence[Any], trend: Trend | None) -> str | None:
    growth = evidence.growth_percent_per_step
    if trend == "jumped":
        return f"It has jumped since step {evidence.previous_step}."
    if growth is None:
        return None
    if trend == "growing":
        return f"It is growing by {interval(growth)} a step."
    if trend == "receding":
        return f"It is receding by {interval(Estimate(-growth.value, -growth.high, -growth.low))} a step."
    if trend is None and growth.value > 0:
        return f"It may be growing, by up to {percent(growth.high)} a step."
    return f"Any growth is below {percent(max(growth.high, 1e-3))} a step."


def _fault_sentence(evidence: Evidence[Any] | None) -> str | None:
    if not (evidence and evidence.sensor_fault):
        return None
    name = listed(SENSOR_NOUNS[evidence.kind], evidence.sensors)
    return f"{name} looks {evidence.sensor_fault}: inspect it, and the structure beneath it."


def where(verdict: KindVerdict, most: str = "most") -> str:
    """Such as "most at sensor 4 (centred at 0.52 m, within 0.32 to 0.64 m)"."""
    leader = verdict.sensors[0]
    if leader.kind == "vibration":
        return "between {} and {}".format(*verdict.between) if verdict.between else NOT_PLACED
    if len(verdict.sensors) == 1:
        return f"at sensor {leader.sensor}"
    place = verdict.place
    span = place and f" (centred at {position_text(place.position_m)} m, within {place.extent_words})"
    return f"{most} at sensor {leader.sensor}{span or ''}"


def state_of_change(verdict: KindVerdict, when: str | None = None) -> list[str | None]:
    """How large a confirmed change is, and what it is doing. `when` is such as "step 20kN"."""
    leader = verdict.sensors[0]
    moving = next((s for s in verdict.sensors if s.trend == verdict.trend and s.status in SIGNS), leader)
    growth = moving.evidence and moving.is_judged and growth_sentence(moving.evidence, moving.trend)
    if growth and moving is not leader and leader.kind == "impedance":
        growth = f"At sensor {moving.sensor}, {growth[0].lower()}{growth[1:]}"
    cause = leader.evidence.cause if leader.evidence and leader.kind == "vibration" else None
    subject = f"At {when} its size" if when else "Its size"
    size = leader.change_percent and f"{subject} is {interval(leader.change_percent)}"
    return [
        size and f"{size}{f': {cause}' if cause else ''}.",
        growth or None,
        "The accelerometers cannot say where it lies." if where(verdict) == NOT_PLACED else None,
        *dict.fromkeys(_fault_sentence(s.evidence) for s in verdict.sensors if s.status in SIGNS),
    ]


def comparisons(sensors: Sequence[SensorVerdict]) -> list[str]:
    """Says what is compared with what, wherever a change is carried forward or the baselines differ."""
    groups: dict[str, list[str]] = {}
    baselines = {s.evidence.baseline_step for s in sensors if s.is_judged and s.evidence}
    for sensor in sensors:
        parts = []
        if sensor.is_judged and sensor.evidence and (len(baselines) > 1 or sensor.carried_from):
            parts.append(f"compared with step {sensor.evidence.baseline_step}")
        if sensor.carried_from:
            parts.append(f"the change found at step {sensor.carried_from} is carried forward")
        if parts:
            groups.setdefault("; ".join(parts), []).append(sensor.sensor)
    noun = SENSOR_NOUNS[sensors[0].kind] if sensors else ""
    return [f"{listed(noun, names)}: {text}." for text, names in groups.items()]


def reach(verdict: KindVerdict) -> str | None:
    """What a quiet verdict is worth, by its least sensitive sensor."""
    judged = (sensor.evidence for sensor in verdict.sensors if sensor.is_judged and sensor.evidence)
    size = max((found.smallest_change_percent or 0 for found in judged if found.is_calibrated), default=0)
    if not size:
        return None
    subject = "at a patch" if verdict.sensors[0].kind == "impedance" else "in the vibration"
    return f"A change below {percent(size)} {subject} could have gone unseen."


def sign_sentence(verdict: KindVerdict) -> str:
    signs = [sensor for sensor in verdict.sensors if sensor.status == "unconfirmed"]
    evidence, kind = signs[0].evidence, signs[0].kind
    at = f"at {listed('sensor', [s.sensor for s in signs])}" if kind == "impedance" else "in the vibration"
    cause = f": {evidence.cause}" if evidence and evidence.cause and kind == "vibration" else ""
    if evidence and not evidence.is_calibrated:
        return f"There is an uncalibrated sign of change {at}{cause}."
    doubt = (evidence and evidence.doubt) or "weather or chance could still explain it"
    return f"There is a sign of change {at}{cause}. It is unconfirmed: {doubt}."


def _kind_sentences(kind: Kind, verdict: KindVerdict) -> list[str | None]:
    sensors, is_patches = verdict.sensors, kind == "impedance"
    if verdict.status == "changed":
        changed = [sensor for sensor in sensors if sensor.status == "changed"]
        subject = "The structure" if is_patches else "The vibration"
        subject += " or a sensor" * all(s.evidence and s.evidence.sensor_fault is not None for s in changed)
        share = f" at {len(changed)} of {len(sensors)} sensors" if is_patches and len(sensors) > 1 else ""
        place = "" if where(verdict) == NOT_PLACED else f", {where(verdict)}"
        opening = [f"{subject} has changed{share}{place}.", *state_of_change(verdict)]
    elif verdict.status == "unconfirmed":
        opening = [sign_sentence(verdict)]
    elif verdict.alarm is not None:
        judged = counted(sum(sensor.is_judged for sensor in sensors), "sensor")
        opening = [f"No change at {judged}." if is_patches else "No change in the vibration.", reach(verdict)]
    elif verdict.status == "baseline":
        opening = [f"Its {MEASUREMENT_NOUNS[kind]}s are a baseline for later steps."]
    else:
        opening = []
    return [*opening, *comparisons(sensors)]


def kind_summary(kind: Kind, verdict: KindVerdict, step: str, gaps: Sequence[Gap]) -> str:
    return sentences([*_kind_sentences(kind, verdict), *gap_sentences(gaps, step)]) or "No verdict."


def step_summary(step: StepVerdict) -> str:
    parts = [text for kind, verdict in step.kinds.items() for text in _kind_sentences(kind, verdict)]
    if step.confirm:
        parts.append(
            f"Another sweep of {listed('sensor', step.confirm)} would confirm or dismiss the sign there."
        )
    return sentences([*parts, *gap_sentences(step.gaps, step.step), *step.notes]) or "Nothing was measured."


def gap_sentences(gaps: Iterable[Gap], within_step: str | None = None) -> list[str]:
    """One for each reason, naming the sensors and, unless all are `within_step`, the steps."""
    steps_of: dict[Gap, dict[str, None]] = {}
    for gap in gaps:
        steps_of.setdefault(Gap(gap.cause, gap.kind, gap.sensor, "", gap.reason), {})[gap.step] = None
    groups: dict[tuple[Gap, tuple[str, ...]], list[str]] = {}
    for gap, steps in steps_of.items():
        names = groups.setdefault((Gap(gap.cause, gap.kind, None, "", gap.reason), tuple(steps)), [])
        names += [gap.sensor] if gap.sensor else []
    said = [_gap_sentence(gap, names, steps, within_step) for (gap, steps), names in groups.items()]
    said = list(dict.fromkeys(said))
    if len(said) <= _MOST_GAP_SENTENCES:
        return said
    rest = list(groups.items())[_MOST_GAP_SENTENCES - 1 :]
    others = list(dict.fromkeys(name for _, names in rest for name in names))
    more = f"There are {len(rest)} more gaps" + (f", at {listed('sensor', others)}" if others else "")
    return [*said[: _MOST_GAP_SENTENCES - 1], f"{more}."]


def _gap_sentence(gap: Gap, names: Sequence[str], steps: Sequence[str], within_step: str | None) -> str:
    who = listed(SENSOR_NOUNS.get(gap.kind, "sensor"), names) if names else "the vibration"
    span = listed("step", steps) if len(steps) < 4 else f"{len(steps)} steps from {steps[0]} to {steps[-1]}"
    when = "" if tuple(steps) == (within_step,) else f" at {span}"
    match gap.cause:
        case "pending":
            return f"Yet to be judged{when}: {who}."
        case "held_load":
            return (
                f"What the loading did at {span} was not judged: a held load is compared only with itself. "
                "Measure an unloaded step."
            )
        case "late_baseline":
            return f"What happened before {span} was not judged at {who}, whose baseline that step is."
        case "uncalibrated":
            return (
                f"Uncalibrated: there are fewer than 3 good baseline {MEASUREMENT_NOUNS[gap.kind]}s of {who}."
            )
        case "blind_spot":
            return f"Not fully judged{when}: {f'{who} ({gap.reason})' if names else gap.reason}."
    return f"Not judged{when}: {who} ({gap.reason})."
