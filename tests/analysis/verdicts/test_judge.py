"""Verdicts on real run files."""

import numpy as np
import pytest

from loadstep.acquisition import events, extend_run, open_run
from loadstep.analysis.verdicts import Judge, review_baseline
from loadstep.sim.specimen import Rod

GRID = np.linspace(20e3, 80e3, 601)
BASELINE = ("baseline", [0] * 5, {})


def rods(count):
    return {str(number): Rod(number, GRID) for number in range(1, count + 1)}


def of_step(verdicts, step):
    return [sweep for sweep in verdicts.sweeps.values() if sweep.step == step]


def test_a_test_from_sound_to_cracked(lab):
    cracked = {"3": {"damage": 4e-3}, "4": {"damage": 3e-3}, "1": {"damage": 1e-5}}
    worse = {**cracked, "3": {"damage": 9e-3}}
    steps = [
        BASELINE,
        ("warm", [4], {}),
        ("cold", [-4], {}),
        ("cracked", [2], cracked),
        ("same", [4], cracked),
        ("worse", [0], worse),
    ]
    run = lab.measure(rods(5), steps, positions_m={str(number): 0.2 * number for number in range(1, 6)})
    verdicts = Judge().update(run)

    assert [step.alarm for step in verdicts.steps.values()] == [None, False, False, True, True, True]
    assert [step.alarm_since_previous for step in verdicts.steps.values()][3:] == [True, False, True]
    assert [sweep.alarm for sweep in of_step(verdicts, "cracked")] == [False, False, True, True, False]
    step = verdicts.steps["cracked"]
    assert {rank.sensor for rank in step.ranking[:2]} == {"3", "4"}
    assert 0.6 < step.place.position_m < 0.8
    assert verdicts.first_alarm_step == "cracked"


def test_live_and_replay_agree_and_later_steps_change_no_earlier_verdict(lab):
    models, live, given = rods(2), Judge(), {}
    lab.measure(models, [("baseline", [0, 1], {})])
    live.update(open_run(lab.path))
    lab.measure(models, [("baseline", [-1, 2], {})], first_repeat=2)
    for step in [
        ("a", [5, 6], {}),
        ("b", [-4], {"2": {"damage": 3e-3}}),
        ("c", [2], {"2": {"damage": 3e-3}}),
    ]:
        for sensor, model in models.items():
            verdicts = live.update(lab.measure({sensor: model}, [step]))
        given = verdicts.sweeps | given
    replay = Judge().update(open_run(lab.path))
    assert replay == verdicts
    assert replay.sweeps == given


def test_retakes_and_relabels_are_followed(lab):
    models, judge = rods(2), Judge()
    run = lab.measure(models, [BASELINE, ("a", [0], {"1": {"damage": 5e-3}}), ("b", [1], {})])
    assert judge.update(run).steps["a"].alarm
    run = lab.measure({"1": models["1"]}, [("a", [0], {}), ("baseline", [1], {})])
    assert judge.update(run) == Judge().update(run)
    assert judge.update(run).alarm is False

    assert judge.update(lab.measure({"1": models["2"], "2": models["1"]}, [("c", [0], {})])).alarm
    with extend_run(lab.path, simulated=True) as writer:
        writer.log(events.Swapped("1", "2", "c"), "The leads were swapped.")
    run.refresh()
    assert judge.update(run) == Judge().update(run)
    assert judge.update(run).alarm is False


def test_the_review_names_bad_repeats_and_not_warm_ones(lab):
    models = rods(3)

    def spoil(sensor, repeat, ohm):
        return {("2", 3): models["1"].measure(lab.rng), ("3", 0): ohm * np.nan}.get((sensor, repeat), ohm)

    run = lab.measure(models, [("baseline", [0, 0, 0, 0, 0, 8], {})], spoil=spoil)
    reviews = review_baseline(run, "baseline")
    assert [review.outliers for review in reviews] == [(), (3,), (0,)]
    assert "The 4th sweep" in reviews[1].summary
    rows = run.spectra([sweep for sweep in run.sweeps if sweep.sensor == "1"]).values
    of_others = (rows.sum(axis=0) - rows) / (len(rows) - 1)
    rmsd_percent = 100 * np.linalg.norm(rows - of_others, axis=1) / np.linalg.norm(of_others, axis=1)
    assert reviews[0].scatter_percent == pytest.approx(np.median(rmsd_percent), rel=0.01)


def test_a_baseline_read_anew_after_a_retake_is_judged_as_in_a_replay(lab):
    models, live = rods(2), Judge()
    live.update(lab.measure(models, [("baseline", [0, 1, -1, 2, 0], {})]))
    live.update(lab.measure({"2": models["2"]}, [("baseline", [0], {})]))
    run = lab.measure(models, [("bent", [3], {"1": {"damage": 4e-3}})])
    scores = [[sweep.score for sweep in of_step(judge.update(run), "bent")] for judge in (live, Judge())]
    assert scores[0][0] > 1
    assert scores[0] == pytest.approx(scores[1], rel=1e-9)
