"""The plan's meters, through the real drivers, against what the simulated specimen truly does."""

import pytest

from loadstep.acquisition import InputError, open_run
from loadstep.acquisition.plans import load_plan
from loadstep.sim import FrpBeam
from loadstep.sim.specimen import CONCRETE_STRAIN_PER_MM, STRIP_STRAIN_PER_MM, Bending
from tests.lab import VIBRATION, Operator, write_plan

GAUGE = {"unit": "µε", "sensor": "strain", "gauge_factor": 2.1, "gauge_ohm": 120, "bridge": "quarter"}
READINGS = [
    {"name": "load", "unit": "kN", "sensor": "bridge", "scale": 50},
    {"name": "midspan", "unit": "mm", "sensor": "voltage", "scale": 2.5},
    {"name": "strip", **GAUGE},
    {"name": "concrete", **GAUGE},
    {"name": "air", "unit": "°F", "sensor": "thermocouple", "thermocouple": "t"},
]
STEPS = [{"name": "baseline"}, {"name": "40kN", "load_kn": 40}, {"name": "6mm", "displacement_mm": 6}]


def metered(meter, channels, **load_keys):
    readings = [keys | {"meter": "m", "channel": at} for keys, at in zip(READINGS, channels, strict=True)]
    return {"meters": [{"name": "m", **meter}], "readings": [readings[0] | load_keys, *readings[1:]]}


MAINFRAME = ([201, 202, 203, 204, 205], {"excitation_channel": 206})
NI = metered({"model": "NI"}, ["Mod2/ai0", "Mod3/ai0", "Mod2/ai1", "Mod2/ai2", "Mod4/ai0"])
PLANS = {
    "switch": metered({"model": "34970A"}, MAINFRAME[0], **MAINFRAME[1]),
    "apart": metered({"model": "DAQ970A", "resource": "ASRL3::INSTR"}, MAINFRAME[0], **MAINFRAME[1]),
    "ni": NI,
    "ni-with-accelerometers": NI | VIBRATION,
}


def truth(bend, temperature_c):
    return {
        "load": pytest.approx(bend.load_kn, abs=0.02),
        "midspan": pytest.approx(bend.deflection_mm, abs=0.002),
        "strip": pytest.approx(1e6 * STRIP_STRAIN_PER_MM * bend.deflection_mm, abs=20),
        "concrete": pytest.approx(1e6 * CONCRETE_STRAIN_PER_MM * bend.deflection_mm, abs=20),
        "air": pytest.approx(1.8 * temperature_c + 32, abs=0.2),
    }


@pytest.mark.parametrize("name", PLANS)
def test_the_stored_readings_are_the_specimens(tmp_path, name):
    sweep = {"points": 51, "baseline_repeats": 1}
    Operator().run(tmp_path, assume_yes=True, steps=STEPS, sweep=sweep, **PLANS[name])
    run, bending = open_run(tmp_path / "run.h5"), Bending(94)
    for index, peak_kn in ((1, 40), (2, bending.load_at_kn(6, 40))):
        step, temperature_c = run.steps[index], FrpBeam(seed=3).ambient_c(index, 0)
        assert step.peak_readings == truth(bending.at(peak_kn, peak_kn), temperature_c)
        assert step.readings == truth(bending.at(0, peak_kn), temperature_c)
        assert step.readings["midspan"] > 0.1
    assert run.sweeps[-1].temperature_c == pytest.approx(temperature_c, abs=0.1)


def test_a_timed_step_reads_its_held_load_and_the_hours_temperature(tmp_path):
    held = {"name": "held", "displacement_mm": 2, "unload": False, "every_min": 360, "count": 3}
    sweep = {"points": 51, "baseline_repeats": 1}
    Operator().run(tmp_path, assume_yes=True, steps=[STEPS[0], held], sweep=sweep, **NI)
    held_kn = Bending(94).load_at_kn(2, 0)
    for number, step in enumerate(open_run(tmp_path / "run.h5").steps[1:], 1):
        assert step.readings["load"] == pytest.approx(held_kn, abs=0.02)
        assert step.measured_temperature_c == pytest.approx(
            FrpBeam(seed=3).daily_ambient_c(6 * number), abs=0.1
        )


def changed(plan, number, **keys):
    readings = [reading | keys if n == number else reading for n, reading in enumerate(plan["readings"], 1)]
    return plan | {"readings": readings}


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (changed(NI, 1, scale=None), "give the kN for each mV/V"),
        (changed(NI, 3, gauge_factor=None), "gauge_factor: is missing"),
        (changed(NI, 5, scale=2), "scale: does not apply"),
        (changed(NI, 3, unit="mm"), "unit: that of a strain"),
        (changed(NI, 2, meter="other"), "has the name 'other'"),
        (changed(NI, 3, channel="mod2/AI0"), "is used twice"),
        (changed(NI, 2, channel="cDAQ1Mod1/ai3") | VIBRATION, "a module serves one task"),
        (changed(PLANS["switch"], 2, channel=110), "card that holds patches"),
        (PLANS["switch"] | {"switch": None}, "resource is missing"),
        (NI | {"meters": [{"name": "m", "model": "NI", "resource": "Dev1"}]}, "has no resource"),
    ],
)
def test_a_mistake_in_the_wiring_is_named(tmp_path, plan, message):
    with pytest.raises(InputError, match=message):
        load_plan(write_plan(tmp_path, **plan))
