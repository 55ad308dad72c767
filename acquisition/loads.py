"""Which steps were measured under the same load, and so can be compared."""

import math

# A testing machine of class 1 shows its force to 1 %, so two readings of one load may differ by twice that.
_SAME_LOAD_TOLERANCE = 0.02


class LoadStates:
    """Numbers the loads that steps are measured under, given in their order. Unloaded is 0.

    A held displacement has a negative number.
    """

    def __init__(self) -> None:
        # The planned and the reached load of the first step of each held state.
        self._held_kn: list[tuple[float | None, float | None]] = []
        self._held_mm: dict[float, int] = {}
        self._latest = 0

    def next(
        self,
        held: bool,
        planned_kn: float | None,
        reached_kn: float | None = None,
        planned_mm: float | None = None,
    ) -> int:
        if not held:
            self._latest = 0
        elif planned_mm is not None:
            self._latest = self._held_mm.setdefault(planned_mm, -1 - len(self._held_mm))
        # A held step that names no load, as a new baseline does, keeps the load that is on.
        elif not (self._latest and planned_kn is None and reached_kn is None):
            self._latest = self._state_of(planned_kn, reached_kn)
        return self._latest

    def _state_of(self, planned_kn: float | None, reached_kn: float | None) -> int:
        for state, loads_kn in enumerate(self._held_kn, 1):
            if _is_same_load(loads_kn, (planned_kn, reached_kn)):
                return state
        self._held_kn.append((planned_kn, reached_kn))
        return len(self._held_kn)


def _is_same_load(*loads_kn: tuple[float | None, float | None]) -> bool:
    first, second = (planned for planned, _ in loads_kn)
    if first is not None and second is not None:
        return first == second
    first, second = (planned if reached is None else reached for planned, reached in loads_kn)
    if first is None or second is None:
        return first is second
    return math.isclose(first, second, rel_tol=_SAME_LOAD_TOLERANCE)
