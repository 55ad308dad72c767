import time
from contextlib import ExitStack

import pytest

from loadstep.instruments.daq import Accelerometer, NiDaq
from loadstep.sim.vibration import SimulatedDaq, structure


@pytest.fixture
def rig():
    """Builds a simulated module and an unopened driver, and checks afterwards that no task was left open."""
    with ExitStack() as stack:
        simulators = []

        def build(module="9234", rate_hz=512, sensitivity=100.0, gain=1.0, **options):
            sensors = [
                Accelerometer("left", "cDAQ1Mod1/ai2", sensitivity, gain),
                Accelerometer("right", "cDAQ1Mod2/ai0", 50.0),
            ]
            wiring = {"cDAQ1Mod1/ai2": sensitivity * gain / 1000, "cDAQ1Mod2/ai0": 0.05}
            model = structure("frp-beam", positions_m=[0.4, 0.7])
            simulators.append(stack.enter_context(SimulatedDaq(model, module, wiring, **options)))
            return simulators[-1], NiDaq(module, sensors, rate_hz)

        yield build
        assert [simulator.open_tasks for simulator in simulators] == [0] * len(simulators)


@pytest.fixture
def clock(monkeypatch):
    """Time that passes only by sleeping, so that real pace costs nothing and never varies."""
    now_s = [1000.0]
    monkeypatch.setattr(time, "monotonic", lambda: now_s[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now_s.__setitem__(0, now_s[0] + seconds))
