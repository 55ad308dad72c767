import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadstep.instruments.daq import Accelerometer, NiDaq
from loadstep.instruments.daq.modules import find_module
from loadstep.sim.vibration.modules import MODULES

GOOD = Accelerometer("a", "cDAQ1Mod1/ai0", 100)


@pytest.mark.parametrize(
    ("module", "sensors", "rate_hz", "message"),
    [
        ("9205", [GOOD], 512, "'9215' or '9234'"),
        ("9234", [GOOD], 60_000, "to 51200 Hz"),
        ("9215", [GOOD], 1, "from 10 to"),
        ("9215", [GOOD], float("nan"), "from 10 to"),
        ("9234", [], 512, "no accelerometer"),
        ("9234", [Accelerometer("a", "cDAQ1Mod1/ai0:3", 100)], 512, "one channel"),
        ("9234", [Accelerometer("a", "cDAQ1Mod1/ai4", 100)], 512, "ai0 to ai3"),
        ("9234", [Accelerometer("a", "Dev1/ai0", 0)], 512, "calibration sheet"),
        ("9215", [Accelerometer("a", "Dev1/ai0", 100, gain=float("inf"))], 512, "gain above zero"),
        ("9234", [GOOD, Accelerometer("a", "cDAQ1Mod1/ai1", 100)], 512, "have the name 'a'"),
        ("9234", [GOOD, Accelerometer("b", "CDAQ1MOD1/AI0", 100)], 512, "have the channel"),
    ],
)
def test_impossible_settings_name_the_limit(module, sensors, rate_hz, message):
    with pytest.raises(ValueError, match=message):
        NiDaq.check_settings(module, sensors, rate_hz)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(module=st.sampled_from(["9215", "9234"]), rate_hz=st.floats(10, 51_200) | st.integers(10, 51_200))
def test_the_rate_reached_is_never_below_the_one_asked_for(module, rate_hz):
    clock_hz, factor = find_module(module).clock_for(rate_hz)
    assert clock_hz <= MODULES[module].highest_rate_hz
    reached_hz = MODULES[module].coerce_rate_hz(clock_hz, 80e6) / factor
    assert (
        1 - 1e-12
        <= reached_hz / rate_hz
        < (1.002 if module == "9215" else 1 + 1 / (51_200 // rate_hz) + 1e-9)
    )


def test_checking_settings_loads_neither_nidaqmx_nor_scipy():
    script = (
        "import sys; from loadstep.instruments.daq import *;"
        "NiDaq('9234', [Accelerometer('a', 'Dev1/ai0', 100)]);"
        "print(sorted({'nidaqmx', 'scipy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
