"""Which step is the baseline of a measurement. A new baseline, or another load, starts another series."""

from collections.abc import Iterable

from ..loads import LoadStates
from ..records import Step


class SeriesIndex:
    """A series is of one `patch` or, where that is None, of the recordings of `sensors`."""

    def __init__(self, steps: Iterable[Step] = ()) -> None:
        self.step_order: dict[str, int] = {}
        self._renewed_at: dict[str, list[int]] = {}
        self._loads = LoadStates()
        self._load_states: dict[str, int] = {}
        self._baselines: dict[tuple[str | None, int, int], str] = {}
        for step in steps:
            self.add_step(step)

    def add_step(self, step: Step) -> None:
        order = self.step_order[step.name] = len(self.step_order)
        self._load_states[step.name] = self._loads.next(
            step.held, step.planned_load_kn, step.reached_load_kn, step.planned_displacement_mm
        )
        for name in step.new_baseline:
            self._renewed_at.setdefault(name, []).append(order)

    def is_baseline(self, step: str, patch: str | None, sensors: tuple[str, ...]) -> bool:
        return self.baseline_of(step, patch, sensors) == step

    def baseline_of(self, step: str, patch: str | None, sensors: tuple[str, ...]) -> str:
        return self._baselines.get(self._key(step, patch, sensors), step)

    def place(self, step: str, patch: str | None, sensors: tuple[str, ...]) -> str | None:
        """The first step of the series, or None if `step` comes before the one taken for that so far."""
        key = self._key(step, patch, sensors)
        first = self._baselines.setdefault(key, step)
        if self.step_order[step] < self.step_order[first]:
            self._baselines[key] = step
            return None
        return first

    def _key(self, step: str, patch: str | None, sensors: tuple[str, ...]) -> tuple[str | None, int, int]:
        order = self.step_order[step]
        renewals = [at for name in sensors for at in self._renewed_at.get(name, ()) if at <= order]
        return patch, max(renewals, default=-1), self._load_states[step]
