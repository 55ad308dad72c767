"""Structural state from windows of acceleration: a sparse autoencoder, then a support vector machine."""

from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils import Tags, check_consistent_length, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ...acquisition import InputError
from ..autoencoders import Floats, SavedEstimator
from ..autoencoders.sparse import SparseAutoencoder
from .bands import window_bands
from .calibration import blend_windows, known_distances, rehearse
from .features import BandPower, band_power, fit_discriminant
from .svm import deal_folds, search_svm
from .windows import WindowLayout

UNKNOWN = "unknown"
NO_VERDICT = "no verdict"

# Codes and iterations. Raw samples get the paper's; weighted spectra need far fewer of both.
_SIZES = {"spectrum": (25, 200), "samples": (100, 1000)}
# The centres of n states span n - 1 directions, and sparse codes need some to spare.
_CODES_A_STATE = 2
_SEARCH_FOLDS = 10
_CALIBRATION_FOLDS = 5
# The machine is shown this many blends of the states, and the autoencoder the first few of them.
_BLENDS, _AUTOENCODER_BLENDS = 1500, 300
# An unfamiliar window this much weaker than the weakest in training is taken for the instrument's noise.
_QUIET = 0.1


class StateClassifier(ClassifierMixin, SavedEstimator):
    """Labels windows, [window, sample] or [window, channel, sample], with the state of the structure.

    The `features` "spectrum" ignore the level and phase of the excitation. "samples" is the paper's method:
    raw samples, scaled by one factor into ±`scale`. `n_components`, `max_iter` and `sparsity_weight` are the
    `SparseAutoencoder`'s, and the first two default to what suits the features. `random_state` is as in
    scikit-learn.

    `predict` always names a trained state; `diagnose` also knows when not to. With `linear`, both give the
    linear classifier's answer in place of the machine's.
    """

    def __init__(
        self,
        features: str = "spectrum",
        *,
        n_components: int | None = None,
        max_iter: int | None = None,
        sparsity_weight: float = 4.0,
        scale: float = 1.0,
        linear: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.features = features
        self.n_components = n_components
        self.max_iter = max_iter
        self.sparsity_weight = sparsity_weight
        self.scale = scale
        self.linear = linear
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, layout: WindowLayout | None = None
    ) -> Self:
        """`groups` names each window's sitting or recording. The search holds out whole groups.

        `layout` says how the windows were cut from a run, and is kept for cutting others.
        """
        if self.features not in _SIZES:
            raise InputError(f"There are no features {self.features!r}. Choose {' or '.join(_SIZES)}.")
        check_scalar(self.scale, "scale", Real, min_val=0, include_boundaries="neither")
        X, y = validate_data(self, X, y, allow_nd=True, dtype=(np.float64, np.float32))  # pyright: ignore
        check_classification_targets(y)
        check_consistent_length(y, groups)
        windows = _with_channels(np.asarray(X))
        labels, states = np.unique(y, return_inverse=True)
        if len(labels) < 2:
            raise InputError(f"The windows are all of one class, {labels[0]}. Give two states or more.")
        group_index = np.arange(len(states)) if groups is None else np.unique(groups, return_inverse=True)[1]

        power = band_power(windows)
        self.labels_, self.window_shape_ = labels.tolist(), windows.shape[1:]
        self.layout_, self.weakest_rms_ = layout, windows.std(axis=-1).min(axis=0)
        self.discriminant_ = fit_discriminant(power, states)
        rehearsals = rehearse(power, states, deal_folds(states, group_index, _CALIBRATION_FOLDS))
        self.known_distances_ = known_distances(rehearsals)

        self.gain_ = 1.0
        inputs = self._inputs(windows, power)
        self.gain_ = self.scale / (float(np.abs(inputs).max()) or 1.0)
        blends, blend_states = inputs[:0], states[:0]
        if self.features == "spectrum":
            random = check_random_state(self.random_state)
            blends, blend_states = blend_windows(self.discriminant_, inputs, rehearsals, _BLENDS, random)
        self._fit_autoencoder(np.r_[inputs, blends[:_AUTOENCODER_BLENDS]] * self.gain_)

        self.codes_ = self.layers_.encode(np.r_[inputs, blends] * self.gain_)
        self.states_ = np.r_[states, blend_states]
        folds = deal_folds(states, group_index, _SEARCH_FOLDS)
        self.best_params_ = search_svm(self.codes_[: len(states)], states, folds, self.features)
        if len(blends):
            # How many blends fall to each state says nothing of how rare it is.
            self.best_params_["class_weight"] = None
        return self._fit_svm()

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        if self.linear:
            return self.predict_linear(X)
        windows = self._windows(X)
        return self.classes_[self._svm.predict(self.layers_.encode(self._inputs(windows)))]

    def predict_linear(self, X: ArrayLike) -> NDArray[Any]:
        """What linear discriminant analysis of the spectra says: a simple classifier to compare with."""
        power = band_power(self._windows(X))
        return self.classes_[self.discriminant_.nearest(power)]

    def novelty(self, X: ArrayLike) -> Floats:
        """Each window's distance from the nearest trained state, scaled so that above 1 is unknown."""
        power = band_power(self._windows(X))
        return (self.discriminant_.distances(power) / self.known_distances_).max(axis=1)

    def diagnose(self, X: ArrayLike) -> NDArray[np.object_]:
        """`predict`, but UNKNOWN if unlike every trained state, and NO_VERDICT at the noise floor."""
        windows = self._windows(X)
        verdicts, unknown = self.predict(X).astype(object), self.novelty(X) > 1
        verdicts[unknown] = UNKNOWN
        rms = windows.std(axis=-1)
        flat = window_bands(windows.shape[-1]).is_flat(band_power(windows).relative)
        # One silent channel makes a window unfamiliar too, and that is no news about the structure.
        silent = (flat & (rms < self.weakest_rms_)) | (rms < _QUIET * self.weakest_rms_)
        verdicts[flat.all(axis=1) | (unknown & silent.any(axis=1))] = NO_VERDICT
        return verdicts

    def reconstruction_error(self, X: ArrayLike) -> Floats:
        """The autoencoder's error on each window's scaled features."""
        inputs = self._inputs(self._windows(X))
        return self.layers_.reconstruction_error(inputs)

    @property
    def needs_same_units(self) -> bool:
        """Whether a channel in another unit than in training would change its answers."""
        return self.features == "samples" or (self.discriminant_.with_levels and self.window_shape_[0] > 1)

    @property
    def classes_(self) -> NDArray[Any]:
        return np.array(self.labels_)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        # scikit-learn can save an SVC only as a pickle, and fitting it again gives the same one.
        return super().load(path)._fit_svm()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        # scikit-learn's checks score on a few unordered features, which have no spectrum.
        tags.classifier_tags.poor_score = True  # pyright: ignore[reportOptionalMemberAccess]
        return tags

    def _fit_autoencoder(self, inputs: Floats) -> None:
        code_count, iterations = _SIZES[self.features]
        autoencoder = SparseAutoencoder(
            max(code_count, _CODES_A_STATE * len(self.labels_))
            if self.n_components is None
            else self.n_components,
            sparsity_weight=self.sparsity_weight,
            max_iter=iterations if self.max_iter is None else self.max_iter,
            random_state=self.random_state,
        ).fit(inputs)
        self.layers_, self.n_iter_ = autoencoder.layers_, autoencoder.n_iter_

    def _fit_svm(self) -> Self:
        self._svm = SVC(class_weight="balanced").set_params(**self.best_params_)
        self._svm.fit(self.codes_, self.states_)
        return self

    def _windows(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        checked = validate_data(self, X, allow_nd=True, dtype=(np.float64, np.float32), reset=False)  # pyright: ignore
        windows = _with_channels(np.asarray(checked))
        if windows.shape[1:] != self.window_shape_:
            raise InputError(
                f"The input has (channels, samples) {windows.shape[1:]}, but training had "
                f"{self.window_shape_}. Cut them alike."
            )
        return windows

    def _inputs(self, windows: Floats, power: BandPower | None = None) -> Floats:
        if self.features == "samples":
            return windows.reshape(len(windows), -1) * self.gain_
        return self.discriminant_.emphasize(band_power(windows) if power is None else power) * self.gain_


def _with_channels(windows: Floats) -> Floats:
    # With the channels last, each spectrum would be of a few samples, and every verdict a guess.
    if windows.ndim > 3 or (windows.ndim == 3 and windows.shape[2] < min(windows.shape[1], 16)):
        raise InputError(f"Windows are [window, sample] or [window, channel, sample], not {windows.shape}.")
    return windows if windows.ndim == 3 else windows[:, None]
