"""Done pressed too early, slips of the finger, and what the operator is told before a step is measured."""

import shutil
import threading
import time

import h5py
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loadstep.acquisition import InputError, Request, RunnerLink, open_run
from loadstep.acquisition.running import Attendant, UnconfirmedError, amend_run, run_plan
from loadstep.acquisition.typed import typed_number
from loadstep.analysis.verdicts import Judge
from loadstep.experiments.laboratory import SimulatedSite
from tests.lab import VIBRATION, Operator, actions, keys, loadstep, write_plan

UNDO = Request("undo")
DEFLECTION = {"readings": [{"name": "deflection", "unit": "mm"}]}


def yes(_question):
    return True


class Confirming(Operator):
    """Says yes to each question about an act."""

    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, **keywords)
        self.sent, self.questions = [], []

    def requests(self):
        taken = super().requests()
        for request in list(self.sent):
            if reply := self.statuses[-1].reply_to(request):
                self.sent.remove(request)
                if reply.outcome == "question":
                    self.questions.append(reply.text)
                    taken.append(request.confirming(reply.text))
        self.sent += taken
        return taken


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        ("49.8 kN", "kN", 49.8),
        ("49,8kn", "kN", 49.8),
        ("49800 N", "kN", 49.8),
        ("0.05 MN", "kN", 50),
        ("10 kips", "kN", 44.4822),
        ("\N{MINUS SIGN}5 °C", "°C", -5),
        ("68 °F", "°C", 20),
        ("21°", "°C", 21),
        ("1.2 cm", "mm", 12),
        ("1e3", "mm", 1000),
        ("350 µε", "με", 350),
    ],
)
def test_a_number_may_come_with_a_unit(text, unit, value):
    assert typed_number(text, unit) == pytest.approx(value, rel=1e-11)


@pytest.mark.parametrize(
    "text", ["5 t", "12 mm", "21 °C", "20 30", "1 000 N", "1,250 kN", "1.2.3", "kN", "1e999"]
)
def test_any_other_unit_is_refused(text):
    with pytest.raises(InputError):
        typed_number(text, "kN")


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["", " kN", "kN"]))
def test_a_typed_number_keeps_twelve_digits(number, unit):
    assert typed_number(f"{number:.12g}{unit}", "kN") == float(f"{number:.12g}")


@pytest.mark.parametrize("when", ["while it is measured", "at the next prompt"])
def test_done_too_early_sets_the_step_aside_and_asks_again(tmp_path, when):
    early = ("measure", {"reached_load_kn": "19", "reading:deflection": "0.1"})
    answers = {"Step 20kN.": [early, ("measure", {"reached_load_kn": "20.4"})]}
    if when == "at the next prompt":
        operator = Confirming(answers | {"Step 60kN.": ["undo"]})
    else:
        operator = Confirming(answers, after={("20kN", "1", 0): UNDO})
    operator.run(tmp_path, **VIBRATION, **DEFLECTION)
    assert operator.questions == [
        "Set aside all that was measured as step 20kN, and ask for that step again? Nothing is deleted."
    ]
    run = open_run(tmp_path / "run.h5")
    undone_at = next(entry.sequence for entry in run.log if entry.action == "step_undone")
    assert [(s.name, s.reached_load_kn, s.readings) for s in run.steps[1:]] == [
        ("20kN", 20.4, {}),
        ("60kN", None, {}),
    ]
    again = [each for each in (*run.sweeps, *run.recordings) if each.step == "20kN"]
    assert len(again) == 4
    assert all(each.sequence > undone_at for each in again)
    assert run.omissions == []
    with h5py.File(run.path) as file:
        kept = file["superseded/impedance/1"]
        assert (kept["step"][0], kept["reason"][0]) == (b"20kN", b"step undone")
        assert ("superseded/vibration" in file) == (when == "at the next prompt")


def test_a_sweep_that_is_cut_short_by_it_does_not_bring_the_step_back(tmp_path, monkeypatch):
    monkeypatch.setattr("loadstep.acquisition.running.interaction._POLL_S", 0)

    class Hasty(Confirming):
        def show(self, status):
            if (status.state, status.step) == ("measuring", "20kN") and not (self.questions or self.sent):
                self.outbox.append(UNDO)
            super().show(status)

    operator = Hasty({"Step 20kN.": ["measure", "stop"]})
    operator.run(tmp_path, analyzer={"model": "4192A"}, sweep={"points": 21, "baseline_repeats": 1})
    run = open_run(tmp_path / "run.h5")
    assert [step.name for step in run.steps] == ["baseline"]
    with h5py.File(run.path) as file:
        assert file["superseded/partial/1/reason"][0] == b"step undone"


