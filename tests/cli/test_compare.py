import json

import numpy as np
import pytest
from typer.testing import CliRunner

from loadstep.acquisition import InputError, ReadingChannel, extend_run
from loadstep.analysis.comparison import compare_runs, comparison_document
from loadstep.analysis.report import figures
from loadstep.cli.app import app
from loadstep.sim import FrpBeam

STRENGTHS_KN = (94, 50, 160)


def save_beam(path, failure_kn):
    """Three patches of one beam, loaded in the same steps as the others until it breaks."""
    beam, rng = FrpBeam(seed=3, failure_load_kn=failure_kn), np.random.default_rng(0)
    frequency_hz = np.linspace(10e3, 100e3, 401)
    with extend_run(path, simulated=True) as writer:
        writer.set_details(specimen=f"<i>B{failure_kn}")
        writer.describe_reading(ReadingChannel("w", "mm", "deflection"))
        for patch in (2, 3, 4):
            writer.describe_sensor(str(patch), beam.positions_m[patch])
        for load_kn in (kn for kn in (0, 5, 12, 20, 32, 48, 70, 90, 120, 150) if kn < failure_kn):
            step = f"{load_kn}kN"
            writer.begin_step(step, reached_load_kn=load_kn)
            writer.set_step_readings(step, {}, {"w": 10 * load_kn / failure_kn})
            for repeat, patch in np.ndindex(2 if load_kn else 6, 3):
                ohm = beam.measure(patch + 2, frequency_hz, load_kn, 20, rng)
                values = {"resistance_ohm": ohm.real, "reactance_ohm": ohm.imag}
                writer.add_sweep(str(patch + 2), step, repeat, frequency_hz, values)
        writer.set_failure_load(failure_kn)
    return path


@pytest.fixture(scope="module")
def beams(tmp_path_factory):
    folder = tmp_path_factory.mktemp("series")
    return [save_beam(folder / f"{kn}.h5", kn) for kn in STRENGTHS_KN]


def compare(*arguments):
    return CliRunner().invoke(app, ["compare", *map(str, arguments)], catch_exceptions=False).stdout


def test_stronger_beams_change_later(beams):
    middle, weak, strong = runs = json.loads(compare(*beams, "--json"))["runs"]
    assert tuple(run["failure_load_kn"] for run in runs) == STRENGTHS_KN
    assert weak["first_change_load_kn"] < middle["first_change_load_kn"] < strong["first_change_load_kn"]
    for run in runs:
        # The simulated beam cracks at 14 % of its strength.
        assert 0.14 < run["first_change_share"] == run["first_change_load_kn"] / run["failure_load_kn"] < 1
        assert run["status"] == "changed"
        assert 0.39 < run["place"]["position_m"] < 0.72


def test_workers_give_the_same(beams):
    assert comparison_document(compare_runs(beams, jobs=2)) == comparison_document(compare_runs(beams))


def test_one_table_and_one_report(beams, tmp_path):
    lines = compare(*beams, "--out", tmp_path / "series.html").splitlines()
    assert [line.split()[0] for line in lines[2:5]] == [f"<i>B{kn}" for kn in STRENGTHS_KN]
    for line, run in zip(lines[2:5], json.loads(compare(*beams, "--json"))["runs"], strict=True):
        first_kn, failure_kn = run["first_change_load_kn"], run["failure_load_kn"]
        expected = [
            first_kn,
            failure_kn,
            round(100 * first_kn / failure_kn),
            round(run["place"]["position_m"], 2),
        ]
        assert list(map(float, line.split()[4:8])) == expected
    page = (tmp_path / "series.html").read_text("utf-8")
    assert "<i>" not in page
    assert "&lt;i&gt;B94 (simulated)" in page
    assert 'alt="Load against deflection"' in page
    assert 'alt="Change at the patches"' in page
    by_load, by_share = figures.compared_change_figure(compare_runs(beams[1:2]), "impedance").axes
    assert list(by_load.lines[0].get_xdata()[-2:]) == [32, 48]
    assert list(by_share.lines[0].get_xdata()[-2:]) == [64, 96]


def test_an_empty_run_has_no_verdict_and_no_loads(beams, tmp_path):
    with extend_run(tmp_path / "empty.h5"):
        pass
    printed = compare(tmp_path / "empty.h5", beams[1], "--json", "--out", tmp_path / "series.html")
    empty = json.loads(printed)["runs"][0]
    assert (empty["name"], empty["status"], empty["failed"]) == ("empty", "no_verdict", False)
    assert empty["first_change_load_kn"] is empty["failure_load_kn"] is empty["place"] is None


def test_a_missing_run_and_a_report_over_a_run_are_refused(beams, tmp_path):
    with pytest.raises(InputError, match=r"gone\.h5"):
        compare(beams[0], tmp_path / "gone.h5")
    with pytest.raises(InputError, match=r"ends in \.html"):
        compare(beams[0], "--out", beams[1])
