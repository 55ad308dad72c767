"""How each status looks. Shape and words carry it as well as colour."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from ..verdicts import STATUS_LABELS, Status

# Each renderer has its own colour for a tone. Only "good" is green.
Tone = Literal["muted", "good", "partial", "warning", "alarm"]


class Mark(IntEnum):
    """What is shown of a sensor at a step. Where steps share a pixel, the highest shows."""

    UNMEASURED = 0
    BASELINE = 1
    UNCHANGED = 2
    NO_VERDICT = 3
    PARTIAL = 4
    UNCONFIRMED = 5
    # Changed at an earlier step, and not judged at this one.
    CARRIED = 6
    CHANGED = 7

    @classmethod
    def of(cls, status: Status) -> "Mark":
        return cls[status.upper()]


@dataclass(frozen=True)
class Look:
    label: str
    glyph: str
    tone: Tone


LOOKS = {
    Mark.CHANGED: Look(STATUS_LABELS["changed"], "▲", "alarm"),
    Mark.CARRIED: Look(f"{STATUS_LABELS['changed']} earlier", "△", "alarm"),
    Mark.UNCONFIRMED: Look(STATUS_LABELS["unconfirmed"], "◆", "warning"),
    Mark.PARTIAL: Look(STATUS_LABELS["partial"], "◐", "partial"),
    Mark.UNCHANGED: Look(STATUS_LABELS["unchanged"], "✓", "good"),
    Mark.NO_VERDICT: Look(STATUS_LABELS["no_verdict"], "–", "muted"),
    Mark.BASELINE: Look(STATUS_LABELS["baseline"], "●", "muted"),
    Mark.UNMEASURED: Look("Not measured", "○", "muted"),
}
# The stroke of a tick, from -1 to 1, with y upwards.
TICK = ((-0.5, -0.05), (-0.15, -0.42), (0.52, 0.38))
