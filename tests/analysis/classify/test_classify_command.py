import json

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from loadstep.acquisition import InputError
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
    assert "optimistic" not in output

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


def test_the_papers_options_and_the_error_curve(labelled):
    options = ["--window-s", 0.5, "--channel", "a", "--features", "samples", "--scale", 10, "--codes", 4]
    result = json.loads(command(labelled.path, *options, "--test-share", 0.3, "--json"))
    assert np.sum(result["confusion"], axis=1).tolist() == [32, 32]
    assert result["window"] == {"channels": ["a"], "units": ["g"], "sample_rate_hz": 512, "length": 256}
    curve = json.loads(command(labelled.path, "--test-share", 0.3, "--curve", "--json"))["curve"]
    assert [row["codes"] for row in curve] == [5, 10, 25, 50, 75, 100]
    assert all(row["training"] < row["held_out"] for row in curve)


def test_splits_go_by_recording(labelled):
    data = read_training_set(labelled)
    for test in [*data.held_out(), *data.held_out(test_share=0.3)]:
        assert not set(data.groups[test]) & set(data.groups[~test])
        assert set(data.labels[~test]) == {0, 1}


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
    assert np.bincount(read_training_set(labelled, window_s=1).groups).tolist() == [4] * 6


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
