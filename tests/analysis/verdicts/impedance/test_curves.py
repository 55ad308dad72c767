import numpy as np
import pytest

from loadstep.analysis.verdicts.impedance.curves import Bins, running_mean


@pytest.mark.parametrize("reach", [0, 1, 2, 4, 6, 12, 16, 30])
@pytest.mark.parametrize("size", [1, 5, 200])
def test_a_running_mean_keeps_noise_beside_a_peak(size, reach):
    values = 10 ** np.random.default_rng(size).uniform(-14, 6, size)
    plain = [values[max(at - reach, 0) : at + reach + 1].mean() for at in range(size)]
    assert np.allclose(running_mean(values, reach), plain, 1e-14, 0)


@pytest.mark.parametrize("seed", range(12))
def test_bins_are_triangular_means_with_gaps_and_points_beyond_the_knots(seed):
    rng = np.random.default_rng(seed)
    knots = np.sort(rng.uniform(9, 11, 30))
    low, high = rng.uniform(8.5, 9.5), rng.uniform(10.5, 11.5)
    log_hz = np.sort(np.r_[rng.uniform(low, high, rng.integers(5, 300)), knots[3:6]])
    values, noise = rng.normal(size=(log_hz.size, 2)) @ [1, 1j], rng.random(log_hz.size)
    triangles = np.array([np.interp(log_hz, knots, row) for row in np.eye(knots.size)])
    shares = triangles / np.maximum(triangles.sum(axis=1, keepdims=True), 1e-9)

    bins = Bins(knots, log_hz)
    assert np.array_equal(bins.is_measured, triangles.sum(axis=1) > 0.25)
    assert np.allclose(bins.mean(values), shares @ values)
    assert np.allclose(bins.variance(noise), shares**2 @ noise)
    assert np.allclose(bins.matrix().toarray(), shares)
