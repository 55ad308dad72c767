"""Whatever was not judged is named, and is never green. These run the real runner and detectors."""

import shutil

import h5py
import numpy as np
import pytest

from loadstep.acquisition import Request, extend_run, open_run
from loadstep.analysis import Judge, judge_run
from loadstep.analysis.verdicts import weighing
from tests.lab import Operator

SOUND = {"sweep": {"points": 1601, "baseline_repeats": 5}, "simulation": {"temperature_swing_k": 0}}
BASELINE = {"name": "baseline", "load_kn": 0}
GENTLE = [BASELINE, {"name": "2kN", "load_kn": 2}, {"name": "4kN", "load_kn": 4}]


def judged(folder, operator=None, steps=GENTLE):
    (operator or Operator()).run(folder, steps=steps, **SOUND)
    return Judge().update(open_run(folder / "run.h5"))


def statuses(verdicts):
    return [step.status for step in verdicts.steps.values()]


def test_a_lead_that_tears_in_timed_steps_is_named(tmp_path):
    operator = Operator()
    operator.after["watch-0005", "3", 0] = lambda: operator.site.bench.inject("open_patch", patch=1)
    verdicts = judged(tmp_path, operator, [BASELINE, {"name": "watch", "every_min": 10, "count": 10}])
    assert statuses(verdicts) == ["baseline"] + 5 * ["unchanged"] + 5 * ["partial"]
    assert verdicts.status == "partial"
    assert "Not judged at 5 steps from watch-0006 to watch-0010: sensor 2" in verdicts.finding
    assert "No change was found" not in verdicts.finding


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ({"answers": {"2kN": ["skip_step"]}}, "Planned but never measured: step 2kN"),
        ({"after": {("2kN", "3", 0): Request("retire", {"sensor": "2"})}}, "step 4kN: sensor 2 (retired)"),
        ({"answers": {"4kN": ["stop"]}}, "stopped before its end"),
        ({"answers": {"finish": [("end", {"failure_load_kn": "5"})]}}, "the specimen failed at 5 kN"),
    ],
    ids=["step skipped", "retired", "stopped", "failed"],
)
def test_what_the_operator_left_out_is_named(tmp_path, script, words):
    verdicts = judged(tmp_path, Operator(**script))
    assert verdicts.status == "partial"
    assert words in verdicts.finding


def test_a_run_copied_without_its_parts_says_so(tmp_path):
    judged(tmp_path, Operator({"4kN": ["stop"]}))
    (tmp_path / "copy").mkdir()
    verdicts = Judge().update(open_run(shutil.copy(tmp_path / "run.h5", tmp_path / "copy")))
    assert verdicts.status == "partial"
    assert "its parts folder is not beside it" in verdicts.finding


def test_a_held_load_is_not_judged_until_an_unloaded_step_follows(tmp_path):
    creep = {"name": "creep", "load_kn": 90, "unload": False, "every_min": 10, "count": 3}
    verdicts = judged(tmp_path, steps=[BASELINE, creep])
    assert verdicts.status != "unchanged"
    assert "unchanged" not in statuses(verdicts)
    assert "What the loading did at step creep-0001 was not judged" in verdicts.finding

    verdicts = judged(tmp_path, steps=[BASELINE, creep, {"name": "after"}])
    assert verdicts.steps["after"].status == "changed"
    assert "not judged" not in verdicts.finding


def test_different_held_loads_are_not_one_state(tmp_path):
    held = [{"name": f"{load}kN", "load_kn": load, "unload": False} for load in (60, 30, 5)]
    verdicts = judged(tmp_path, steps=[BASELINE, *held])
    assert (verdicts.status, verdicts.alarm) == ("no_verdict", None)
    assert "What the loading did at steps 60kN, 30kN and 5kN was not judged" in verdicts.finding


def test_a_new_baseline_carries_the_damage_and_its_place_forward(specimen):
    damage = {"3": 0.6, "4": 1.0, "5": 0.6}
    specimen.baseline()
    before = Judge().update(specimen.sweep("cracked", shifts_percent=damage)).steps["cracked"]
    specimen.baseline("again", "4", damage, new_baseline=("4",))
    verdicts = Judge().update(specimen.sweep("later", shifts_percent=damage))
    step = verdicts.steps["later"]
    assert statuses(verdicts) == ["baseline", "changed", "changed", "changed"]
    assert (step.ranking[0].sensor, step.ranking[0].carried_from) == ("4", "cracked")
    assert step.place.position_m == pytest.approx(before.place.position_m, abs=0.02)
    assert (
        "Sensor 4: compared with step again; the change found at step cracked is carried" in verdicts.finding
    )
    assert "compared with step baseline" in verdicts.finding


