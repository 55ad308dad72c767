"""A study as one document of plain values, with no NaN. Users rely on its keys, so each is written out."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from ..acquisition import Run, Step, Sweep
from .latent import JointMap, SeriesMap
from .study import Study
from .verdicts import Estimate, Gap, KindVerdict, MeasurementVerdict, SensorVerdict, StepVerdict, Verdicts
from .verdicts.decide import alarm_of_score
from .vibration.findings import ModeTrack, RecordingResult

Row = dict[str, Any]

_UNMAPPED = {"latent": None, "drift": None, "drift_spread": None, "cluster": None}


def result_document(run: Run, study: Study) -> Row:
    """What `loadstep analyze --json` prints of a `run` and its `study`."""
    verdicts, mapped = study.verdicts, _mapped_sweeps(study)
    return _plain(
        {
            "title": run.title,
            "simulated": run.simulated,
            "state": run.state,
            "problems": run.problems,
            "details": asdict(run.details),
            "failed": run.has_failed,
            "failure_load_kn": run.failure_load_kn,
            "reading_channels": [asdict(channel) for channel in run.reading_channels],
            "seed": study.seed,
            "limits": asdict(study.limits),
            "status": verdicts.status,
            "headline": verdicts.latest.headline,
            "finding": verdicts.finding,
            "alarm": verdicts.alarm,
            "first_alarm_step": verdicts.first_alarm_step,
            "sweeps": [
                _sweep_row(sweep, verdicts.sweeps[sweep.sequence], study.hindsight.get(sweep.sequence))
                | mapped.get(sweep.sequence, _UNMAPPED)
                for sweep in run.sweeps
            ],
            "steps": [row for found in study.maps.values() for row in _indicator_rows(found)],
            "step_verdicts": [_step_row(verdicts.steps[step.name], step) for step in run.steps],
            "maps": [_map_row(found) for found in study.maps.values()],
            "joint": study.joint and _joint_rows(study.joint),
            "vibration": _vibration(study),
        }
    )


def _estimate(name: str, unit: str, estimate: Estimate | None) -> Row:
    return {
        f"{name}_{unit}": estimate and estimate.value,
        f"{name}_low_{unit}": estimate and estimate.low,
        f"{name}_high_{unit}": estimate and estimate.high,
    }


def _measurement_fields(verdict: MeasurementVerdict) -> Row:
    evidence = verdict.evidence
    return {
        "sequence": verdict.sequence,
        "step": verdict.step,
        "repeat": verdict.repeat,
        "baseline_step": evidence.baseline_step,
        "status": verdict.status,
        "trend": verdict.trend,
        "alarm": verdict.alarm,
        "score": verdict.score,
        "summary": verdict.summary,
        **_estimate("change", "percent", evidence.change_percent),
        **_estimate("growth", "percent_per_step", evidence.growth_percent_per_step),
        "smallest_change_percent": evidence.smallest_change_percent,
    }


def _sweep_row(sweep: Sweep, verdict: MeasurementVerdict, hindsight: Estimate | None) -> Row:
    evidence, details = verdict.evidence, verdict.details
    since_previous = None if verdict.score is None else evidence.score_since_previous
    return {
        "sensor": sweep.sensor,
        **_measurement_fields(verdict),
        "time_utc": sweep.time_utc,
        "points": sweep.points,
        "temperature_c": sweep.temperature_c,
        "no_verdict": verdict.summary if verdict.score is None else None,
        **_estimate("change_in_hindsight", "percent", hindsight),
        "previous_step": evidence.previous_step,
        "score_since_previous": since_previous,
        "alarm_since_previous": alarm_of_score(since_previous),
        "change_since_previous_percent": details.change_since_previous_percent,
        "rmsd_percent": details.rmsd_percent,
        "ccd": details.ccd,
        "shift_percent": details.shift_percent,
        "capacitance_change_percent": details.capacitance_change_percent,
        "patch": details.patch,
        "bands": [{"low_hz": b.low_hz, "high_hz": b.high_hz, "share": b.share} for b in details.bands],
    }


def _mapped_sweeps(study: Study) -> dict[int, Row]:
    return {
        sequence: {"latent": point, "drift": drift, "drift_spread": spread, "cluster": cluster}
        for found in study.maps.values()
        for sequence, point, drift, spread, cluster in zip(
            found.sequences.tolist(),
            found.latent,
            found.drift,
            found.drift_spread,
            found.cluster,
            strict=True,
        )
    }


def _step_row(step: StepVerdict, record: Step) -> Row:
    return {
        "step": step.step,
        "load_kn": record.applied_load_kn,
        "planned_load_kn": record.planned_load_kn,
        "planned_displacement_mm": record.planned_displacement_mm,
        "readings": record.readings,
        "peak_readings": record.peak_readings,
        "photos": [photo.name for photo in record.photos],
        "status": step.status,
        "test_status": step.test_status,
        "trend": step.trend,
        "alarm": step.alarm,
        "score": step.score,
        "alarm_since_previous": step.alarm_since_previous,
        "summary": step.summary,
        "ranking": [_rank_row(patch) for patch in step.ranking],
        "position_m": step.place and step.place.position_m,
        "position_range_m": step.place and step.place.range_m,
        "confirm": step.confirm,
        "not_judged": [_gap_row(gap) for gap in step.gaps],
    }


def _rank_row(patch: SensorVerdict) -> Row:
    return {
        "sensor": patch.sensor,
        "position_m": patch.position_m,
        "status": patch.status,
        "trend": patch.trend,
        "alarm": patch.alarm,
        "score": patch.score,
        **_estimate("change", "percent", patch.change_percent),
        "patch": patch.evidence.details.patch if patch.evidence else "unknown",
        "baseline_step": patch.evidence and patch.evidence.baseline_step,
        "carried_from": patch.carried_from,
    }


def _gap_row(gap: Gap) -> Row:
    return {"sensor": gap.sensor, "cause": gap.cause, "at_step": gap.step, "reason": gap.reason or None}


def _indicator_rows(found: SeriesMap) -> list[Row]:
    indicators, drifts = found.indicators, found.step_means(found.drift)
    return [
        {
            "sensor": found.sensor,
            "step": step,
            "baseline_step": found.baseline_step,
            "density": indicators.density[index],
            "density_low": indicators.density_low[index],
            "density_high": indicators.density_high[index],
            "density_spread": indicators.density_spread[index],
            "hull_volume": indicators.hull_volume[index],
            "hull_spread": indicators.hull_spread[index],
            "ellipse_overlap": indicators.ellipse_overlap[index],
            "overlap_spread": indicators.overlap_spread[index],
            "signs": indicators.signs[index],
            "reading": indicators.readings[index],
            "drift": drifts[index],
        }
        for index, step in enumerate(found.steps)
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


def _joint_rows(joint: JointMap) -> list[Row]:
    rows = zip(joint.sequences, joint.sensors, joint.steps, joint.latent, strict=True)
    return [
        {"sequence": n, "sensor": sensor, "step": step, "latent": point} for n, sensor, step, point in rows
    ]


def _vibration(study: Study) -> Row:
    verdicts, drifts_db = study.verdicts, {}
    for result in study.vibration.recordings:
        drifts_db.setdefault(result.step, []).extend([] if result.drift_db is None else [result.drift_db])
    return {
        "summary": verdicts.latest.by_kind.get("vibration", ""),
        "steps": [
            _vibration_step_row(name, step.kinds["vibration"], drifts_db[name])
            for name, step in verdicts.steps.items()
            if name in drifts_db
        ],
        "recordings": _recording_rows(verdicts, study.vibration.recordings),
        "modes": [_mode_row(track) for track in study.vibration.modes],
    }


def _vibration_step_row(step: str, verdict: KindVerdict, drifts_db: list[float]) -> Row:
    leader = verdict.sensors[0] if verdict.sensors else None
    return {
        "step": step,
        "status": verdict.status,
        "trend": verdict.trend,
        "alarm": verdict.alarm,
        "score": verdict.score,
        **_estimate("change", "percent", leader and leader.change_percent),
        "between": verdict.between,
        "drift_db": np.median(drifts_db) if drifts_db else None,
        "summary": verdict.summary,
    }


def _recording_rows(verdicts: Verdicts, results: tuple[RecordingResult, ...]) -> list[Row]:
    """One row a recording, though its channels may belong to several series."""
    rows: dict[int, Row] = {}
    for result in results:
        row = rows.setdefault(
            result.sequence,
            {
                **_measurement_fields(verdicts.recordings[result.sequence]),
                "is_baseline": result.is_baseline,
                "series": result.series,
                "reason": result.reason,
                "latent": result.latent,
                "drift_db": result.drift_db,
                "natural_frequencies_hz": result.natural_frequencies_hz,
                "channels": [],
            },
        )
        row["channels"] += [
            {
                "name": c.name,
                "unit": c.unit,
                "rms": c.rms,
                "state": c.state,
                "score": c.score,
                "reason": c.reason,
            }
            for c in result.channels
        ]
    return [rows[sequence] for sequence in sorted(rows)]


def _mode_row(track: ModeTrack) -> Row:
    return {
        "series": track.series,
        "number": track.number,
        "baseline_hz": track.baseline_hz,
        "steps": track.steps,
        "frequency_hz": track.frequency_hz,
        "frequency_error_hz": track.frequency_error_hz,
        "change_percent": track.change_percent,
        "damping_percent": track.damping_percent,
        "channels": track.channels,
        "shapes": track.shapes,
    }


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
    return value
