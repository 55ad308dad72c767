"""Other people's measurements, through `import` and `analyze --json`. Values are from their SOURCE.md."""

import csv
import json

import numpy as np
import pytest
from typer.testing import CliRunner

from loadstep.analysis import Judge
from loadstep.analysis.modal import identify_modes
from loadstep.analysis.study import vibration_of
from loadstep.cli.app import app

INTACT_HZ = [1.141, 2.224, 3.632, 6.299, 8.516, 9.189, 10.45, 12.065, 14.313, 19.821, 21.949, 27.961, 38.407]
INTACT_HZ = np.array([*INTACT_HZ, 58.419, 60.134, 76.283, 77.928])
CUT_HZ = [1.129, 2.187, 3.576, 6.244, 8.38, 9.078, 10.309, 11.933, 14.245, 18.917, 21.31, 28.114, 36.954]
CUT_HZ = np.array([*CUT_HZ, 51.835, 59.225, 73.502, 76.598])


@pytest.fixture
def analyze(real_data, tmp_path):
    def run(name):
        for command in (
            ["import", real_data / "vibration" / name / "manifest.csv", "--out", tmp_path / "run.h5"],
            ["analyze", tmp_path / "run.h5", "--json"],
        ):
            output = CliRunner().invoke(app, [*map(str, command)], catch_exceptions=False).stdout
        document = json.loads(output)
        return {row["step"]: row for row in document["vibration"]["steps"]}, document

    return run


@pytest.fixture
def load(real_data):
    def by_step(name):
        steps, folder = {}, real_data / "vibration" / name
        for row in csv.DictReader((folder / "manifest.csv").read_text().splitlines()):
            with np.load(folder / row["file"]) as data:
                steps.setdefault(row["step"], []).append(data["data"])
        return steps

    return by_step


def test_most_modes_of_the_intact_frame_are_found(load):
    steps = load("cut-frame")
    found_hz = [mode.frequency_hz for mode in identify_modes(steps["baseline"] + steps["intact"], 200)]
    errors = np.abs(np.divide.outer(found_hz, INTACT_HZ) - 1)
    assert (errors.min(axis=0) < 0.01).sum() >= 12
    assert (errors.min(axis=1) >= 0.01).sum() <= 5


def test_the_large_cuts_are_found_measured_and_placed(analyze):
    steps, document = analyze("cut-frame")
    assert (steps["intact"]["status"], steps["intact"]["between"]) == ("unchanged", None)
    assert steps["large cuts"]["status"] == "changed"
    assert set(steps["large cuts"]["between"]) <= {"A1a", "A1b", "A2a", "A2b"}
    errors = [
        mode["change_percent"][-1] - 100 * (CUT_HZ / INTACT_HZ - 1)[np.argmin(distances)]
        for mode in document["vibration"]["modes"]
        if (distances := np.abs(mode["baseline_hz"] / INTACT_HZ - 1)).min() < 0.03
        and mode["frequency_hz"][-1]
    ]
    assert len(errors) >= 9
    assert np.abs(errors).max() < 1


def test_loose_bolts_in_recordings_of_one_second(analyze):
    steps, document = analyze("grandstand")
    assert (steps["healthy"]["status"], steps["loose"]["status"]) == ("unchanged", "changed")
    assert [row["alarm"] for row in document["vibration"]["recordings"][10:]] == [False] * 19 + [True] * 29


def test_loose_bolts_in_recordings_of_four_seconds(load, record_run):
    steps = load("grandstand")
    seconds = steps["baseline"] + steps["healthy"][:14] + steps["loose"][:12] + steps["healthy"][14:18]
    names = ["base"] * 3 + ["healthy"] * 3 + ["loose"] * 3 + ["tightened"]
    options = {"channels": ("joint",), "rate_hz": 1024.0}
    run = record_run(
        *[(name, np.hstack(seconds[4 * at : 4 * at + 4]), options) for at, name in enumerate(names)]
    )
    statuses = [step.status for step in Judge().update(run).steps.values()]
    assert statuses == ["baseline", "unchanged", "changed", "unchanged"]


def test_a_sound_bridge_with_a_faulty_channel(analyze):
    steps, document = analyze("hayward-bridge")
    assert [row["status"] for row in steps.values()] == ["baseline"] + ["partial"] * 4
    assert "ch22" in document["finding"]
    channels = [channel for row in document["vibration"]["recordings"] for channel in row["channels"]]
    assert {channel["name"] for channel in channels if channel["state"] != "sound"} == {"ch22"}


def test_no_mode_of_a_dying_blow_is_matched_to_its_neighbour(analyze):
    steps, document = analyze("ring-down")
    assert [row["status"] for row in steps.values()] == ["baseline"] + ["partial"] * 4
    shifts = [
        shift for mode in document["vibration"]["modes"] for shift in mode["change_percent"][1:] if shift
    ]
    assert len(shifts) > 40
    assert np.abs(shifts).max() < 1.5


def test_a_beam_is_followed_as_its_support_moves(dwells, record_run):
    options = {"rate_hz": 5000.0, "channels": ("low",)}
    rows = [dwells["acceleration"][dwells["state"] == state, :1] for state in range(6)]
    run = record_run(
        *[("base", row, options) for row in rows[0][:4]],
        *[(f"state {state}", row, options) for state in range(6) for row in rows[state][4:6]],
    )
    verdicts = Judge().update(run)
    assert vibration_of(verdicts).modes[0].frequency_hz[1:] == pytest.approx(
        [26.17, 28.23, 30.82, 33.87, 37.54, 41.96], rel=0.01
    )
    assert [verdict.alarm for verdict in verdicts.recordings.values()][4:] == [False] * 2 + [True] * 10


def test_a_much_harder_blow_is_no_change(load, record_run):
    blows = [recordings[0] for recordings in load("ring-down").values()]
    options = {"channels": ("a", "b", "c"), "rate_hz": 12800.0}
    run = record_run(*[("soft", blow, options) for blow in blows[2:]], ("hard", blows[0], options))
    hard = Judge().update(run).steps["hard"]
    assert hard.status in ("unchanged", "partial")
    assert hard.kinds["vibration"].sensors[0].is_judged
