"""A study as plain values: one document for JSON, and flat tables for spreadsheets. Neither holds a NaN."""

import math
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from ..acquisition import Run
from .latent import SeriesMap
from .study import Study

Row = dict[str, Any]

_UNMAPPED = {"latent": None, "drift": None, "drift_spread": None, "cluster": None}
_INDICATORS = (
    "density",
    "density_low",
    "density_high",
    "density_spread",
    "hull_volume",
    "hull_spread",
    "ellipse_overlap",
    "overlap_spread",
    "signs",
)


def result_document(run: Run, study: Study) -> Row:
    """What `loadstep analyze --json` prints."""
    joint = study.joint
    return _plain(
        {
            "title": run.title,
            "simulated": run.simulated,
            "state": run.state,
            "problems": run.problems,
            "seed": study.seed,
            "finding": study.verdicts.finding,
            "alarm": study.verdicts.alarm,
            "first_alarm_step": study.verdicts.first_alarm_step,
            "sweeps": _sweep_rows(run, study),
            "steps": [row for found in study.maps.values() for row in _step_rows(found)],
            "step_verdicts": _step_verdict_rows(run, study),
            "maps": [_map_row(found) for found in study.maps.values()],
            "joint": joint
            and [
                {"sequence": sequence, "sensor": sensor, "step": step, "latent": point}
                for sequence, sensor, step, point in zip(
                    joint.sequences, joint.sensors, joint.steps, joint.latent, strict=True
                )
            ],
            "vibration": {
                "summary": study.vibration.summary,
                "steps": study.vibration.steps,
                "recordings": [
                    _without(recording, "frequency_hz")
                    | {"channels": [_without(channel, "density") for channel in recording.channels]}
                    for recording in study.vibration.recordings
                ],
                "modes": study.vibration.modes,
            },
        }
    )


def result_tables(run: Run, study: Study) -> dict[str, list[Row]]:
    """The tables that have rows, by name. Every cell is text, a number, a truth value or None."""
    document = result_document(run, study)
    sweeps, steps, vibration = document["sweeps"], document["step_verdicts"], document["vibration"]
    sweep_keys, recording_keys = ("sensor", "step", "repeat"), ("step", "repeat")
    tables = {
        "sweep_results": sweeps,
        "indicators": document["steps"],
        "step_verdicts": steps,
        "rankings": _nested(steps, ("step",), "ranking"),
        "bands": _nested(sweeps, sweep_keys, "bands"),
        "vibration_steps": vibration["steps"],
        "vibration_results": vibration["recordings"],
        "vibration_channels": _nested(vibration["recordings"], recording_keys, "channels"),
        "natural_frequencies": [
            {"series": mode["series"], "mode": mode["number"], "step": step, "frequency_hz": frequency_hz}
            for mode in vibration["modes"]
            for step, frequency_hz in zip(mode["steps"], mode["frequency_hz"], strict=True)
        ],
    }
    return {name: [_flat(row) for row in rows] for name, rows in tables.items() if rows}


def _sweep_rows(run: Run, study: Study) -> list[Row]:
    mapped = {
        sequence: dict(zip(_UNMAPPED, values, strict=True))
        for found in study.maps.values()
        for sequence, *values in zip(
            found.sequences.tolist(),
            found.latent,
            found.drift,
            found.drift_spread,
            found.cluster,
            strict=True,
        )
    }
    return [
        {"sensor": sweep.sensor, "step": sweep.step, "repeat": sweep.repeat}
        | {"baseline_step": sweep.baseline_step, "time_utc": sweep.time_utc}
        | {"temperature_c": sweep.temperature_c}
        | mapped.get(sweep.sequence, _UNMAPPED)
        | vars(study.verdicts.sweeps[sweep.sequence])
        for sweep in run.sweeps
    ]


def _step_rows(found: SeriesMap) -> list[Row]:
    columns = {name: getattr(found.indicators, name).tolist() for name in _INDICATORS}
    columns |= {"reading": found.indicators.readings, "drift": found.step_means(found.drift).tolist()}
    return [
        {"sensor": found.sensor, "step": step, "baseline_step": found.baseline_step}
        | {name: values[index] for name, values in columns.items()}
        for index, step in enumerate(found.steps)
    ]


def _step_verdict_rows(run: Run, study: Study) -> list[Row]:
    return [
        {"step": step.name, "load_kn": step.reached_load_kn} | vars(study.verdicts.steps[step.name])
        for step in run.steps
        if step.name in study.verdicts.steps
    ]


def _map_row(found: SeriesMap) -> Row:
    return {
        "sensor": found.sensor,
        "baseline_step": found.baseline_step,
        "baseline_drift": found.baseline_drift,
        "clusters": len(found.cluster_centres),
        "matrix_steps": [found.steps[index] for index in found.indicators.matrix_steps],
        "overlap_matrix": found.indicators.overlap_matrix,
    }


def _without(record: object, name: str) -> Row:
    return {key: value for key, value in vars(record).items() if key != name}


def _nested(rows: list[Row], keys: tuple[str, ...], name: str) -> list[Row]:
    return [{key: row[key] for key in keys} | inner for row in rows for inner in row[name]]


def _flat(row: Row) -> Row:
    """Points and ranges get a column a number. Other lists have tables of their own."""
    columns = {
        "latent": ("latent_1", "latent_2", "latent_3"),
        "position_range_m": ("position_from_m", "position_to_m"),
    }
    flat = {}
    for name, value in row.items():
        if name in columns:
            flat |= dict(zip(columns[name], value or [None] * len(columns[name]), strict=True))
        elif not isinstance(value, list):
            flat[name] = value
    return flat


def _plain(value: Any) -> Any:
    match value:
        case float():
            return float(value) if math.isfinite(value) else None
        case np.ndarray() | np.generic():
            return _plain(value.tolist())
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
    return _plain(vars(value)) if is_dataclass(value) else value
