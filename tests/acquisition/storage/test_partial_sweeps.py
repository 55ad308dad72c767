import csv

import h5py
import numpy as np
import pytest
from scipy.io import loadmat

from loadstep.acquisition import extend_run, open_run
from loadstep.acquisition.exchange import export_run
from loadstep.acquisition.storage import STOPPED, open_writer

GRID_HZ = np.arange(1000.0, 1200, 10)
MARKS = np.arange(20) % 4 == 1
LOOK = {"resistance_ohm": [1, 2, np.nan, 4, 5], "reactance_ohm": [-1, -2, np.nan, -4, -5]}
WHOLE = {"resistance_ohm": np.arange(1.0, 21), "reactance_ohm": -np.arange(1.0, 21)}


def fill(writer):
    for step in ("baseline", "swept", "looked"):
        writer.begin_step(step)
        if step != "baseline":
            writer.add_sweep("1", step, 0, GRID_HZ, LOOK, is_measured=MARKS)
        if step != "looked":
            writer.add_sweep("1", step, 0, GRID_HZ, WHOLE)
    first = {name: values[:3] for name, values in WHOLE.items()}
    writer.add_sweep("1", "looked", 0, GRID_HZ, first, is_measured=np.arange(20) < 3, set_aside=STOPPED)


@pytest.fixture
def path(tmp_path):
    with extend_run(tmp_path / "run.h5") as writer:
        fill(writer)
    return tmp_path / "run.h5"


def assert_reads_back(run):
    assert [(s.step, s.points, s.is_whole) for s in run.sweeps] == [
        ("baseline", 20, True),
        ("swept", 20, True),
        ("looked", 5, False),
    ]
    spectra = run.spectra(run.sweeps)
    assert np.array_equal(spectra.is_measured, [np.ones(20), np.ones(20), MARKS])
    assert np.array_equal(spectra.values[2, MARKS], LOOK["resistance_ohm"], equal_nan=True)
    assert np.isnan(spectra.impedance_ohm[2, ~MARKS]).all()
    assert run.spectra(run.sweeps[:2]).is_measured is None
    run.verify()
    assert run.problems == []


def test_unmeasured_points_differ_from_invalid_ones_in_parts_and_in_the_file(path, tmp_path):
    assert_reads_back(open_run(path))
    with open_writer(tmp_path / "live.h5") as writer:
        fill(writer)
        assert_reads_back(open_run(tmp_path / "live.h5"))


def test_plain_h5py_finds_whole_sweeps_and_only_those_in_their_usual_place(path):
    with h5py.File(path) as file:
        assert list(file["impedance/1/step"].asstr()) == ["baseline", "swept"]
        assert np.isfinite(file["impedance/1/resistance_ohm"]).all()
        assert np.array_equal(file["partial/1/is_measured"], [MARKS])
        kept = file["superseded/partial/1"]
        assert list(kept["reason"].asstr()) == ["swept in full", "stopped"]
        assert kept["resistance_ohm"][1, :3].tolist() == [1, 2, 3]


def test_exports_keep_them_apart_too(path):
    for name in ("out.csv", "out.mat"):
        export_run(open_run(path), path.with_name(name))
    with path.with_name("out.csv").open() as file:
        cells = [row["resistance_ohm"] for row in csv.DictReader(file) if row["step"] == "looked"]
    assert cells[:10] == ["", "1", "", "", "", "2", "", "", "", "nan"]
    assert loadmat(path.with_name("out.mat"), simplify_cells=True)["impedance"]["is_measured"][2].sum() == 5


def test_values_must_match_the_marks(tmp_path):
    with open_writer(tmp_path / "run.h5") as writer, pytest.raises(ValueError, match="one value for each"):
        writer.add_sweep("1", "baseline", 0, GRID_HZ, WHOLE, is_measured=MARKS)
