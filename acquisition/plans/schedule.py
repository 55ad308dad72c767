"""Spells a plan out as the stages that will be measured, and says how long they take."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from statistics import fmean
from typing import Any

from ...instruments import analyzer_class, daq_class
from ..events import BaselineRequested
from ..loads import LoadStates
from ..looks import LookShape
from .model import DaqSettings, Mode, Plan, PlannedStep, SweepSettings

# Verdicts need so many, so a baseline that is accepted early still has them.
_FEWEST_BASELINE_REPEATS = 3
_QUICK_SHARE = 0.1
# Where a round of whole sweeps takes longer, a short baseline has one instead of two.
_LONG_ROUND_S = 3600


@dataclass(frozen=True)
class RepeatCounts:
    """How often a stage measures a sensor. That hangs on whether the stage turns out to be its baseline."""

    in_baseline: int = 0
    otherwise: int = 0
    # If the test goes as planned.
    expects_baseline: bool = False

    def count(self, is_baseline: bool) -> int:
        return self.in_baseline if is_baseline else self.otherwise

    @property
    def fewest_in_baseline(self) -> int:
        return min(self.in_baseline, _FEWEST_BASELINE_REPEATS)

    @property
    def expected(self) -> int:
        return self.count(self.expects_baseline)


@dataclass(frozen=True)
class Stage:
    """One step of the run. A timed step of the plan gives many."""

    name: str
    planned_step: str
    load_kn: float | None
    cycles: int
    held: bool
    state: str | None
    sweeps: RepeatCounts
    recordings: RepeatCounts
    # Timed stages go on without the operator. Those that `follow` one of the same load start by the clock.
    every_s: float | None = None
    follows: bool = False
    # For a new baseline: the only sensors and accelerometers that it measures.
    renews: tuple[str, ...] = ()
    displacement_mm: float | None = None
    mode: Mode = "full"

    @property
    def sweep_repeats(self) -> int:
        return self.sweeps.expected

    @property
    def recording_repeats(self) -> int:
        return self.recordings.expected

    def duration_s(self, measuring_s: float) -> float:
        return max(measuring_s, self.every_s or 0) if self.follows else measuring_s


def stages_of(plan: Plan) -> list[Stage]:
    """The steps that the `plan` will measure, in order, with one for each turn of a timed step."""
    stages: list[Stage] = []
    loads, swept, recorded = LoadStates(), set(), set()
    for step in plan.steps:
        load = loads.next(not step.unload, step.load_kn, planned_mm=step.displacement_mm)
        first = _stage(plan, step, load not in swept, load not in recorded)
        starts_sweeps = bool(first.sweep_repeats) and load not in swept
        starts_recordings = bool(first.recording_repeats) and load not in recorded
        swept |= {load} if starts_sweeps else set()
        recorded |= {load} if starts_recordings else set()
        # In a timed step that starts with a baseline, its own numbers of repeats are for that alone.
        usual = {"repeats": None, "recordings": None} if starts_sweeps or starts_recordings else {}
        later = replace(_stage(plan, step.model_copy(update=usual), False, False), follows=True)
        stages += [
            replace(later if number else first, name=name) for number, name in enumerate(step.stage_names)
        ]
    return stages


def unplanned_stages(
    plan: Plan, renewals: Iterable[BaselineRequested], added: Iterable[dict[str, Any]]
) -> list[Stage]:
    """What the operator asked for beside the `plan`, in the order of measuring.

    `renewals` are the new baselines, and `added` has the keys of each added step.
    """
    stages = []
    for renewal in renewals:
        step = PlannedStep(
            name=renewal.name,
            unload=not renewal.held,
            impedance=any(sensor.name in renewal.sensors for sensor in plan.sensors),
            vibration=any(sensor.name in renewal.sensors for sensor in plan.accelerometers),
        )
        stages.append(replace(_stage(plan, step, True, True), renews=renewal.sensors))
    steps = [PlannedStep.model_construct(**keys) for keys in added]
    return stages + [_stage(plan, step, not step.unload, not step.unload) for step in steps]


def _stage(plan: Plan, step: PlannedStep, starts_sweeps: bool, starts_recordings: bool) -> Stage:
    return Stage(
        name=step.name,
        planned_step=step.name,
        load_kn=step.load_kn,
        displacement_mm=step.displacement_mm,
        cycles=step.cycles,
        held=not step.unload,
        state=step.state,
        sweeps=_counts(plan.sweep if step.impedance else None, step.repeats, starts_sweeps),
        recordings=_counts(plan.daq if step.vibration else None, step.recordings, starts_recordings),
        every_s=step.every_min and step.every_min * 60,
        mode=step.mode or (plan.sweep and plan.sweep.mode) or "full",
    )


def _counts(
    settings: SweepSettings | DaqSettings | None, asked: int | None, expects_baseline: bool
) -> RepeatCounts:
    if settings is None:
        return RepeatCounts()
    return RepeatCounts(asked or settings.baseline_repeats, asked or settings.repeats, expects_baseline)


def unjudged_loading(plan: Plan) -> str | None:
    """A warning if the `plan` holds a load whose effect no pair of unloaded steps would show."""
    held = [number for number, step in enumerate(plan.steps) if not step.unload]
    if not held or (held[0] > 0 and held[-1] < len(plan.steps) - 1):
        return None
    ends_held = held[-1] == len(plan.steps) - 1
    places = ["at the start"] * (held[0] == 0) + ["at the end"] * ends_held
    return (
        f"What the loading to step {plan.steps[held[-1] if ends_held else 0].name} does will not be judged: "
        "a held load is compared only with later steps under the same load. "
        f"Add an unloaded step {' and '.join(places)}."
    )


@dataclass(frozen=True)
class Durations:
    """Measuring time only: loading the specimen comes on top."""

    sweep_s: float
    recording_s: float
    sensor_count: int
    # None where the grid is too short for a quick look.
    look_s: float | None = None
    baseline_full_sweeps: int = 1

    def of(self, stage: Stage) -> float:
        sweeping_s = self.sensor_count * self.of_patch(stage)
        return stage.duration_s(sweeping_s + stage.recording_repeats * self.recording_s)

    def of_patch(self, stage: Stage) -> float:
        """In the mode `quick`, while nothing changes."""
        count = stage.sweep_repeats
        if self.look_s is None or stage.mode == "full":
            return count * self.sweep_s
        if stage.sweeps.expects_baseline:
            whole_count = min(count, self.baseline_full_sweeps)
            return whole_count * self.sweep_s + (count - whole_count) * self.look_s
        return count * (self.look_s + self.sweep_s * (stage.mode == "quick-first"))


def look_shape(plan: Plan, sensor: str) -> LookShape | None:
    """That of a quick look at one `sensor` of the `plan`. None where a look would say or save too little."""
    settings, analyzer = plan.sweep_settings, analyzer_class(plan.analyzer_settings.model)
    share = settings.quick_share or _QUICK_SHARE
    return LookShape.of(analyzer, plan.frequency_hz(sensor), settings.precision, share)


def expected_durations(plan: Plan) -> Durations:
    """How long the measurements of the `plan` take. A sweep's and a look's are means over the patches."""
    sweep_s = recording_s = 0.0
    look_s, whole_count = None, 1
    if plan.analyzer and plan.sweep:
        analyzer, names = analyzer_class(plan.analyzer.model), [sensor.name for sensor in plan.sensors]
        sweeps_s = [analyzer.sweep_duration_s(plan.frequency_hz(n), plan.sweep.precision) for n in names]
        shapes = [look_shape(plan, name) for name in names]
        sweep_s = fmean(sweeps_s)
        if any(shapes):
            look_s = fmean(
                shape.duration_s if shape else s for shape, s in zip(shapes, sweeps_s, strict=True)
            )
        whole_count = plan.sweep.baseline_full_sweeps or (1 if sum(sweeps_s) > _LONG_ROUND_S else 2)
    if plan.daq:
        recording_s = plan.daq.duration_s + daq_class(plan.daq.module).settling_s(plan.daq.module)
    return Durations(sweep_s, recording_s, len(plan.sensors), look_s, whole_count)


def sentence_of_durations(plan: Plan) -> str:
    """How long a sweep, a step and the whole `plan` take, with advice where the baseline is very long."""
    durations, stages = expected_durations(plan), stages_of(plan)
    parts = [f"a sweep takes about {spoken_duration(durations.sweep_s)}"] if durations.sweep_s else []
    parts.append(f"the baseline {'' if parts else 'takes about '}{spoken_duration(durations.of(stages[0]))}")
    if len(stages) > 1:
        parts.append(f"a later step {spoken_duration(durations.of(stages[-1]))}")
    total = spoken_duration(sum(map(durations.of, stages)))
    opening = f"On the {plan.analyzer.model}" if plan.analyzer else "With this plan"
    sentence = f"{opening} {', '.join(parts)}, and the whole test {total}, loading not included."
    if plan.sweep and any(stage.mode != "full" for stage in stages):
        sentence += " " + _sentence_of_looks(durations)
    if durations.of(stages[0]) > 12 * 3600 and stages[0].sweep_repeats > 4 and stages[0].mode == "full":
        fewer = spoken_duration(durations.of(replace(stages[0], sweeps=RepeatCounts(4, 4))))
        sentence += f" Consider baseline_repeats = 4 ({fewer}); verdicts need at least 3."
        if durations.look_s:
            short = spoken_duration(durations.of(replace(stages[0], mode="quick-first")))
            sentence += f' With mode = "quick-first" the baseline takes {short}.'
    return sentence


def _sentence_of_looks(durations: Durations) -> str:
    if durations.look_s is None:
        return "The sweep is too short for a quick look, so every sweep is whole."
    verdict_s = durations.sensor_count * durations.look_s + durations.recording_s
    return f"Quick looks give a step's verdict after {spoken_duration(verdict_s)}."


def spoken_time_left(seconds: float, now: datetime | None = None) -> str:
    """So many `seconds` from `now`, with the local day and hour of their end unless that is soon."""
    if seconds < 100:
        return spoken_duration(seconds)
    end = ((now or datetime.now().astimezone()) + timedelta(seconds=seconds)).astimezone()
    day = f"{end:%a}" if seconds < 6 * 86_400 else f"{end:%a} {end.day} {end:%b}"
    return f"{spoken_duration(seconds)} (until {day} {end:%H:%M})"


def spoken_duration(seconds: float) -> str:
    """So many `seconds` in the unit that suits them, such as "45 s" or "3.5 h"."""
    if seconds < 100:
        return f"{seconds:.0f} s"
    if seconds < 6000:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 72 * 3600 else f"{seconds / 86_400:.1f} days"
