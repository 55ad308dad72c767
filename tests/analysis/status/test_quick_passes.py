"""The real runner with the terminal's own analysis, in the quick modes."""

from loadstep.acquisition import Request, open_run
from loadstep.analysis.latent import fit_map
from loadstep.analysis.verdicts import Judge
from loadstep.cli.commentary import Commentary
from tests.lab import Operator

STEPS = [{"name": name, "load_kn": kn} for name, kn in (("baseline", 0), ("2kN", 2), ("70kN", 70))]


class Analyst(Operator):
    def run(self, folder, mode, steps):
        self.commentary = Commentary(folder / "run.h5", self.say)
        sweep = {"mode": mode, "points": 1801, "baseline_repeats": 5}
        try:
            super().run(folder, assume_yes=True, sweep=sweep, analyzer={"model": "E4990A"}, steps=steps)
        finally:
            self.commentary.finish(with_finding=False)
        return open_run(folder / "run.h5")

    def saved(self, step, sensor, repeat):
        super().saved(step, sensor, repeat)
        self.commentary.saved(step, sensor, repeat)

    def rank(self, step):
        return self.commentary.rank(step)


def test_looks_are_judged_and_mapped_and_only_a_change_is_swept_in_full(tmp_path):
    analyst = Analyst()
    run = analyst.run(tmp_path, "quick", STEPS)
    verdicts = Judge().update(run)
    assert [step.status for step in verdicts.steps.values()] == ["baseline", "unchanged", "changed"]
    assert all(sweep.points <= 180 for sweep in run.sweeps if sweep.step == "2kN")
    leader = verdicts.steps["70kN"].ranking[0].sensor
    own = [sweep for sweep in run.sweeps if sweep.sensor == leader]
    assert own[-1].is_whole
    said = [text[:18] for text in analyst.said if "70kN" in text[:20] or "in step 70kN" in text]
    assert said.index("Step 70kN: Changed") < said.index("Full sweeps in ste")
    found = fit_map(run, own, seed=0)
    assert found.sequences.tolist() == [sweep.sequence for sweep in own]
    assert found.drift[-2] < found.drift[-1]


def test_looks_leave_no_trace_in_the_verdicts_once_their_full_sweeps_are_in(tmp_path):
    run = Analyst().run(tmp_path, "quick-first", [STEPS[0] | {"mode": "full"}, *STEPS[1:]])
    verdicts = Judge().update(run)
    assert [(sweep.step, sweep.is_whole) for sweep in run.sweeps[15:]] == [("2kN", True)] * 3 + [
        ("70kN", True)
    ] * 3
    assert verdicts.sweeps.keys() == {sweep.sequence for sweep in run.sweeps}
    assert run.omissions == []


def test_each_take_of_a_step_has_its_verdict_said_once(tmp_path):
    question = (
        "Set aside all that was measured as step 70kN, and ask for that step again? Nothing is deleted."
    )

    class Hasty(Analyst):
        undos = (Request("undo", confirmed=question),)

        def saved(self, step, sensor, repeat):
            # The verdicts get to the sweep on the disk before it is announced.
            self.commentary.advise(step, False)
            super().saved(step, sensor, repeat)

        def rank(self, step):
            self.outbox, self.undos = [*self.undos], ()
            return super().rank(step)

    (analyst := Hasty()).run(tmp_path, "quick-first", [STEPS[0], STEPS[2]])
    starts = ("Step 70kN:", "Full sweeps", "Step 70kN was")
    said = [starts.index(start) for text in analyst.said for start in starts if text.startswith(start)]
    assert said[:5] == [0, 1, 2, 0, 1]
