"""On plain arrays: baseline spectra in, score out."""

import math
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from loadstep.analysis.verdicts import Baseline, Scorer, ThinBaselineError, ccd, rmsd_percent
from loadstep.sim.specimen import Rod

from .spectrum_models import Modes, with_noise

SPANNING_K, ONE_DAY_K = np.linspace(-4, 4, 10), np.zeros(10)
SMALL_GRID = np.linspace(20e3, 80e3, 801)


def scorer_for(model, warmings_k, rng, convert=lambda ohm: ohm, quantity="resistance_ohm", temperatures_c=()):
    spectra = np.array([convert(model.measure(rng, warming_k)) for warming_k in warmings_k])
    return Scorer(Baseline(model.frequency_hz, spectra, quantity), temperatures_c)


def alarms(scorer, model, rng, count, convert=lambda ohm: ohm, **faults):
    sweeps = (model.measure(rng, rng.uniform(-4, 4), crack=crack, **faults) for crack in range(count))
    return [scorer.score(convert(sweep)).alarm for sweep in sweeps]


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def test_indices_are_the_textbook_ones_over_valid_points():
    baseline, values = np.array([1.0, 2, 3, 4, np.nan]), np.array([1.0, 3, 2, 5, 7])
    assert rmsd_percent(values, baseline) == pytest.approx(100 * math.sqrt(3 / 30))
    assert ccd(values, baseline) == pytest.approx(1 - np.corrcoef(values[:4], baseline[:4])[0, 1])
    assert rmsd_percent(values, np.zeros(5)) is None
    assert ccd(values, np.ones(5)) is None


@pytest.mark.parametrize("build", [Rod, Modes])
def test_warm_days_pass_and_a_spanning_baseline_shows_small_damage(build, rng):
    for seed in range(500, 503):
        model = build(seed)
        spanning = scorer_for(model, SPANNING_K, rng)
        assert not any(
            alarms(spanning, model, rng, 10) + alarms(scorer_for(model, ONE_DAY_K, rng), model, rng, 10)
        )
        assert all(alarms(spanning, model, rng, 5, damage=2e-3))


def test_a_uniform_shift_that_the_capacitance_does_not_bear_out_alarms(rng):
    model = Rod(1)
    assert all(alarms(scorer_for(model, SPANNING_K, rng), model, rng, 5, uniform=3e-3))
    score = scorer_for(model, ONE_DAY_K, rng).score(model.measure(rng, uniform=3e-3))
    assert (score.alarm, score.cause) == (True, "shift")
    assert score.shift == pytest.approx(-3e-3, rel=0.03)


@pytest.mark.parametrize(
    ("quantity", "convert"),
    [
        ("conductance_s", lambda ohm: (1 / ohm).real),
        ("susceptance_s", lambda ohm: (1 / ohm).imag),
        ("resistance_ohm", np.real),
        ("reactance_ohm", np.imag),
        ("magnitude_ohm", np.abs),
    ],
)
def test_any_single_quantity_is_enough(quantity, convert, rng):
    model = Rod(3)
    scorer = scorer_for(model, SPANNING_K, rng, convert, quantity)
    assert not any(alarms(scorer, model, rng, 8, convert))
    assert all(alarms(scorer, model, rng, 4, convert, damage=3e-3))


def quantised(ohm):
    """A display of four digits, whose steps are larger than the noise."""
    step = 10 ** (np.floor(np.log10(np.abs(ohm))) - 3)
    return np.round(ohm / step) * step


def with_invalid_points(ohm, rng=np.random.default_rng(0)):  # noqa: B008
    ohm = np.where(rng.random(ohm.size) < 0.1, np.nan, ohm)
    ohm[rng.integers(ohm.size) :][:60] = np.nan
    return ohm


@pytest.mark.parametrize("baseline_k", [SPANNING_K, np.array([-4, 0, 4])], ids=["ten", "three"])
@pytest.mark.parametrize(
    ("model", "convert"),
    [
        (Rod(4, noise=0), lambda ohm: ohm),
        (Rod(4, noise=0), quantised),
        (Rod(4), with_invalid_points),
        (Rod(4, np.linspace(10e3, 150e3, 500)), lambda ohm: ohm),
        (Rod(4, np.r_[np.linspace(20e3, 40e3, 700), np.linspace(90e3, 120e3, 300)]), lambda ohm: ohm),
        (Rod(4, np.sort(np.random.default_rng(0).uniform(20e3, 100e3, 1500))), lambda ohm: ohm),
    ],
    ids=["noise-free", "quantised", "invalid points", "coarse", "two bands", "uneven"],
)
def test_awkward_sweeps_get_the_same_verdicts(model, convert, baseline_k, rng):
    scorer = scorer_for(model, baseline_k, rng, convert)
    assert not any(alarms(scorer, model, rng, 8, convert))
    assert all(alarms(scorer, model, rng, 4, convert, damage=4e-3))


