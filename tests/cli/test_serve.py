import subprocess
import sys

import numpy as np
import pytest

from loadstep.instruments import INSTANT, Switch34970A, analyzer_class
from loadstep.sim import FrpBeam

SERVE = [sys.executable, "-m", "loadstep.cli", "sim", "serve"]
BEAM = FrpBeam(noise=0)


def truth_ohm(patch, frequency_hz):
    return BEAM.impedance_ohm(patch, frequency_hz, 44, BEAM.ambient_c(0, 0))


@pytest.fixture
def resources():
    with subprocess.Popen([*SERVE, "--noise=0", "--load-kn=44"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield dict(server.stdout.readline().split() for _ in range(4))
        finally:
            server.kill()


def test_pymeasures_own_driver_reads_a_trace(resources):
    analyzer = pytest.importorskip("pymeasure.instruments.agilent.agilent4294A").Agilent4294A(
        resources["4294A"]
    )
    try:
        analyzer.start_frequency, analyzer.stop_frequency, analyzer.num_points = 10_000, 50_000, 401
        trace = analyzer.get_data()
    finally:
        analyzer.adapter.connection.close()
    np.testing.assert_array_equal(trace["Frequency"], np.linspace(10e3, 50e3, 401))
    measured_ohm = trace["A Real"] * np.exp(1j * np.radians(trace["B Real"]))
    np.testing.assert_allclose(measured_ohm, truth_ohm(0, trace["Frequency"]))


def test_all_three_analyzers_see_the_patch_that_the_switch_selects(resources):
    with Switch34970A(resources.pop("34970A"), channels=[106], timing=INSTANT) as switch:
        switch.select(106)
        assert list(resources) == ["4294A", "4192A", "E4990A"]
        for model, resource in resources.items():
            with analyzer_class(model)(resource, timing=INSTANT) as analyzer:
                assert analyzer.spot(3e4) == pytest.approx(truth_ohm(5, 3e4)[0], rel=4e-4)


@pytest.mark.parametrize(
    ("fault", "advice"), [("fire=0.1", "choose from no_reply"), ("no_reply", "late_reply=0.05")]
)
def test_a_mistyped_fault_is_explained(fault, advice):
    result = subprocess.run([*SERVE, "--fault", fault], capture_output=True, text=True, check=False)
    assert result.returncode != 0
    assert advice in result.stderr
    assert "Traceback" not in result.stderr
