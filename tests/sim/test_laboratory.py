from datetime import datetime

import numpy as np
import pytest

from loadstep.acquisition import Request, open_run
from loadstep.sim import FrpBeam
from tests.lab import Operator

QUIET = {"noise": 0, "temperature_swing_k": 0}
BASELINE = {"name": "baseline", "load_kn": 0}
HELD = {"name": "held", "load_kn": 60, "unload": False, "every_min": 360, "count": 5}


def last_sweep_ohm(folder, step):
    run = open_run(folder / "run.h5")
    spectra = run.spectra([[sweep for sweep in run.sweeps if sweep.step == step][-1]])
    return spectra.frequency_hz, spectra.impedance_ohm[0]


def test_a_reached_load_of_zero_does_no_damage(tmp_path):
    operator = Operator({"60kN": [("measure", {"reached_load_kn": "0"})]})
    operator.run(tmp_path, simulation=QUIET, steps=[BASELINE, {"name": "60kN", "load_kn": 60}])
    np.testing.assert_allclose(last_sweep_ohm(tmp_path, "60kN"), last_sweep_ohm(tmp_path, "baseline"))


def test_a_held_load_creeps_and_the_damage_stays(tmp_path):
    steps = [BASELINE, HELD, {"name": "off", "load_kn": 0}]
    Operator().run(tmp_path, assume_yes=True, simulation=QUIET, steps=steps)
    beam = FrpBeam(seed=3, positions_m=(0.3, 0.6, 0.9), **QUIET)
    frequency_hz, after_ohm = last_sweep_ohm(tmp_path, "off")
    crept_kn = beam.crept_load_kn(60, 24)
    assert crept_kn == pytest.approx(66.4, abs=0.1)
    np.testing.assert_allclose(after_ohm, beam.impedance_ohm(2, frequency_hz, crept_kn), rtol=1e-5)


def test_a_resumed_timed_step_finds_the_same_specimen_and_weather(tmp_path):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    plan = {"assume_yes": True, "simulation": {"noise": 0}, "steps": [BASELINE, HELD]}
    for folder in (whole, broken):
        folder.mkdir()
    Operator().run(whole, **plan)
    assert Operator(after={("held-0003", "2", 0): Request("stop")}).run(broken, **plan) == "incomplete"
    Operator().run(broken, **plan)
    np.testing.assert_array_equal(last_sweep_ohm(whole, "held-0005"), last_sweep_ohm(broken, "held-0005"))
    times = [datetime.fromisoformat(step.time_utc) for step in open_run(broken / "run.h5").steps[1:]]
    np.testing.assert_allclose(np.diff([time.timestamp() for time in times]) / 3600, 6, atol=0.05)


def test_the_plan_can_make_the_concrete_young(tmp_path):
    steps = [BASELINE, {"name": "cure", "load_kn": 0, "every_min": 1440, "count": 2}]
    Operator().run(tmp_path, assume_yes=True, simulation=QUIET | {"concrete_age_days": 3}, steps=steps)
    beam = FrpBeam(seed=3, positions_m=(0.3, 0.6, 0.9), concrete_age_days=3, **QUIET)
    frequency_hz, cured_ohm = last_sweep_ohm(tmp_path, "cure-0002")
    np.testing.assert_allclose(cured_ohm, beam.impedance_ohm(2, frequency_hz, elapsed_h=30), rtol=1e-5)
    assert not np.allclose(cured_ohm, beam.impedance_ohm(2, frequency_hz), rtol=1e-3)
