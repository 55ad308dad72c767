"""What a sensor's unalarmed sweeps have shown of temperature since its baseline."""

from dataclasses import dataclass
from math import sqrt

from .response import UNEVENNESS_MARGIN
from .witnesses import LAG_SHIFT, Range, clamp

# A day teaches something once it has moved the capacitance this much (about 2 K).
_TELLING_CAPACITANCE = 0.007
_TELLING_SHIFT = 5e-4
# Only early sweeps teach, so that slow damage cannot.
_MOST_LESSONS = 32
_MOST_UNEVENNESS = 0.35


@dataclass(frozen=True)
class _Lesson:
    step: str
    capacitance: float
    shift: float


class Experience:
    """Two numbers only are learnt. The reference spectrum never follows the specimen."""

    def __init__(self, unevenness: float) -> None:
        self._least_unevenness = unevenness
        self._lessons: list[_Lesson] = []
        self._uneven_sq = self._unseen_sq = 0.0
        self._uneven_count = 0
        # The range of shift per change of capacitance, for other patches to go by.
        self.ratios: Range | None = None

    def learn_ratio(self, step: str, capacitance: float, shift: float) -> None:
        if abs(capacitance) > _TELLING_CAPACITANCE and len(self._lessons) < _MOST_LESSONS:
            self._lessons.append(_Lesson(step, capacitance, shift))
            self.ratios = _ratios(self._lessons)

    def learn_unevenness(self, uneven_sq: float, unseen: float) -> None:
        if unseen > _TELLING_SHIFT and self._uneven_count < _MOST_LESSONS:
            self._uneven_sq += uneven_sq
            self._unseen_sq += unseen**2
            self._uneven_count += 1

    def own_ratios(self, step: str, fewest: int) -> Range | None:
        """Repeats of one step must not vouch for one another."""
        lessons = [lesson for lesson in self._lessons if lesson.step != step]
        if len(lessons) < fewest:
            return None
        return self.ratios if len(lessons) == len(self._lessons) else _ratios(lessons)

    @property
    def unevenness(self) -> float:
        """How much of a thermal shift may be uneven. A mixed structure raises it, within a limit."""
        seen = sqrt(max(self._uneven_sq, 0) / self._unseen_sq) if self._uneven_count else 0.0
        return max(min(UNEVENNESS_MARGIN * seen, _MOST_UNEVENNESS), self._least_unevenness)


def _ratios(lessons: list[_Lesson]) -> Range:
    ratio = sum(x.shift * x.capacitance for x in lessons) / sum(x.capacitance**2 for x in lessons)
    misfit = max(abs(x.shift - ratio * x.capacitance) for x in lessons)
    # Slow damage shows as misfit too, so misfit may widen the range only a little.
    doubt = clamp(misfit, (LAG_SHIFT, 1.5 * LAG_SHIFT)) / max(abs(x.capacitance) for x in lessons)
    return min(1.2 * ratio, ratio) - doubt, min(0.7 * ratio + doubt, max(ratio, 0.0))
