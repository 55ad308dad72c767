"""A crashed run's newest parts reach this computer only after something else was written here."""

from pathlib import Path

import numpy as np
import pytest

from loadstep.acquisition import Request, events, open_run
from loadstep.acquisition.running import amend_run
from loadstep.acquisition.storage import open_writer

GRID_HZ = np.linspace(1e4, 1e5, 20)
SAMPLES = np.arange(12.0).reshape(1, 12)


def sweep(writer, step, value):
    writer.add_sweep("1", step, 0, GRID_HZ, {"resistance_ohm": np.full(20, value)})


@pytest.fixture
def crashed(tmp_path):
    """The run, and its newest parts: a step, a sweep, and a recording's start, three blocks and end."""
    with open_writer(path := tmp_path / "run.h5") as writer:
        writer.begin_step("baseline")
        sweep(writer, "baseline", 1.0)
        writer.merge()
        writer.begin_step("loaded", reached_load_kn=20)
        sweep(writer, "loaded", 2.0)
        with writer.recording("loaded", 0, ["deck"], ["g"], 512) as record:
            for block in np.split(SAMPLES, 3, axis=1):
                record.add(block)
    return path, sorted(Path(f"{path}.parts").iterdir())[3:]


def hold_back(parts):
    held = {part: part.read_bytes() for part in parts}
    for part in parts:
        part.unlink()
    return held


def deliver(held, renames_clashes=False):
    for part, data in held.items():
        part.parent.mkdir(exist_ok=True)
        is_renamed = renames_clashes and part.exists()
        (part.with_stem(f"{part.stem} (conflicted copy)") if is_renamed else part).write_bytes(data)


def assert_whole(path):
    with open_writer(path) as writer:
        writer.log(events.Finished(), "")
        writer.merge()
    run = open_run(path)
    run.verify()
    assert (run.problems, run.steps[1].reached_load_kn) == ([], 20)
    assert sorted(run.spectra(run.sweeps).values[:, 0]) == [1, 2]
    assert np.array_equal(run.samples(*run.recordings), SAMPLES)
    assert not Path(f"{path}.parts").exists()
    return run


@pytest.mark.parametrize("first_late", range(7))
@pytest.mark.parametrize(("note_count", "renames_clashes"), [(1, False), (2, True)])
def test_a_note_takes_nothing_but_the_number(crashed, first_late, note_count, renames_clashes):
    path, parts = crashed
    held = hold_back(parts[first_late:])
    for _ in range(note_count):
        amend_run(path, Request("note", {"notes": "Meanwhile"}))
    deliver(held, renames_clashes)
    run = open_run(path)
    run.verify()
    assert "arrived late" in run.problems[0]
    assert "were taken in" in amend_run(path, None)
    assert amend_run(path, None) == "Every record is intact."
    assert [entry.action for entry in assert_whole(path).log].count("note") == note_count


@pytest.mark.parametrize("late", range(6))
def test_a_part_that_was_given_up_for_lost_comes_back(crashed, late):
    path, parts = crashed
    held = hold_back([parts[late]])
    assert "left out" in amend_run(path, None)
    deliver(held)
    assert_whole(path)


def test_a_writer_neither_overwrites_nor_deletes_a_late_part_and_the_newer_sweep_stands(crashed):
    path, parts = crashed
    held = hold_back(parts[1:])
    with open_writer(path) as writer:
        deliver(held)
        sweep(writer, "loaded", 3.0)
        writer.log(events.Finished(), "")
        writer.merge()
    assert {part.read_bytes() for part in Path(f"{path}.parts").iterdir()} >= set(held.values())
    amend_run(path, None)
    assert not Path(f"{path}.parts").exists()
    run = open_run(path)
    assert run.spectra(run.sweeps).values[:, 0].tolist() == [1, 3]
    assert np.array_equal(run.samples(*run.recordings), SAMPLES)
