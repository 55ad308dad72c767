import pytest
from typer.testing import CliRunner

from loadstep.acquisition import InputError, extend_run
from loadstep.cli.app import app


def report(*arguments):
    return CliRunner().invoke(app, ["report", *map(str, arguments)], catch_exceptions=False).stdout


def write_run(path):
    with extend_run(path, title="Träger 7") as writer:
        writer.begin_step("baseline")
    return path


def test_writes_beside_the_run_and_replaces_an_earlier_report(tmp_path):
    run, page = write_run(tmp_path / "beam.h5"), tmp_path / "beam.html"
    assert str(page) in report(run)
    assert "Träger 7" in page.read_text("utf-8")
    report(run, "--seed", 5)
    assert "with seed 5" in page.read_text("utf-8")


def test_says_which_options_were_used(tmp_path):
    options = ("--band-hz", 2e4, 5e4, "--vibration-band-hz", 5, 80, "--drop-mode-hz", 12.5, "--raw-latent")
    report(write_run(tmp_path / "beam.h5"), *options)
    assert (
        "The sweeps were judged from 20000 to 50000 Hz only. The vibration was judged from 5 to 80 Hz only. "
        "The mode at 12.5 Hz was left out. The weather was left in the latent maps and the drift."
    ) in (tmp_path / "beam.html").read_text("utf-8")


def test_out_names_the_file(tmp_path):
    report(write_run(tmp_path / "beam.h5"), "--out", tmp_path / "Final.HTM")
    assert (tmp_path / "Final.HTM").read_text("utf-8").startswith("<!doctype html>")
    assert not (tmp_path / "beam.html").exists()


@pytest.mark.parametrize(
    ("run_name", "out", "cause"),
    [
        ("beam.h5", "beam.h5", "ends in .html"),
        ("beam.h5", "beam.pdf", "ends in .html"),
        ("beam.h5", "notes.html", "is not HTML"),
        ("beam.html", "beam.html", "is not HTML"),
        ("beam.h5", "absent/beam.html", "no folder"),
        ("beam.h5", ".", "is a folder"),
    ],
)
def test_overwrites_nothing_else(tmp_path, run_name, out, cause):
    run = write_run(tmp_path / run_name)
    (tmp_path / "notes.html").write_text("load,crack\n14,yes\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=cause):
        report(run, "--out", tmp_path / out)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
