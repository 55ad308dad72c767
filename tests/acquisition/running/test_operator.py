import threading
import time

import h5py
import numpy as np
import pytest

from loadstep.acquisition import ACTIONS, InputError, Request, RunnerLink, open_run
from loadstep.acquisition.running import Advice, Attendant, run_plan
from loadstep.experiments.laboratory import SimulatedSite
from loadstep.sim import FrpBeam
from tests.lab import VIBRATION, Operator, actions, keys, write_plan

PLANNED = [("baseline", s, r) for r in range(3) for s in "123"] + [
    (k, s, 0) for k in ("20kN", "60kN") for s in "123"
]


def test_a_noise_free_run_stores_the_specimens_own_values(tmp_path):
    Operator().run(tmp_path, assume_yes=True, simulation={"noise": 0, "temperature_swing_k": 0})
    run = open_run(tmp_path / "run.h5")
    beam = FrpBeam(seed=3, positions_m=(0.3, 0.6, 0.9), noise=0, temperature_swing_k=0)
    assert keys(run) == PLANNED
    for sweep in run.sweeps:
        spectra, load_kn = run.spectra([sweep]), {"baseline": 0, "20kN": 20, "60kN": 60}[sweep.step]
        truth_ohm = beam.impedance_ohm(int(sweep.sensor) - 1, spectra.frequency_hz, load_kn)
        np.testing.assert_allclose(spectra.impedance_ohm[0], truth_ohm, rtol=1e-9)
    assert "4294A" in run.sweeps[0].source["analyzer"]
    assert [step.reached_load_kn for step in run.steps] == [None] * 3


def test_the_operator_is_led_through_the_steps_and_what_they_enter_is_kept(tmp_path):
    operator = Operator(
        {"20kN": [("measure", {"reached_load_kn": "19,5", "temperature_c": "21", "notes": "crack"})]}
    )
    assert operator.run(tmp_path) == "finished"
    assert operator.kinds == ["start", "baseline", "load", "load", "finish"]
    assert "20 kN and unload, 3 times" in operator.prompts[2].text
    assert operator.calls == 5
    run = open_run(tmp_path / "run.h5")
    step = run.steps[1]
    assert (step.planned_load_kn, step.reached_load_kn, step.temperature_c, step.notes) == (
        20,
        19.5,
        21,
        "crack",
    )
    assert {sweep.temperature_c for sweep in run.sweeps if sweep.step == "20kN"} == {21}
    left = [
        (s.step, s.step_left_s, s.test_left_s)
        for s in operator.statuses
        if s.state == "measuring" and s.sensor
    ]
    assert {step for step, _, _ in left} == {"baseline", "20kN", "60kN"}
    for step, step_left_s, test_left_s in left:
        assert test_left_s > step_left_s > 0 if step != "60kN" else test_left_s == step_left_s > 0


@pytest.mark.parametrize("typed", ["1,250", "nan", "12 kg"])
def test_a_doubtful_number_is_not_guessed(typed):
    with pytest.raises(InputError, match="Load reached"):
        ACTIONS["correct"].parse({"step": "a", "reached_load_kn": typed})


def test_a_retake_keeps_the_old_sweep_as_superseded(tmp_path):
    Operator({"baseline": [("retake", {"sensor": "2", "number": "2"})]}).run(tmp_path)
    assert sorted(keys(open_run(tmp_path / "run.h5"))) == sorted(PLANNED)
    with h5py.File(tmp_path / "run.h5") as file:
        old, current = file["superseded/impedance/2"], file["impedance/2"]
        assert (old["repeat"][:].tolist(), old["reason"][0]) == ([1], b"retaken")
        assert not np.array_equal(old["resistance_ohm"][0], current["resistance_ohm"][1])


def test_a_retake_after_the_load_prompt_asks_whether_the_load_was_applied(tmp_path):
    operator = Operator({"20kN.": [("retake", {"sensor": "1"})], "resume": ["changed"]})
    operator.run(tmp_path)
    assert operator.kinds[:5] == ["start", "baseline", "load", "resume", "load"]
    assert operator.saves == PLANNED


