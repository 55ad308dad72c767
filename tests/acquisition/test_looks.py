import numpy as np
import pytest

from loadstep.acquisition.looks import LookShape, choose_points, still_suit
from loadstep.instruments import analyzer_class
from loadstep.sim import FrpBeam, SimulatedBench
from loadstep.sim.specimen import BeamPatch

GRID_HZ = np.linspace(10e3, 100e3, 7201)
MODELS = ("4192A", "4294A", "E4990A")


def sweep(frequency_hz=GRID_HZ, **conditions):
    return BeamPatch(1, frequency_hz).measure(np.random.default_rng(0), **conditions)


def window_count(is_chosen):
    return int(np.diff(is_chosen, prepend=False, append=False).sum()) // 2


@pytest.mark.parametrize("frequency_hz", [GRID_HZ, np.geomspace(10e3, 100e3, 5001)], ids=["linear", "log"])
@pytest.mark.parametrize("model", MODELS)
def test_a_look_takes_a_tenth_with_its_overhead_and_spans_the_band(model, frequency_hz):
    analyzer = analyzer_class(model)
    shape = LookShape.of(analyzer, frequency_hz, 2, 0.1)
    is_chosen = choose_points(frequency_hz, sweep(frequency_hz), shape)
    look_s = analyzer.sweep_duration_s(frequency_hz[is_chosen])
    look_s += window_count(is_chosen) * analyzer.window_overhead_s(frequency_hz)
    assert is_chosen.sum() == shape.window_count * shape.window_points <= frequency_hz.size / 10
    assert look_s <= analyzer.sweep_duration_s(frequency_hz) / 10
    assert np.histogram(np.log(frequency_hz[is_chosen]), 4, np.log([10e3, 100e3]))[0].all()


@pytest.mark.parametrize("model", MODELS)
def test_chosen_points_show_a_shift_better_than_the_rest(model):
    is_chosen = choose_points(GRID_HZ, sweep(), LookShape.of(analyzer_class(model), GRID_HZ, 2, 0.1))
    change = np.abs(sweep(uniform=0.001) / sweep() - 1) ** 2
    assert change[is_chosen].mean() > 2 * change.mean()


@pytest.mark.parametrize(("model", "sweeps"), [("4294A", None), ("E4990A", 1)])
def test_an_analyzer_sweeps_each_window_or_table_once_and_nothing_between(model, sweeps):
    analyzer, beam = analyzer_class(model), FrpBeam(1, noise=0)
    shape = LookShape.of(analyzer, GRID_HZ, 2, 0.1)
    is_chosen = choose_points(GRID_HZ, sweep(), shape)
    with SimulatedBench(beam, analyzer=model) as bench, analyzer(bench.analyzer_resource) as driver:
        bench.connect(0)
        whole, reports = driver.sweep(GRID_HZ), []
        look = driver.sweep(GRID_HZ[is_chosen], on_progress=reports.append)
    assert len(reports) == (sweeps or window_count(is_chosen))
    assert look.impedance_ohm == pytest.approx(whole.impedance_ohm[is_chosen])


def test_points_suit_a_warm_day_but_not_resonances_that_have_moved_away():
    shape = LookShape.of(analyzer_class("4294A"), GRID_HZ, 2, 0.1)
    is_chosen = choose_points(GRID_HZ, sweep(), shape)
    for later_ohm, suits in ((sweep(warming_k=4), True), (sweep(uniform=0.04), False)):
        assert still_suit(is_chosen, choose_points(GRID_HZ, later_ohm, shape), GRID_HZ, later_ohm) == suits


def test_a_short_grid_has_no_look_and_a_flat_or_invalid_sweep_still_has_one():
    analyzer = analyzer_class("4192A")
    assert LookShape.of(analyzer, GRID_HZ[:201], 2, 0.1) is None
    shape = LookShape.of(analyzer, GRID_HZ, 2, 0.1)
    for impedance_ohm in (1 / (1j * GRID_HZ), np.full(GRID_HZ.size, complex(np.nan))):
        assert choose_points(GRID_HZ, impedance_ohm, shape).sum() == shape.window_count
