import math
from dataclasses import replace

import nidaqmx
import numpy as np
import pytest
from nidaqmx.constants import TaskMode
from nidaqmx.stream_readers import AnalogMultiChannelReader

from loadstep.instruments import InstrumentError, MeterChannel, NiMeter
from loadstep.instruments.daq import Accelerometer, NiDaq
from loadstep.sim.transducers import LoadCell, StrainGauge, Thermocouple, VoltageOutput
from loadstep.sim.vibration import SimulatedDaq, structure

GAUGE = MeterChannel(
    "quarter", "bridges/ai1", "strain", 1e6, gauge_factor=2.1, gauge_ohm=120, bridge="quarter"
)
CHANNELS = [
    MeterChannel("load", "bridges/ai0", "bridge", scale=50),
    MeterChannel("air", "heat/ai12", "thermocouple"),
    GAUGE,
    replace(GAUGE, name="half", channel="bridges/ai2", bridge="half"),
    replace(GAUGE, name="full", channel="Bridges/ai3", bridge="full"),
    MeterChannel("deflection", "volts/ai0", "voltage", scale=2.5),
    MeterChannel("crack", "dynamic/ai0", "voltage", range_v=5),
]
TRUTH = {"load": 150, "air": -5, "quarter": 9000, "half": -1500, "full": 700, "deflection": 20, "crack": 3}


@pytest.fixture
def chassis():
    wired = {
        "bridges/ai0": LoadCell(lambda: 3.0),
        "bridges/ai1": StrainGauge(lambda: 9000e-6),
        "bridges/ai2": StrainGauge(lambda: -1500e-6, arms=2),
        "bridges/ai3": StrainGauge(lambda: 700e-6, arms=4),
        "heat/ai12": Thermocouple(lambda: -5.0),
        "volts/ai0": VoltageOutput(lambda: 8.0),
        "dynamic/ai0": VoltageOutput(lambda: 3.0),
    }
    with SimulatedDaq(
        structure("frp-beam", positions_m=[0.4]),
        "9215",
        {"fast/ai0": 0.1},
        slow_modules={"bridges": "9237", "heat": "9213", "volts": "9215", "dynamic": "9234"},
        transducers=wired,
        slow_noise=0,
    ) as chassis:
        yield chassis
        assert chassis.open_tasks == 0


def assert_true_but_for(scan, faults):
    assert scan.faults.keys() == faults.keys()
    assert all(faults[name] in scan.faults[name] for name in faults)
    assert scan.values == pytest.approx(TRUTH | dict.fromkeys(faults, math.nan), nan_ok=True)


def test_it_reads_the_truth_afresh_each_time(chassis):
    with NiMeter(CHANNELS) as meter:
        assert_true_but_for(meter.read(), {})
        chassis.transducers["heat/ai12"].temperature_c = lambda: 30
        assert meter.read().values["air"] == pytest.approx(30)
        assert meter.is_simulated and meter.identity.startswith("NI 9237 00000000, NI 9213")


@pytest.mark.parametrize(
    ("channel", "change", "faults"),
    [
        ("heat/ai12", {"is_broken": True}, {"air": "broken wire"}),
        ("bridges/ai0", {"is_broken": True}, {"load": "broken wire"}),
        ("bridges/ai1", {"is_broken": True}, {"quarter": "broken wire"}),
        ("bridges/ai1", {"strain": lambda: -0.1}, {"quarter": "overload"}),
        ("bridges/ai3", {"strain": lambda: 0.02}, {"full": "overload"}),
        ("volts/ai0", {"volts": lambda: -11}, {"deflection": "overload"}),
        ("dynamic/ai0", {"volts": lambda: 7}, {"crack": "overload"}),
    ],
)
def test_a_faulty_channel_gives_no_number_and_spares_the_others(chassis, channel, change, faults):
    chassis.transducers[channel] = replace(chassis.transducers[channel], **change)
    with NiMeter(CHANNELS) as meter:
        assert_true_but_for(meter.read(), faults)


def test_it_goes_on_after_a_module_or_the_chassis_was_unplugged(chassis):
    with NiMeter(CHANNELS) as meter:
        del chassis.slow_modules["heat"]
        assert_true_but_for(meter.read(), {"air": "unplugged"})
        chassis.slow_modules["heat"], chassis.unplugged = "9213", True
        with pytest.raises(InstrumentError, match="unplugged"):
            meter.read()
        chassis.repair()
        assert_true_but_for(meter.read(), {})


@pytest.mark.parametrize("has_one_clock", [False, True])
def test_the_accelerometers_come_first(chassis, has_one_clock):
    chassis.has_one_clock = has_one_clock
    timed = [name for name in TRUTH if name != "air" and has_one_clock]
    with NiMeter(CHANNELS) as meter:
        meter.read()
        with NiDaq("9215", [Accelerometer("a", "fast/ai0", 100)]) as daq:
            for _ in daq.record(2):
                assert_true_but_for(meter.read(), dict.fromkeys(timed, "-50103"))
        assert_true_but_for(meter.read(), {})


def read_with_defaults(add, channel, before_start=lambda task: None):
    with nidaqmx.Task() as task:
        getattr(task.ai_channels, add)(channel)
        task.timing.cfg_samp_clk_timing(2000)
        before_start(task)
        task.start()
        samples = np.empty((1, 100))
        AnalogMultiChannelReader(task.in_stream).read_many_sample(samples, 100)
    return samples[0]


def test_the_packages_defaults_give_wrong_numbers_from_the_simulator(chassis):
    strain = read_with_defaults("add_ai_strain_gage_chan", "bridges/ai1")
    assert (strain[0], strain[-1]) == pytest.approx((0, 9000e-6 / 4), rel=0.05)
    assert read_with_defaults("add_ai_voltage_chan", "dynamic/ai0")[-1] == 0
    too_warm_c = read_with_defaults("add_ai_thrmcpl_chan", "heat/ai12")[0]
    assert too_warm_c > TRUTH["air"] + 3

    def commit_and_warm(task):
        task.control(TaskMode.TASK_COMMIT)
        chassis.transducers["heat/ai12"].temperature_c = lambda: 30

    assert read_with_defaults("add_ai_thrmcpl_chan", "heat/ai12", commit_and_warm)[0] == too_warm_c


@pytest.mark.parametrize(
    ("channel", "message"),
    [
        (MeterChannel("load", "dynamic/ai1", "voltage"), "NI 9234 ends at 5 V"),
        (MeterChannel("air", "volts/ai1", "thermocouple"), "needs an NI 9211 or 9213"),
        (MeterChannel("air", "absent/ai1", "thermocouple"), "'absent' is unplugged, or has another name"),
    ],
)
def test_a_module_that_cannot_serve_is_named(chassis, channel, message):
    with pytest.raises(InstrumentError, match=message), NiMeter([GAUGE, channel]):
        pass


@pytest.mark.parametrize(
    ("channels", "message"),
    [
        ([replace(GAUGE, channel="bridges/ai0:3")], "needs one channel"),
        ([replace(GAUGE, gauge_ohm=1000)], "120 or 350"),
        ([replace(GAUGE, excitation_v=4)], "2.5, 3.3, 5 or 10"),
        ([replace(GAUGE, excitation_v=10)], "417 mW"),
        ([CHANNELS[0], replace(GAUGE, excitation_v=5)], "share excitation_v"),
        ([GAUGE, MeterChannel("air", "bridges/ai0", "thermocouple")], "none reads both"),
    ],
)
def test_channels_are_checked_without_the_instrument(channels, message):
    with pytest.raises(ValueError, match=message):
        NiMeter(channels)
