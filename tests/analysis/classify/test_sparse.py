import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import parametrize_with_checks

from loadstep.analysis import SparseAutoencoder
from loadstep.analysis.autoencoders.sparse_descent import Evaluation, minimize
from loadstep.analysis.autoencoders.sparse_loss import SparseLoss


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    return 0.2 * random.standard_normal((40, 4)) @ random.standard_normal((4, 300)) + 0.3


@parametrize_with_checks([SparseAutoencoder(3, max_iter=10)])
def test_it_is_a_scikit_learn_transformer(estimator, check):
    check(estimator)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(1, 6), st.integers(1, 6), st.integers(1, 4), st.integers(0, 1000))
def test_gradient_and_curvature_match_finite_differences(count, features, codes, seed):
    random = np.random.RandomState(seed)
    loss = SparseLoss(random.standard_normal((count, features)), codes, 0.05, 4.0, 0.01)
    point, direction = 0.5 * random.standard_normal((2, loss.start(random).size))
    before, here, after = (loss(point + step * direction) for step in (-1e-4, 0, 1e-4))
    assert here.gradient @ direction == pytest.approx((after.loss - before.loss) / 2e-4, rel=1e-5, abs=1e-6)
    bend = (after.loss - 2 * here.loss + before.loss) / 1e-8
    assert here.curvature(direction) == pytest.approx(bend, rel=1e-4, abs=1e-4)


def test_the_descent_solves_rosenbrock():
    from scipy.optimize import rosen, rosen_der, rosen_hess_prod

    def evaluate(point):
        return Evaluation(rosen(point), rosen_der(point), lambda along: along @ rosen_hess_prod(point, along))

    point, losses = minimize(evaluate, np.array([-1.2, 1.0, -0.5]), 1000, 1e-8)
    assert point == pytest.approx(1, abs=1e-6)
    assert losses == sorted(losses, reverse=True)
    assert len(losses) < 1000


def test_training_in_the_span_minimizes_the_full_size_loss(rows):
    model = SparseAutoencoder(8, max_iter=300, random_state=0).fit(rows)
    codes = model.transform(rows)
    error, activity = model.inverse_transform(codes) - rows, codes.mean(axis=0)
    loss = (
        np.sum(error**2) / len(rows)
        + 0.001 / 2 * (np.sum(model.layers_.encoder**2) + np.sum(model.layers_.decoder**2))
        + 4 * np.sum(0.05 * np.log(0.05 / activity) + 0.95 * np.log(0.95 / (1 - activity)))
    )
    assert loss == pytest.approx(model.loss_curve_[-1], rel=1e-3)
    assert activity.mean() < 0.2
    np.testing.assert_allclose(
        model.reconstruction_error(rows), abs(error).sum(axis=1) / abs(rows).sum(axis=1)
    )
    assert (
        -model.score(rows) < 0.1 < -SparseAutoencoder(2, max_iter=300, random_state=0).fit(rows).score(rows)
    )


def test_a_seed_and_a_saved_file_repeat_the_codes(rows, tmp_path):
    first, second = (SparseAutoencoder(5, max_iter=20, random_state=3).fit(rows) for _ in range(2))
    second.save(tmp_path / "model")
    np.testing.assert_array_equal(
        first.transform(rows), SparseAutoencoder.load(tmp_path / "model").transform(rows)
    )


def test_rows_that_do_not_vary_are_reproduced():
    rows = np.full((5, 7), 0.5)
    assert SparseAutoencoder(3).fit(rows).score(rows) == pytest.approx(0, abs=1e-6)
