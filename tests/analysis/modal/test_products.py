"""The quick ways to a subspace model's matrices give what their definitions give."""

import numpy as np
import pytest

from loadstep.analysis.modal.eigenpairs import Eigenpairs
from loadstep.analysis.modal.hankel import Hankel
from loadstep.analysis.modal.response import _correlations


def signals_of(rng, channels, count):
    return rng.normal(size=(channels, count)).cumsum(axis=1) * np.geomspace(1e-4, 1e4, channels)[:, None]


@pytest.mark.parametrize(("channels", "count"), [(1, 96), (1, 2001), (3, 641), (4, 1024), (30, 500)])
def test_correlations_hold_for_faint_channels_beside_loud_ones(channels, count):
    signals = signals_of(np.random.default_rng(count), channels, count)
    sums = _correlations(signals, 100).sums
    plain = [signals[:, lag:] @ signals[:, : count - lag].T for lag in range(len(sums))]
    sizes = np.linalg.norm(signals, axis=1)
    assert np.abs((sums - plain) / np.outer(sizes, sizes)).max() < 1e-13


@pytest.mark.parametrize(("channels", "width", "depth"), [(1, 1, 12), (3, 3, 7), (5, 2, 12)])
def test_products_are_those_of_the_written_out_hankel_matrix(channels, width, depth):
    rng = np.random.default_rng(channels)
    recordings = [rng.normal(size=(channels, count)) * count for count in (200, 331)]
    columns = []
    for signals in recordings:
        weight = signals.shape[1] / np.exp(np.log((signals**2).sum(axis=1)).mean())
        padded = np.sqrt(weight) * np.pad(signals, ((0, 0), (depth, 0)))
        columns += [padded[:, t : t + 2 * depth].T for t in range(padded.shape[1] - 2 * depth + 1)]
    columns, mixing = np.array(columns), rng.normal(size=(width, channels))
    mixed = (columns @ mixing.T).reshape(len(columns), -1)

    hankel = Hankel([_correlations(signals, 100) for signals in recordings], depth)
    assert np.allclose(hankel.gram(mixing), mixed.T @ mixed, 0, 1e-9)
    assert np.allclose(hankel.with_present(mixing), columns[:, depth].T @ mixed[:, : depth * width], 0, 1e-9)


@pytest.mark.parametrize("size", [12, 100])
@pytest.mark.parametrize("kind", ["apart", "tied", "diagonal"])
def test_largest_eigenpairs(size, kind):
    rng = np.random.default_rng(size)
    # Signals without noise have canonical correlations of one and of zero, and no others.
    values = np.sort(1.0 * (np.arange(size) < 6) if kind == "tied" else rng.random(size))[::-1]
    axes = (
        np.eye(size)[rng.permutation(size)]
        if kind == "diagonal"
        else np.linalg.qr(rng.random((size, size)))[0]
    )
    matrix = axes * values @ axes.T

    pairs = Eigenpairs(matrix)
    assert [pairs.count_above(least) for least in (0.3, 1.5)] == [(values > 0.3).sum(), 0]
    found, vectors = pairs.largest(8)
    assert np.allclose(found, values[:8], 0, 1e-12)
    assert np.allclose(matrix @ vectors, vectors * found, 0, 1e-12)
    assert np.allclose(vectors.T @ vectors, np.eye(8), 0, 1e-12)
