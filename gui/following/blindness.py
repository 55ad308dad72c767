"""What the window knows and a verdict cannot: that the specimen may have changed since it was given."""

from dataclasses import replace

from ...acquisition import Status
from ...analysis.timeline import Timeline
from ...analysis.verdicts import Finding, Headline
from ...analysis.verdicts.decide import combine
from .follower import Follower

# Each is a headline and a sentence.
_FAILED = "Not following the run", "The window cannot read the run, so it may have missed something."
_BEHIND = "Catching up", "The window has yet to take in the newest measurements."
_BY_STATE = {
    "starting": ("Starting", "The runner is starting, and has yet to measure."),
    "measuring": ("Measuring", "What is being measured has yet to be judged."),
    "paused": ("Paused", "Nothing is measured while the test is paused."),
}
_BY_PROMPT = {
    "fault": ("Fault: not measuring", "Nothing is measured until the fault is dealt with."),
    "resume": ("Not measured since the break", "The specimen may have been loaded since."),
    "leads": _BY_STATE["measuring"],
    "hammer": _BY_STATE["measuring"],
}
_UNJUDGED = Finding("no_verdict", Headline("No verdict yet"), "The measurements are yet to be judged.")


def present_finding(follower: Follower, timeline: Timeline) -> Finding:
    """The latest finding. While the window is blind it says so, in place of "No change"."""
    finding = timeline.verdicts.latest if timeline.verdicts else _UNJUDGED
    blindness = _blindness(follower, timeline, follower.status)
    status = combine([finding.status], has_gaps=blindness is not None)
    # A partial finding says best how far the judging has come, unless nothing is being measured.
    is_halted = status == "partial" and blindness not in (_BEHIND, _BY_STATE["measuring"])
    if blindness is None or (status == finding.status and not is_halted):
        return finding
    headline, reason = blindness
    if blindness == _BY_STATE["measuring"] and follower.status and follower.status.can_go_on:
        # The step has its verdict. It is not yet green, which would invite the next load.
        headline, reason = f"Quick look: {finding.headline}", "The full sweeps are under way."
    return replace(finding, status=status, glance=Headline(headline), text=f"{reason} So far: {finding.text}")


def _blindness(follower: Follower, timeline: Timeline, status: Status | None) -> tuple[str, str] | None:
    if follower.has_failed:
        return _FAILED
    if follower.is_stalled:
        return _BEHIND
    if status is None:
        # The runner has ended, and the verdicts may have yet to say so.
        return _BEHIND if timeline.activity != "finished" and timeline.plan_path else None
    if status.step is not None and status.step not in timeline.step_index:
        return _BEHIND
    return _BY_PROMPT.get(status.prompt.kind) if status.prompt else _BY_STATE.get(status.state)
