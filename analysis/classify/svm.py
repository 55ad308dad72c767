"""The grid search for the radial-basis support vector machine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from ..autoencoders import Floats

# By the kind of features, smoothest first, which settles ties. Gamma is relative to the mean squared distance
# between codes. Whitened spectra part along nearly flat boundaries.
_GAMMAS = {"spectrum": (0.06, 0.25, 1.0), "samples": (0.25, 1.0, 2.0, 4.0)}
_PENALTIES = {"spectrum": (100.0, 1000.0), "samples": (1.0, 10.0, 100.0)}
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


def search_svm(
    codes: Floats, states: NDArray[np.intp], folds: NDArray[np.intp], features: str
) -> dict[str, Any]:
    """The `C` and `gamma` that label most held-out windows correctly."""
    if len(codes) > _SEARCH_WINDOWS:
        chosen = np.argsort(states, kind="stable")[np.linspace(0, len(codes) - 1, _SEARCH_WINDOWS, dtype=int)]
        codes, states, folds = codes[chosen], states[chosen], folds[chosen]
    squared = cdist(codes, codes, "sqeuclidean")
    gammas = [gamma / (float(squared.mean()) or 1.0) for gamma in _GAMMAS[features]]
    splits = [(folds != fold, folds == fold) for fold in np.unique(folds[folds >= 0])]
    splits = [(train, test) for train, test in splits if len(set(states[train])) > 1]
    search = GridSearchCV(
        SVC(kernel="precomputed", class_weight="balanced"),
        {"C": _PENALTIES[features]},
        scoring=_minus_errors,
        cv=splits,
        refit=False,
    )
    best, best_score = {"C": _PENALTIES[features][0], "gamma": gammas[0]}, -np.inf
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for gamma in gammas if splits else ():
            search.fit(np.exp(-gamma * squared), states)
            if search.best_score_ > best_score:
                best, best_score = search.best_params_ | {"gamma": gamma}, search.best_score_
            if best_score == 0:
                break
    return best


def _minus_errors(machine: SVC, kernel: Floats, states: NDArray[np.intp]) -> float:
    """A count, because folds of whole sittings differ in size."""
    return -float(np.sum(machine.predict(kernel) != states))
