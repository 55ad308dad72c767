"""What was measured and with what, as lists of names and values."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from ...acquisition import Plan, Recording, Run, Sweep, events
from ..verdicts import Focus, Limits
from .settings import in_words, label_of, text_of, unit_of

Facts = dict[str, str]

_MOST_VALUES = 4
_NOT_SETTINGS = ("settings", "file", "digest")
_TITLES = {"analyzer": "Analyzer", "switch": "Switch", "sweep": "Sweep", "daq": "DAQ", "hammer": "Hammer"}


def planned_settings(plan: Plan) -> dict[str, Facts]:
    """By section of the plan."""
    sections = {title: getattr(plan, name) for name, title in _TITLES.items()}
    return {title: in_words(section.model_dump()) for title, section in sections.items() if section}


def choices(focus: Focus, raw_latent: bool) -> list[str]:
    """A sentence for each option that made the analysis differ from the usual one."""
    bands = {"sweeps were": focus.sweep_band_hz, "vibration was": focus.vibration_band_hz}
    said = [
        f"The {what} judged from {hz[0]:.10g} to {hz[1]:.10g} Hz only." for what, hz in bands.items() if hz
    ]
    said += [f"The mode at {hz:g} Hz was left out." for hz in focus.dropped_modes_hz]
    return said + ["The weather was left in the latent maps and the drift."] * raw_latent


def limits(used: Limits) -> Facts:
    return in_words(asdict(used))


def read_back(measurements: Sequence[Sweep | Recording]) -> Facts:
    """Every setting stored with the measurements. One that varied shows how."""
    values: dict[str, list[Any]] = {}
    for measurement in measurements:
        for name, value in (measurement.source | measurement.source.get("settings", {})).items():
            if name not in _NOT_SETTINGS and value is not None:
                values.setdefault(name, []).append(value)
    said: dict[str, list[str]] = {}
    for name, found in values.items():
        # Two analyzers have two names for one setting.
        said.setdefault(label_of(name), []).append(_variety(name, found, len(measurements)))
    return {label: " | ".join(texts) for label, texts in said.items()}


def identities(run: Run) -> list[tuple[str, str]]:
    """The role and identity of every instrument that was connected."""
    connected = (entry.event for entry in run.log if isinstance(entry.event, events.Connected))
    return list(dict.fromkeys((_title(event.role), event.identity) for event in connected))


def _title(role: str) -> str:
    """A meter's role holds its name."""
    return _TITLES.get(role, role[:1].upper() + role[1:])


def versions(run: Run) -> list[str]:
    """One line for each set of software that wrote to the run."""
    found = (
        entry.event.versions
        for entry in run.log
        if isinstance(entry.event, events.Created | events.RunnerBegan)
    )
    return list(dict.fromkeys(map(text_of, found)))


def grids(run: Run) -> Facts:
    """The frequencies at which each sensor was swept."""
    examples = {sweep.sensor: sweep for sweep in run.sweeps}
    grids_khz = {sensor: run.spectra([sweep]).frequency_hz / 1000 for sensor, sweep in examples.items()}
    return {sensor: f"{len(khz)} points, {khz[0]:g} to {khz[-1]:g} kHz" for sensor, khz in grids_khz.items()}


def source_files(run: Run) -> list[str]:
    sources = (measurement.source for measurement in (*run.sweeps, *run.recordings))
    return list(dict.fromkeys(source["file"] for source in sources if "file" in source))


def steps_not_begun(run: Run, plan: Plan) -> list[str]:
    begun = {step.name for step in run.steps}
    return [step.name for step in plan.steps if begun.isdisjoint(step.stage_names)]


def counts(measurements: Iterable[Sweep | Recording]) -> Counter[str]:
    """By step."""
    return Counter(measurement.step for measurement in measurements)


def _variety(name: str, values: list[Any], total: int) -> str:
    texts = Counter(text_of(value, name) for value in values)
    if len(texts) > _MOST_VALUES and all(isinstance(value, int | float) for value in values):
        return f"{min(values):.4g} to {max(values):.4g}{unit_of(name)}"
    shown = [
        text if count == total else f"{text} (in {count} of {total})"
        for text, count in texts.most_common(_MOST_VALUES)
    ]
    return " | ".join(shown + [f"{len(texts) - len(shown)} more"] * (len(texts) > len(shown)))
