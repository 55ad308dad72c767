"""A test with an instrumented hammer, from the plan to the universal file."""

import h5py
import numpy as np
import pytest
import pyuff
from typer.testing import CliRunner

from loadstep.acquisition import InputError, load_plan, open_run
from loadstep.analysis import judge_run
from loadstep.analysis.classify import read_training_set
from loadstep.analysis.frequency_response import frequency_responses
from loadstep.cli.app import app
from loadstep.sim.vibration import structure
from tests.lab import Operator, write_plan

POSITIONS_M = (0.4, 0.9)
PLAN = dict.fromkeys(["analyzer", "switch", "sweep", "sensors"]) | {
    "daq": {
        "module": "9234",
        "sample_rate_hz": 1024,
        "duration_s": 2,
        "excitation": "hammer",
        "baseline_repeats": 3,
    },
    "accelerometers": [
        {"name": f"A{n}", "channel": f"cDAQ1Mod1/ai{n}", "sensitivity_mv_per_g": 100, "position_m": x}
        for n, x in enumerate(POSITIONS_M)
    ],
    "hammer": {"channel": "cDAQ1Mod1/ai3", "sensitivity_mv_per_n": 2.25, "trigger_n": 150, "position_m": 0.9},
    "steps": [{"name": "baseline"}, {"name": "5kN", "load_kn": 5}],
}


def spoiling(*faults, answers=None):
    """Spoils the blow of the second step, once for each fault."""
    operator, faults = Operator(answers), list(faults)
    show = operator.show

    def strike(status):
        is_new = status.prompt and status.prompt not in operator.prompts
        if is_new and faults and status.prompt.kind == "hammer" and len(operator.saves) == 3:
            operator.site.daq.inject(faults.pop(0))
        show(status)

    operator.show = strike
    return operator


def superseded_count(path):
    with h5py.File(path) as file:
        return len(file.get("superseded/vibration", ()))


@pytest.fixture(scope="module")
def struck(tmp_path_factory):
    folder, operator = tmp_path_factory.mktemp("hammer"), spoiling("double_hit", "hammer_overload")
    operator.run(folder, **PLAN)
    return open_run(folder / "run.h5"), operator


def test_spoilt_blows_are_struck_again_and_kept_as_superseded(struck):
    run, operator = struck
    double, overload = (prompt.text for prompt in operator.prompts if "spoilt" in prompt.text)
    assert ("double hit" in double, "hammer clipped (an overload" in overload) == (True, True)
    assert [(each.channels, each.units, each.clipped) for each in run.recordings] == [
        (("A0", "A1", "hammer"), ("g", "g", "N"), ())
    ] * 4
    assert superseded_count(run.path) == 2
    assert [sensor.name for sensor in run.accelerometers] == ["A0", "A1"]


def test_the_hammer_is_not_judged_as_a_sensor(struck):
    assert judge_run(struck[0]).verdicts.status == "unchanged"
    assert read_training_set(struck[0]).layout.channels == ("A0", "A1")


def test_the_frequency_response_is_the_beams(struck):
    baseline, loaded = frequency_responses(struck[0])
    assert (baseline.repeats, baseline.units, baseline.notes, loaded.coherence) == (
        (0, 1, 2),
        ("g/N",) * 2,
        (),
        None,
    )
    modes, hz = structure("frp-beam", 3).modes(), baseline.frequency_hz[:, None]
    each_mode = -(hz**2) / (modes.frequency_hz[:8] ** 2 - hz**2 + 0.04j * modes.frequency_hz[:8] * hz)
    true = (modes.shapes_at(POSITIONS_M) * modes.shapes_at(0.9))[:, :8] @ each_mode.T / 9.80665
    assert np.linalg.norm(baseline.response - true) < 0.05 * np.linalg.norm(true)
    assert baseline.coherence[:, np.abs(true[0]).argmax()].min() > 0.99


def test_the_universal_file_reads_back(struck, tmp_path):
    run = struck[0]
    assert CliRunner().invoke(app, ["export", str(run.path), str(tmp_path / "modal.uff")]).exit_code == 0
    units, nodes, *functions = pyuff.UFF(str(tmp_path / "modal.uff")).read_sets()
    assert (units["units_code"], nodes["node_nums"], nodes["x"]) == (1, [1, 2], [0.4, 0.9])
    assert [each["func_type"] for each in functions] == [1] * 12 + [4, 6, 4, 6, 4, 4]
    assert all("SIMULATED" in each["id5"] for each in functions)
    in_si = run.samples(run.recordings[-1]) * np.c_[[9.80665, 9.80665, 1]]
    np.testing.assert_allclose([each["data"] for each in functions[9:12]], in_si, rtol=1e-9)
    driving_point, coherence = functions[14:16]
    assert (driving_point["rsp_node"], driving_point["ref_node"], driving_point["id2"]) == (
        2,
        2,
        "Step baseline",
    )
    expected = frequency_responses(run)[0]
    np.testing.assert_allclose(driving_point["x"], expected.frequency_hz, rtol=1e-5)
    np.testing.assert_allclose(driving_point["data"], 9.80665 * expected.response[1], rtol=1e-9)
    np.testing.assert_allclose(coherence["data"], expected.coherence[1], rtol=1e-9)


@pytest.mark.parametrize(("answer", "kept"), [("keep", 1), ("stop", 0)])
def test_a_spoilt_blow_counts_only_if_the_operator_keeps_it(tmp_path, answer, kept):
    spoiling("double_hit", answers={"is spoilt": [answer]}).run(tmp_path, **PLAN)
    run = open_run(tmp_path / "run.h5")
    assert len(run.recordings) - 3 == sum(entry.action == "flawed" for entry in run.log) == kept


def test_yes_does_not_strike_for_ever(tmp_path):
    changes = {"steps": [{"name": "baseline", "recordings": 1}], "simulation": {"faults": {"double_hit": 1}}}
    Operator().run(tmp_path, assume_yes=True, **PLAN | changes)
    assert (len(open_run(tmp_path / "run.h5").recordings), superseded_count(tmp_path / "run.h5")) == (1, 2)


@pytest.mark.parametrize(
    ("table", "change", "words"),
    [
        ("daq", {"excitation": "ambient"}, 'excitation = "hammer"'),
        ("daq", {"trigger_g": 1}, "no trigger_g"),
        ("daq", {"duration_s": 3600}, "300 s at most"),
        ("hammer", {"channel": "cdaq1mod1/AI0"}, "'A0' has the hammer's name or channel"),
        ("hammer", {"channel": "ai3"}, "NI MAX"),
        ("hammer", {"trigger_n": 3000}, "2222 N"),
        ("hammer", {"position_m": 2}, "lies outside"),
    ],
)
def test_mistakes_in_the_plan_are_named(tmp_path, table, change, words):
    with pytest.raises(InputError, match=words):
        load_plan(write_plan(tmp_path, **PLAN | {table: PLAN[table] | change}))
