"""Compares a changed plan with the one that a run was measured by."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .model import Plan

_GRID_KEYS = {"sweep.start_hz", "sweep.stop_hz", "sweep.step_hz", "sweep.points", "sweep.spacing"}
_SPECIMEN_KEYS = {"simulation.specimen", "simulation.seed", "simulation.failure_load_kn"}
_IMPEDANCE_KEYS = {"analyzer.model", "sweep.level_v", "sweep.precision"}
_VIBRATION_KEYS = {"daq.module", "daq.sample_rate_hz", "daq.excitation"}
_VIBRATION_KEYS |= {"hammer", "hammer.sensitivity_mv_per_n", "hammer.gain"}
_SCALE_KEYS = {"sensitivity_mv_per_g", "gain"}
_READING_KEYS = {"unit", "zero", "sensor", "scale", "intercept", "gauge_factor", "gauge_ohm", "bridge"}
_PRESENT = object()
_RENEW = "makes the data incomparable. Change it back, or first run `loadstep amend RUN --new-baseline {}`"


@dataclass
class PlanChanges:
    accepted: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


def compare_plans(
    old: Plan,
    new: Plan,
    *,
    measured: Collection[str],
    released: Collection[str],
    begun: Collection[str],
    read: Collection[str] = (),
) -> PlanChanges:
    """What a run that was measured by the `old` plan accepts and refuses of the `new` one.

    `measured` names the sensors and accelerometers that have data, `released` those among them that are
    retired or await a new baseline, `begun` the planned steps that have been started, and `read` the readings
    that have a zero or values.
    """
    bound = set(measured) - set(released)
    patches = {sensor.name for sensor in old.sensors}
    accelerometers = {sensor.name for sensor in old.accelerometers}
    before, after = _flattened(old), _flattened(new)
    added_or_removed = before.keys() ^ after.keys()
    changes = PlanChanges()
    for path in before | after:
        was, now = before.get(path), after.get(path)
        if was == now or any(path[:n] in added_or_removed for n in range(1, len(path))):
            continue
        key, reason = ".".join(path), None
        if (key in _GRID_KEYS or path[-1] == "bands_hz") and not _same_grids(
            old, new, patches & set(measured)
        ):
            reason = "gives other frequencies, which need a run file of their own"
        elif key in _SPECIMEN_KEYS and measured:
            reason = "gives another specimen, which needs a run file of its own"
        elif (key in _IMPEDANCE_KEYS or key == "switch") and patches & bound:
            reason = _RENEW.format("patches")
        elif (key in _VIBRATION_KEYS and accelerometers & bound) or (
            path[0] == "accelerometers" and path[-1] in _SCALE_KEYS and path[1] in bound
        ):
            reason = _RENEW.format("accelerometers")
        elif path[0] in ("sensors", "accelerometers") and len(path) == 2 and now is None and path[1] in bound:
            reason = f"has data. Keep it, or first run `loadstep amend RUN --retire {path[1]}` (or --rename)"
        elif path[0] == "readings" and len(path) == 3 and path[2] in _READING_KEYS and path[1] in read:
            reason = (
                "does not fit its zero and earlier values. Change it back, or give the reading a new name"
            )
        elif path[0] == "steps" and path[1] in begun and (path[2:] != ("count",) or None in (was, now)):
            reason = "was already begun. Change it back; `loadstep amend` corrects the load that was reached"
        wording = (
            f"{key} {'added' if was is None else 'removed'}"
            if _PRESENT in (was, now)
            else f"{key} {was} -> {now}"
        )
        (changes.refused if reason else changes.accepted).append(
            f"{wording}: {reason}" if reason else wording
        )
    return changes


def _flattened(plan: Plan) -> dict[tuple[str, ...], Any]:
    """Values by their path. Sensors and steps go by name, so that inserting one shifts nothing."""
    flat: dict[tuple[str, ...], Any] = {}

    def add(path: tuple[str, ...], value: Any) -> None:
        if isinstance(value, dict):
            flat[path] = _PRESENT
            for key, inner in value.items():
                add((*path, key), inner)
        elif isinstance(value, tuple) and all(isinstance(table, dict) for table in value):
            for table in value:
                add((*path, table["name"]), table)
        elif value is not None:
            flat[path] = value

    add((), plan.model_dump())
    return flat


def _same_grids(old: Plan, new: Plan, patches: set[str]) -> bool:
    kept = patches & {sensor.name for sensor in new.sensors}
    is_on_grid = bool(
        old.sweep and new.sweep and np.array_equal(old.sweep.frequency_hz, new.sweep.frequency_hz)
    )
    return not patches or (
        is_on_grid and all(np.array_equal(old.frequency_hz(n), new.frequency_hz(n)) for n in kept)
    )
