"""What every analyzer must do. To run it on a real one, see docs/first-day.md.

LOADSTEP_ANALYZER is the model and the resource, such as "4294A GPIB0::17::INSTR"; LOADSTEP_PROLOGIX is the
adapter's address, if any; LOADSTEP_TRANSCRIPT is a file for the traffic. Connect a patch or a capacitor.
"""

import json
import os

import numpy as np
import pytest

from loadstep.instruments import INSTANT, analyzer_class
from loadstep.sim import QUIRKS, FrpBeam, SimulatedBench

HARDWARE = os.environ.get("LOADSTEP_ANALYZER")
SIMULATED = [
    f"{model} {route} {quirks}"
    for model in ("4294A", "4192A", "E4990A")
    for route in ("socket", "prologix")
    for quirks in ("plain", "quirky")
]
GRID_HZ = np.linspace(10_012.5, 10_262.5, 21)
pytestmark = pytest.mark.timeout(1800 if HARDWARE else 120)


@pytest.fixture(params=[HARDWARE] if HARDWARE else SIMULATED)
def analyzer(request, stack):
    if HARDWARE:
        model, resource = HARDWARE.split()
        options = {name: os.environ.get(f"LOADSTEP_{name.upper()}") for name in ("prologix", "transcript")}
    else:
        model, route, quirks = request.param.split()
        bench = SimulatedBench(
            FrpBeam(), model, prologix=route == "prologix", quirks=QUIRKS if quirks == "quirky" else ()
        )
        stack.enter_context(bench).connect(0)
        resource, options = bench.analyzer_resource, {"prologix": bench.prologix, "timing": INSTANT}
    return stack.enter_context(analyzer_class(model)(resource, **options))


def capacitance_f(spectrum):
    return (1 / spectrum.impedance_ohm).imag / (2 * np.pi * spectrum.frequency_hz)


def test_it_describes_itself_and_the_sweep(analyzer):
    spectrum = analyzer.sweep(GRID_HZ, level_v=0.25)
    assert analyzer.model in analyzer.identity
    assert (
        json.loads(json.dumps(spectrum.settings, allow_nan=False))["compensation"] == analyzer.compensation()
    )
    assert 0.25 in spectrum.settings.values()


@pytest.mark.parametrize(
    "grid_hz",
    [np.linspace(20e3, 30e3, 803), np.geomspace(1e3, 4e5, 37), [1e4, 1.1e4, 3.7e4, 3.8e4, 9e4]],
    ids=["linear", "log", "irregular"],
)
def test_any_grid_shows_the_same_capacitor(analyzer, grid_hz):
    expected_f = (1 / analyzer.spot(10e3)).imag / (2 * np.pi * 10e3)
    spectrum = analyzer.sweep(grid_hz, precision=1)
    np.testing.assert_array_equal(spectrum.frequency_hz, grid_hz)
    assert expected_f > 0
    assert np.median(capacitance_f(spectrum)) == pytest.approx(expected_f, rel=0.3)


def test_every_precision_agrees(analyzer):
    spectra = [analyzer.sweep(GRID_HZ[:5], precision=precision) for precision in range(1, 6)]
    for spectrum in spectra:
        np.testing.assert_allclose(spectrum.impedance_ohm, spectra[-1].impedance_ohm, rtol=0.02)


def test_each_sweep_is_a_new_measurement(analyzer):
    low, high = analyzer.sweep(GRID_HZ), analyzer.sweep(8 * GRID_HZ)
    assert np.median(np.abs(low.impedance_ohm / high.impedance_ohm)) > 3


def test_progress_shows_the_curve_so_far_and_can_stop_the_sweep(analyzer):
    grid_hz, seen = np.linspace(50e3, 90e3, 2001), []

    def stop(partial):
        seen.append(partial)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        analyzer.sweep(grid_hz, precision=1, on_progress=stop)
    (partial,) = seen
    assert 0 < partial.impedance_ohm.size == partial.frequency_hz.size < grid_hz.size
    np.testing.assert_allclose(partial.impedance_ohm[0], analyzer.spot(50e3), rtol=0.02)
