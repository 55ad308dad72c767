"""A study as text for the terminal."""

import textwrap
from typing import Any

from ..acquisition import Run, ordinal
from ..acquisition.geometry import position_text
from ..analysis.verdicts import STATUS_LABELS, Verdicts
from .tables import number, text_table

Row = dict[str, Any]

_WIDTH = 100
_MARKS = {"changed": "*", "unconfirmed": "?"}


def opening(run: Run, verdicts: Verdicts) -> str:
    lines = [
        run.title + (" (simulated)" if run.simulated else ""),
        f"Status: {STATUS_LABELS[verdicts.status]}. {verdicts.finding}",
        *run.problems,
        "The test is under way: this is what it holds so far." if run.activity == "live" else "",
    ]
    return "\n".join(textwrap.fill(line.strip(), _WIDTH, break_on_hyphens=False) for line in lines if line)


def sections(document: Row, most_rows: int, raw_latent: bool) -> list[str]:
    sweeps, vibration = document["sweeps"], document["vibration"]
    swept = {row["step"] for row in sweeps}
    order = [row["step"] for row in document["step_verdicts"] if row["step"] in swept]
    # Where the sweeps do not all fit, the latest step is the one that the operator is asking about.
    is_whole = len(sweeps) <= most_rows
    shown = set(order if is_whole else order[-1:])
    return [
        _step_table(document["step_verdicts"], most_rows),
        "" if is_whole else _drift_table(document, order, most_rows, raw_latent),
        _sweep_table([row for row in sweeps if row["step"] in shown], most_rows),
        _indicator_table([row for row in document["steps"] if row["step"] in shown], most_rows),
        _vibration_table(vibration["steps"], most_rows),
        _mode_table(vibration["modes"], most_rows),
        _model_table(document.get("on_model", []), most_rows),
        "" if is_whole else "--all prints every sweep, and --json every result.",
    ]


def _status(row: Row) -> str:
    label = STATUS_LABELS[row["status"]].lower()
    return label.upper() if row["alarm"] else label


def _change(row: Row | None) -> str:
    if row is None or row["change_percent"] is None:
        return "-"
    return (
        f"{row['change_percent']:.2f} ({row['change_low_percent']:.2f} to {row['change_high_percent']:.2f})"
    )


def _load(step: Row) -> str:
    if step["load_kn"] is None and step["planned_load_kn"] is not None:
        return f"({step['planned_load_kn']:.4g})"
    return number(step["load_kn"], ".4g")


def _step_table(steps: list[Row], most_rows: int) -> str:
    rows = []
    for row in steps:
        signs = [
            rank for rank in row["ranking"] if rank["status"] == row["status"] and rank["status"] in _MARKS
        ]
        rows.append(
            (
                row["step"],
                _load(row),
                _status(row),
                row["trend"] or "-",
                number(row["score"]),
                _change(signs[0] if signs else None),
                ", ".join(rank["sensor"] for rank in signs[:3])
                or ("vibration" if row["status"] in _MARKS else "-"),
                "-" if row["position_m"] is None else position_text(row["position_m"]),
            )
        )
    headings = ("step", "load kN", "status", "trend", "score", "change %", "most changed", "at m")
    title = "Steps: weather is allowed for, and a score above 1 confirms a change"
    planned = "; a load in brackets is as planned" * any(row[1].startswith("(") for row in rows)
    return text_table(title + planned, headings, rows, most_rows)


def _drift_table(document: Row, steps: list[str], most_rows: int, raw_latent: bool) -> str:
    drifts = {(row["step"], row["sensor"]): row["drift"] for row in document["steps"]}
    marks = {
        (row["step"], rank["sensor"]): _MARKS.get(rank["status"], " ")
        for row in document["step_verdicts"]
        for rank in row["ranking"]
    }
    sensors = list(dict.fromkeys(sensor for _, sensor in drifts))
    rows = [
        (step, *(number(drifts.get((step, name))) + marks.get((step, name), " ") for name in sensors))
        for step in steps
    ]
    weather = "included" if raw_latent else "taken out"
    title = f"Latent drift by sensor, in %, weather {weather}; * is changed, and ? unconfirmed"
    return text_table(title, ("step", *(f"{name} " for name in sensors)), rows, most_rows)


def _sweep_table(sweeps: list[Row], most_rows: int) -> str:
    rows = [
        (
            *_names(row),
            number(row["rmsd_percent"]),
            number(row["ccd"], ".4f"),
            number(row["drift"]),
            number(row["cluster"], "d"),
            number(row["change_percent"]),
            number(row["score"]),
            _status(row) + (f", patch {row['patch']}" if row["patch"] in ("broken", "debonded") else ""),
        )
        for row in sweeps
    ]
    headings = (
        "sensor",
        "step",
        "sweep",
        "RMSD %",
        "CCD",
        "drift %",
        "state",
        "change %",
        "score",
        "status",
    )
    return text_table(
        "Sweeps: a state is a cluster on the sensor's latent map, and the baseline's is 0",
        headings,
        rows,
        most_rows,
    )


def _indicator_table(steps: list[Row], most_rows: int) -> str:
    pairs = (
        ("density", "density_spread"),
        ("hull_volume", "hull_spread"),
        ("ellipse_overlap", "overlap_spread"),
    )
    rows = [
        (
            row["sensor"],
            row["step"],
            *("-" if row[name] is None else f"{row[name]:.2f} ({row[spread]:.2f})" for name, spread in pairs),
            f"{row['signs']} of 3",
        )
        for row in steps
    ]
    title = "Indicators, from 0 to 1 within each sensor, with the spread between seeds in brackets"
    return text_table(
        title, ("sensor", "step", "density", "hull volume", "overlap", "signs of change"), rows, most_rows
    )


def _vibration_table(steps: list[Row], most_rows: int) -> str:
    rows = [
        (
            row["step"],
            _status(row),
            row["trend"] or "-",
            number(row["score"]),
            _change(row),
            " and ".join(row["between"]) if row["between"] else "not placed" if row["alarm"] else "-",
        )
        for row in steps
    ]
    return text_table(
        "Vibration", ("step", "status", "trend", "score", "change %", "between"), rows, most_rows
    )


def _mode_table(modes: list[Row], most_rows: int) -> str:
    has_series = len({mode["series"] for mode in modes}) > 1
    rows = [
        (
            f"{mode['number']} of {mode['series']}" if has_series else mode["number"],
            _frequency(mode, 0),
            number(mode["damping_percent"][0]),
            mode["steps"][-1],
            _frequency(mode, -1),
            number(mode["change_percent"][-1], "+.2f"),
            number(mode["damping_percent"][-1]),
        )
        for mode in modes
    ]
    headings = ("mode", "baseline Hz", "damping %", "latest step", "Hz", "shift %", "damping %")
    return text_table("Modes, with the standard error in brackets", headings, rows, most_rows)


def _frequency(mode: Row, index: int) -> str:
    frequency_hz, error_hz = mode["frequency_hz"][index], mode["frequency_error_hz"][index]
    return "lost" if frequency_hz is None else f"{frequency_hz:.3f} ({number(error_hz, '.3f')})"


def _model_table(placed: list[Row], most_rows: int) -> str:
    rows = [
        (*_names(row), number(row["drift"]), "new" if row["cluster"] is None else row["cluster"])
        for row in placed
    ]
    title = "On the saved model: drift from the earlier run's baseline, in %"
    return text_table(title, ("sensor", "step", "sweep", "drift", "state"), rows, most_rows)


def _names(row: Row) -> tuple[str, str, str]:
    return row["sensor"], row["step"], ordinal(row["repeat"])
