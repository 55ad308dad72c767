"""What was measured and with what, as lists of names and values."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ...acquisition import Plan, Recording, Run, Sweep, events
from ..verdicts import Focus, Limits

Facts = dict[str, str]

_MOST_VALUES = 4
_NOT_SETTINGS = ("settings", "file", "digest")
_TITLES = {"analyzer": "Analyzer", "switch": "Switch", "sweep": "Sweep", "daq": "DAQ", "hammer": "Hammer"}
# A key names its unit at its end.
_UNITS = {
    "_mv_per_g": "mV/g",
    "_mv_per_n": "mV/N",
    "_n": "N",
    "_m": "m",
    "_hz": "Hz",
    "_s": "s",
    "_v": "V",
    "_a": "A",
    "_g": "g",
    "_nf": "nF",
    "_percent": "%",
    "_percent_per_k": "%/K",
    "_percent_per_day": "% a day",
}


def planned_settings(plan: Plan) -> dict[str, Facts]:
    """By section of the plan."""
    sections = {title: getattr(plan, name) for name, title in _TITLES.items()}
    return {title: _facts(section.model_dump()) for title, section in sections.items() if section}


def choices(focus: Focus, raw_latent: bool) -> list[str]:
    """A sentence for each option that made the analysis differ from the usual one."""
    bands = {"sweeps were": focus.sweep_band_hz, "vibration was": focus.vibration_band_hz}
    said = [
        f"The {what} judged from {hz[0]:.10g} to {hz[1]:.10g} Hz only." for what, hz in bands.items() if hz
    ]
    said += [f"The mode at {hz:g} Hz was left out." for hz in focus.dropped_modes_hz]
    return said + ["The weather was left in the latent maps and the drift."] * raw_latent


def limits(used: Limits) -> Facts:
    return _facts(asdict(used))


def read_back(measurements: Sequence[Sweep | Recording]) -> Facts:
    """Every setting stored with the measurements. One that varied shows how."""
    values: dict[str, list[Any]] = {}
    for measurement in measurements:
        for name, value in (measurement.source | measurement.source.get("settings", {})).items():
            if name not in _NOT_SETTINGS and value is not None:
                values.setdefault(name, []).append(value)
    return {_label(name): _variety(name, found, len(measurements)) for name, found in values.items()}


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
    return list(dict.fromkeys(map(_text, found)))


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
    texts = Counter(_text(value, name) for value in values)
    if len(texts) > _MOST_VALUES and all(isinstance(value, int | float) for value in values):
        return f"{min(values):.4g} to {max(values):.4g}{_unit(name)}"
    shown = [
        text if count == total else f"{text} (in {count} of {total})"
        for text, count in texts.most_common(_MOST_VALUES)
    ]
    return " | ".join(shown + [f"{len(texts) - len(shown)} more"] * (len(texts) > len(shown)))


def _facts(table: Mapping[str, Any]) -> Facts:
    return {_label(name): _text(value, name) for name, value in table.items() if value is not None}


def _suffix(name: str) -> str:
    return next((suffix for suffix in _UNITS if name.endswith(suffix)), "")


def _label(name: str) -> str:
    return name.removesuffix(_suffix(name)).replace("_", " ")


def _unit(name: str) -> str:
    return f" {_UNITS[suffix]}" if (suffix := _suffix(name)) else ""


def _text(value: Any, name: str = "") -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return f"{value:.10g}{_unit(name)}"
        case dict():
            return ", ".join(f"{label} {text}" for label, text in _facts(value).items()) or "none"
        case list() | tuple():
            return "; ".join(_text(item, name) for item in value) or "none"
    return str(value)
