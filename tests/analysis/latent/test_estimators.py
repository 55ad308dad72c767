import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import estimator_checks_generator

from loadstep.acquisition import InputError
from loadstep.analysis import Autoencoder, VariationalAutoencoder
from loadstep.analysis.autoencoders import Recipe, fit_span, train

BOTH = pytest.mark.parametrize("kind", [Autoencoder, VariationalAutoencoder])


@pytest.fixture(scope="module")
def rows():
    """One peak that moves: a curve that three linear components cannot hold."""
    return np.exp(-(((np.linspace(0, 1, 200) - np.linspace(0.2, 0.8, 20)[:, None]) / 0.05) ** 2))


@BOTH
def test_follows_scikit_learn_conventions(kind):
    for estimator, check in estimator_checks_generator(kind(epochs=3, hidden=(4,))):
        if check.func.__name__ != "check_array_api_input":
            check(estimator)


def test_reconstructs_far_better_than_three_linear_components(rows):
    linear = PCA(3).fit(rows)
    linear_error = np.sqrt(np.mean((linear.inverse_transform(linear.transform(rows)) - rows) ** 2))
    assert -Autoencoder(random_state=0).fit(rows).score(rows) < linear_error / 20


def test_distance_weight_keeps_distances(rows):
    fitted = Autoencoder(distance_weight=3.0, epochs=150, random_state=0).fit(rows)
    ratios = pdist(fitted.transform(rows)) * fitted.span_.scale / pdist(rows)
    assert np.median(ratios) == pytest.approx(1, abs=0.15)


def test_synthetic_rows_vary_round_their_source(rows):
    samples = VariationalAutoencoder(random_state=0).fit(rows).sample(rows[[7]], 50)
    nearest = np.linalg.norm(samples[:, None] - rows, axis=2).argmin(axis=1)
    assert np.all(np.abs(nearest - 7) <= 1)
    assert samples.std(axis=0).max() > 1e-3


@BOTH
def test_seed_fixes_the_numbers_and_leaves_torch_alone(kind, rows):
    state = torch.get_rng_state()
    first, again, other = (kind(epochs=10, random_state=seed).fit_transform(rows) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("kind", "encoder", "decoder"),
    [
        (Autoencoder, [4000, 100, 3], [100, 4000, 200]),
        (VariationalAutoencoder, [2000, 1000, 100, 50, 50], [100, 1000, 2000, 200]),
    ],
)
def test_published_preset_has_the_papers_layers(kind, encoder, decoder, rows):
    fitted = kind(preset="published", epochs=3, random_state=0).fit(rows)
    assert [weight.shape[2] for weight in fitted.coder_.encoder.weights] == encoder
    assert [weight.shape[2] for weight in fitted.coder_.decoder.weights] == decoder
    assert len(fitted.coder_.encoder.slopes) == len(encoder) - (kind is VariationalAutoencoder)
    assert fitted.loss_curve_[-1] < fitted.loss_curve_[0]


def test_numpy_network_gives_the_loss_that_torch_trained_on(rows):
    fitted = Autoencoder(preset="published", hidden=(16,), epochs=2, learning_rate=1e-12).fit(rows)
    assert fitted.score(rows) ** 2 == pytest.approx(fitted.loss_curve_[-1], rel=1e-4)


def test_members_train_from_their_own_seeds(rows):
    coordinates = fit_span(rows).project(rows)
    recipe = Recipe(3, (8,), epochs=20, learning_rate=1e-2)
    codes = train(coordinates, recipe, seed=0, members=3).encoder(coordinates)
    assert codes.shape == (3, 20, 3)
    assert not np.allclose(codes[0], codes[1])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@BOTH
@pytest.mark.parametrize("preset", ["fast", "published"])
def test_trains_on_cuda(kind, preset, rows):
    first, again = (kind(preset=preset, epochs=50, device="cuda", random_state=0).fit(rows) for _ in range(2))
    assert first.loss_curve_[-1] < first.loss_curve_[0]
    assert np.array_equal(first.transform(rows), again.transform(rows))


@BOTH
def test_saves_and_loads(kind, rows, tmp_path):
    fitted = kind(epochs=5, hidden=(8,), random_state=0).fit(rows)
    fitted.save(tmp_path / "model")
    loaded = kind.load(tmp_path / "model")
    assert loaded.get_params() == fitted.get_params()
    assert loaded.score(rows) == fitted.score(rows)
    other = Autoencoder if kind is VariationalAutoencoder else VariationalAutoencoder
    with pytest.raises(InputError, match="does not hold"):
        other.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("settings", "named"),
    [({"preset": "paper"}, "fast or published"), ({"epochs": 0}, "epochs"), ({"hidden": (8, -1)}, "hidden")],
)
def test_bad_settings_are_named(settings, named, rows):
    with pytest.raises(ValueError, match=named):
        Autoencoder(**settings).fit(rows)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 12), st.integers(1, 12), st.sampled_from([1e-9, 1.0, 1e9]))
def test_span_loses_nothing(row_count, feature_count, size):
    rows = size * np.random.default_rng(0).normal(5, 1, (row_count, feature_count))
    span = fit_span(rows)
    np.testing.assert_allclose(span.restore(span.project(rows)), rows, rtol=1e-7)
