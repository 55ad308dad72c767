import numpy as np
import pytest
from sklearn.neighbors import KernelDensity

from loadstep.analysis.latent import ellipse_outline, read_indicators
from loadstep.analysis.latent.clusters import find_states

BALL = np.random.default_rng(0).normal(size=(200, 3)) * [1, 1, 0.2]


def test_density_is_the_exact_kernel_estimate():
    clouds = np.array([BALL + np.array([shift, 0, 0]) for shift in (0, 0.5, 1, 9)]) * [1, 1, 0]
    plane = clouds[..., :2] / clouds[..., 0].std()
    estimate = KernelDensity(bandwidth=0.5).fit(plane.reshape(-1, 2))
    exact = np.array([np.exp(estimate.score_samples(points)).mean() for points in plane])
    np.testing.assert_allclose(read_indicators(clouds[None]).density, exact / exact.max(), atol=0.005)


def test_a_cloud_twice_as_wide_has_eight_times_the_hull_and_a_quarter_overlap():
    found = read_indicators(np.array([[BALL, BALL, 2 * BALL, BALL + 50]]))
    np.testing.assert_allclose(found.hull_volume, [1 / 8, 1 / 8, 1, 1 / 8])
    assert np.isnan(found.ellipse_overlap[0])
    assert found.overlap_matrix[0].tolist() == pytest.approx([1, 1, 0.25, 0], abs=1e-6)
    assert found.ellipse_overlap[1:].tolist() == pytest.approx([1, 0.25, 0], abs=1e-6)
    assert found.signs.tolist() == [0, 0, 1, 2]
    assert found.readings[1:3] == ("steady", "the hull grew")


def test_indicators_ignore_the_frame_and_show_the_spread_between_seeds():
    clouds = np.array([BALL, BALL + 1, 1.5 * BALL + 4])
    turned = 7 * clouds @ np.linalg.qr(BALL[:3])[0] + 3
    same = read_indicators(np.array([clouds, turned]))
    assert max(same.density_spread.max(), same.hull_spread.max(), same.overlap_spread[1:].max()) < 0.005
    different = read_indicators(np.array([clouds, clouds[::-1]]))
    assert different.hull_spread[0] > 0.3
    assert different.density_low[0] < different.density[0] <= different.density_high[0]


def test_clouds_without_volume_give_numbers():
    found = read_indicators(np.array([[BALL * [1, 0, 0], BALL * 0]]))
    assert found.hull_volume.tolist() == [0, 0]
    assert np.isfinite([*found.density, found.ellipse_overlap[1]]).all()


def test_ellipse_holds_95_percent():
    points = np.random.default_rng(1).normal(size=(20_000, 3)) * [3, 1, 1]
    half_axes = np.ptp(ellipse_outline(points), axis=0) / 2
    assert np.mean(np.linalg.norm(points[:, :2] / half_axes, axis=1) < 1) == pytest.approx(0.95, abs=0.005)


def test_a_sweep_joins_a_known_state_or_opens_one():
    latent = np.array([[0, 0, 0], [0.5, 0, 0], [5, 0, 0], [5.5, 0, 0], [0, 0.5, 0], [0, 9, 0]])
    states, centres = find_states(latent, np.arange(6) == 0, radius=1)
    assert states.tolist() == [0, 0, 1, 1, 0, 2]
    assert len(centres) == 3
