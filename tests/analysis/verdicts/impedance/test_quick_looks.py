"""Quick looks as the runner would choose them. What is said of the 24-day test is model-labelled."""

import numpy as np
import pytest

from loadstep.acquisition.looks import LookShape, choose_points
from loadstep.analysis.verdicts.impedance.baseline import Baseline
from loadstep.analysis.verdicts.impedance.reach import baseline_reach
from loadstep.instruments import analyzer_class
from loadstep.sim.specimen import BeamPatch, Rod

from .spectrum_models import uneven_modes
from .test_real import HEALTHY_WARM

GRID_HZ = np.linspace(10e3, 100e3, 3601)


def marks_for(frequency_hz, ohm, model):
    return choose_points(frequency_hz, ohm, LookShape.of(analyzer_class(model), frequency_hz, 2, 0.1))


@pytest.mark.parametrize("baseline", [(0, 1, 2, 3, 4), (0, 1, 3, 4)], ids=["one warm sweep", "cool"])
@pytest.mark.parametrize("model", ["4192A", "4294A"])
def test_a_tenth_of_the_points_tells_24_days_of_weather_from_corrosion(real_data, feed_of, model, baseline):
    data = np.load(real_data / "impedance" / "corrosion-24-days" / "sweeps.npz")
    frequency_hz, ohm = data["frequency_hz"], data["impedance_ohm"]
    marks = np.array([marks_for(frequency_hz, first, model) for first in ohm[:, 0]])
    assert marks.mean(axis=1).max() <= 0.1
    feed, looks = feed_of(frequency_hz), np.where(marks[:, None], ohm, np.nan)
    feed.step([ohm[:, 0], *(looks[:, at] for at in baseline[1:])])
    rounds = {at: feed.step([looks[:, at]]) for at in range(5, 54)}
    assert sum(rounds[at][probe].status == "changed" for probe, at in HEALTHY_WARM) <= 1
    assert {rounds[at][3].status for at in range(26, 54)} == {"changed"}
    assert "jumped" in (rounds[25][3].trend, rounds[26][3].trend)
    assert rounds[39][3].trend == "jumped"
    assert np.argmax([verdict.size for verdict in rounds[53]]) == 3
    assert rounds[53][2].status == "changed"


def short_baseline(patch, rng, warmings_k):
    whole = patch.measure(rng, warmings_k[0])
    marks = marks_for(GRID_HZ, whole, "4294A")
    return marks, [whole, *(np.where(marks, patch.measure(rng, k), np.nan) for k in warmings_k[1:])]


def test_a_whole_sweep_after_weather_that_only_looks_have_seen_is_no_alarm_but_damage_is(feed_of):
    patch, rng, feed = BeamPatch(2, GRID_HZ), np.random.default_rng(0), feed_of(GRID_HZ)
    marks, baseline = short_baseline(patch, rng, (0, 4, -4, 2, -2, 3))
    assert {verdict.status for verdict in feed.step([[ohm] for ohm in baseline])} == {"baseline"}
    for warming_k, is_whole in ((3, False), (-3, False), (4, True), (-4, True), (1, False)):
        ohm = np.where(marks | is_whole, patch.measure(rng, warming_k), np.nan)
        assert feed.step([[ohm]])[0].status == "unchanged"
    assert feed.step([[patch.measure(rng, 2, damage=0.003)]])[0].status == "changed"


def test_the_review_says_what_a_baseline_can_show_and_what_it_lacks():
    patch, rng = BeamPatch(2, GRID_HZ), np.random.default_rng(0)
    flat, spanning = (
        baseline_reach(Baseline(GRID_HZ, np.array(short_baseline(patch, rng, warmings_k)[1])))
        for warmings_k in ((0, 0, 0), (0, 4, -4, 2, -2, 3))
    )
    assert 0.02 < spanning.best_percent < spanning.percent < 0.15
    assert "which is good" in spanning.text
    assert ["warmer or cooler" in reach.text for reach in (flat, spanning)] == [True, False]


