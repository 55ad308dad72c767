"""A sensor's history, step by step."""

from dataclasses import replace

import numpy as np
import pytest

from loadstep.analysis.verdicts.impedance import SweepDetector
from loadstep.sim.specimen import BeamPatch, Rod

from .spectrum_models import Modes, uneven_modes

GRID = np.linspace(20e3, 80e3, 801)
DAYS_K = (3, -4, 0, 4, -2, 2, -3, 1)


def patches(count=1, **constants):
    return [uneven_modes(seed, GRID, mode_count=30, **constants) for seed in range(count)]


def statuses(verdicts):
    return [verdict.status for verdict in verdicts]


@pytest.mark.parametrize("build", [BeamPatch, Rod])
def test_weather_passes_and_small_damage_stays_changed(build, specimen_of):
    specimen = specimen_of([build(1, patch=patch) for patch in range(4)])
    assert set(statuses(specimen.weather())) == {"unchanged"}
    later = [specimen.step(warming_k, damage=2e-3) for warming_k in DAYS_K]
    assert {tuple(statuses(step)) for step in later} == {("changed", *["unchanged"] * 3)}


def test_a_first_warm_day_widens_the_limit_and_says_so(specimen_of):
    specimen = specimen_of(patches())
    first = specimen.first(4)
    specimen.weather()
    again = specimen.first(4)
    assert first.status == again.status == "unchanged"
    assert first.evidence.smallest_change_percent > 3 * again.evidence.smallest_change_percent
    assert (len(first.evidence.notes), len(again.evidence.notes)) == (1, 0)


def test_a_first_warm_day_with_repeats_is_no_change(specimen_of):
    specimen = specimen_of(patches(2))
    for warming_k in (4, 3.6):
        repeats = [specimen.sweeps(warming_k + 0.05 * repeat) for repeat in range(6)]
        assert set(statuses(specimen.feed.step(repeats))) == {"unchanged"}


def test_constant_damage_jumps_once_and_teaches_no_growth(specimen_of):
    specimen = specimen_of(patches())
    specimen.weather()
    later = [specimen.first(warming_k, damage=3e-3) for warming_k in DAYS_K * 4]
    assert set(statuses(later)) == {"changed"}
    assert [verdict.trend for verdict in later] == ["jumped"] + ["stable"] * 31
    assert np.ptp([verdict.size for verdict in later]) < 0.08
    growth = later[-1].evidence.growth_percent_per_step
    assert -0.02 < growth.low < 0 < growth.high < 0.02


def test_damage_that_came_with_the_first_warm_day_is_found_and_known_in_hindsight(specimen_of):
    specimen = specimen_of(patches(2))
    later = [specimen.first(warming_k, damage=2e-3) for warming_k in DAYS_K]
    assert set(statuses(later[4:])) == {"changed"}
    sizes = specimen.feed.detector.hindsight()
    assert [sizes[verdict.evidence.sequence].value for verdict in later] == pytest.approx([0.2] * 8, abs=0.08)
    assert sizes[later[-1].evidence.sequence] == later[-1].evidence.change_percent


@pytest.mark.parametrize("swing", [0, 1], ids=["one temperature", "weather"])
def test_slow_growth_is_called_growing(swing, specimen_of):
    specimen = specimen_of(patches(4))
    later = [specimen.first(swing * k, damage=1e-4 * day) for day, k in enumerate(DAYS_K * 2, 1)]
    assert "growing" in [verdict.trend for verdict in later[:10]]
    assert later[-1].status == "changed"
    assert later[-1].evidence.growth_percent_per_step.value == pytest.approx(0.0115, rel=0.35)


def test_a_steady_rise_is_a_sign_before_any_sweep_shows_a_change(specimen_of):
    specimen = specimen_of([BeamPatch(6, patch=patch) for patch in range(4)])
    later = [specimen.first(k, damage=1e-4 * day) for day, k in enumerate(DAYS_K[:5], 1)]
    assert (later[-1].status, later[-1].trend) == ("unconfirmed", "growing")


def test_damage_at_all_patches_is_not_taken_for_their_common_drift(specimen_of):
    specimen = specimen_of(patches(5))
    specimen.weather()
    for warming_k in (2, -1):
        sweeps = [model.measure(specimen.rng, warming_k, damage=2e-3) for model in specimen.models]
        verdicts = specimen.feed.step([sweeps])
    assert set(statuses(verdicts)) == {"changed"}


def test_a_humid_spell_at_all_patches_is_a_sign_but_not_confirmed(specimen_of):
    specimen, seen = specimen_of([Rod(1031, patch=patch) for patch in range(9)]), set()
    for step, warming_k in enumerate(DAYS_K[:6], 1):
        sweeps = [rod.measure(specimen.rng, warming_k, elapsed_h=6 * step) for rod in specimen.models]
        seen.update(statuses(specimen.feed.step([sweeps])))
    assert seen == {"unchanged", "unconfirmed"}


def test_a_change_that_has_gone_is_let_go(specimen_of):
    specimen = specimen_of(patches())
    assert statuses([specimen.first(damage=size) for size in (5e-3, 5e-3, 0, 0)]) == [
        *["changed"] * 2,
        *["unchanged"] * 2,
    ]