def test_a_noisier_day_and_a_glitch_are_not_damage(rng):
    model = Modes(5)
    scorer = scorer_for(model, ONE_DAY_K, rng)
    noisier = replace(model, noise=3 * model.noise)
    glitch = model.measure(rng)
    glitch[1500] *= 1.1
    assert not scorer.score(glitch).alarm
    assert not any(scorer.score(noisier.measure(rng)).alarm for _ in range(5))
    assert scorer.score(noisier.measure(rng, damage=2e-3)).alarm


def test_creep_that_goes_on_past_a_short_baseline_is_not_damage(rng):
    model = Modes(6, SMALL_GRID, noise=1e-4)
    creeping = np.array([model.measure(rng, damage=5e-5 * minute) for minute in range(5)])
    scorer = Scorer(Baseline(model.frequency_hz, creeping[:3]))
    assert not any(scorer.score(sweep).alarm for sweep in creeping[3:])
    assert scorer.score(model.measure(rng, damage=2e-3, crack=1)).alarm


def test_a_patch_without_resonances_raises_no_alarm(rng):
    model = Modes(7, SMALL_GRID, peak=0)
    assert not any(alarms(scorer_for(model, ONE_DAY_K, rng), model, rng, 10))


@pytest.mark.parametrize("baseline_k", [SPANNING_K, ONE_DAY_K])
@pytest.mark.parametrize("warming_k", [-4, 0, 4])
def test_a_faulty_patch_is_named_and_still_alarms(baseline_k, warming_k, rng):
    model = Modes(8, SMALL_GRID)
    scorer = scorer_for(model, baseline_k, rng)
    healthy = model.measure(rng, warming_k)
    broken, debonded = scorer.score(healthy / 0.75), scorer.score(healthy / 1.15)
    assert scorer.score(healthy).patch == "sound"
    assert (broken.patch, broken.alarm, debonded.patch, debonded.alarm) == ("broken", True, "debonded", True)


def test_one_bad_baseline_sweep_does_not_blind_the_threshold(rng):
    model = Modes(9, SMALL_GRID)
    spectra = np.array([model.measure(rng, warming_k) for warming_k in SPANNING_K])
    spectra[0], spectra[4] = Modes(10, SMALL_GRID).measure(rng), np.nan
    baseline = Baseline(model.frequency_hz, spectra)
    assert list(baseline.flaws) == [0, 4]
    assert all(alarms(Scorer(baseline), model, rng, 5, damage=2e-3))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@example(points=300, shapes=["peaks", "nan"], odd_count=0, is_complex=True, start_hz=1e4)
@given(
    points=st.sampled_from([1, 8, 17, 24, 60, 300]),
    shapes=st.lists(
        st.sampled_from(["peaks", "flat", "zero", "noise", "nan", "half", "inf", "huge"]),
        min_size=2,
        max_size=2,
    ),
    odd_count=st.integers(0, 4),
    is_complex=st.booleans(),
    start_hz=st.sampled_from([0.0, 40.0, 1e4, 9.9e4]),
)
def test_any_numbers_give_a_finite_score_or_none(points, shapes, odd_count, is_complex, start_hz):
    rng, frequency_hz = np.random.default_rng(0), np.linspace(start_hz, 1e5, points)
    peaks = Modes(0, frequency_hz + 1, mode_count=5, damping=0.03).measure(rng)
    half = np.arange(points) < points // 2

    def sweep(shape):
        ohm = {
            "peaks": with_noise(peaks, 1e-3, rng),
            "flat": np.full(points, 50 + 0j),
            "zero": np.zeros(points, complex),
            "noise": with_noise(peaks, 10, rng),
            "nan": peaks * np.nan,
            "half": np.where(half if rng.random() < 0.5 else ~half, peaks, np.nan),
            "inf": np.where(rng.random(points) < 0.2, np.inf, peaks),
            "huge": np.where(rng.random(points) < 0.2, 9.9e37, peaks),
        }[shape]
        return ohm if is_complex else ohm.real

    spectra = np.array([sweep(shapes[row < odd_count]) for row in range(5)])
    try:
        scorer = Scorer(Baseline(frequency_hz, spectra))
    except ThinBaselineError:
        return
    for shape in shapes:
        score = scorer.score(sweep(shape))
        assert score or not (shape == shapes[0] == "peaks" and odd_count == 0 and points == 300)
        if score:
            assert all(math.isfinite(part) for part in astuple(score) if isinstance(part, float))