def test_a_patch_that_missed_the_baseline_does_not_move_the_place(specimen):
    damage = {"3": 0.6, "4": 1.0, "5": 0.6}
    specimen.baseline(sensors="35")
    specimen.sweep("cracked", "35", damage)
    specimen.baseline("cracked", "4", damage)
    verdicts = Judge().update(specimen.sweep("later", shifts_percent=damage))
    assert verdicts.steps["later"].place.position_m == pytest.approx(0.555, abs=0.06)
    assert "What happened before step cracked was not judged at sensor 4" in verdicts.finding


def test_a_sound_patch_with_a_new_baseline_and_no_load_between_is_green(specimen):
    specimen.baseline()
    specimen.sweep("2kN", reached_load_kn=2)
    specimen.baseline("again", "4", new_baseline=("4",))
    assert Judge().update(specimen.sweep("4kN", reached_load_kn=4)).status == "unchanged"


def test_baseline_sweeps_count_whenever_they_were_saved(specimen):
    specimen.sweep("baseline")
    judge = Judge()
    assert judge.update(specimen.sweep("cracked", shifts_percent={"4": 1})).status != "changed"
    run = specimen.sweep("baseline", repeats=range(1, 10))
    assert judge.update(run).status == "changed"
    assert judge.update(run) == Judge().update(run)


def test_live_and_replay_agree_through_retakes(specimen):
    judge = Judge()
    judge.update(specimen.baseline())
    for step, damage in [("a", 0), ("b", 1), ("c", 1), ("c", 2), ("a", 0.5), ("d", 2)]:
        for sensor in "345":
            live = judge.update(run := specimen.sweep(step, sensor, {"4": damage}))
        assert live == Judge().update(run)
    assert live.first_alarm_step == "a"


def test_a_patch_with_no_resonances_is_not_green(specimen):
    specimen.baseline()
    specimen.sweep("later")
    frequency_hz = np.linspace(20e3, 60e3, 801)
    with extend_run(specimen.path, simulated=True) as writer:
        for step, repeat in [*(("baseline", n) for n in range(6)), ("later", 0)]:
            ohm = (5 + 1 / (2j * np.pi * frequency_hz * 2e-8)) * specimen.rng.normal(1, 1e-3, 801)
            values = {"resistance_ohm": ohm.real, "reactance_ohm": ohm.imag}
            writer.add_sweep("loose", step, repeat, frequency_hz, values)
    verdicts = Judge().update(open_run(specimen.path))
    assert verdicts.status == "partial"
    assert "sensor loose" in verdicts.finding
    assert "resonances" in verdicts.finding


def test_an_accelerometer_first_seen_after_the_baseline_is_judged(shake, record_run):
    late = {"channels": ("c", "d")}
    run = record_run(
        *[("base", shake()) for _ in range(4)],
        ("more", shake()),
        *[("more", shake(), late) for _ in range(4)],
        ("cracked", shake()),
        *[("cracked", shake(0.15), late) for _ in range(2)],
    )
    verdicts = Judge().update(run)
    assert statuses(verdicts) == ["baseline", "partial", "changed"]
    assert "What happened before step more was not judged at accelerometers c and d" in verdicts.finding


def test_the_cache_never_hides_damage_to_the_file(specimen, monkeypatch):
    specimen.baseline()
    assert judge_run(specimen.sweep("later")).verdicts.status == "unchanged"
    with monkeypatch.context() as patch:
        patch.setattr(weighing.Weigher, "update", None)
        assert judge_run(open_run(specimen.path)).verdicts.status == "unchanged"
    with h5py.File(specimen.path, "r+") as file:
        file["impedance/4/resistance_ohm"][-1, 100] += 1
    verdicts = judge_run(run := open_run(specimen.path)).verdicts
    assert (verdicts.status, len(run.problems)) == ("partial", 1)
    assert "sensor 4" in verdicts.finding


def test_the_cache_never_outlives_the_samples(shake, record_run, tmp_path):
    """Two copies of a run, continued apart, differ in nothing but their samples."""
    record_run(*[("base", shake()) for _ in range(4)])
    shutil.copy(tmp_path / "run.h5", tmp_path / "other.h5")
    assert judge_run(record_run(("later", shake()))).verdicts.status == "unchanged"
    record_run(("later", shake(0.15)), name="other.h5")
    shutil.copy(tmp_path / "other.h5", tmp_path / "run.h5")
    assert judge_run(open_run(tmp_path / "run.h5")).verdicts.status == "changed"