def test_it_survives_a_kill_and_the_verdicts_forget_it(tmp_path):
    (lab := tmp_path / "lab").mkdir()
    steps = [{"name": "baseline"}, {"name": "100kN", "load_kn": 100}]
    judge, statuses = Judge(), []

    def judge_then(reply):
        def act():
            statuses.append(judge.update(open_run(lab / "run.h5")).status)
            if reply == "stop":
                shutil.copytree(lab, tmp_path / "killed", ignore=shutil.ignore_patterns("*.lock"))
            return reply

        return act

    answers = {"finish": [judge_then("undo")], "load": ["measure", judge_then("stop")]}
    Confirming(answers).run(lab, steps=steps)
    assert statuses == ["changed", "baseline"]
    assert open_run(tmp_path / "killed" / "run.h5").activity == "crashed"
    operator = Operator({"load": [("measure", {"reached_load_kn": "0"})]})
    operator.run(tmp_path / "killed", steps=steps)
    assert operator.kinds == ["resume", "load", "finish"]
    run = open_run(tmp_path / "killed" / "run.h5")
    assert judge.update(run).status == Judge().update(run).status == "unchanged"


def test_a_step_that_was_set_aside_by_mistake_is_put_back(tmp_path):
    path = tmp_path / "run.h5"
    Operator({"Step 60kN.": ["stop"]}).run(tmp_path)
    before = open_run(path)
    with pytest.raises(UnconfirmedError, match="Set aside all"):
        amend_run(path, UNDO)
    amend_run(path, UNDO, yes)
    assert {step for step, _, _ in keys(open_run(path))} == {"baseline"}
    with pytest.raises(InputError, match="already set aside"):
        amend_run(path, UNDO, yes)
    amend_run(path, Request("restore", {"name": "20kN"}))
    run = open_run(path)
    assert (run.steps, run.sweeps) == (before.steps, before.sweeps)
    assert amend_run(path, None) == "Every record is intact."


def test_a_finished_run_that_loses_a_step_is_no_longer_finished(tmp_path):
    path = tmp_path / "run.h5"
    Operator().run(tmp_path, assume_yes=True)
    amend_run(path, UNDO, yes)
    assert (open_run(path).activity, Judge().update(open_run(path)).status) == ("stopped", "partial")
    amend_run(path, Request("restore", {"name": "60kN"}))
    assert open_run(path).activity == "finished"
    amend_run(path, UNDO, yes)
    assert Operator().run(tmp_path) == "finished"
    assert [step.name for step in open_run(path).steps] == ["baseline", "20kN", "60kN"]


def test_a_timed_step_is_set_aside_with_all_its_turns(tmp_path):
    steps = [{"name": "baseline"}, {"name": "creep", "load_kn": 20, "every_min": 10, "count": 4}]
    operator = Confirming(after={("creep-0003", "1", 0): UNDO})
    operator.run(tmp_path, steps=steps)
    assert operator.kinds.count("load") == 2
    assert operator.saves.count(("creep-0001", "3", 0)) == 2
    assert len(open_run(tmp_path / "run.h5").steps) == 5


def test_after_a_failure_the_step_is_not_asked_for_again(tmp_path):
    operator = Confirming({"Step 60kN.": ["end"], "finish": ["undo"]})
    assert operator.run(tmp_path) == "finished"
    assert [step.name for step in open_run(tmp_path / "run.h5").steps] == ["baseline"]


def test_a_load_applied_while_measuring_is_still_the_steps_peak(tmp_path):
    meter = {
        "meters": [{"name": "box", "model": "34970A"}],
        "readings": [
            {"name": "load", "unit": "kN", "meter": "box", "channel": 201, "sensor": "voltage", "scale": 10}
        ],
    }
    Confirming(after={("20kN", "1", 0): UNDO}).run(tmp_path, **meter)
    run = open_run(tmp_path / "run.h5")
    assert run.steps[1].peak_load_kn == pytest.approx(20, rel=0.02)


def test_a_slip_at_the_prompt_is_asked_about(tmp_path):
    slip = {"reached_load_kn": "202", "temperature_c": "215", "notes": "crack"}
    operator = Operator(
        {
            "start": [("measure", {"temperature_c": "21"})],
            "load": [("measure", slip), ("measure", {"reached_load_kn": "20.2 kN"}), ("measure", slip)],
            "slip": ["no", "yes"],
        }
    )
    operator.run(tmp_path)
    asked, again = operator.prompts[3:5]
    assert asked.text == "Step 20kN. Is 202 kN right, for a planned 20 kN? Is 215 °C right, after 21 °C?"
    assert {field.key: field.typed for field in again.choices[0].fields} == slip
    steps = open_run(tmp_path / "run.h5").steps
    assert [(step.reached_load_kn, step.temperature_c) for step in steps[1:]] == [(20.2, None), (202, 215)]


