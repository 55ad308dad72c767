"""The sparse autoencoder of the vibration paper, as a scikit-learn transformer."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from .base import SavedEstimator
from .span import Floats, fit_span
from .sparse_descent import in_units, minimize
from .sparse_loss import Layers, SparseLoss


class SparseAutoencoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, SavedEstimator):
    """One layer of logistic codes and a linear decoder, trained by scaled conjugate gradient.

    The loss is the squared error, summed over a row and averaged over rows, plus `weight_decay` / 2 times
    the squared weights, plus `sparsity_weight` times the summed Kullback-Leibler divergence of each code's
    mean activity from `sparsity`. The defaults are the paper's, which expects rows scaled into [-1, 1].

    `n_components` is the number of codes. Training ends after `max_iter` iterations, or once the gradient's
    norm is down to `tol`. `random_state` is as in scikit-learn.
    """

    def __init__(
        self,
        n_components: int = 100,
        *,
        sparsity: float = 0.05,
        sparsity_weight: float = 4.0,
        weight_decay: float = 0.001,
        max_iter: int = 1000,
        tol: float = 1e-6,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.sparsity = sparsity
        self.sparsity_weight = sparsity_weight
        self.weight_decay = weight_decay
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        for name in ("n_components", "max_iter"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        for name in ("sparsity_weight", "weight_decay", "tol"):
            check_scalar(getattr(self, name), name, Real, min_val=0)
        check_scalar(self.sparsity, "sparsity", Real, min_val=0, max_val=1, include_boundaries="neither")
        rows = self._rows(X, reset=True)

        # Weight decay removes whatever lies outside the span of the rows, and the loss does not mind a
        # rotation or, since biases are free, a shift. So this is the full-size problem, only smaller.
        span = fit_span(rows)
        rotated = ((rows - span.mean) @ span.basis.T).astype(np.float32)
        loss = SparseLoss(rotated, self.n_components, self.sparsity, self.sparsity_weight, self.weight_decay)
        start, units = loss.start(check_random_state(self.random_state)), loss.units()
        point, self.loss_curve_ = minimize(in_units(loss, units), start / units, self.max_iter, self.tol)
        self.n_iter_ = len(self.loss_curve_)

        small = loss.layers(point * units)
        encoder = span.basis.T @ small.encoder
        self.layers_ = Layers(
            encoder,
            small.decoder @ span.basis,
            small.code_bias - span.mean @ encoder,
            small.output_bias @ span.basis + span.mean,
        )
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.layers_.encode(self._rows(X, reset=False))

    def inverse_transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        codes = check_array(X)
        if codes.shape[1] != self._n_features_out:
            raise ValueError(f"X has {codes.shape[1]} columns, but there are {self._n_features_out} codes.")
        return self.layers_.decode(codes)

    def reconstruction_error(self, X: ArrayLike) -> Floats:
        """The paper's error for each row: the summed absolute error over the summed absolute signal."""
        check_is_fitted(self)
        return self.layers_.reconstruction_error(self._rows(X, reset=False))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the mean reconstruction error, so that higher is better."""
        return -float(self.reconstruction_error(X).mean())

    @property
    def _n_features_out(self) -> int:
        return len(self.layers_.code_bias)

    def _rows(self, X: ArrayLike, reset: bool) -> Floats:
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=reset))  # pyright: ignore[reportArgumentType]
