"""Spells a plan out as the stages that will be measured, and says how long they take."""

from dataclasses import dataclass, replace

from ...instruments import analyzer_class
from ...instruments.daq import NiDaq
from .model import Plan, PlannedStep


@dataclass(frozen=True)
class Stage:
    """One step of the run. A timed step of the plan gives many."""

    name: str
    planned_step: str
    load_kn: float | None
    cycles: int
    held: bool
    state: str | None
    # Zero for what is not measured. The others hold if the test goes as planned; see `Progress.tasks`.
    sweep_repeats: int
    recording_repeats: int
    asked_sweeps: int | None
    asked_recordings: int | None
    # Timed stages go on without the operator. Those that `follow` one of the same load start by the clock.
    every_s: float | None = None
    follows: bool = False
    # For a new baseline: the only sensors and accelerometers that it measures.
    renews: tuple[str, ...] = ()


def stages_of(plan: Plan) -> list[Stage]:
    stages: list[Stage] = []
    series: set[tuple[str, bool]] = set()
    for step in plan.steps:
        known = len(series)
        first = stage_of(plan, step, series)
        later = replace(
            stage_of(plan, step.model_copy(update=_USUAL if len(series) > known else {}), series),
            follows=True,
        )
        stages += [
            replace(later if number else first, name=name) for number, name in enumerate(step.stage_names)
        ]
    return stages


_USUAL = {"repeats": None, "recordings": None}


def stage_of(plan: Plan, step: PlannedStep, series: set[tuple[str, bool]]) -> Stage:
    """`series` holds the kinds of measurement that have a baseline so far, and gains this step's."""
    repeats = {"sweep": 0, "daq": 0}
    for kind, wanted, asked in (
        ("sweep", step.impedance, step.repeats),
        ("daq", step.vibration, step.recordings),
    ):
        if wanted and (settings := getattr(plan, kind)):
            repeats[kind] = asked or (
                settings.repeats if (kind, step.unload) in series else settings.baseline_repeats
            )
            series.add((kind, step.unload))
    return Stage(
        name=step.name,
        planned_step=step.name,
        load_kn=step.load_kn,
        cycles=step.cycles,
        held=not step.unload,
        state=step.state,
        sweep_repeats=repeats["sweep"],
        recording_repeats=repeats["daq"],
        asked_sweeps=step.repeats,
        asked_recordings=step.recordings,
        every_s=step.every_min and step.every_min * 60,
    )


@dataclass(frozen=True)
class Durations:
    """Measuring time only: loading the specimen comes on top."""

    sweep_s: float
    recording_s: float
    sensor_count: int

    def of(self, stage: Stage) -> float:
        measuring_s = (
            stage.sweep_repeats * self.sensor_count * self.sweep_s
            + stage.recording_repeats * self.recording_s
        )
        return max(measuring_s, stage.every_s or 0) if stage.follows else measuring_s


def expected_durations(plan: Plan) -> Durations:
    sweep_s = recording_s = 0.0
    if plan.analyzer and plan.sweep:
        sweep_s = analyzer_class(plan.analyzer.model).sweep_duration_s(
            plan.sweep.frequency_hz, plan.sweep.precision
        )
    if plan.daq:
        recording_s = plan.daq.duration_s + NiDaq.settling_s(plan.daq.module)
    return Durations(sweep_s, recording_s, len(plan.sensors))


def sentence_of_durations(plan: Plan) -> str:
    durations, stages = expected_durations(plan), stages_of(plan)
    parts = [f"a sweep takes about {spoken_duration(durations.sweep_s)}"] if durations.sweep_s else []
    parts.append(f"the baseline {'' if parts else 'takes about '}{spoken_duration(durations.of(stages[0]))}")
    if len(stages) > 1:
        parts.append(f"a later step {spoken_duration(durations.of(stages[-1]))}")
    total = spoken_duration(sum(map(durations.of, stages)))
    opening = f"On the {plan.analyzer.model}" if plan.analyzer else "With this plan"
    sentence = f"{opening} {', '.join(parts)}, and the whole test {total}, loading not included."
    if durations.of(stages[0]) > 12 * 3600 and stages[0].sweep_repeats > 4:
        fewer = spoken_duration(durations.of(replace(stages[0], sweep_repeats=4)))
        sentence += f" Consider baseline_repeats = 4 ({fewer}); verdicts need at least 3."
    return sentence


def spoken_duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    if seconds < 6000:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 72 * 3600 else f"{seconds / 86_400:.1f} days"