def test_amend_asks_too_and_a_script_can_confirm(tmp_path):
    path = tmp_path / "run.h5"
    Operator().run(tmp_path, assume_yes=True)
    refused = loadstep("amend", path, "--step", "20kN", "--load-kn", "202")
    assert refused.returncode
    assert "Is 202 kN right, for a planned 20 kN? The run was not changed." in refused.stderr
    assert open_run(path).steps[1].reached_load_kn is None
    assert loadstep("amend", path, "--step", "20kN", "--load-kn", "202 kN", "--yes").returncode == 0
    assert open_run(path).steps[1].reached_load_kn == 202
    with pytest.raises(UnconfirmedError, match=r"a failure at 7\.6 kN"):
        amend_run(path, Request("failure", {"failure_load_kn": "7.6"}))


def test_amend_asks_through_a_live_runner(tmp_path):
    path, asked = tmp_path / "run.h5", []
    Operator({"Step 60kN.": ["stop"]}).run(tmp_path)
    runner = threading.Thread(
        target=run_plan, args=(write_plan(tmp_path), path, Attendant(), SimulatedSite())
    )
    runner.start()
    link, slip = RunnerLink(path), Request("correct", {"step": "20kN", "reached_load_kn": "2"})
    try:
        while not ((status := link.status()) and status.prompt):
            time.sleep(0.01)
        with pytest.raises(UnconfirmedError):
            amend_run(path, slip)
        amend_run(path, Request(slip.action, slip.values), lambda text: not asked.append(text))
    finally:
        link.request(Request("stop"))
        runner.join()
    assert asked == ["Is 2 kN right, for a planned 20 kN?"]
    assert actions(open_run(path)).count("step_corrected") == 1


def test_the_terminal_asks_both_questions(tmp_path):
    lines = ["1", "", "", "1"]
    lines += ["1", "202", "21", "", "n", "1", "20.2", "", ""]
    lines += ["undo", "maybe", "yes", "stop"]
    plan = write_plan(tmp_path, simulation={"failure_load_kn": 500})
    done = loadstep("run", plan, "--out", tmp_path / "run.h5", "--simulate", typed="\n".join(lines) + "\n")
    assert "Is 202 kN right" in done.stdout
    assert "reached 20.2 kN, 21 °C" in " ".join(entry.text for entry in open_run(tmp_path / "run.h5").log)
    assert "Step 20kN was set aside" in done.stdout
    assert "No verdict (" not in done.stdout
    assert [step.name for step in open_run(tmp_path / "run.h5").steps] == ["baseline"]


def test_loading_is_never_suggested_before_a_step_is_measured(tmp_path):
    class Watching(Operator):
        def show(self, status):
            path = tmp_path / "run.h5"
            is_full = status.step_total and status.step_done == status.step_total
            if status.state == "paused" or not status.caution:
                is_pending = any(each.cause == "pending" for each in open_run(path).omissions)
                assert is_pending == ("is not measured yet" in status.caution)
                assert not (is_full and is_pending)
            if status.state == "paused":
                self.outbox.append(Request("resume"))
            if status.prompt and status.prompt.kind == "load" and status.prompt not in self.prompts:
                self.outbox.append(Request("pause"))
            super().show(status)

    operator = Watching()
    operator.run(tmp_path)
    paused = [(s.step, s.step_done, s.caution) for s in operator.statuses if s.state == "paused"]
    assert paused[0] == ("20kN", 0, "Do not change the load: step 20kN is not measured yet.")
    assert next(s for s in operator.statuses if s.prompt).steps_to_come == ("baseline", "20kN", "60kN")


def test_a_skipped_sensor_is_not_counted_as_measured(tmp_path):
    class Skipping(Operator):
        def show(self, status):
            if (status.step, status.sensor, status.step_skipped) == ("20kN", "2", 0) and not self.outbox:
                self.outbox.append(Request("skip"))
            super().show(status)

    operator = Skipping()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("loadstep.acquisition.running.interaction._POLL_S", 0)
        operator.run(tmp_path, analyzer={"model": "4192A"}, sweep={"points": 11, "baseline_repeats": 1})
    status = next(s for s in operator.statuses if s.prompt and "Step 60kN" in s.prompt.text)
    assert (status.step_done, status.step_skipped, status.step_total) == (2, 1, 3)
    assert "Step 20kN lacks sensor 2" in status.prompt.text