def test_a_look_after_a_whole_sweep_of_the_same_damage_is_seldom_a_jump(feed_of):
    looks = []
    for seed in range(8):
        patch, rng, feed = BeamPatch(seed, GRID_HZ), np.random.default_rng(0), feed_of(GRID_HZ)
        marks, baseline = short_baseline(patch, rng, (0, 4, -4, 2, -2, 3))
        feed.step([[ohm] for ohm in baseline])
        for _ in range(5):
            feed.step([[patch.measure(rng, 3, damage=0.006)]])
        looks += feed.step([[np.where(marks, patch.measure(rng, 3, damage=0.006), np.nan)]])
    assert {look.status for look in looks} == {"changed"}
    assert [look.trend for look in looks].count("jumped") <= 1


@pytest.mark.parametrize("model", ["4192A", "4294A"])
@pytest.mark.parametrize("seed", range(3))
def test_a_look_reads_what_the_whole_sweep_reads(model, seed):
    rod, rng = Rod(seed, np.linspace(20e3, 150e3, 7201)), np.random.default_rng(1)
    first, later = rod.measure(rng), rod.measure(rng, 3, damage=0.001)
    baseline, marks = Baseline(rod.frequency_hz, first[None]), marks_for(rod.frequency_hz, first, model)
    whole, look = (baseline.read(rod.frequency_hz, ohm) for ohm in (later, np.where(marks, later, np.nan)))
    weights = baseline.template.weights_for(look)
    assert baseline.template.coverage(look.is_measured) > 0.8
    assert (
        weights @ np.abs(look.residual - whole.residual) ** 2 < 0.05 * weights @ np.abs(whole.residual) ** 2
    )
    assert look.shift_percent == pytest.approx(whole.shift_percent, abs=0.02)
    assert look.level_percent == pytest.approx(whole.level_percent, abs=0.05)


def test_a_look_knows_its_own_noise_from_one_whole_sweep():
    patch, rng = BeamPatch(2, GRID_HZ), np.random.default_rng(0)
    baseline = Baseline(GRID_HZ, np.array(short_baseline(patch, rng, [0] * 9)[1]))
    _, *looks = baseline.readings.values()
    weights = baseline.template.weights * np.all([look.is_measured for look in looks], axis=0)
    scatter = np.var([look.residual for look in looks], axis=0, ddof=1)
    assert weights @ scatter == pytest.approx(weights @ looks[0].noise, rel=0.2)


@pytest.mark.parametrize("seed", range(4))
def test_narrow_peaks_that_warmth_moves_past_their_widths_keep_their_shift_and_level(seed):
    hz, rng = np.linspace(10e3, 100e3, 7201), np.random.default_rng(0)
    model = uneven_modes(39062 + seed, hz, mode_count=100, damping=0.0015, peak=0.2)
    first = model.measure(rng)
    baseline, marks = Baseline(hz, first[None]), marks_for(hz, first, "4192A")
    for warming_k in (-7, -5, 5, 7):
        ohm = model.measure(rng, warming_k)
        for reading in (baseline.read(hz, ohm), baseline.read(hz, np.where(marks, ohm, np.nan))):
            assert abs(reading.shift_percent) < 0.7
            assert reading.level_percent == pytest.approx(0.125 * warming_k, abs=0.35)


@pytest.mark.parametrize(("stride", "status"), [(3, "unchanged"), (18, "partial"), (72, "no_verdict")])
def test_a_grid_that_misses_most_of_the_narrow_peaks_never_reads_unchanged(feed_of, stride, status):
    hz, rng = np.linspace(10e3, 100e3, 7201), np.random.default_rng(0)
    model, feed = uneven_modes(5, hz, mode_count=100, damping=0.0015, peak=0.2), feed_of(hz)
    feed.step([[model.measure(rng, warming_k)] for warming_k in (0, 1, -1)])
    assert feed.step([[model.measure(rng)[::stride]]], frequency_hz=hz[::stride])[0].status == status