@pytest.mark.parametrize("percent", [-8, -3, 5.2])
def test_a_large_shift_keeps_its_sign_and_size(percent, specimen_of):
    verdict = specimen_of(patches()).first(uniform=-percent / 100)
    assert verdict.status == "changed"
    assert verdict.evidence.details.shift_percent == pytest.approx(percent, abs=0.03)
    assert verdict.size == pytest.approx(abs(percent), rel=0.05)


def test_a_broken_beam_at_rest_is_stable(specimen_of):
    specimen = specimen_of(patches())
    specimen.weather()
    later = [specimen.first(warming_k, damage=0.06) for warming_k in DAYS_K]
    assert [verdict.trend for verdict in later] == ["jumped"] + ["stable"] * 7
    assert max(verdict.evidence.score_since_previous for verdict in later[1:]) < 1


def test_the_size_keeps_growing_beyond_the_width_of_a_resonance(specimen_of):
    specimen = specimen_of(patches())
    sizes = [specimen.first(damage=damage).size for damage in (0.002, 0.005, 0.01, 0.02)]
    assert np.all(np.divide(sizes[1:], sizes[:-1]) > 1.3)


@pytest.mark.parametrize("model", [Modes(0, GRID), *patches()], ids=["even warmth", "uneven warmth"])
def test_an_even_shift_that_no_witness_bears_out_is_damage(model, specimen_of):
    assert specimen_of([model]).first(uniform=3e-3).status == "changed"
    specimen = specimen_of([model])
    later = [specimen.first(k, uniform=1e-4 * day) for day, k in enumerate(DAYS_K * 4)]
    assert set(statuses(later[-8:])) == {"changed"}


@pytest.mark.parametrize("quantity", [None, "resistance_ohm"])
@pytest.mark.parametrize("typed_c", [52, 200, -20])
def test_a_mistyped_temperature_hides_nothing_and_raises_no_alarm(typed_c, quantity, specimen_of):
    for faults, status in ({"uniform": 0.03}, "changed"), ({}, "unchanged"):
        verdict = specimen_of(patches(), quantity=quantity, temperature_c=20).first(0, typed_c, **faults)
        assert verdict.status == status
        assert any("recorded temperature" in note for note in verdict.evidence.notes)


def test_patches_of_different_kinds_and_a_step_in_capacitance_raise_no_alarm(specimen_of):
    models = [Modes(n, GRID, capacitance_per_k=per_k) for n, per_k in enumerate([2e-3, 5e-3, 5e-3, 1.5e-3])]
    specimen = specimen_of(models)
    for day, warming_k in enumerate([8, -8, 3, 7, -6, 8, 0]):
        sweeps = specimen.sweeps(warming_k)
        sweeps[1] *= 1.005 if day > 2 else 1
        assert set(statuses(specimen.feed.step([sweeps]))) == {"unchanged"}


def test_without_a_witness_a_change_is_weather_only_once_it_has_gone(specimen_of):
    specimen = specimen_of(patches(), quantity="conductance_s")
    stays = [specimen.first(4) for _ in range(3)]
    assert set(statuses(stays)) == {"unconfirmed"}
    assert "no capacitance" in stays[-1].evidence.doubt
    assert statuses(specimen.weather())[-3:] == ["unchanged"] * 3
    assert specimen.first(2, damage=3e-3).status == "changed"


@pytest.mark.parametrize(("factor", "fault"), [(0.75, "broken"), (1.15, "debonded")])
def test_a_faulty_patch_is_named_and_misleads_no_other(factor, fault, specimen_of):
    specimen = specimen_of(patches(2))
    for warming_k in (3, -3, 0):
        faulty, sound = specimen.sweeps(warming_k)
        faulty, sound = specimen.feed.step([[faulty / factor, sound]])
        assert (faulty.status, sound.status) == ("changed", "unchanged")
        assert faulty.evidence.sensor_fault == faulty.evidence.details.patch == fault


def test_interference_in_one_sweep_is_no_change(specimen_of):
    specimen = specimen_of(patches())
    specimen.weather()
    points = np.arange(GRID.size)
    for start, turn in [(100, 2.0), (400, 1.0), (600, 0.2)]:
        (ohm,) = specimen.sweeps(2)
        ohm *= 1 + 0.006 * (abs(points - start) < 50) * np.exp(1j * turn * points)
        assert specimen.feed.step([[ohm]])[0].status != "changed"
        assert specimen.first(-1).status == "unchanged"


def test_a_tenth_of_the_points_is_enough(specimen_of):
    specimen = specimen_of([uneven_modes(0, np.linspace(20e3, 80e3, 3001), mode_count=30)])
    is_measured = np.random.default_rng(0).random(3001) < 0.1

    def look(warming_k, **faults):
        return specimen.feed.step([np.where(is_measured, specimen.sweeps(warming_k, **faults), np.nan)])[0]

    assert set(statuses(map(look, DAYS_K))) == {"unchanged"}
    assert specimen.first(4).status == "unchanged"
    assert look(1, damage=3e-3).status == "changed"


