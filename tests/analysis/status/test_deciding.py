"""From evidence to statuses, on evidence that is written out so that no detector is under test."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loadstep.acquisition import extend_run, open_run
from loadstep.analysis.verdicts import Estimate, Evidence, Judge, SweepDetails, finding_at
from loadstep.analysis.verdicts.decide import URGENCY, combine

QUIET = {"score": 0.3, "confirmed_score": 0.2, "change_percent": Estimate(0.0, 0.0, 0.05)}
SIGN = {"score": 1.2, "confirmed_score": 0.8, "change_percent": Estimate(0.06, 0.01, 0.1)}
HIDDEN = QUIET | {"change_percent": Estimate(0.1, 0.0, 0.9)}


def cracked(size_percent=0.5, **more):
    size = Estimate(size_percent, 0.9 * size_percent, 1.1 * size_percent)
    return {"score": 5.0, "confirmed_score": 4.0, "change_percent": size} | more


class Script:
    def __init__(self, steps):
        self.steps = steps

    def update(self, run):
        table = {}
        for sweep in run.sweeps:
            said = {} if sweep.is_baseline else self.steps[int(sweep.step) - 1][sweep.sensor]
            said = said[sweep.repeat] if isinstance(said, list) else said
            names = ("impedance", sweep.sequence, sweep.step, sweep.sensors, sweep.baseline_step)
            table[sweep.sequence] = (Evidence(*names, SweepDetails(), **said),)
        return table


@pytest.fixture
def judge(tmp_path):
    """Each step maps a sensor, which stands at a tenth of its name in metres, to its evidence or a list."""

    def judged(*steps):
        with extend_run(tmp_path / "run.h5") as writer:
            for number, sensors in enumerate([dict.fromkeys(steps[0], QUIET), *steps]):
                writer.begin_step(str(number))
                for name, said in sensors.items():
                    writer.describe_sensor(name, position_m=int(name) / 10)
                    for repeat in range(len(said) if isinstance(said, list) else 1):
                        writer.add_sweep(
                            name, str(number), repeat, np.r_[1.0, 2], {"resistance_ohm": np.ones(2)}
                        )
        return Judge(Script(steps)).update(open_run(tmp_path / "run.h5"))

    return judged


def statuses(verdicts):
    return [step.status for step in verdicts.steps.values()][1:]


@given(st.lists(st.sampled_from(list(URGENCY))), st.booleans())
def test_a_whole_is_green_only_if_every_part_was_judged_and_is(parts, has_gaps):
    is_green = set(parts) - {"baseline"} == {"unchanged"} and not has_gaps
    assert (combine(parts, has_gaps) == "unchanged") == is_green
    assert (combine(parts, has_gaps) == "changed") == ("changed" in parts)


def test_a_sign_stands_until_it_is_dismissed(judge):
    verdicts = judge({"1": SIGN, "2": QUIET}, {"2": QUIET}, {"1": QUIET, "2": QUIET})
    assert statuses(verdicts) == ["unconfirmed", "unconfirmed", "unchanged"]
    assert finding_at(verdicts, "1").headline == "Possible change; seen at sensor 1"
    assert (verdicts.steps["1"].alarm, verdicts.steps["1"].confirm) == (False, ("1",))
    assert verdicts.status == "partial"
    assert "Not judged at step 2: sensor 1" in verdicts.finding


def test_a_day_that_hides_a_change_does_not_heal_it(judge):
    verdicts = judge({"1": cracked()}, {"1": HIDDEN}, {"1": SIGN}, {"1": QUIET})
    assert statuses(verdicts) == ["changed", "changed", "changed", "unchanged"]
    assert verdicts.steps["2"].ranking[0].change_percent.value == 0.5
    assert (verdicts.status, verdicts.alarm, verdicts.first_alarm_step) == ("changed", True, "1")
    assert "It lasted until step 3" in verdicts.finding


def test_a_change_that_went_does_not_hide_a_new_sign(judge):
    verdicts = judge({"1": cracked()}, {"1": QUIET}, {"1": SIGN})
    assert finding_at(verdicts, "2").headline == "Earlier change is gone"
    assert verdicts.latest.headline == "Possible change again; seen at sensor 1"


@pytest.mark.parametrize("flaw", [{"doubt": "the day is warmer than any so far"}, {"is_calibrated": False}])
def test_doubt_keeps_even_a_large_change_unconfirmed(judge, flaw):
    verdicts = judge({"1": cracked(**flaw)})
    assert (verdicts.status, verdicts.alarm) == ("unconfirmed", False)
    assert flaw.get("doubt", "Uncalibrated") in verdicts.finding


def test_one_sweep_a_state_opens_with_what_changed_where_and_in_what_order(judge):
    def state(*sizes_percent):
        return {str(n): cracked(size, is_calibrated=False) for n, size in enumerate(sizes_percent, 1)}

    verdicts = judge(state(0.1, 0.2), state(0.5, 3))
    assert verdicts.finding.startswith("Uncalibrated: the spectra differ from the baseline, first at step 1.")
    assert "grows from step to step" in verdicts.finding
    assert "largest at step 2 (3 %), most at sensor 2" in verdicts.finding
    assert {(sweep.score, sweep.alarm) for sweep in verdicts.sweeps.values()} == {(None, None)}


@pytest.mark.parametrize(
    ("repeats", "status"),
    [
        ([cracked(), QUIET], "unchanged"),
        ([SIGN, cracked()], "changed"),
        ([cracked(), cracked(), QUIET], "changed"),
    ],
)
def test_a_quiet_sweep_dismisses_one_alarm_but_not_two(judge, repeats, status):
    verdicts = judge({"1": repeats})
    assert (verdicts.status, verdicts.steps["1"].confirm) == (status, ())


@pytest.mark.parametrize(
    ("said", "words"),
    [
        (
            {"flaw": "too few of its points are valid"},
            "Not judged at step 1: sensor 2 (too few of its points",
        ),
        (QUIET | {"blind_spots": ("its grid is coarse",)}, "sensor 2 (its grid is coarse)"),
        (QUIET | {"is_calibrated": False}, "fewer than 3 good baseline sweeps of sensor 2"),
    ],
)
def test_what_a_detector_could_not_see_is_named_and_never_green(judge, said, words):
    verdicts = judge({"1": QUIET, "2": said}, {"1": QUIET, "2": QUIET})
    assert (statuses(verdicts), verdicts.status) == (["partial", "unchanged"], "partial")
    assert words in verdicts.finding


def test_trends_and_their_words(judge):
    def growth(low, high):
        return cracked(growth_percent_per_step=Estimate((low + high) / 2, low, high))

    steps = [QUIET, cracked(jump_score=3.0), growth(-0.01, 0.02), growth(0.01, 0.03), growth(-0.03, -0.01)]
    verdicts = judge(*({"1": said} for said in steps))
    trends = [None, "stable", "jumped", "stable", "growing", "receding"]
    assert [step.trend for step in verdicts.steps.values()] == trends
    assert "Any growth is below 0.02 % a step" in verdicts.steps["3"].summary
    assert "growing by 0.02 % (0.01 to 0.03 %) a step" in finding_at(verdicts, "4").text


def test_the_headline_names_the_sensor_that_stands_at_the_place(judge):
    verdicts = judge({"4": cracked(0.98), "5": cracked(0.97), "6": cracked(1.0), "9": QUIET})
    assert verdicts.steps["1"].ranking[0].sensor == "6"
    assert verdicts.latest.headline.endswith("centred at 0.50 m, near sensor 5")
    assert verdicts.steps["1"].place.range_m == pytest.approx((0, 0.75))


def test_the_headline_says_whose_trend_it_gives(judge):
    growing = cracked(0.2, growth_percent_per_step=Estimate(0.02, 0.01, 0.03))
    verdicts = judge({"1": cracked(1.0), "9": growing})
    assert (
        verdicts.latest.headline
        == "Change growing; 1 %, centred at 0.10 m, near sensor 1; the growth is at sensor 9"
    )


def test_only_a_first_lone_alarm_asks_for_another_sweep(judge):
    verdicts = judge({"1": cracked(), "2": QUIET}, {"1": cracked(), "2": SIGN})
    assert [step.confirm for step in verdicts.steps.values()] == [(), ("1",), ()]


def test_the_finding_tells_a_change_that_passed_from_one_that_stayed(judge):
    verdicts = judge({"1": cracked()}, {"1": QUIET}, {"1": cracked()}, {"1": cracked()})
    assert "first found at step 1" in verdicts.finding
    assert "has stayed since step 3" in verdicts.finding


def test_a_quiet_finding_says_what_could_have_passed(judge):
    verdicts = judge(
        {"1": QUIET | {"smallest_change_percent": 0.1}, "2": QUIET | {"smallest_change_percent": 0.53}}
    )
    assert verdicts.finding.endswith("At step 1, a change below 0.53 % at a patch could have gone unseen.")
