"""Verdicts on real run files."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from loadstep.acquisition import events, extend_run, open_run
from loadstep.acquisition.exchange import import_files
from loadstep.analysis.verdicts import Judge, review_baseline
from loadstep.sim.specimen import Rod

from .spectrum_models import Modes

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
        ("warm", [7], {}),
        ("cracked", [-3], cracked),
        ("same", [6], cracked),
        ("worse", [0], worse),
    ]
    run = lab.measure(rods(5), steps, positions_m={str(number): 0.2 * number for number in range(1, 6)})
    verdicts = Judge().update(run)

    assert [step.alarm for step in verdicts.steps.values()] == [None, False, True, True, True]
    assert [step.alarm_since_previous for step in verdicts.steps.values()] == [None, False, True, False, True]
    assert all(sweep.score is None and sweep.rmsd_percent > 0 for sweep in of_step(verdicts, "baseline"))
    assert [sweep.alarm for sweep in of_step(verdicts, "cracked")] == [False, False, True, True, False]
    assert [sweep.alarm_since_previous for sweep in of_step(verdicts, "worse")] == [
        False,
        False,
        True,
        False,
        False,
    ]
    step = verdicts.steps["cracked"]
    assert [rank.sensor for rank in step.ranking[:2]] == ["3", "4"]
    assert 0.6 < step.position_m < 0.7
    assert step.position_range_m == pytest.approx((0.5, 0.9))
    assert step.confirm == ()
    assert verdicts.first_alarm_step == "cracked"
    assert "first found at step cracked, most at sensor 3" in verdicts.finding
    json.dumps(asdict(verdicts), allow_nan=False)


def test_live_and_replay_agree_and_later_sweeps_change_no_earlier_verdict(lab):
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


def test_baselines_learned_ahead_of_need_change_no_verdict(lab):
    models, judge = rods(2), Judge()
    for step in [BASELINE, ("baseline", [3], {}), ("a", [1], {"2": {"damage": 5e-3}})]:
        run = lab.measure(models, [step])
        verdicts = judge.update(run)
        for _ in models:
            judge.prepare(run)
    assert verdicts.alarm
    assert verdicts == Judge().update(run)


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


@pytest.mark.parametrize("faults", [{}, {"damage": 3e-3}], ids=["dismissed", "confirmed"])
def test_a_lone_alarm_asks_for_a_confirming_sweep(lab, faults):
    models = rods(2)
    step = Judge().update(lab.measure(models, [BASELINE, ("a", [0], {"2": {"damage": 3e-3}})])).steps["a"]
    assert (step.alarm, step.confirm, step.position_m) == (True, ("2",), None)
    run = lab.measure({"2": models["2"]}, [("a", [0], {"2": faults})], first_repeat=1)
    step = Judge().update(run).steps["a"]
    assert (step.alarm, step.confirm) == (bool(faults), ())


@pytest.mark.parametrize("shifted", ["1", "4"])
def test_the_other_patches_expose_a_uniform_shift_on_the_first_warm_day(lab, shifted):
    run = lab.measure(rods(4), [BASELINE, ("warm", [8], {shifted: {"uniform": 3e-3}})])
    step = Judge().update(run).steps["warm"]
    assert step.alarm
    assert [rank.sensor for rank in step.ranking if rank.alarm] == [shifted]


def test_without_capacitance_the_other_patches_speak_for_the_temperature(lab):
    steps = [BASELINE, ("warm", [8], {}), ("shifted", [3], {"2": {"uniform": 3e-3}})]
    verdicts = Judge().update(
        lab.measure(rods(4), steps, spoil=lambda _, __, ohm: {"conductance_s": (1 / ohm).real})
    )
    assert verdicts.steps["warm"].alarm is False
    assert "no capacitance or thermometer" in of_step(verdicts, "warm")[0].summary
    assert [rank.sensor for rank in verdicts.steps["shifted"].ranking if rank.alarm] == ["2"]


def test_patches_of_different_kinds_raise_no_alarm(lab):
    models = {
        str(n): Modes(n, GRID, capacitance_per_k=per_k)
        for n, per_k in enumerate([2e-3, 5e-3, 5e-3, 5e-3, 1.5e-3])
    }
    steps = [(str(day), [warming_k], {}) for day, warming_k in enumerate([8, -8, 3, 7, -6, 8])]
    verdicts = Judge().update(lab.measure(models, [BASELINE, *steps]))
    assert not any(sweep.alarm for sweep in verdicts.sweeps.values())


def test_slow_damage_is_not_learnt_as_healthy(lab):
    steps = [(str(day), [6 * np.sin(day)], {"1": {"uniform": 1e-4 * day}}) for day in range(40)]
    verdicts = Judge().update(lab.measure(rods(1), [BASELINE, *steps]))
    assert all(step.alarm for step in list(verdicts.steps.values())[-8:])


def test_the_band_that_moved_is_named(lab):
    model = Modes(1, GRID)
    run = lab.measure({"1": model}, [BASELINE])
    moved = replace(model, frequency_hz=GRID * (1 + 4e-3 * np.exp(-(((GRID - 50e3) / 4e3) ** 4))))
    run = lab.measure(
        {"1": model}, [("a", [0], {})], spoil=lambda *_: moved.measure(lab.rng) * moved.frequency_hz / GRID
    )
    (sweep,) = of_step(Judge().update(run), "a")
    assert 42e3 < sweep.bands[0].low_hz < 50e3 < sweep.bands[0].high_hz < 58e3
    assert sweep.bands[0].share > 0.6
    assert "kHz" in sweep.summary


def test_two_baseline_sweeps_give_indices_and_say_what_to_measure(lab):
    verdicts = Judge().update(
        lab.measure(rods(1), [("baseline", [0, 0], {}), ("a", [0], {"1": {"damage": 0.01}})])
    )
    (sweep,) = of_step(verdicts, "a")
    assert (sweep.score, sweep.alarm, verdicts.steps["a"].alarm, verdicts.alarm) == (None,) * 4
    assert sweep.rmsd_percent > 10
    assert "has 2 baseline sweeps and needs 3" in sweep.no_verdict
    assert "Measure at least 3" in verdicts.finding


def test_an_invalid_sweep_gets_no_verdict_and_a_skipped_one_is_passed_over(lab):
    models = rods(2)
    lab.measure(models, [BASELINE, ("a", [0], {})])
    lab.measure(models, [("b", [0], {})], spoil=lambda sensor, _, ohm: ohm * (np.nan if sensor == "2" else 1))
    verdicts = Judge().update(lab.measure(models, [("c", [0], {})]))
    assert "too few" in of_step(verdicts, "b")[1].no_verdict
    assert "No verdict for sensor 2" in verdicts.steps["b"].summary
    assert [sweep.previous_step for sweep in of_step(verdicts, "c")] == ["b", "a"]


def test_the_review_names_bad_repeats_and_not_warm_ones(lab):
    models = rods(3)

    def spoil(sensor, repeat, ohm):
        return {("2", 3): models["1"].measure(lab.rng), ("3", 0): ohm * np.nan}.get((sensor, repeat), ohm)

    run = lab.measure(models, [("baseline", [0, 0, 0, 0, 0, 8], {})], spoil=spoil)
    reviews = review_baseline(run, "baseline")
    assert [review.outliers for review in reviews] == [(), (3,), (0,)]
    assert "Repeat 3" in reviews[1].summary
    assert reviews[0].scatter_percent > 0


def test_real_sweeps_with_a_short_creeping_baseline(real_data, tmp_path):
    manifest = real_data / "impedance" / "vanderbilt-damage" / "manifest-short-baseline.csv"
    import_files([manifest], tmp_path / "run.h5")
    verdicts = Judge().update(open_run(tmp_path / "run.h5"))
    assert [sweep.alarm for sweep in of_step(verdicts, "healthy")] == [False] * 7
    assert [sweep.alarm for sweep in of_step(verdicts, "damaged")] == [True] * 19
    assert [step.alarm for step in verdicts.steps.values()] == [None, False, True]


@pytest.mark.parametrize("state", ["incipient", "moderate", "severe"])
def test_real_conductance_with_sharp_peaks_on_a_wide_band(real_data, lab, state):
    """Only one healthy sweep exists, so the baseline is three noisy copies of it."""
    folder = real_data / "impedance" / "iitd-holes"
    healthy, drilled = (np.loadtxt(folder / f"{name}.txt", usecols=(0, 1)) for name in ("pristine", state))
    with extend_run(lab.path, simulated=True) as writer:
        for step, table, count in [
            ("baseline", healthy, 3),
            ("healthy", healthy, 1),
            ("drilled", drilled, 1),
        ]:
            writer.begin_step(step)
            for repeat in range(count):
                values = {"conductance_s": table[:, 1] * lab.rng.normal(1, 0.003, len(table))}
                writer.add_sweep("1", step, repeat, 1e3 * table[:, 0], values)
    assert [step.alarm for step in Judge().update(open_run(lab.path)).steps.values()] == [None, False, True]


def test_the_finding_tells_an_alarm_that_passed_from_one_that_stayed(lab):
    cracked = {"1": {"damage": 3e-3}}
    steps = [("a", [0], cracked), ("b", [0], {}), ("c", [0], cracked), ("d", [0], cracked)]
    verdicts = Judge().update(lab.measure(rods(1), [BASELINE, *steps]))
    assert "first found at step a" in verdicts.finding
    assert "has stayed since step c" in verdicts.finding
    assert "alarmed at step a" in of_step(verdicts, "b")[0].summary
