"""The paper's two autoencoders as scikit-learn transformers."""

import math
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from ...acquisition import InputError
from .base import SavedEstimator
from .network import draw_codes
from .recipes import AUTOENCODERS, VARIATIONAL_AUTOENCODERS, Recipe
from .span import Floats, fit_span
from .training import train

# Beyond these the fast form learns its axes from a sample of the rows, and keeps the strongest.
_SPAN_ROWS = 2048
_SPAN_RANK = 256


class _DenseAutoencoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, SavedEstimator):
    _presets: ClassVar[dict[str, Recipe]]
    preset: str
    device: str
    random_state: Any

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        rows = np.asarray(validate_data(self, X, dtype=np.float64))  # pyright: ignore[reportArgumentType]
        recipe = self._recipe(len(rows))
        if self.device.startswith("cuda") and not torch.cuda.is_available():
            raise InputError("PyTorch finds no CUDA device. Install its CUDA build, or train on the CPU.")
        seed = int(check_random_state(self.random_state).randint(2**31))
        sample = rows[:: math.ceil(len(rows) / _SPAN_ROWS)]
        self.span_ = None if recipe.published else fit_span(sample, _SPAN_RANK)
        self.coder_ = train(self._project(rows), recipe, seed, device=self.device)
        self.n_components_ = recipe.n_components
        self.loss_curve_ = self.coder_.losses
        return self

    def transform(self, X: ArrayLike) -> Floats:
        return self._encode(X)[:, : self.n_components_]

    def inverse_transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        codes = check_array(X)
        if codes.shape[1] != self.n_components_:
            raise ValueError(
                f"X has {codes.shape[1]} columns, but the latent space has {self.n_components_}."
            )
        decoded = self.coder_.decoder(codes)[0]
        return decoded if self.span_ is None else self.span_.restore(decoded)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the root mean square error of reconstruction, so that higher is better."""
        return -float(np.sqrt(np.mean((self.inverse_transform(self.transform(X)) - np.asarray(X)) ** 2)))

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _encode(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)  # pyright: ignore[reportArgumentType]
        return self.coder_.encoder(self._project(np.asarray(rows)))[0]

    def _project(self, rows: Floats) -> Floats:
        return rows if self.span_ is None else self.span_.project(rows)

    def _recipe(self, row_count: int) -> Recipe:
        if self.preset not in self._presets:
            raise InputError(f"There is no preset {self.preset!r}. Choose {' or '.join(self._presets)}.")
        settings = self.get_params()
        chosen = {
            name: settings[name] for name in vars(self._presets["fast"]) if settings.get(name) is not None
        }
        for name, value in chosen.items():
            kind = Real if name.endswith(("_rate", "_weight")) else Integral
            for number in value if name == "hidden" else [value]:
                bounds = "left" if name == "distance_weight" else "neither"
                check_scalar(number, name, kind, min_val=0, include_boundaries=bounds)
        recipe = replace(self._presets[self.preset], **chosen)
        if "hidden" in chosen:
            recipe = replace(recipe, decoder_hidden=None)
        if "epochs" in chosen or recipe.published:
            return recipe
        # The fast form needs a number of updates, not of passes over the rows.
        return replace(recipe, epochs=math.ceil(recipe.epochs / math.ceil(row_count / recipe.batch_size)))


class Autoencoder(_DenseAutoencoder):
    """Compresses rows to `n_components` numbers, three by default.

    The `preset` "fast" trains a small network in the span of the rows. "published" trains the paper's
    4000-100-3 network on all features, and expects rows scaled to [0, 1]. Settings left at None are the
    preset's: the sizes of the `hidden` layers, `epochs`, `learning_rate` and `batch_size`. A
    `distance_weight` near 1 keeps distances between codes proportional to those between rows. `device` is
    PyTorch's, and `random_state` as in scikit-learn.
    """

    _presets = AUTOENCODERS

    def __init__(
        self,
        n_components: int | None = None,
        *,
        preset: str = "fast",
        hidden: tuple[int, ...] | None = None,
        epochs: int | None = None,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        distance_weight: float | None = None,
        device: str = "cpu",
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.preset = preset
        self.hidden = hidden
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.distance_weight = distance_weight
        self.device = device
        self.random_state = random_state


class VariationalAutoencoder(_DenseAutoencoder):
    """Learns a distribution of codes for each row. `transform` gives its mean, and `sample` draws from it.

    `n_components`, `preset`, `hidden`, `epochs`, `learning_rate`, `batch_size`, `device` and `random_state`
    are as for `Autoencoder`. A higher `reconstruction_weight` keeps samples nearer their row. At the
    published weight the samples forget which row they came from.
    """

    _presets = VARIATIONAL_AUTOENCODERS

    def __init__(
        self,
        n_components: int | None = None,
        *,
        preset: str = "fast",
        hidden: tuple[int, ...] | None = None,
        epochs: int | None = None,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        reconstruction_weight: float | None = None,
        device: str = "cpu",
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.preset = preset
        self.hidden = hidden
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.reconstruction_weight = reconstruction_weight
        self.device = device
        self.random_state = random_state

    def sample(self, X: ArrayLike, n_samples: int = 200, random_state: Any = None) -> Floats:
        """Synthetic rows, [n_samples, feature], drawn from the rows of `X` in turn."""
        posteriors = self._encode(X)
        generator = check_random_state(self.random_state if random_state is None else random_state)
        noise = generator.standard_normal((n_samples, self.n_components_))
        return self.inverse_transform(draw_codes(posteriors[np.arange(n_samples) % len(posteriors)], noise))
