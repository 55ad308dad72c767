"""The grid search for the radial-basis support vector machine."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.svm import SVC

from ..autoencoders import Floats

# Smoothest first, which settles ties. Gamma is relative to the mean squared distance between codes.
_GAMMAS = (0.25, 1.0, 2.0, 4.0)
_PENALTIES = (1.0, 10.0, 100.0)
_SEARCH_WINDOWS = 1000


def deal_folds(states: NDArray[np.intp], groups: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """A fold for each window. Groups stay whole and each state's are dealt evenly.

    A state with a single group is cut into stretches of consecutive windows instead. A state with a single
    window gets fold -1: it cannot be held out.
    """
    folds = np.full(len(states), -1)
    dealt: dict[int, int] = {}
    for state in np.unique(states):
        mine = np.flatnonzero(states == state)
        own_groups = np.unique(groups[mine])
        if len(own_groups) > 1:
            for turn, group in enumerate(own_groups):
                dealt.setdefault(group, turn % count)
            folds[mine] = [dealt[group] for group in groups[mine]]
        elif len(mine) > 1:
            folds[mine] = np.arange(len(mine)) * min(count, len(mine)) // len(mine)
    return folds


def search_svm(codes: Floats, states: NDArray[np.intp], folds: NDArray[np.intp]) -> dict[str, Any]:
    """The `C` and `gamma` that label most held-out windows correctly."""
    if len(codes) > _SEARCH_WINDOWS:
        chosen = np.argsort(states, kind="stable")[np.linspace(0, len(codes) - 1, _SEARCH_WINDOWS, dtype=int)]
        codes, states, folds = codes[chosen], states[chosen], folds[chosen]
    squared = cdist(codes, codes, "sqeuclidean")
    unit = float(squared.mean()) or 1.0
    splits = [(folds != fold, folds == fold) for fold in np.unique(folds[folds >= 0])]
    splits = [(train, test) for train, test in splits if len(set(states[train])) > 1]

    errors: dict[tuple[float, float], int] = {}
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for gamma, penalty in product(_GAMMAS, _PENALTIES):
            kernel, wrong = np.exp(-gamma / unit * squared), 0
            for train, test in splits:
                svm = SVC(kernel="precomputed", C=penalty, class_weight="balanced")
                svm.fit(kernel[train][:, train], states[train])
                wrong += int(np.sum(svm.predict(kernel[test][:, train]) != states[test]))
                if errors and wrong >= min(errors.values()):
                    break  # It cannot win any more.
            errors[gamma, penalty] = wrong
            if not wrong:
                break
    gamma, penalty = min(errors, key=errors.__getitem__)
    return {"C": penalty, "gamma": gamma / unit}
