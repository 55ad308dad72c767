"""A study's document as flat tables, for spreadsheets."""

from ..acquisition import Run, reading_columns
from ..acquisition.geometry import position_columns
from .document import Row, result_document
from .frequency_response import frequency_responses, response_rows
from .study import Study

_TEST_KEYS = ("title", "status", "alarm", "first_alarm_step", "finding", "failure_load_kn")
# Points and pairs get a column an item. Other lists have tables of their own.
_SPREAD_OUT = {
    "latent": ("latent_1", "latent_2", "latent_3"),
    "between": ("between_from", "between_to"),
}


def result_tables(run: Run, study: Study) -> dict[str, list[Row]]:
    """Those tables of a `run` and its `study` that have rows, by name.

    Every cell is text, a number, a truth value or None.
    """
    document = result_document(run, study)
    sweeps, steps, vibration = document["sweeps"], document["step_verdicts"], document["vibration"]
    tables = {
        # A CSV export without the data gives its own name to the first table.
        "sweep_results": sweeps,
        "vibration_steps": vibration["steps"],
        "finding": [{key: document[key] for key in _TEST_KEYS}],
        "indicators": document["steps"],
        "step_verdicts": [
            row | reading_columns(run, step) for row, step in zip(steps, run.steps, strict=True)
        ],
        "rankings": _nested(steps, ("step",), "ranking"),
        "not_judged": _nested(steps, ("step",), "not_judged"),
        "bands": _nested(sweeps, ("sensor", "step", "repeat"), "bands"),
        "vibration_results": vibration["recordings"],
        "vibration_channels": _nested(vibration["recordings"], ("step", "repeat"), "channels"),
        "natural_frequencies": [row for mode in vibration["modes"] for row in _mode_rows(mode)],
        "mode_shapes": [row for mode in vibration["modes"] for row in _shape_rows(mode)],
        "frequency_responses": response_rows(frequency_responses(run)),
    }
    return {name: [_flat(row) for row in rows] for name, rows in tables.items() if rows}


def _mode_rows(mode: Row) -> list[Row]:
    columns = ("frequency_hz", "frequency_error_hz", "change_percent", "damping_percent")
    return [
        {"series": mode["series"], "mode": mode["number"], "step": step}
        | {name: mode[name][index] for name in columns}
        for index, step in enumerate(mode["steps"])
    ]


def _shape_rows(mode: Row) -> list[Row]:
    return [
        {"series": mode["series"], "mode": mode["number"], "step": step, "channel": channel, "shape": value}
        for step, shape in zip(mode["steps"], mode["shapes"], strict=True)
        if shape and len(shape) > 1
        for channel, value in zip(mode["channels"], shape, strict=True)
    ]


def _nested(rows: list[Row], keys: tuple[str, ...], name: str) -> list[Row]:
    return [{key: row[key] for key in keys} | inner for row in rows for inner in row[name]]


def _flat(row: Row) -> Row:
    flat = {}
    for name, value in row.items():
        if name == "position_m":
            flat |= position_columns(value)
        elif name == "position_range_m":
            low_m, high_m = value or (None, None)
            flat |= position_columns(low_m, "position_from") | position_columns(high_m, "position_to")
        elif name in _SPREAD_OUT:
            flat |= dict(zip(_SPREAD_OUT[name], value or [None] * len(_SPREAD_OUT[name]), strict=True))
        elif not isinstance(value, list | dict):
            flat[name] = value
    return flat
