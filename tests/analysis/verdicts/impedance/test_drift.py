"""Moisture, damage that reaches all patches, and the first days of weather."""

import numpy as np
import pytest

from loadstep.analysis.verdicts.impedance.history import Course, Fit
from loadstep.analysis.verdicts.limits import Limits
from loadstep.sim.specimen import BeamPatch, FrpBeam, Rod

from .spectrum_models import uneven_modes

GRID = np.linspace(20e3, 80e3, 801)
DAYS_K = (3, -4, 0, 4, -2, 2, -3, 1, 4, -1)


def test_slow_growth_shows_through_moisture_of_its_own_size(specimen_of):
    specimen, days = specimen_of([Rod(3206, patch=patch) for patch in range(7)]), []
    for step, warming_k in enumerate(DAYS_K, 1):
        sweeps = [
            rod.measure(specimen.rng, warming_k, damage=1e-4 * step * (rod.patch == 0), elapsed_h=6 * step)
            for rod in specimen.models
        ]
        days.append(specimen.feed.step([sweeps]))
    assert np.median([verdict.size for verdict in days[-1][1:]]) > 0.08
    assert "growing" in [day[0].trend for day in days]
    assert {verdict.status for day in days for verdict in day[1:]} <= {"unchanged", "unconfirmed"}


@pytest.mark.parametrize(("seed", "patch"), [(3417, 0), (3427, 0), (3428, 2)])
def test_moisture_at_a_lone_patch_is_not_confirmed(seed, patch, specimen_of):
    specimen = specimen_of([rod := Rod(seed, patch=patch)])
    days = [
        specimen.feed.step([[rod.measure(specimen.rng, warming_k, elapsed_h=6 * step)]])[0]
        for step, warming_k in enumerate(DAYS_K[:8] * 2, 1)
    ]
    assert max(day.size for day in days) > 0.15
    assert {day.status for day in days} == {"unchanged", "unconfirmed"}


def test_damage_as_small_as_moisture_at_a_lone_patch_is_confirmed_once_it_has_lasted(specimen_of):
    specimen = specimen_of([uneven_modes(0, GRID, mode_count=30)])
    statuses = [specimen.first(warming_k, damage=2e-3).status for warming_k in DAYS_K[:8] * 2]
    assert "unchanged" not in statuses[3:]
    assert set(statuses[8:]) == {"changed"}


def test_damage_that_spreads_to_all_patches_is_confirmed_at_the_far_ones(specimen_of):
    specimen = specimen_of([uneven_modes(seed, GRID, mode_count=30) for seed in range(6)])
    nearness = np.geomspace(1, 0.2, 6)
    for step, warming_k in enumerate((*DAYS_K, 2, -2), 1):
        sweeps = [
            model.measure(specimen.rng, warming_k, damage=6e-4 * step * share)
            for model, share in zip(specimen.models, nearness, strict=True)
        ]
        verdicts = specimen.feed.step([sweeps])
    assert [verdict.status for verdict in verdicts] == ["changed"] * 6
    assert all(verdict.evidence.change_percent.low > 0 for verdict in verdicts)


def test_a_slight_warming_within_the_baseline_sharpens_the_first_warm_day(specimen_of):
    def limit_percent(baseline_k):
        verdict = specimen_of([BeamPatch(0, np.linspace(10e3, 100e3, 7201))], baseline_k).first(3)
        assert verdict.status == "unchanged"
        return verdict.evidence.smallest_change_percent

    assert limit_percent(np.linspace(-0.4, 0.4, 10)) < limit_percent(np.zeros(10)) * 0.7


@pytest.mark.parametrize("seed", range(3420, 3426))
def test_an_analyzers_unsteady_gain_teaches_nothing_of_warmth(seed, specimen_of):
    specimen = specimen_of([Rod(seed, patch=8)], baseline_k=np.zeros(10))
    assert specimen.first(4).status == "unchanged"


def test_a_large_crack_at_a_lone_patch_is_seldom_green_on_the_first_days_of_weather(feed_of):
    grid, statuses = np.linspace(10e3, 100e3, 401), []
    for seed in range(20):
        beam, rng, feed = FrpBeam(seed, positions_m=(0.6,)), np.random.default_rng(seed), feed_of(grid)
        feed.step([[beam.measure(0, grid, 0, beam.ambient_c(0, repeat), rng)] for repeat in range(6)])
        for step, load_kn in enumerate((20, 60), 1):
            (verdict,) = feed.step([[beam.measure(0, grid, load_kn, beam.ambient_c(step, 0), rng)]])
        statuses.append(verdict.status)
    assert statuses.count("unchanged") <= 1


def test_sweeps_that_differ_by_less_than_their_noise_give_no_negative_variance():
    count = 8
    zeros, noise = np.zeros(count), np.full(count, 0.1**2)
    course = Course(count, zeros, zeros, np.arange(count, dtype=float), zeros, noise, zeros)
    for seed in range(10):
        sweeps = np.random.default_rng(seed).normal(0, 0.1, (count, 30))
        outlook = Fit(course, sweeps @ sweeps.T / 30, 0.7, Limits()).extend(course)
        assert outlook.jumps.min() >= 0
        assert outlook.scatter.min() > 0


def test_a_rise_straight_after_a_jump_is_not_stable(specimen_of):
    specimen = specimen_of([BeamPatch(1)])
    specimen.weather()
    trends = [specimen.first(k, damage=damage).trend for k, damage in ((-3, 6e-3), (4, 9e-3))]
    assert trends in (["jumped", "growing"], ["jumped", None])


def test_warmth_is_followed_through_days_of_half_hourly_sweeps(feed_of):
    beam, rng = FrpBeam(11000, temperature_swing_k=4), np.random.default_rng(11000)
    feed = feed_of(frequency_hz := np.linspace(10e3, 100e3, 801))
    feed.step_hours = 0.5

    def sweeps(hours):
        ambient_c = beam.daily_ambient_c(hours)
        return [beam.measure(patch, frequency_hz, 0, ambient_c, rng, 0, hours) for patch in range(4)]

    feed.step([sweeps(0) for _ in range(10)])
    later = [verdict.status for step in range(1, 201) for verdict in feed.step([sweeps(step / 2)])]
    assert "changed" not in later
    assert later.count("unconfirmed") <= 5
