"""Stochastic subspace identification in one band, weighted by canonical variates."""

from collections.abc import Sequence

import numpy as np
import scipy

from .mode import Floats
from .poles import StateModel
from .response import Correlations
from .settings import SETTINGS

# Keeps the covariance of noise-free or duplicated channels invertible, as a share of the largest.
_RIDGE = 1e-11


def fit_models(recordings: Sequence[Correlations], duration_s: float) -> list[StateModel]:
    """Models of several orders. The recordings share their channels and rate."""
    lags = min(len(each.sums) for each in recordings)
    column_count = sum(each.sample_count - lags for each in recordings)
    most_rows = min(SETTINGS.past_rows, column_count // SETTINGS.samples_per_row)
    depth = min(lags // 2, max(most_rows // len(recordings[0].head), SETTINGS.fewest_lags))
    covariance, overhang = _pool(recordings, 2 * depth)
    mixing = _principal_channels(covariance[0], max(most_rows // depth, 1))
    width = len(mixing)
    rows = depth * width

    gram = _hankel_product(covariance, overhang, mixing, mixing, range(2 * depth), 2 * depth)
    gram[np.diag_indices_from(gram)] += _RIDGE * mixing[0] @ covariance[0] @ mixing[0]
    past, future = np.linalg.cholesky(gram[:rows, :rows]), np.linalg.cholesky(gram[rows:, rows:])
    whitened = _solve_lower(future, _solve_lower(past, gram[:rows, rows:]).T)
    squares, left = np.linalg.eigh(whitened @ whitened.T)
    correlations, left = np.sqrt(np.maximum(squares[::-1], 0)), left[:, ::-1]

    # The largest canonical correlation between two unrelated sets of this size (Wachter's law).
    share = min(rows / column_count, 0.5)
    by_chance = 2 * np.sqrt(share * (1 - share))
    orders = _model_orders(int((correlations > by_chance).sum()), rows - width)
    if not orders:
        return []
    left, correlations = left[:, : orders[-1]], correlations[: orders[-1]]

    # One QR serves every order, since the columns of a lower order are the first of a higher one.
    shifted = _solve_lower(future[:-width, :-width], (future @ left)[width:])
    orthogonal, triangle = np.linalg.qr(left[:-width])
    projected = orthogonal.T @ shifted
    present = _hankel_product(covariance, overhang, np.eye(mixing.shape[1]), mixing, [depth], depth)
    channel_output = (
        _solve_lower(past, present.T).T @ (whitened.T @ left) / np.maximum(correlations, _RIDGE) ** 2
    )
    # The Kalman gain: the weight that the state gives to the newest sample.
    gain = np.linalg.solve(past[-width:, -width:].T, whitened[:, -width:].T @ left).T
    return [
        StateModel(
            transition=np.linalg.solve(triangle[:order, :order], projected[:order, :order]),
            output=(future[:width] @ left)[:, :order],
            channel_output=channel_output[:, :order],
            channel_rms=np.sqrt(np.diag(covariance[0])),
            gain=gain[:order],
            correlations=correlations[:order],
            by_chance=by_chance,
            rate_hz=recordings[0].rate_hz,
            duration_s=duration_s,
        )
        for order in orders
    ]


def _pool(recordings: Sequence[Correlations], lags: int) -> tuple[Floats, Floats]:
    """Each recording counts by its length, whatever its level."""
    weights = [
        each.sample_count / np.exp(np.log(np.diag(each.sums[0]) + np.finfo(float).tiny).mean())
        for each in recordings
    ]
    pairs = list(zip(weights, recordings, strict=True))
    return (
        np.sum([weight * each.sums[:lags] for weight, each in pairs], axis=0),
        np.concatenate([np.sqrt(weight) * each.overhang(lags) for weight, each in pairs], axis=2),
    )


def _principal_channels(covariance: Floats, most: int) -> Floats:
    """[mixture, channel], the strongest first."""
    scale = np.diag(covariance) ** -0.5
    variances, axes = np.linalg.eigh(covariance * np.outer(scale, scale))
    return (axes[:, variances > _RIDGE * variances[-1]].T * scale)[::-1][:most]


def _hankel_product(
    covariance: Floats,
    overhang: Floats,
    left: Floats,
    right: Floats,
    left_lags: Sequence[int],
    right_count: int,
) -> Floats:
    """The sums over t of (left y(t + a)) (right y(t + b))ᵀ, without the columns that overhang."""
    both_ways = left @ np.concatenate([covariance[:0:-1].transpose(0, 2, 1), covariance]) @ right.T
    blocks = both_ways[np.subtract.outer(left_lags, range(right_count)) + len(covariance) - 1]
    toeplitz = blocks.transpose(0, 2, 1, 3).reshape(len(left_lags) * len(left), -1)
    columns = overhang.shape[2]
    left_ends = (left @ overhang[list(left_lags)]).reshape(-1, columns)
    # An array times its own transpose takes half as long.
    is_square = left is right and left_lags == range(right_count)
    right_ends = left_ends if is_square else (right @ overhang[:right_count]).reshape(-1, columns)
    return toeplitz - left_ends @ right_ends.T


def _solve_lower(triangle: Floats, values: Floats) -> Floats:
    return scipy.linalg.solve_triangular(triangle, values, lower=True, check_finite=False)


def _model_orders(significant: int, rows: int) -> list[int]:
    """From the order that the data show to a generous one."""
    if significant < 2:
        return []
    highest = min(significant + max(significant // 2, 2 * SETTINGS.order_count), 2 * rows // 3)
    lowest = max(min(significant, highest - 2 * SETTINGS.order_count + 2), 2)
    return sorted({int(order) for order in np.linspace(lowest, highest, SETTINGS.order_count).round()})
