from loadstep.acquisition import Request, open_run
from loadstep.acquisition.running import amend_run
from loadstep.analysis.messages import news
from loadstep.analysis.verdicts import Judge
from tests.lab import VIBRATION, Operator

TIMED = [{"name": "baseline"}, {"name": "cure", "every_min": 10, "count": 7}]


def judged(folder):
    return (run := open_run(folder / "run.h5")), Judge().update(run)


def test_a_patch_that_is_lost_twice_is_told_twice(tmp_path):
    def spoil():
        operator.site.bench.inject("open_patch", patch=0)

    acts = {1: spoil, 3: lambda: operator.site.fault_attended(), 5: spoil}
    operator = Operator(after={(f"cure-000{n}", "3", 0): act for n, act in acts.items()})
    operator.run(tmp_path, assume_yes=True, steps=TIMED)
    run, verdicts = judged(tmp_path)
    assert [message.text.partition(". ")[0] for message in news.lost_sensors(run, verdicts)] == [
        f"Lost at step cure-000{n}: sensor 1" for n in (2, 6)
    ]
    assert [message.text.partition(",")[0] for message in news.faults(run)] == [
        "Step cure-0002",
        "Step cure-0006",
    ]


def test_a_dead_accelerometer_is_a_lost_sensor(tmp_path):
    def kill_second():
        operator.site.daq.wiring["cdaq1mod1/ai2"] = 0.0

    operator = Operator(after={("20kN", None, 0): kill_second})
    daq = VIBRATION["daq"] | {"duration_s": 16, "baseline_repeats": 4, "repeats": 1}
    operator.run(tmp_path, assume_yes=True, **VIBRATION | {"daq": daq, "sweep": {"points": 101}})
    (message,) = news.lost_sensors(*judged(tmp_path))
    assert message.text.startswith("Lost at step 60kN: accelerometer A2.")


def test_a_specimen_that_fails_in_mid_step_loses_no_sensor(tmp_path):
    Operator(after={("20kN", "1", 0): Request("end", {"failure_load_kn": "21"})}).run(tmp_path)
    run, verdicts = judged(tmp_path)
    assert list(news.lost_sensors(run, verdicts)) == []
    assert "failed at 21 kN" in news.standing(run, verdicts, is_final=True)


def test_verdicts_that_are_behind_the_run_say_how_far_they_reach(tmp_path):
    early = []
    Operator(after={("20kN", "3", 0): lambda: early.append(judged(tmp_path)[1])}).run(tmp_path)
    run, verdicts = judged(tmp_path)
    said = news.standing(run, early[0])
    assert said.startswith("Status at step 20kN: ")
    assert said.endswith("the test has gone further.")
    assert news.standing(run, verdicts).endswith(verdicts.finding)
    assert news.standing(run, None) == "There is no verdict."


def test_a_first_change_that_is_overturned_is_withdrawn_and_can_come_back(tmp_path):
    steps = [{"name": "baseline"}, {"name": "2kN", "load_kn": 2}, {"name": "80kN", "load_kn": 80}]
    Operator().run(tmp_path, assume_yes=True, steps=steps)
    changes, told = news.ChangeNews(), {}
    for act in (None, Request("undo"), Request("restore", {"name": "80kN"})):
        if act:
            amend_run(tmp_path / "run.h5", act, lambda _: True)
        for _ in ("news", "nothing new"):
            told |= {message.key: message for message in changes.messages(*judged(tmp_path))}
    first, withdrawal, again = told.values()
    assert (first.heading, withdrawal.heading) == ("First change", "Change withdrawn")
    assert "Status at step 2kN: " in withdrawal.text
    assert again.text == first.text
