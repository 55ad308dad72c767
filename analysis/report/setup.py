"""What was measured and with what, as lists of names and values."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from ...acquisition import Plan, Recording, Run, Sweep

Facts = dict[str, str]

MOST_VALUES = 6
_PER_MEASUREMENT = ("file", "digest", "capacitance_nf")


def planned_settings(plan: Plan) -> dict[str, Facts]:
    """By section of the plan, under the plan's own keys."""
    sections = {name: getattr(plan, name) for name in ("analyzer", "switch", "sweep", "daq")}
    return {name: _flat(section.model_dump()) for name, section in sections.items() if section}


def read_back(measurements: Iterable[Sweep | Recording]) -> dict[str, list[tuple[str, int]]]:
    """Each setting's values, with the number of measurements that had each. Most have one value."""
    sources = Counter(
        json.dumps(
            {name: value for name, value in measurement.source.items() if name not in _PER_MEASUREMENT}
        )
        for measurement in measurements
    )
    settings: dict[str, Counter[str]] = {}
    for text, count in sources.items():
        source = json.loads(text)
        source.update(source.pop("settings", {}))
        for name, value in _flat(source).items():
            settings.setdefault(name, Counter())[value] += count
    return {name: values.most_common() for name, values in settings.items()}


def identities(run: Run) -> list[tuple[str, str]]:
    """The role and identity of every instrument that was connected."""
    connected = (entry.details for entry in run.log if entry.action == "connected")
    return list(dict.fromkeys((details["role"], _text(details["identity"])) for details in connected))


def versions(run: Run) -> list[str]:
    """One line for each set of software that wrote to the run."""
    found = (entry.details["versions"] for entry in run.log if "versions" in entry.details)
    return list(dict.fromkeys(map(_text, found)))


def source_files(run: Run) -> list[str]:
    sources = (measurement.source for measurement in (*run.sweeps, *run.recordings))
    return list(dict.fromkeys(source["file"] for source in sources if "file" in source))


def steps_not_begun(run: Run, plan: Plan) -> list[str]:
    begun = {step.name for step in run.steps}
    return [step.name for step in plan.steps if begun.isdisjoint(step.stage_names)]


def counts(measurements: Iterable[Sweep | Recording]) -> Counter[str]:
    """By step."""
    return Counter(measurement.step for measurement in measurements)


def _flat(table: Mapping[str, Any]) -> Facts:
    return {name: _text(value) for name, value in table.items() if value is not None}


def _text(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.10g}"
        case dict():
            return ", ".join(f"{name} {text}" for name, text in _flat(value).items()) or "none"
        case list() | tuple():
            return "; ".join(map(_text, value)) or "none"
    return str(value)
