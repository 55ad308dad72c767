from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from loadstep.instruments import INSTANT, Switch34970A, analyzer_class
from loadstep.sim import FrpBeam, SimulatedBench


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def rig(stack):
    """Builds a noise-free simulated bench with its drivers, which connect when they are first used."""

    def build(model="4294A", timing=INSTANT, noise=0, transcript=None, **options):
        beam = FrpBeam(noise=noise, temperature_swing_k=0)
        bench = stack.enter_context(SimulatedBench(beam, model, **options))
        link = {"prologix": bench.prologix, "timing": timing, "transcript": transcript}
        analyzer = analyzer_class(model)(bench.analyzer_resource, **link)
        switch = Switch34970A(bench.switch_resource, channels=range(101, 112), **link)
        stack.callback(analyzer.link.close)
        stack.callback(switch.link.close)
        return SimpleNamespace(beam=beam, bench=bench, analyzer=analyzer, switch=switch)

    return build
