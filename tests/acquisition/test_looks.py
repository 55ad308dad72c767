import numpy as np
import pytest

from loadstep.acquisition.looks import LookShape, choose_points, still_suit
from loadstep.instruments import analyzer_class
from loadstep.instruments.analyzers.segments import split_grid
from loadstep.sim import FrpBeam, SimulatedBench
from loadstep.sim.specimen import BeamPatch

GRID_HZ = np.linspace(10e3, 100e3, 7201)
MODELS = ("4192A", "4294A", "E4990A")


def sweep(frequency_hz=GRID_HZ, **conditions):
    return BeamPatch(1, frequency_hz).measure(np.random.default_rng(0), **conditions)


def ringing(shift=0.0):
    """Peaks too many and too narrow for a tenth of the points to follow them all."""
    mode_hz = np.random.default_rng(0).uniform(10e3, 100e3, 80) * (1 + shift)
    ratio = GRID_HZ[:, None] / mode_hz
    return 1 / (1j * GRID_HZ * 1e-7 * (1 + np.sum(2e-4 / (1 - ratio**2 + 1e-3j * ratio), axis=1)))


@pytest.mark.parametrize("frequency_hz", [GRID_HZ, np.geomspace(10e3, 100e3, 5001)], ids=["linear", "log"])
@pytest.mark.parametrize("model", MODELS)
def test_a_look_takes_a_tenth_with_its_overhead_and_spans_the_band(model, frequency_hz):
    analyzer = analyzer_class(model)
    shape = LookShape.of(analyzer, frequency_hz, 2, 0.1)
    is_chosen = choose_points(frequency_hz, sweep(frequency_hz), shape)
    look_s = analyzer.sweep_duration_s(frequency_hz[is_chosen])
    look_s += len(split_grid(frequency_hz[is_chosen], 801)) * analyzer.window_overhead_s(frequency_hz)
    assert is_chosen.sum() == shape.window_count * shape.window_points <= frequency_hz.size / 10
    assert look_s <= analyzer.sweep_duration_s(frequency_hz) / 10
    assert np.histogram(np.log(frequency_hz[is_chosen]), 4, np.log([10e3, 100e3]))[0].all()


@pytest.mark.parametrize("model", MODELS)
def test_narrow_peaks_get_close_points_where_a_shift_shows_most(model):
    is_chosen = choose_points(GRID_HZ, ringing(), LookShape.of(analyzer_class(model), GRID_HZ, 2, 0.1))
    change = np.abs(ringing(0.001) / ringing() - 1) ** 2
    assert change[is_chosen].mean() > 1.5 * change.mean()
    assert np.median(np.diff(np.flatnonzero(is_chosen))) <= 3


@pytest.mark.parametrize("model", MODELS)
def test_wide_peaks_are_all_followed(model):
    is_chosen = choose_points(GRID_HZ, sweep(), LookShape.of(analyzer_class(model), GRID_HZ, 2, 0.1))
    assert np.diff(np.log(np.r_[10e3, GRID_HZ[is_chosen], 100e3])).max() < 0.04


def test_two_bands_share_the_points_and_the_gap_between_them_draws_none():
    frequency_hz = GRID_HZ[(GRID_HZ < 30e3) | (GRID_HZ > 80e3)]
    shape = LookShape.of(analyzer_class("4192A"), frequency_hz, 2, 0.1)
    is_chosen = choose_points(frequency_hz, sweep(frequency_hz), shape)
    edge = np.searchsorted(frequency_hz, 80e3)
    assert min(is_chosen[:edge].sum(), is_chosen[edge:].sum()) > 30
    assert is_chosen[edge - 20 : edge + 20].mean() < 0.3


@pytest.mark.parametrize(("model", "sweeps"), [("4294A", 8), ("E4990A", 1)])
def test_an_analyzer_sweeps_each_window_or_table_once_and_nothing_between(model, sweeps):
    analyzer, beam = analyzer_class(model), FrpBeam(1, noise=0)
    shape = LookShape.of(analyzer, GRID_HZ, 2, 0.1)
    is_chosen = choose_points(GRID_HZ, sweep(), shape)
    with SimulatedBench(beam, analyzer=model) as bench, analyzer(bench.analyzer_resource) as driver:
        bench.connect(0)
        whole, reports = driver.sweep(GRID_HZ), []
        look = driver.sweep(GRID_HZ[is_chosen], on_progress=reports.append)
    assert 1 <= len(reports) <= sweeps
    assert look.impedance_ohm == pytest.approx(whole.impedance_ohm[is_chosen])


def test_points_suit_a_warm_day_but_not_resonances_that_have_moved_away():
    shape = LookShape.of(analyzer_class("4294A"), GRID_HZ, 2, 0.1)
    is_chosen = choose_points(GRID_HZ, ringing(), shape)
    for later_ohm, suits in ((ringing(0.002), True), (ringing(0.04), False)):
        assert still_suit(is_chosen, choose_points(GRID_HZ, later_ohm, shape), GRID_HZ, later_ohm) == suits


def test_a_short_grid_has_no_look_and_a_flat_or_invalid_sweep_still_has_one():
    analyzer = analyzer_class("4192A")
    assert LookShape.of(analyzer, GRID_HZ[:501], 2, 0.1) is None
    shape = LookShape.of(analyzer, GRID_HZ, 2, 0.1)
    for impedance_ohm in (1 / (1j * GRID_HZ), np.full(GRID_HZ.size, complex(np.nan))):
        assert choose_points(GRID_HZ, impedance_ohm, shape).sum() == shape.window_count * shape.window_points
