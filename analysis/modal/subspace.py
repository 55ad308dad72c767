"""Stochastic subspace identification in one band, weighted by canonical variates."""

from collections.abc import Sequence

import numpy as np
import scipy

from .eigenpairs import Eigenpairs
from .hankel import Hankel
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
    hankel = Hankel(recordings, depth)
    covariance = hankel.sums[0]
    mixing = _principal_channels(covariance, max(most_rows // depth, 1))
    width = len(mixing)
    rows = depth * width

    gram = hankel.gram(mixing)
    gram[np.diag_indices_from(gram)] += _RIDGE * mixing[0] @ covariance @ mixing[0]
    past, future = _lower_root(gram[:rows, :rows]), _lower_root(gram[rows:, rows:])
    whitened = _solve_lower(future, _solve_lower(past, gram[:rows, rows:]).T)
    squared = Eigenpairs(whitened @ whitened.T)

    # The largest canonical correlation between two unrelated sets of this size (Wachter's law).
    share = min(rows / column_count, 0.5)
    by_chance = 2 * np.sqrt(share * (1 - share))
    orders = _model_orders(squared.count_above(by_chance**2), rows - width)
    if not orders:
        return []
    squares, left = squared.largest(orders[-1])
    correlations = np.sqrt(np.maximum(squares, 0))

    # One QR serves every order, since the columns of a lower order are the first of a higher one.
    shifted = _solve_lower(future[:-width, :-width], (future @ left)[width:])
    orthogonal, triangle = np.linalg.qr(left[:-width])
    projected = orthogonal.T @ shifted
    present = hankel.with_present(mixing)
    channel_output = (
        _solve_lower(past, present.T).T @ (whitened.T @ left) / np.maximum(correlations, _RIDGE) ** 2
    )
    # The Kalman gain: the weight that the state gives to the newest sample.
    gain = np.linalg.solve(past[-width:, -width:].T, whitened[:, -width:].T @ left).T
    output, channel_rms = future[:width] @ left, np.sqrt(np.diag(covariance))
    return [
        StateModel(
            transition=np.linalg.solve(triangle[:order, :order], projected[:order, :order]),
            output=output[:, :order],
            channel_output=channel_output[:, :order],
            channel_rms=channel_rms,
            gain=gain[:order],
            correlations=correlations[:order],
            by_chance=by_chance,
            rate_hz=recordings[0].rate_hz,
            duration_s=duration_s,
        )
        for order in orders
    ]


def _principal_channels(covariance: Floats, most: int) -> Floats:
    """[mixture, channel], the strongest first."""
    scale = np.diag(covariance) ** -0.5
    variances, axes = np.linalg.eigh(covariance * np.outer(scale, scale))
    return (axes[:, variances > _RIDGE * variances[-1]].T * scale)[::-1][:most]


def _lower_root(gram: Floats) -> Floats:
    """Cholesky's. By way of the upper one, LAPACK takes half as long."""
    return scipy.linalg.cholesky(gram.T, check_finite=False).T


def _solve_lower(triangle: Floats, values: Floats) -> Floats:
    return scipy.linalg.solve_triangular(triangle, values, lower=True, check_finite=False)


def _model_orders(significant: int, rows: int) -> list[int]:
    """From the order that the data show to a generous one."""
    if significant < 2:
        return []
    highest = min(significant + max(significant // 2, 2 * SETTINGS.order_count), 2 * rows // 3)
    lowest = max(min(significant, highest - 2 * SETTINGS.order_count + 2), 2)
    return sorted({int(order) for order in np.linspace(lowest, highest, SETTINGS.order_count).round()})
