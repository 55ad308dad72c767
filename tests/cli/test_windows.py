"""What differs on Windows: its shells expand nothing, and its pipes have a narrow code page."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import bootstrap
from loadstep.acquisition import open_run
from loadstep.cli.app import app
from loadstep.cli.options import expanding_paths
from tests.released.stored import unpack

LOADSTEP = [sys.executable, "-m", "loadstep.cli"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("loadstep.cli.options.SHELL_EXPANDS_PATHS", False)
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    for name in ("deck 2.csv", "deck 1.csv", "deck[1].txt", "deck1.txt"):
        (tmp_path / name).touch()
    return tmp_path


def received(*arguments):
    seen, program = [], typer.Typer()

    @program.command()
    @expanding_paths
    def command(sources: list[Path], out: Path | None = None, text: str = ""):
        seen.extend([*map(str, sources), str(out), text])

    result = CliRunner().invoke(program, arguments)
    return seen or result.output


def test_paths_are_expanded_and_text_is_not(folder):
    assert received("deck*.csv", "deck[1].*", "--out", "~/run.h5", "--text", "deck*") == [
        *("deck 1.csv", "deck 2.csv", "deck[1].txt"),
        str(folder / "home" / "run.h5"),
        "deck*",
    ]


def test_a_path_that_matches_nothing_stays_as_typed(folder):
    assert received("none*.csv", "--out", "~5 mm.h5", "--text", "~") == ["none*.csv", "~5 mm.h5", "~"]


def test_several_matches_for_one_path_are_refused(folder):
    assert "matches 2 files" in received("deck1.txt", "--out", "*.csv")


def test_a_command_takes_a_path_in_the_home_folder(folder):
    assert CliRunner().invoke(app, ["init", "~/plan.toml"]).exit_code == 0
    assert (folder / "home" / "plan.toml").exists()


def test_a_note_is_logged_and_printed_as_typed(tmp_path):
    folder, note = unpack("finished", tmp_path), "~5 mm crack, 20 µε, Δ at %PATH% *"
    options = {"cwd": folder, "env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "stdin": subprocess.DEVNULL}
    output = subprocess.check_output([*LOADSTEP, "amend", "run.h5", "--note", note], **options)
    assert note in open_run(folder / "run.h5").log[-1].text
    assert note in output.decode("utf-8")


@pytest.mark.parametrize(
    ("length", "has_long_paths", "has_runtime", "expected"),
    [
        (67, False, True, []),
        (68, True, True, []),
        (68, False, True, ["68 characters"]),
        (68, False, False, ["Visual C++ Redistributable", "shorter path"]),
    ],
)
def test_bootstrap_names_what_would_stop_torch(length, has_long_paths, has_runtime, expected):
    obstacles = bootstrap.windows_obstacles(Path("x" * length), has_long_paths, has_runtime)
    assert all(words in obstacle for words, obstacle in zip(expected, obstacles, strict=True))
