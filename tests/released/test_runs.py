"""Runs that the release wrote read as they did then."""

import json

import h5py
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from loadstep.acquisition import open_run
from loadstep.acquisition.running import run_plan
from loadstep.cli.app import app
from tests.lab import Operator
from tests.released.stored import unpack

RUNS = ["finished", "crashed", "imported"]
LISTS = ["sensors", "accelerometers", "steps", "sweeps", "recordings", "log"]
MORE_OF_THE_PLAN = """
[[meters]]
name = "mainframe"
model = "34970A"

[[readings]]
name = "Load"
unit = "kN"
meter = "mainframe"
channel = 201
sensor = "voltage"
scale = 20
"""


def assert_holds(now, then, where):
    """Today's records may have more fields than the release's, but none may be lost or changed."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key] if isinstance(now, dict) else getattr(now, key), value, f"{where}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    else:
        assert now == then, where


def sums(array):
    values = np.ravel(array).astype(complex)
    by_place = (values.real - values.imag) * np.arange(values.size)
    return [np.isnan(values).sum(), np.nansum(np.abs(values)), np.nansum(by_place)]


def assert_same_arrays(run, released):
    found = {str(each.sequence): [run.samples(each)] for each in run.recordings}
    for sweep in run.sweeps:
        both = [run.spectra([sweep], corrected=corrected) for corrected in (False, True)]
        values = [each.values if each.impedance_ohm is None else each.impedance_ohm for each in both]
        found[str(sweep.sequence)] = [both[0].frequency_hz, *values]
    for sequence, expected in released.items():
        np.testing.assert_allclose([sums(array) for array in found[sequence]], expected, rtol=1e-9)


def read(folder):
    return json.loads((folder / "read.json").read_text("utf-8"))


def loadstep(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize("name", RUNS)
def test_a_run_opens_whole_and_is_left_as_it_was(name, tmp_path):
    folder = unpack(name, tmp_path)
    released, before = read(folder), (folder / "run.h5").read_bytes()
    run = open_run(folder / "run.h5")
    assert_same_arrays(run, released.pop("arrays"))
    assert_holds(run, released, name)
    assert (folder / "run.h5").read_bytes() == before


@pytest.mark.parametrize("name", RUNS)
def test_a_run_can_be_amended_verified_and_exported(name, tmp_path):
    folder = unpack(name, tmp_path)
    path, released = folder / "run.h5", read(folder)
    loadstep("amend", path, "--note", "Years later")
    assert "Every record is intact" in loadstep("amend", path, "--verify")
    run = open_run(path)
    assert_same_arrays(run, released["arrays"])
    for listed in LISTS:
        assert_holds(getattr(run, listed)[: len(released[listed])], released[listed], listed)
    loadstep("export", path, tmp_path / "data.csv", "--data-only")


def test_the_crashed_run_resumes(tmp_path):
    folder = unpack("crashed", tmp_path)
    released, operator = read(folder), Operator()
    assert run_plan(folder / "plan.toml", folder / "run.h5", operator, operator.site) == "finished"
    assert operator.kinds[0] == "resume"
    assert operator.saves[0] == ("20kN", None, 0)
    run = open_run(folder / "run.h5")
    assert (run.problems, len(run.sweeps), len(run.recordings)) == ([], 15, 4)
    assert_same_arrays(run, released["arrays"])
    assert run.steps[1].reached_load_kn == 20.3
    assert not (folder / "run.h5.parts").exists()


def test_the_finished_run_is_extended_by_a_step(tmp_path):
    folder = unpack("finished", tmp_path)
    plan, operator = folder / "plan.toml", Operator({"fault": ["keep"] * 9})
    plan.write_text(plan.read_text("utf-8").replace('{name = "wreck"', '{name = "later"}, {name = "wreck"'))
    assert run_plan(plan, folder / "run.h5", operator, operator.site) == "finished"
    # Sensor 2 is retired, and sensor 3 has a second baseline.
    later = [sweep.series for sweep in open_run(folder / "run.h5").sweeps if sweep.step == "later"]
    assert later == [("1", "baseline"), ("3", "baseline-2"), ("4", "baseline"), ("right/5", "baseline")]


def test_the_failure_load_in_the_log_reads_as_a_result(tmp_path):
    run = open_run(unpack("finished", tmp_path) / "run.h5")
    assert (run.has_failed, run.failure_load_kn) == (True, 78.5)


def test_the_crashed_run_gains_readings_and_a_photo_as_format_2(tmp_path):
    folder = unpack("crashed", tmp_path)
    plan, path = folder / "plan.toml", folder / "run.h5"
    plan.write_text(plan.read_text("utf-8") + MORE_OF_THE_PLAN, "utf-8")
    Image.new("RGB", (4, 3)).save(folder / "crack.png")
    loadstep("amend", path, "--photo", folder / "crack.png")
    operator = Operator()
    assert run_plan(plan, path, operator, operator.site) == "finished"
    run = open_run(path)
    assert_same_arrays(run, read(folder)["arrays"])
    assert run.photo(run.steps[1].photos[0]) == (folder / "crack.png").read_bytes()
    assert run.steps[-1].load_kn == run.steps[-1].peak_load_kn == pytest.approx(60, abs=0.05)
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == 2
