"""The state of the simulated specimen after each step of a run."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..acquisition import Step
from ..acquisition.plans import Stage
from ..sim import FrpBeam
from ..sim.specimen import STEP_INTERVAL_H, Bending


@dataclass(frozen=True)
class SpecimenState:
    elapsed_h: float = 0
    peak_kn: float = 0
    held_kn: float = 0
    held_h: float = 0
    # The step's name in the plan, and the ambient by the clock. None in a step that is not timed.
    timed_step: str | None = None
    daily_ambient_c: float | None = None
    # The load that the step went to, and the hours until the clock's next turn.
    load_kn: float = 0
    every_h: float = 0


class LoadHistory:
    """What the steps so far have done to the beam. It follows from the run, so a resume finds the same."""

    def __init__(self, beam: FrpBeam, stages: Sequence[Stage]) -> None:
        self.beam, self.bending = beam, Bending(beam.failure_load_kn)
        self._timed = {stage.name: stage for stage in stages if stage.every_s}
        self._states: list[SpecimenState] = []

    def follow(self, steps: Sequence[Step]) -> SpecimenState:
        # The newest step's load may have been corrected since, or steps may have been set aside.
        del self._states[max(min(len(self._states) - 1, len(steps)), 0) :]
        for step in steps[len(self._states) :]:
            self._states.append(self.after(step))
        return self.now

    @property
    def now(self) -> SpecimenState:
        return self._states[-1] if self._states else SpecimenState(elapsed_h=-STEP_INTERVAL_H)

    def after(self, step: Step) -> SpecimenState:
        before = self.now
        timed = self._timed.get(step.name)
        goes_on = timed and timed.planned_step == before.timed_step
        waited_h = (timed.every_s or 0) / 3600 if timed and goes_on else 0
        elapsed_h = before.elapsed_h + (waited_h or STEP_INTERVAL_H)
        load_kn = abs((step.planned_load_kn or 0) if step.reached_load_kn is None else step.reached_load_kn)
        if step.reached_load_kn is None and step.planned_displacement_mm is not None:
            load_kn = self.bending.load_at_kn(abs(step.planned_displacement_mm), before.peak_kn)
        is_unnamed = step.planned_load_kn is None and step.planned_displacement_mm is None
        # A load is entered once, when it is applied, and not again at each turn of the clock or new baseline.
        if step.reached_load_kn is None and (waited_h or (step.held and is_unnamed)):
            load_kn = before.held_kn
        held_kn = load_kn if step.held else 0
        held_h = before.held_h + waited_h if waited_h and held_kn else 0
        return SpecimenState(
            elapsed_h=elapsed_h,
            peak_kn=max(before.peak_kn, load_kn, self.beam.crept_load_kn(held_kn, held_h)),
            held_kn=held_kn,
            held_h=held_h,
            timed_step=timed.planned_step if timed else None,
            daily_ambient_c=self.beam.daily_ambient_c(elapsed_h) if timed else None,
            load_kn=load_kn,
            every_h=(timed.every_s or 0) / 3600 if timed else 0,
        )
