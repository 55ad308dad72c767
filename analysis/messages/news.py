"""What is worth a message in a run's verdicts and log. Nothing is judged here.

Each function gives all such news since the run began, with the same keys every time.
"""

import time
from collections.abc import Iterator
from dataclasses import replace

from ...acquisition import Omission, Run, events
from ..verdicts import STATUS_LABELS, Finding, Gap, StepVerdict, Verdicts, finding_at
from ..verdicts.history import SensorKey
from ..verdicts.wording import SENSOR_NOUNS, gap_sentences, listed, omission_reason, sentences
from .message import Message

# The runner is still trying again, or waits for the operator.
_RETRYING = {omission_reason(Omission("", "", "fault", is_partial)) for is_partial in (False, True)}
# As when the specimen failed in the middle of a step. That is not the sensor's doing.
_NEVER_TRIED = omission_reason(Omission("", "", "missing"))
_FIRST_CHANGE = "First change"


def _step_keys(run: Run) -> dict[str, str]:
    """By name. A step that was undone and taken again has the same name, and another key."""
    return {step.name: f"{step.name} {step.time_utc}" for step in run.steps}


def is_settled(step: StepVerdict) -> bool:
    return not step.is_under_way and not any(gap.reason in _RETRYING for gap in step.gaps)


def standing(run: Run, verdicts: Verdicts | None, is_final: bool = False) -> str:
    """The test's status and finding, and how far they reach. Unless final, a step under way is left out."""
    if not (verdicts and verdicts.steps):
        return "There is no verdict." if run.sweeps or run.recordings else "Nothing has been measured yet."
    *earlier, step = verdicts.steps.values()
    if earlier and not (is_final or is_settled(step) or step.alarm):
        step = earlier[-1]
    is_behind = (
        step.step not in [newest.name for newest in run.steps[-1:]]
        or any(sweep.sequence not in verdicts.sweeps for sweep in run.sweeps[-1:])
        or any(record.sequence not in verdicts.recordings for record in run.recordings[-1:])
    )
    said = _status(step, finding_at(verdicts, step.step))
    return f"{said} That is the newest verdict, and the test has gone further." if is_behind else said


def _status(step: StepVerdict, finding: Finding) -> str:
    return f"Status at step {step.step}: {STATUS_LABELS[finding.status]}. {finding.text}"


def changes(run: Run, verdicts: Verdicts) -> Iterator[Message]:
    """The first confirmed change, and each jump after it. Patches are weighed together, so all must be in."""
    keys = _step_keys(run)
    changed = [
        step for step in verdicts.steps.values() if step.alarm and step.step in keys and is_settled(step)
    ]
    for step in changed[:1]:
        text = _status(step, finding_at(verdicts, step.step))
        yield Message(f"change {keys[step.step]}", _FIRST_CHANGE, text, is_urgent=True)
    for step in changed[1:]:
        if step.trend == "jumped":
            text = f"Step {step.step}: {STATUS_LABELS[step.status]}. {step.summary}"
            yield Message(f"jump {keys[step.step]}", "Jump", text)


class ChangeNews:
    """`changes`, and word of it when full sweeps, a retake or an undo overturn a first change."""

    def __init__(self) -> None:
        # The key of the first change that has been told and still stands.
        self._standing: str | None = None
        # By key, when it was last withdrawn. It is news again if it comes back.
        self._withdrawn_ns: dict[str, int] = {}

    def messages(self, run: Run, verdicts: Verdicts) -> Iterator[Message]:
        if self._standing and not any(step.alarm for step in verdicts.steps.values()):
            self._withdrawn_ns[self._standing] = now_ns = time.time_ns()
            self._standing = None
            text = "The change that you were told of is no longer confirmed."
            yield Message(f"withdrawn {now_ns}", "Change withdrawn", f"{text}\n\n{standing(run, verdicts)}")
        for message in changes(run, verdicts):
            if message.heading == _FIRST_CHANGE:
                self._standing = message.key
            withdrawn_ns = self._withdrawn_ns.get(message.key)
            yield replace(message, key=f"{message.key} {withdrawn_ns}") if withdrawn_ns else message


def lost_sensors(run: Run, verdicts: Verdicts) -> Iterator[Message]:
    """A sensor is news at the first step without it, and again only after it has been back."""
    keys, lost, accelerometers = _step_keys(run), set[SensorKey](), set[SensorKey]()
    for step in verdicts.steps.values():
        if step.step not in keys or not is_settled(step):
            continue
        sensors = {(s.kind, s.sensor): s for kind in step.kinds.values() for s in kind.sensors}
        heard = {key for key, s in sensors.items() if s.is_judged or s.status == "baseline"}
        faulty = {key for key in heard if (found := sensors[key].evidence) and found.sensor_fault}
        silenced = {gap: _silenced(gap, step, accelerometers) - heard for gap in step.gaps}
        silent = set[SensorKey]().union(*silenced.values())
        if newly := sorted((silent | faulty) - lost):
            named = [
                listed(SENSOR_NOUNS[kind], names)
                for kind in ("impedance", "vibration")
                if (names := [name for of_kind, name in newly if of_kind == kind])
            ]
            gaps = [gap for gap in step.gaps if silenced[gap] - lost]
            why = [step.summary] if faulty - lost else gap_sentences(gaps, step.step)
            text = sentences([f"Lost at step {step.step}: {' and '.join(named)}.", *why])
            yield Message(f"lost {keys[step.step]}", "Sensor lost", text)
        lost = (lost - heard) | silent | faulty
        accelerometers.update(("vibration", name) for kind, name in heard if kind == "vibration")


def _silenced(gap: Gap, step: StepVerdict, accelerometers: set[SensorKey]) -> set[SensorKey]:
    """The sensors that a gap may have left without a verdict."""
    is_own = gap.step == step.step and gap.cause in ("omitted", "flaw", "blind_spot")
    if not is_own or gap.kind is None or gap.reason == _NEVER_TRIED:
        return set()
    # A recording's gaps do not say which channel they belong to.
    return {(gap.kind, gap.sensor)} if gap.sensor else accelerometers


def faults(run: Run) -> Iterator[Message]:
    """Those that cost data. One that goes on from step to step is told at the first."""
    # What was failing in this step and in the one before, and the text of each sensor's newest fault.
    failing, was_failing, newest = set[object](), set[object](), dict[str, str]()
    has_told_skip = False
    for entry in run.log:
        key = f"fault {entry.sequence} {entry.time_utc}"
        match entry.event:
            case events.StepBegan():
                failing, was_failing, newest, has_told_skip = set[object](), failing, {}, False
            case events.Faulted(sensor=str(sensor)):
                newest[sensor] = entry.text
            case events.Skipped(sensor=sensor) if sensor in newest:
                # A dead analyzer fails every patch in turn.
                if not (sensor in failing or sensor in was_failing or has_told_skip):
                    has_told_skip = True
                    yield Message(key, "Fault", f"{newest[sensor]}\n{entry.text}")
                failing.add(sensor)
            case events.ReadingFaulted(names):
                readings = {("reading", name) for name in names}
                if readings - failing - was_failing:
                    yield Message(key, "Sensor lost", entry.text)
                failing |= readings
            case events.DiskFailed() | events.RecordLost():
                yield Message(key, "Fault", entry.text)