def test_outliers_and_alarms_bring_offers_to_measure_again(tmp_path):
    operator = Operator(
        advice={"baseline": Advice("Sensor 3 strays.", (("3", 0),)), "20kN": Advice("Changed.", (("2", 0),))}
    )
    operator.run(tmp_path)
    assert operator.kinds == ["start", "baseline", "baseline", "load", "alarm", "load", "finish"]
    assert operator.saves.count(("baseline", "3", 0)) == 2
    assert sorted(keys(open_run(tmp_path / "run.h5"))) == sorted([*PLANNED, ("20kN", "2", 1)])


def test_steps_can_be_added_and_skipped_and_the_test_ended_early(tmp_path):
    steps = [{"name": f"{load}kN", "load_kn": load} for load in (0, 20, 40, 60, 80)]
    answers = {
        "Step 20kN.": [("add", {"name": "10kN", "load_kn": "10"})],
        "Step 40kN.": ["skip_step"],
        "Step 60kN.": [("end", {"failure_load_kn": "57"})],
    }
    Operator(answers).run(tmp_path, steps=steps)
    run = open_run(tmp_path / "run.h5")
    assert (run.state, [step.name for step in run.steps]) == ("finished", ["0kN", "10kN", "20kN"])
    assert sum(sweep.step == "10kN" for sweep in run.sweeps) == 3
    assert {"step_added", "steps_skipped", "ended"} <= set(actions(run))


def test_held_and_unloaded_sweeps_are_never_compared(tmp_path):
    steps = [
        {"name": "baseline"},
        {"name": "held", "load_kn": 10, "unload": False},
        {"name": "off", "load_kn": 10},
    ]
    operator = Operator()
    operator.run(tmp_path, steps=steps)
    assert "HOLD" in operator.prompts[2].text
    series = {sweep.step: sweep.baseline_step for sweep in open_run(tmp_path / "run.h5").sweeps}
    assert series == {"baseline": "baseline", "held": "held", "off": "baseline"}


def test_without_a_switch_each_patch_is_connected_once_a_step(tmp_path):
    operator = Operator()
    operator.run(tmp_path, switch=None)
    assert operator.kinds.count("leads") == 9
    assert sorted(operator.saves) == sorted(PLANNED)


def test_vibration_is_recorded_with_a_prompted_hammer(tmp_path):
    operator = Operator()
    daq = VIBRATION["daq"] | {"excitation": "hammer", "trigger_g": 0.2}
    operator.run(tmp_path, **VIBRATION | {"daq": daq}, analyzer=None, switch=None, sweep=None, sensors=None)
    run = open_run(tmp_path / "run.h5")
    assert operator.kinds.count("hammer") == len(run.recordings) == 4
    samples_g = run.samples(run.recordings[0])
    assert samples_g.shape == (2, 2048)
    assert np.abs(samples_g).max() > 0.2


def test_timed_steps_keep_time_without_an_operator(tmp_path):
    class PacedSite(SimulatedSite):
        def before_measuring(self, *arguments):
            super().before_measuring(*arguments)
            self.instant = False

    operator = Operator()
    operator.site = PacedSite()
    started_s = time.monotonic()
    operator.run(
        tmp_path, steps=[{"name": "cure", "every_min": 0.01, "count": 3}], sweep={"baseline_repeats": 1}
    )
    assert time.monotonic() - started_s >= 1.2
    assert operator.kinds == ["start"]
    assert [step.name for step in open_run(tmp_path / "run.h5").steps] == [
        "cure-0001",
        "cure-0002",
        "cure-0003",
    ]


def test_a_window_drives_the_runner_through_the_link(tmp_path):
    out = tmp_path / "run.h5"
    runner = threading.Thread(target=run_plan, args=(write_plan(tmp_path), out, Attendant(), SimulatedSite()))
    runner.start()
    link = RunnerLink(out)

    def until(is_wanted):
        while not ((status := link.status()) and is_wanted(status)):
            time.sleep(0.01)
        return status

    start = until(lambda status: status.prompt).prompt
    link.request(Request("retire", {"sensor": "nobody"}))
    assert "no sensor named 'nobody'" in until(lambda status: status.notice).notice
    link.request(Request("pause"))
    link.answer(start, "measure")
    until(lambda status: status.state == "paused")
    assert open_run(out).sweeps == []
    link.request(Request("resume"))
    until(lambda status: status.prompt and status.prompt.kind == "baseline")
    # A late second click on an old prompt must not answer the new one.
    link.answer(start, "good")
    link.request(Request("stop"))
    runner.join()
    assert link.status() is None
    assert actions(open_run(out))[-4:] == ["paused", "step", "unpaused", "stopped"]
