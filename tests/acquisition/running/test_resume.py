import pytest

from loadstep.acquisition import InputError, Request, open_run
from loadstep.acquisition.running import Site, amend_run, run_plan
from tests.lab import SMALL_PLAN, VIBRATION, Operator, actions, keys, write_plan

SENSORS, STEPS = SMALL_PLAN["sensors"], SMALL_PLAN["steps"]


class PowerCut(BaseException):
    pass


def cut():
    raise PowerCut


@pytest.fixture
def out(tmp_path):
    """A run that died after the first sweep of its first load step."""
    with pytest.raises(PowerCut):
        Operator(after={("20kN", "1", 0): cut}).run(tmp_path, **VIBRATION)
    return tmp_path / "run.h5"


def resume(out, operator=None, **changes):
    operator = operator or Operator()
    operator.run(out.parent, **VIBRATION | changes)
    return open_run(out)


def test_resuming_asks_about_the_specimen_and_measures_only_what_is_missing(out):
    operator = Operator()
    run = resume(out, operator)
    assert operator.kinds[0] == "resume"
    assert operator.saves[:3] == [("20kN", "2", 0), ("20kN", "3", 0), ("20kN", None, 0)]
    assert (run.state, len(run.sweeps), len(run.recordings)) == ("finished", 15, 4)


def test_nothing_more_is_filed_under_a_state_that_the_specimen_has_left(out):
    run = resume(out, Operator({"resume": ["changed"]}))
    assert [key for key in keys(run) if key[0] == "20kN"] == [("20kN", "1", 0)]
    assert "lacks 3 measurements" in run.log[actions(run).index("state_changed")].text


def test_a_lost_sweep_of_an_earlier_step_is_not_measured_on_the_loaded_specimen(out):
    lost = open_run(out).sweeps[0]
    out.unlink()
    (out.parent / "run.h5.parts" / f"{lost.sequence:09d}.h5").write_bytes(b"noise")
    run = resume(out)
    assert ("baseline", "1", 0) not in keys(run)
    assert (len(run.sweeps), len(run.problems)) == (14, 1)


def test_added_steps_and_new_addresses_are_accepted_and_logged(out):
    run = resume(
        out,
        steps=[*STEPS[:2], {"name": "40kN", "load_kn": 40}, STEPS[2]],
        analyzer={"resource": "GPIB0::18::INSTR"},
        sensors=[*SENSORS[:2], SENSORS[2] | {"channel": 107}],
    )
    assert [step.name for step in run.steps] == ["baseline", "20kN", "40kN", "60kN"]
    text = [entry.text for entry in run.log if entry.action == "plan"][1]
    assert all(
        part in text for part in ("steps.40kN added", "GPIB0::18::INSTR", "sensors.3.channel 103 -> 107")
    )


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({"sweep": {"points": 201}}, "sweep.points 401 -> 201"),
        ({"sweep": {"level_v": 0.5}}, "sweep.level_v"),
        ({"analyzer": {"model": "E4990A"}}, "analyzer.model"),
        ({"switch": None}, "switch removed"),
        ({"sensors": SENSORS[:2]}, "sensors.3 removed"),
        ({"steps": [STEPS[0], STEPS[1] | {"load_kn": 25}, STEPS[2]]}, "steps.20kN.load_kn"),
        ({"steps": [STEPS[0], STEPS[2]]}, "steps.20kN removed"),
        ({"daq": VIBRATION["daq"] | {"sample_rate_hz": 1024}}, "daq.sample_rate_hz"),
        ({"simulation": {"seed": 4}}, "simulation.seed"),
    ],
)
def test_a_change_that_spoils_comparison_is_refused_by_name(out, changes, name):
    before = open_run(out).fingerprint
    with pytest.raises(InputError, match=name):
        resume(out, **changes)
    assert open_run(out).fingerprint == before


def test_a_dead_patch_can_be_retired_and_dropped_from_the_plan(out):
    amend_run(out, Request("retire", {"sensor": "2"}))
    run = resume(out, sensors=[SENSORS[0], SENSORS[2]])
    assert {sweep.step for sweep in run.sweeps if sweep.sensor == "2"} == {"baseline"}
    assert [sensor.retired for sensor in run.sensors] == [False, True, False]
    assert "fault" not in actions(run)


def test_a_replaced_analyzer_gets_a_new_baseline(out):
    amend_run(out, Request("baseline", {"sensor": "patches"}))
    run = resume(out, analyzer={"model": "E4990A"})
    series = {
        (sweep.step, sweep.baseline_step, sweep.source["analyzer"].split(",")[1]) for sweep in run.sweeps
    }
    assert series == {
        ("baseline", "baseline", "4294A"),
        ("20kN", "baseline", "4294A"),
        ("baseline-2", "baseline-2", "E4990A"),
        ("60kN", "baseline-2", "E4990A"),
    }
    assert {recording.baseline_step for recording in run.recordings} == {"baseline"}


def test_a_patch_added_later_gets_its_own_baseline(out):
    run = resume(out, sensors=[*SENSORS, {"name": "4", "position_m": 1.2, "channel": 104}])
    assert [sweep.step for sweep in run.sweeps if sweep.sensor == "4"] == ["baseline-2"] * 3 + ["60kN"]
    assert {sweep.baseline_step for sweep in run.sweeps if sweep.sensor != "4"} == {"baseline"}


def test_labels_and_loads_are_corrected_by_logged_entries(out):
    before = {sweep.sequence: sweep for sweep in resume(out).sweeps}
    amend_run(out, Request("correct", {"step": "20kn", "reached_load_kn": "18"}))
    amend_run(out, Request("swap", {"sensor": "1", "other": "3", "step": "60kN"}))
    run = open_run(out)
    moved = {
        (before[s.sequence].sensor, s.sensor, s.step)
        for s in run.sweeps
        if s.sensor != before[s.sequence].sensor
    }
    assert moved == {("1", "3", "60kN"), ("3", "1", "60kN")}
    assert (run.state, run.steps[1].reached_load_kn, actions(run)[-2:]) == (
        "finished",
        18,
        ["step_corrected", "relabelled"],
    )


def test_a_renamed_patch_goes_on_under_its_new_name(out):
    amend_run(out, Request("rename", {"sensor": "1", "name": "left"}))
    run = resume(out, sensors=[SENSORS[0] | {"name": "left"}, *SENSORS[1:]])
    assert [sweep.baseline_step for sweep in run.sweeps if sweep.sensor == "left"] == ["baseline"] * 5
    assert [sensor.name for sensor in run.sensors] == ["left", "2", "3"]


def test_a_finished_run_stays_as_it_is_until_it_is_extended(out):
    fingerprint = resume(out).fingerprint
    assert resume(out).fingerprint == fingerprint
    run = resume(out, steps=[*STEPS, {"name": "80kN", "load_kn": 80}])
    assert (run.state, len(run.sweeps), actions(run).count("finished")) == ("finished", 18, 2)


def test_real_instruments_never_continue_a_simulated_run(out):
    with pytest.raises(InputError, match="never joins"):
        run_plan(write_plan(out.parent, **VIBRATION), out, site=Site())