def test_what_cannot_be_judged_is_not_green(specimen_of):
    assert specimen_of(patches(peak=0)).first(3).status == "partial"
    coarse = specimen_of([Modes(0, np.linspace(20e3, 80e3, 120), damping=0.001)]).first()
    assert (coarse.status, coarse.evidence.blind_spots) == (
        "partial",
        ("its grid is too coarse for its resonances",),
    )
    specimen = specimen_of(patches())
    noisy = replace(specimen.models[0], noise=0.05).measure(specimen.rng)
    assert "noisier" in specimen.feed.step([[noisy]])[0].evidence.flaw
    assert "too few" in specimen.feed.step([[noisy * np.nan]])[0].evidence.flaw
    assert specimen.first().evidence.previous_step == "0"


@pytest.mark.parametrize("count", [1, 2])
def test_a_short_baseline_gives_sizes_but_is_not_calibrated(count, specimen_of):
    specimen = specimen_of(patches(), baseline_k=[0] * count)
    later = [specimen.first(damage=damage) for damage in (0, 3e-3, 8e-3)]
    assert statuses(later) == ["partial", "unconfirmed", "unconfirmed"]
    assert [verdict.size for verdict in later] == pytest.approx([0, 0.35, 0.92], rel=0.3, abs=0.02)


def test_only_faulty_baseline_sweeps_are_left_out(feed_of):
    (model, other), rng = patches(2), np.random.default_rng(0)
    sweeps = [model.measure(rng, warming_k) for warming_k in (0, 0, 7, 0, 0, 0, 0)]
    sweeps[0], sweeps[4] = other.measure(rng), sweeps[4] * np.nan
    feed = feed_of(GRID)
    baseline = feed.step([[ohm] for ohm in sweeps])
    assert [at for at, verdict in enumerate(baseline) if verdict.evidence.flaw] == [0, 4]
    assert baseline[1].evidence.details.rmsd_percent > 0
    assert feed.step([[model.measure(rng, 7)]])[0].status == "unchanged"
    assert feed.step([[model.measure(rng, 0, damage=4e-3)]])[0].status == "changed"


@pytest.mark.parametrize("later_hz", [np.linspace(10e3, 120e3, 1300), np.geomspace(30e3, 80e3, 500)])
def test_another_grid_is_compared_over_the_shared_band(later_hz, specimen_of):
    specimen = specimen_of([Rod(2, GRID)])
    for damage, status in (0, "unchanged"), (5e-3, "changed"):
        ohm = Rod(2, later_hz).measure(specimen.rng, damage=damage)
        (verdict,) = specimen.feed.step([[ohm]], frequency_hz=later_hz)
        assert verdict.status == status
        assert f"{max(later_hz[0], 20e3) / 1000:g} to 80 kHz" in verdict.evidence.notes[0]
        assert verdict.evidence.details.rmsd_percent is not None


def test_the_band_that_moved_is_named_and_can_be_left_out(specimen_of):
    model = Modes(1, GRID, noise=3e-4)
    warped_hz = GRID * (1 + 6e-3 * np.exp(-(((GRID - 50e3) / 4e3) ** 4)))
    moved = np.interp(warped_hz, GRID, model.measure(np.random.default_rng(0)) * GRID) / GRID
    (band, *_) = specimen_of([model]).feed.step([[moved]])[0].evidence.details.bands
    assert 42e3 < band.low_hz < 50e3 < band.high_hz < 58e3
    assert band.share > 0.6
    assert specimen_of([model], band_hz=(20e3, 42e3)).feed.step([[moved]])[0].status == "unchanged"


def test_the_answer_does_not_depend_on_how_a_step_arrives(specimen_of):
    specimen = specimen_of(patches(4), baseline_k=(0, 2, -1))
    feed = specimen.feed
    for warming_k, damage in (3, 0), (-2, 3e-3):
        feed.save([specimen.sweeps(warming_k, damage=damage) for _ in range(3)])
    whole = SweepDetector()
    expected = [whole.weigh(feed, step) for step in feed.steps]
    for order in (lambda sweep: sweep.sequence), (lambda sweep: sweep.sensor):
        feed.detector.restart()
        for step, evidence in zip(feed.steps, expected, strict=True):
            for count in range(1, len(step) + 1):
                found = feed.detector.weigh(feed, sorted(step, key=order)[:count])
            assert sorted(found, key=lambda part: part.sequence) == evidence
        assert feed.detector.hindsight() == whole.hindsight()


def test_a_long_history_keeps_few_sweeps_and_all_sizes(specimen_of):
    specimen = specimen_of(patches())
    repeats = [specimen.sweeps(4 * np.sin(at), damage=2e-3 * (at >= 30)) for at in range(60)]
    later = specimen.feed.step(repeats)
    assert statuses(later) == ["unchanged"] * 30 + ["changed"] * 30
    sizes = specimen.feed.detector.hindsight()
    assert [sizes[verdict.evidence.sequence].value > 0.1 for verdict in later] == [False] * 30 + [True] * 30
