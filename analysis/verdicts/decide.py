"""From evidence to a status and a trend. No other code compares a score with its threshold."""

from collections.abc import Collection
from typing import Any, Literal

from .evidence import Evidence

Status = Literal["baseline", "unchanged", "partial", "unconfirmed", "changed", "no_verdict"]
Trend = Literal["stable", "growing", "jumped", "receding"]

# What lets one sensor speak for many.
URGENCY: dict[Status, int] = {
    "baseline": 0,
    "no_verdict": 1,
    "unchanged": 2,
    "partial": 3,
    "unconfirmed": 4,
    "changed": 5,
}
SIGNS: tuple[Status, ...] = ("unconfirmed", "changed")
_TRENDS_BY_URGENCY: tuple[Trend, ...] = ("jumped", "growing", "receding", "stable")


def exceeds(score: float | None) -> bool:
    return score is not None and score > 1


def confirms(evidence: Evidence[Any]) -> bool:
    return exceeds(evidence.confirmed_score) and evidence.is_calibrated and evidence.doubt is None


def decide(evidence: Evidence[Any], confirmed: Evidence[Any] | None = None) -> Status:
    """`confirmed` is the last evidence that confirmed a change in this series, unless it has gone."""
    if evidence.score is None:
        return "baseline" if evidence.is_baseline and evidence.flaw is None else "no_verdict"
    if confirms(evidence) or (confirmed and not _has_gone(confirmed, evidence)):
        return "changed"
    if exceeds(evidence.score) or exceeds(evidence.confirmed_score):
        return "unconfirmed"
    return "unchanged" if evidence.is_calibrated and not evidence.blind_spots else "partial"


def _has_gone(confirmed: Evidence[Any], now: Evidence[Any]) -> bool:
    """A warm day widens the interval, so it can hide a change but not rule it out."""
    if exceeds(now.score) or exceeds(now.confirmed_score) or now.blind_spots:
        return False
    then_percent, now_percent = confirmed.change_percent, now.change_percent
    return bool(then_percent and now_percent and now_percent.high < then_percent.value)


def decide_trend(evidence: Evidence[Any], status: Status) -> Trend | None:
    if evidence.score is None or not evidence.is_calibrated:
        return None
    if status not in SIGNS:
        return "stable"
    growth = evidence.growth_percent_per_step
    if exceeds(evidence.jump_score):
        return "jumped"
    if growth and growth.low > 0:
        return "growing"
    if growth and growth.high < 0:
        return "receding"
    # A likely rise by a quarter in one step is not stable, even if it is not sure.
    size = evidence.change_percent
    return None if growth and size and growth.value > size.value / 4 > 0 else "stable"


def combine(statuses: Collection[Status], has_gaps: bool = False) -> Status:
    """The status of a whole from those of its parts. `has_gaps` says that some part was never judged."""
    if "changed" in statuses:
        return "changed"
    if "unconfirmed" in statuses:
        return "unconfirmed"
    if "unchanged" in statuses or "partial" in statuses:
        is_whole = not has_gaps and "partial" not in statuses and "no_verdict" not in statuses
        return "unchanged" if is_whole else "partial"
    return "baseline" if "baseline" in statuses else "no_verdict"


def combine_trends(parts: Collection[tuple[Status, Trend | None]]) -> Trend | None:
    """A whole is not stable while one of its changes has no known trend."""
    trends = [trend for _, trend in parts]
    gravest: Trend | None = next((trend for trend in _TRENDS_BY_URGENCY if trend in trends), None)
    is_open = any(status in SIGNS and trend is None for status, trend in parts)
    return None if is_open and gravest not in ("jumped", "growing") else gravest


def alarm_of(status: Status) -> bool | None:
    """None where nothing was judged."""
    return None if status in ("baseline", "no_verdict") else status == "changed"


def alarm_of_score(score: float | None) -> bool | None:
    return None if score is None else exceeds(score)
