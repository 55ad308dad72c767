"""The whole test in the few words that are read from the loading frame."""

from collections.abc import Sequence

from ...acquisition.geometry import position_text
from .decide import Status, Trend
from .results import Gap, Headline, KindVerdict, StepVerdict
from .shortfalls import Shortfall
from .wording import percent

_LEADS: dict[Trend | None, str] = {
    "jumped": "Change jumped",
    "growing": "Change growing",
    "stable": "Change stable",
    "receding": "Change receding",
    None: "Change",
}
_MOVES = {"jumped": "the jump is", "growing": "the growth is", "receding": "it recedes"}


def headline_of(
    status: Status, step: StepVerdict, gaps: Sequence[Gap], shortfalls: Sequence[Shortfall]
) -> Headline:
    """`status` is the test's, and `step` its latest."""
    brief = next((s.brief for s in shortfalls if s.brief and not s.is_failure), None)
    changed = next((kind for kind in step.kinds.values() if kind.status == "changed"), None)
    suspected = next((kind for kind in step.kinds.values() if kind.status == "unconfirmed"), None)
    # Sensors that are yet to be judged may still show growth.
    trend = None if not changed or (step.is_under_way and step.trend == "stable") else step.trend
    size = changed.sensors[0].change_percent if changed else None
    gist = ""
    if changed:
        words, gist = _LEADS[trend], _gist_of_change(step, changed, trend)
    elif suspected:
        leader = suspected.sensors[0]
        words = "Possible change again" if status == "changed" else "Possible change"
        gist = f"seen at sensor {leader.sensor}" if leader.kind == "impedance" else "seen in the vibration"
    elif status == "changed":
        words = "Earlier change is gone"
    elif status == "partial":
        words = "Measuring" if step.is_under_way and not brief else "Partial verdict"
    else:
        words = {"unchanged": "No change", "baseline": "Baseline", "no_verdict": "No verdict"}[status]
    load = "" if step.load_kn is None or status == "baseline" else f" at {step.load_kn:.4g} kN"
    scope = brief or _scope(step, gaps, status)
    lead = f"{words}{load}" + (f" ({scope})" if scope else "")
    if failure := next((s.brief for s in shortfalls if s.is_failure), None):
        return Headline(failure, f"last verdict: {lead[0].lower()}{lead[1:]}", has_failed=True)
    return Headline(lead, gist, trend, size and size.value)


def _gist_of_change(step: StepVerdict, changed: KindVerdict, trend: Trend | None) -> str:
    leader, place, between = changed.sensors[0], step.place, step.between
    if leader.kind == "vibration":
        words = "in the vibration" + (", between {} and {}".format(*between) if between else "")
    elif place:
        words = f"centred at {position_text(place.position_m)} m, near sensor {place.sensor}"
    else:
        words = f"near sensor {leader.sensor}"
    if leader.change_percent:
        words = f"{percent(leader.change_percent.value)}, {words}"
    # The trend is the step's gravest, and need not be that of the largest change.
    movers = [s for kind in step.kinds.values() for s in kind.sensors if s.trend == trend]
    named = (leader.sensor, place.sensor if place else None)
    if trend not in _MOVES or any(mover.sensor in named for mover in movers):
        return words
    mover = f"at sensor {movers[0].sensor}" if movers[0].kind == "impedance" else "in the vibration"
    return f"{words}; {_MOVES[trend]} {mover}"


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
