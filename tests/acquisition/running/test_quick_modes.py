from datetime import datetime

import h5py
import numpy as np
import pytest

from loadstep.acquisition import Request, open_run, plan_template
from loadstep.acquisition.plans import expected_durations, parse_plan, spoken_time_left, stages_of
from loadstep.acquisition.running import Advice, Ranking
from tests.lab import SMALL_PLAN, Operator, actions, keys

POINTS = 1001
STEPS = [{"name": "baseline"}, {"name": "20kN", "load_kn": 20}]


class Ranker(Operator):
    def rank(self, step):
        self.saves.append("verdict")
        return Ranking(("3", "1", "2"), ("3",))

    def run(self, folder, mode, steps=STEPS, model="E4990A", sensors=SMALL_PLAN["sensors"], **sweep):
        settings = {"mode": mode, "points": POINTS, "quick_share": 0.2} | sweep
        return super().run(folder, sweep=settings, analyzer={"model": model}, steps=steps, sensors=sensors)

    @property
    def later(self):
        """The sensors in the order of saving, after the baseline."""
        return [save if save == "verdict" else save[1] for save in self.saves if save[0] != "baseline"]


def wholes(folder, step):
    return [sweep.is_whole for sweep in open_run(folder / "run.h5").sweeps if sweep.step == step]


def test_quick_first_gives_the_verdict_and_then_sweeps_the_most_changed_patch_first(tmp_path):
    operator = Ranker()
    assert operator.run(tmp_path, "quick-first") == "finished"
    assert operator.later == ["1", "2", "3", "verdict", "3", "1", "2"]
    assert wholes(tmp_path, "baseline") == [True] * 3 + [False] * 3 + [True] * 3
    assert wholes(tmp_path, "20kN") == [True] * 3
    with h5py.File(tmp_path / "run.h5") as file:
        assert file["impedance/1/repeat"][:].tolist() == [0, 2, 0]
        marks = file["superseded/partial/1/is_measured"][0]
        assert 0 < marks.sum() <= POINTS / 5
        assert np.array_equal(marks, file["partial/1/is_measured"][0])


def test_quick_sweeps_in_full_only_what_changed_and_where_a_step_asks(tmp_path):
    operator = Ranker()
    operator.run(tmp_path, "quick", [*STEPS, {"name": "30kN", "load_kn": 30, "mode": "full"}])
    assert operator.later == ["1", "2", "3", "verdict", "3", "1", "2", "3"]
    assert wholes(tmp_path, "20kN") == [False, False, True]
    assert wholes(tmp_path, "30kN") == [True] * 3
    assert open_run(tmp_path / "run.h5").omissions == []


def test_going_on_without_the_full_sweeps_is_no_omission(tmp_path):
    operator = Ranker(after={("20kN", "3", 0): Request("go_on")})
    assert operator.run(tmp_path, "quick-first") == "finished"
    assert wholes(tmp_path, "20kN") == [False] * 3
    assert open_run(tmp_path / "run.h5").omissions == []


def test_a_stop_between_the_passes_resumes_with_the_second_after_asking(tmp_path):
    assert Ranker(after={("20kN", "3", 0): Request("stop")}).run(tmp_path, "quick") == "incomplete"
    operator = Ranker()
    operator.run(tmp_path, "quick")
    assert (operator.kinds[0], operator.later) == ("resume", ["verdict", "3"])


def test_a_short_baseline_is_reviewed_and_accepted_early_but_not_under_three_repeats(tmp_path):
    operator = Ranker(after={("baseline", "1", 0): Request("go_on")})
    operator.run(tmp_path, "quick", baseline_repeats=10)
    assert len(wholes(tmp_path, "baseline")) == 9
    assert open_run(tmp_path / "run.h5").omissions == []

    (folder := tmp_path / "reviewed").mkdir()
    operator = Ranker(advice={"baseline": Advice("Good.")})
    operator.run(folder, "quick", STEPS[:1], baseline_repeats=4)
    assert any(text.startswith("Good.\nTo accept the baseline") for text in operator.said)


def test_full_sweeps_cannot_be_done_without_in_the_mode_full(tmp_path):
    operator = Ranker(after={("20kN", "1", 0): Request("go_on")})
    operator.run(tmp_path, None)
    assert operator.later == ["1", "2", "3"]
    assert "went_on" not in actions(open_run(tmp_path / "run.h5"))


def test_a_stopped_sweep_keeps_its_points_and_is_taken_again(tmp_path, monkeypatch):
    monkeypatch.setattr("loadstep.acquisition.running.interaction._POLL_S", 0)

    class Stopper(Ranker):
        def show(self, status):
            super().show(status)
            if (status.step, status.sensor, status.state) == ("20kN", "2", "measuring"):
                self.outbox = [Request("stop")]

    assert Stopper().run(tmp_path, None, model="4294A") == "incomplete"
    Ranker().run(tmp_path, None, model="4294A")
    assert keys(open_run(tmp_path / "run.h5"))[9:] == [("20kN", name, 0) for name in "123"]
    with h5py.File(tmp_path / "run.h5") as file:
        kept = file["superseded/partial/2"]
        assert np.isfinite(kept["resistance_ohm"][0]).sum() == kept["is_measured"][0].sum() == 801
        assert file["impedance/2/resistance_ohm"].shape == (4, POINTS)


def test_a_look_at_the_wrong_patch_is_set_aside(tmp_path):
    operator = Ranker(answers={"fault": ["stop"]})
    operator.after["20kN", "1", 0] = lambda: operator.site.bench.inject(
        "swapped_leads", patch=1, other_patch=3
    )
    # The second and the fourth patch are of one type, so only their resonances tell them apart.
    operator.run(tmp_path, "quick", sensors=[{"name": str(n), "channel": 100 + n} for n in (1, 2, 3, 4)])
    assert "Sensor 2 looks like sensor 4" in operator.prompts[-1].text


@pytest.mark.parametrize("mode", ["quick-first", "quick"])
def test_the_papers_test_on_a_4192a_is_planned_within_its_hours(mode):
    plan = parse_plan(plan_template(analyzer="4192A", mode=mode))
    durations = expected_durations(plan)
    # A look is nearly a tenth of a sweep of 20 min, and the baseline has a whole sweep of each patch.
    assert 15 * 60 < 9 * durations.look_s < 20 * 60
    assert 3 * 3600 + 9 * 15 * 60 < durations.of(stages_of(plan)[0]) < 6 * 3600


def test_times_left_name_the_day_and_hour():
    now = datetime(2025, 1, 6, 22, 0).astimezone()
    assert spoken_time_left(3.5 * 3600, now) == "3.5 h (until Tue 01:30)"
    assert spoken_time_left(8 * 86_400, now) == "8.0 days (until Tue 14 Jan 22:00)"
