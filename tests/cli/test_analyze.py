import json
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from loadstep.acquisition import InputError, extend_run, open_run
from loadstep.cli.app import app


def write_run(path, steps):
    frequency_hz = np.linspace(10e3, 100e3, 400)
    rng = np.random.default_rng(0)
    with extend_run(path, title="Beam [red]7", simulated=True) as writer:
        for step, shifts_hz in steps.items():
            writer.begin_step(step)
            for repeat, shift_hz in enumerate(shifts_hz):
                centres_hz = np.array([25e3, 40e3 + shift_hz, 60e3, 80e3 - shift_hz])
                peaks = 50 / (1 + ((frequency_hz[:, None] - centres_hz) / 1500) ** 2)
                values = 100 + peaks.sum(axis=1) + rng.normal(0, 0.05, 400)
                writer.add_sweep("[b]4", step, repeat, frequency_hz, {"resistance_ohm": values})
    return path


def analyze(*arguments):
    return CliRunner().invoke(app, ["analyze", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return write_run(
        tmp_path_factory.mktemp("analyze") / "run.h5", {"new": [0] * 5, "6kN": [0], "14kN": [900]}
    )


def test_json_has_the_promised_keys(run):
    found = json.loads(analyze(run, "--json"))
    promised = {"sensor", "step", "repeat", "rmsd_percent", "ccd", "latent", "drift", "score", "alarm"}
    assert all(promised <= set(row) for row in found["sweeps"])
    assert [row["alarm"] for row in found["sweeps"][-2:]] == [False, True]
    assert [row["ellipse_overlap"] is None for row in found["steps"]] == [True, False, False]
    new, sound, cracked = found["steps"]
    assert cracked["density"] < 0.75 < 0.9 < sound["density"] <= 1
    assert cracked["ellipse_overlap"] < 0.05 < 0.8 < sound["ellipse_overlap"]
    assert max(new["hull_volume"], sound["hull_volume"]) < cracked["hull_volume"] == 1


def test_the_json_and_the_tables_hold_the_specimens_numbers(run):
    stored = open_run(run)
    *baseline, _, cracked = stored.spectra(stored.sweeps).values
    mean = np.mean(baseline, axis=0)
    row = json.loads(analyze(run, "--json"))["sweeps"][-1]
    assert row["rmsd_percent"] == pytest.approx(100 * np.linalg.norm(cracked - mean) / np.linalg.norm(mean))
    assert row["ccd"] == pytest.approx(1 - np.corrcoef(cracked, mean)[0, 1])
    # Two of the four resonances moved, by 2.25 and 1.125 %.
    assert 1 < row["change_low_percent"] < row["change_percent"] < row["change_high_percent"] < 2.25
    assert row["bands"][0]["low_hz"] < 40.5e3 < row["bands"][0]["high_hz"]
    lines = [line.split() for line in analyze(run).splitlines()]
    (printed,) = (line for line in lines if line[:3] == ["[b]4", "14kN", "1st"])
    names = ("rmsd_percent", "ccd", "drift", "cluster", "change_percent", "score")
    assert list(map(float, printed[3:9])) == pytest.approx([row[name] for name in names], abs=0.0051)
    (step,) = (" ".join(line) for line in lines if line[:1] == ["14kN"])
    assert (
        "{change_percent:.2f} ({change_low_percent:.2f} to {change_high_percent:.2f})".format(**row) in step
    )


def test_table_leads_with_the_finding_and_keeps_names_as_they_are(run):
    title, finding, *rest = analyze(run).splitlines()
    assert title == "Beam [red]7 (simulated)"
    assert finding.startswith("Status: Changed. A change was first found at step 14kN")
    assert any(line.startswith("[b]4") and "CHANGED" in line for line in rest)


def test_a_long_run_shows_its_latest_step_unless_asked_for_all(tmp_path):
    path = write_run(tmp_path / "run.h5", {"new": [0] * 70, "later": [900]})
    assert len(analyze(path).splitlines()) < 30 < 70 < len(analyze(path, "--all").splitlines())


def test_a_second_analysis_loads_neither_torch_nor_scikit_learn(run):
    expected = analyze(run, "--json")
    command = [sys.executable, "-X", "importtime", "-m", "loadstep.cli", "analyze", str(run), "--json"]
    again = subprocess.run(command, capture_output=True, text=True, check=True)
    assert again.stdout == expected
    assert " torch" not in again.stderr
    assert " sklearn" not in again.stderr


def test_a_saved_model_applies_to_a_later_run(run, tmp_path):
    model = tmp_path / "beam.safetensors"
    analyze(run, "--save-model", model)
    later = write_run(tmp_path / "later.h5", {"next year": [900]})
    assert [row["cluster"] for row in json.loads(analyze(later, "--model", model, "--json"))["on_model"]] == [
        1
    ]
    assert "On the saved model" in analyze(later, "--model", model)
    with pytest.raises(InputError, match="not a model"):
        analyze(later, "--model", run)


def test_saving_a_model_never_replaces_a_file(run):
    before = run.read_bytes()
    with pytest.raises(InputError, match="new name"):
        analyze(run, "--save-model", run)
    assert run.read_bytes() == before
