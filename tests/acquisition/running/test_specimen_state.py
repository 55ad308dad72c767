"""Nothing may be filed under a state that the specimen is not in."""

from itertools import groupby

import pytest

from loadstep.acquisition import Request, open_run
from loadstep.acquisition.running import amend_run
from tests.lab import SMALL_PLAN, Operator, keys

BASELINE = {"name": "baseline"}
CREEP = {"name": "creep", "load_kn": 30, "unload": False, "every_min": 10, "count": 3}


def loads_asked(operator):
    return [prompt.text for prompt in operator.prompts if prompt.kind == "load"]


def test_a_timed_step_after_a_held_one_waits_for_the_unloading(tmp_path):
    operator = Operator()
    operator.run(tmp_path, steps=[BASELINE, CREEP, {"name": "recovery", "every_min": 10, "count": 2}])
    held, recovery = loads_asked(operator)
    assert ("HOLD" in held, "take any load off" in recovery) == (True, True)


def test_timed_steps_ask_for_their_load_again_after_the_state_changed(tmp_path):
    Operator(after={("creep-0002", "1", 0): Request("stop")}).run(tmp_path, steps=[BASELINE, CREEP])
    operator = Operator({"resume": ["changed"]})
    operator.run(tmp_path, steps=[BASELINE, CREEP])
    assert [text[:32] for text in loads_asked(operator)] == ["Step creep-0003. Load to 30 kN, "]


def test_a_series_whose_planned_baseline_was_skipped_still_gets_a_full_one(tmp_path):
    steps = [BASELINE, *({"name": name, "load_kn": 10, "unload": False} for name in ("first", "second"))]
    Operator({"Step first.": ["skip_step"]}).run(tmp_path, steps=steps)
    assert sum(key[0] == "second" for key in keys(open_run(tmp_path / "run.h5"))) == 9


@pytest.mark.parametrize(("act", "count"), [(Request("retake", {"sensor": "2"}), 15), (Request("end"), 10)])
def test_a_sweep_under_way_is_cut_short_by_an_act_that_spoils_it(tmp_path, monkeypatch, act, count):
    class Interrupting(Operator):
        def show(self, status):
            super().show(status)
            if (status.step, status.sensor) == ("20kN", "2") and not self.advice.get("done"):
                self.advice["done"] = self.outbox.append(act) or True

    monkeypatch.setattr("loadstep.acquisition.running.interaction._POLL_S", 0)
    operator = Interrupting()
    operator.run(tmp_path, sweep={"points": 1601})
    run = open_run(tmp_path / "run.h5")
    assert len(run.sweeps) == len(operator.saves) == count
    begun = [place for place, _ in groupby((status.step, status.sensor) for status in operator.statuses)]
    assert begun.count(("20kN", "2")) == (2 if act.action == "retake" else 1)


def test_a_patch_that_is_replaced_and_renamed_gets_its_new_baseline(tmp_path):
    out = tmp_path / "run.h5"
    Operator({"Step 60kN.": ["stop"]}).run(tmp_path)
    amend_run(out, Request("baseline", {"sensor": "3"}))
    amend_run(out, Request("rename", {"sensor": "3", "name": "3b"}))
    sensors = SMALL_PLAN["sensors"]
    Operator().run(tmp_path, sensors=[*sensors[:2], sensors[2] | {"name": "3b"}])
    last = open_run(out).sweeps[-1]
    assert (last.sensor, last.step, last.baseline_step) == ("3b", "60kN", "baseline-2")


def test_a_skipped_step_and_a_retired_patch_can_be_restored(tmp_path):
    answers = {
        "Step 20kN.": [("retire", {"sensor": "2"}), "skip_step"],
        "Step 60kN.": [("restore", {"name": "20kN"}), ("restore", {"name": "2"})],
        "resume": ["changed"],
    }
    Operator(answers).run(tmp_path)
    later = [key[:2] for key in keys(open_run(tmp_path / "run.h5"))[9:]]
    assert later == [("20kN", "1"), ("20kN", "3"), ("60kN", "1"), ("60kN", "2"), ("60kN", "3")]
