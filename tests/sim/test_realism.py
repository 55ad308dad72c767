"""Both models must be as hard as real patches, by statistics that are measured alike on all three."""

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from loadstep.sim.specimen import BeamPatch, Rod

# The first ten rounds of the real test, with warmth in proportion to its capacitance.
HOURS = (0, 2, 12, 24, 30, 36, 48, 60, 72, 84)
WARMING_K = (-2.7, -2.8, 0.8, -3.8, -2.9, 4.0, -3.6, 1.8, -3.5, 2.8)
COOL, FIRST_WARM, LATER_WARM = [0, 1, 3, 4], 2, (5, 7, 9)


def compare(frequency_hz, baseline, capacitance):
    """The common shift, the change of capacitance, and the rest in units of a shift."""
    log_hz, ramp = np.log(frequency_hz), np.linspace(-1, 1, frequency_hz.size)
    slope = np.gradient(baseline, log_hz)
    power, width = np.abs(slope) ** 2, frequency_hz.size // 25
    weight = 1 / np.sqrt(np.convolve(power, np.ones(width) / width, "same") + 0.3 * power.mean())
    weight[: width // 4] = weight[-width // 4 :] = 0
    weight /= np.linalg.norm(weight * slope)

    def flat(values):
        return np.concatenate([(values * weight).real, (values * weight).imag])

    gains = [factor * baseline for factor in (1, 1j, ramp, 1j * ramp)]
    leads = 1j * frequency_hz / frequency_hz[-1] * baseline**2
    design = np.array([flat(column) for column in (-slope, *gains, np.ones_like(baseline), leads)]).T
    spline, shift = CubicSpline(log_hz, capacitance), 0
    for _ in range(5):
        aligned = spline(np.clip(log_hz + shift, log_hz[0], log_hz[-1]))
        fitted = np.linalg.lstsq(design, flat(aligned - baseline), rcond=None)[0]
        shift += fitted[0]
    return shift, np.median((aligned / baseline).real) - 1, flat(aligned - baseline) - design @ fitted


def inner(first, second):
    """Neighbouring points are multiplied, so that white noise drops out."""
    return (first[1:] @ second[:-1] + first[:-1] @ second[1:]) / 2


def warm_evenings(frequency_hz, impedance_ohm):
    """Medians of: shift (%), rest over shift, shift over capacitance, rest (%) beside the first evening's."""
    rows = []
    for sweeps in 1e9 / (2j * np.pi * frequency_hz * impedance_ohm):
        baseline = sweeps[COOL].mean(axis=0)
        first = compare(frequency_hz, baseline, sweeps[FIRST_WARM])[2]
        for index in LATER_WARM:
            shift, gain, rest = compare(frequency_hz, baseline, sweeps[index])
            beside = inner(rest, rest) - inner(rest, first) ** 2 / inner(first, first)
            rest_share = np.sqrt(inner(rest, rest)) / abs(shift)
            rows.append([100 * shift, rest_share, shift / gain, 100 * np.sqrt(max(beside, 0))])
    return np.median(rows, axis=0)


def assert_like_real_patches(shift_percent, rest_share, shift_per_capacitance, beside_percent):
    assert -0.45 < shift_percent < -0.19
    assert 0.7 < rest_share < 1.4
    assert -0.7 < shift_per_capacitance < -0.3
    assert 0.025 < beside_percent < 0.12


def test_the_bounds_hold_for_real_patches(real_data):
    with np.load(real_data / "impedance/corrosion-24-days/sweeps.npz") as real:
        assert_like_real_patches(*warm_evenings(real["frequency_hz"], real["impedance_ohm"]))


@pytest.mark.parametrize("model", [BeamPatch, Rod])
def test_warm_evenings_look_real(model):
    rng, patches = np.random.default_rng(0), [model(seed, patch=seed % 9) for seed in range(16)]
    sweeps = [
        [patch.measure(rng, kelvin, elapsed_h=hour) for kelvin, hour in zip(WARMING_K, HOURS, strict=True)]
        for patch in patches
    ]
    assert np.min(np.real(sweeps)) > 0
    assert_like_real_patches(*warm_evenings(patches[0].frequency_hz, np.array(sweeps)))
