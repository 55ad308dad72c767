import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadstep.sim import PAPER_LOADS_KN, FrpBeam

GRID_HZ = np.linspace(10e3, 100e3, 1801)


def change(beam, patch, before_kn, after_kn):
    before, after = (beam.impedance_ohm(patch, GRID_HZ, load_kn).real for load_kn in (before_kn, after_kn))
    return np.linalg.norm(after - before) / np.linalg.norm(before)


def capacitance_f(impedance_ohm):
    return np.median((1 / impedance_ohm).imag / (2 * np.pi * GRID_HZ))


def test_a_patch_follows_liangs_equation():
    patch, omega = FrpBeam().patch(3, 44, 23, 0), 2 * np.pi * GRID_HZ
    ratio = GRID_HZ[:, None] / patch.mode_hz
    modal = patch.mode_compliance / (1 - ratio**2 + 2j * patch.damping * ratio)
    z_host, z_patch = 1 / (1j * omega * (patch.residual_compliance + modal.sum(axis=1))), 1 / (1j * omega)
    relative = 1 - 1j * patch.loss_tangent - patch.coupling * z_host / (z_host + z_patch)
    np.testing.assert_allclose(1 / patch.impedance_ohm(GRID_HZ), 1j * omega * patch.capacitance_f * relative)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 1000), st.floats(-1, 5), st.floats(0, 200), st.floats(-20, 60))
def test_a_patch_is_a_lossy_capacitor_anywhere_at_any_load(seed, position_m, load_kn, temperature_c):
    beam = FrpBeam(seed, positions_m=(position_m,))
    impedance_ohm = beam.impedance_ohm(
        0, np.geomspace(5, 13e6, 300), load_kn, temperature_c, held_load_kn=load_kn
    )
    assert (impedance_ohm.real > 0).all()
    assert np.median(impedance_ohm.imag) < 0


@pytest.mark.parametrize("seed", range(5))
def test_the_story_of_the_papers_test(seed):
    beam, patches = FrpBeam(seed), range(9)
    assert max(change(beam, patch, 0, PAPER_LOADS_KN[1]) for patch in patches) == 0
    assert max(change(beam, patch, 0, PAPER_LOADS_KN[2]) for patch in patches) > 0.005
    assert np.argmax([change(beam, patch, 49.9, 50.1) for patch in patches]) in (2, 3)
    at_failure = [change(beam, patch, 92, 94) for patch in patches]
    assert min(at_failure[:3]) > 3 * max(at_failure[6:])


def test_other_loads_and_lengths_tell_the_same_story():
    beam = FrpBeam(positions_m=(0.3, 2.7), failure_load_kn=10, length_m=3)
    assert change(beam, 0, 0, 1) == 0
    assert change(beam, 0, 9.9, 10) > 10 * change(beam, 1, 9.9, 10)


def test_young_concrete_stiffens_ever_more_slowly():
    beam = FrpBeam(noise=0, concrete_age_days=3)
    first, week, month = (beam.patch(0, 0, 20, 0, 24 * days).mode_hz.mean() for days in (0, 4, 25))
    assert week / first == pytest.approx(1.068, abs=0.01)
    assert 0 < (month - week) / 21 < (week - first) / 4


def test_capacitance_drifts_and_steps_unless_noise_is_off():
    hours = np.arange(0, 24 * 24, 12)
    noisy, quiet = (
        np.log([[beam.patch(patch, 0, 20, 0, hour).capacitance_f for hour in hours] for patch in range(9)])
        for beam in (FrpBeam(), FrpBeam(noise=0))
    )
    assert np.median(noisy[:, -1] - noisy[:, 0]) == pytest.approx(-0.01, abs=0.004)
    assert 2 <= (np.abs(np.diff(noisy)) > 0.003).sum() <= 15
    assert not np.diff(quiet).any()


def test_a_few_sweeps_suffer_interference():
    rng, grid_hz = np.random.default_rng(0), GRID_HZ[::4]
    beam = FrpBeam()
    sweeps = np.array([beam.measure(0, grid_hz, 0, 20, rng) for _ in range(400)])
    assert 4 <= (np.abs(sweeps / sweeps.mean(axis=0) - 1).max(axis=1) > 0.005).sum() <= 20


def test_a_seed_fixes_the_specimen_and_its_weather():
    first, again, other = FrpBeam(3), FrpBeam(3), FrpBeam(4)
    np.testing.assert_array_equal(first.impedance_ohm(5, GRID_HZ, 70), again.impedance_ohm(5, GRID_HZ, 70))
    assert first.ambient_c(6, 2) == again.ambient_c(6, 2) != other.ambient_c(6, 2)
    assert max(abs(first.ambient_c(step, step) - 20) for step in range(50)) <= first.temperature_swing_k


def test_noise_is_a_thousandth_and_can_be_switched_off():
    rng, quiet = np.random.default_rng(0), FrpBeam(noise=0)
    np.testing.assert_array_equal(quiet.measure(0, GRID_HZ, 0, 20, rng), quiet.impedance_ohm(0, GRID_HZ))
    first, second = (FrpBeam().measure(0, GRID_HZ, 0, 20, rng) for _ in range(2))
    assert np.std(first / second) / np.sqrt(2) == pytest.approx(1e-3, rel=0.1)


@pytest.mark.parametrize("uneven", [False, True])
def test_an_imposed_shift_has_the_size_asked_for(uneven):
    beam = FrpBeam()
    altered = beam.altered(2, shift_percent=0.1, uneven=uneven)
    fall = 1 - altered.patch(2, 0, 20, 0).mode_hz / beam.patch(2, 0, 20, 0).mode_hz
    assert fall.mean() == pytest.approx(1e-3)
    assert (fall.std() > 1e-4) == uneven
    np.testing.assert_array_equal(altered.impedance_ohm(1, GRID_HZ), beam.impedance_ohm(1, GRID_HZ))


def test_a_broken_patch_loses_capacitance_and_a_debonded_one_gains_it():
    beam = FrpBeam()
    broken, sound, debonded = (
        capacitance_f(specimen.impedance_ohm(0, GRID_HZ))
        for specimen in (beam.altered(0, broken_share=0.2), beam, beam.altered(0, debonded_share=0.5))
    )
    assert broken / sound == pytest.approx(0.8, abs=0.02)
    assert 1.02 < debonded / sound < 1.1
