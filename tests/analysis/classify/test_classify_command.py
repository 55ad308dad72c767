import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import typer
from scipy.signal import welch
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from typer.testing import CliRunner

from loadstep.acquisition import InputError, extend_run, open_run
from loadstep.acquisition.exchange import import_files
from loadstep.analysis.classify import read_training_set, training
from loadstep.cli.classify import classify


def command(*arguments):
    app = typer.Typer()
    app.command()(classify)
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture
def labelled(shake, record_run):
    return record_run(
        *[("start", shake(), {"state": "[red]sound"}) for _ in range(2)],
        ("10kN", shake(), {"state": "[red]sound"}),
        *[("20kN", shake(0.08)) for _ in range(3)],
    )


def test_train_save_and_apply_to_another_run(labelled, shake, record_run, tmp_path):
    model = tmp_path / "model"
    output = command(labelled.path, "--window-s", 4, "--save", model)
    assert "Accuracy: 100.00 %" in output
    assert "[red]sound" in output
    assert "only one sitting of 20kN, so" in output

    gappy = shake(0.08)
    gappy[:, 100] = np.nan
    other = record_run(
        ("strong", shake(level=2)),
        ("swapped", shake(0.08)[::-1], {"channels": ("b", "a")}),
        ("gappy", gappy),
        ("strange", shake(0.3)),
        ("quiet", shake(level=0)),
        ("fast", shake(rate_hz=1024), {"rate_hz": 1024.0}),
        name="other.h5",
    )
    found = json.loads(command(other.path, "--model", model, "--json"))["recordings"]
    assert [each["verdict"] for each in found] == [
        "[red]sound",
        "20kN",
        "20kN",
        "unknown",
        *["no verdict"] * 2,
    ]
    assert found[2]["windows"] == {"20kN": 3}
    assert "sampled at 1024 Hz" in command(other.path, "--model", model)

    with pytest.raises(InputError, match="has no channel a"):
        command(record_run(("x", shake(), {"channels": ("c", "d")}), name="third.h5").path, "--model", model)


def test_the_saved_model_answers_with_the_better_classifier(labelled, tmp_path, monkeypatch):
    too_narrow = {"C": 1, "gamma": 1e12}
    monkeypatch.setattr("loadstep.analysis.classify.classifier.search_svm", lambda *_: dict(too_narrow))
    output = command(labelled.path, "--folds", 2, "--save", tmp_path / "model")
    assert "It answers with the linear classifier" in output
    found = json.loads(command(labelled.path, "--model", tmp_path / "model", "--json"))["recordings"]
    assert [each["verdict"] for each in found] == ["[red]sound"] * 3 + ["20kN"] * 3


def test_the_papers_options_and_the_error_curve(labelled):
    options = ["--window-s", 0.5, "--channel", "a", "--features", "samples", "--scale", 10, "--codes", 4]
    result = json.loads(command(labelled.path, *options, "--test-share", 0.3, "--json"))
    assert np.sum(result["confusion"], axis=1).tolist() == [32, 32]
    assert result["held_out_by"] == ["sittings", "recordings"]
    assert result["window"] == {"channels": ["a"], "units": ["g"], "sample_rate_hz": 512, "length": 256}
    curve = json.loads(command(labelled.path, "--test-share", 0.3, "--curve", "--json"))["curve"]
    assert [row["codes"] for row in curve] == [5, 10, 25, 50, 75, 100]
    assert np.mean([row["held_out"] - row["training"] for row in curve]) > 0
    assert curve[-1]["training"] < curve[0]["training"]


def test_whole_steps_and_sittings_are_held_out(shake, tmp_path):
    hours = {
        "start": [0, 0.1, 0.2, 0.3],
        "10kN": [0.4, 0.5],
        "20kN": [1, 1.1, 24, 24.1],
        "30kN": [25, 25.1, 25.2],
    }
    with extend_run(tmp_path / "run.h5", title="test") as writer:
        for step, times in hours.items():
            writer.begin_step(step, state="sound" if step in ("start", "10kN") else None)
            for repeat, hour in enumerate(times):
                when = (datetime(2026, 5, 1, tzinfo=UTC) + timedelta(hours=hour)).isoformat()
                with writer.recording(step, repeat, ["a", "b"], ["g", "g"], 512, time_utc=when) as record:
                    record.add(shake(seconds=2))
    data = read_training_set(open_run(tmp_path / "run.h5"), window_s=2)
    assert data.groups.tolist() == [0, 0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 6]
    (note,) = data.notes
    assert "only one sitting of 30kN, so" in note
    for test in [*data.held_out(), *data.held_out(test_share=0.3), *data.held_out(test_share=0.99)]:
        assert not set(data.groups[test]) & set(data.groups[~test])
        assert set(data.labels[~test]) == {0, 1, 2}
    for seed in range(4):
        assert np.bincount(data.labels[data.held_out(test_share=0.3, seed=seed)[0]]).tolist() == [2, 2, 1]


def test_single_recordings_and_one_file_a_channel(shake, record_run):
    steps = {"before": shake(), "after": shake(0.1)}
    files = [
        (step, samples[[row]], {"channels": (name,), "repeat": 0})
        for step, samples in steps.items()
        for row, name in enumerate("ab")
    ]
    output = command(record_run(*files, ("idle", shake(level=0))).path, "--folds", 2)
    assert "16 windows (2 s of a, b at 512 Hz)" in output
    assert "Left out idle" in output
    assert "optimistic" in output


def test_long_runs_are_thinned_evenly(labelled, monkeypatch):
    monkeypatch.setattr(training, "_MAX_WINDOWS", 24)
    assert np.bincount(read_training_set(labelled, window_s=1).groups).tolist() == [8, 4, 4, 4, 4]


def test_mistakes_are_named_and_overwrite_nothing(labelled, shake, record_run, tmp_path):
    content = labelled.path.read_bytes()
    for options, words in [
        (["--channel", "z"], "The run has a, b"),
        (["--window-s", 100], "shorter than a window"),
        (["--window-s", 0], "A window needs"),
        (["--window-s", "nan"], "A window needs"),
        (["--save", labelled.path], "Choose another name"),
        (["--save", tmp_path / "absent" / "model"], "no folder"),
        (["--model", labelled.path], "not a model"),
        (["--model", "m", "--window-s", 2], "its own settings"),
    ]:
        with pytest.raises(InputError, match=words):
            command(labelled.path, *options)
    assert labelled.path.read_bytes() == content
    with pytest.raises(InputError, match="2 to 50 states"):
        command(record_run(("only", shake()), name="one.h5").path)
    with pytest.raises(InputError, match="no vibration recordings"):
        command(record_run(name="none.h5").path)


@pytest.mark.parametrize("name", ["cut-frame", "grandstand"])
def test_real_sets_are_told_apart_as_well_as_by_log_spectra_and_a_linear_svm(name, real_data, tmp_path):
    import_files(real_data / "vibration" / name / "manifest.csv", tmp_path / "run.h5")
    data = read_training_set(open_run(tmp_path / "run.h5"))
    spectra = np.log(welch(data.windows, nperseg=256)[1]).reshape(len(data.windows), -1)
    rival = make_pipeline(StandardScaler(), SVC(kernel="linear"))
    splits = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in data.held_out()]
    answers = cross_val_predict(rival, spectra, data.labels, cv=splits)
    found = json.loads(command(tmp_path / "run.h5", "--json"))
    assert found["accuracy"] >= np.mean(answers == data.labels) - 0.02
