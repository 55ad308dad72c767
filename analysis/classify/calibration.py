"""What windows that the discriminant has not seen look like to it.

It is fitted to its training windows, so it parts their states far more than it will part new ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ..autoencoders import Floats
from .features import BandPower, Discriminant, fit_discriminant

# The limit for "unknown" is this quantile of the held-out distances, times a margin. The margin widens by
# `_FEW_WINDOWS` over their number, where few stand for the tail. These were set on the DROPBEAR beam.
_KNOWN_QUANTILE, _MARGIN, _FEW_WINDOWS = 0.98, 1.25, 3
# In standard deviations.
_NEVER_STRANGE, _BLEND_BLUR = 3.0, 1.0


@dataclass(frozen=True)
class Rehearsal:
    """Some training windows, as a discriminant that was fitted without them sees them."""

    windows: NDArray[np.bool_]
    # [window, 2], as `Discriminant.distances`.
    distances: Floats
    # [window, state], to each centre. It lacks the states that had no other windows.
    squared_distances: Floats


def rehearse(power: BandPower, states: NDArray[np.intp], folds: NDArray[np.intp]) -> list[Rehearsal]:
    rehearsals = []
    for fold in np.unique(folds[folds >= 0]):
        train = folds != fold
        test = ~train & np.isin(states, states[train])
        if test.any():
            fitted = fit_discriminant(power[train], states[train])
            squared = cdist(fitted.whiten(power[test]), fitted.centres, "sqeuclidean")
            rehearsals.append(Rehearsal(test, fitted.distances(power[test]), squared))
    return rehearsals


def known_distances(rehearsals: Sequence[Rehearsal]) -> Floats:
    """How far from its centre a new window of a trained state may lie."""
    if not rehearsals:
        return np.full(2, np.inf)
    distances = np.concatenate([each.distances for each in rehearsals])
    limits = np.quantile(distances, _KNOWN_QUANTILE, axis=0) * (_MARGIN + _FEW_WINDOWS / len(distances))
    return np.maximum(limits, _NEVER_STRANGE)


def blend_windows(
    discriminant: Discriminant,
    emphasized: Floats,
    rehearsals: Sequence[Rehearsal],
    count: int,
    random: np.random.RandomState,
) -> tuple[Floats, NDArray[np.intp]]:
    """Made-up windows between pairs of held-out ones, each labelled by the nearest centre.

    New windows fall into the gaps between the training states. Without blends, a machine could draw its
    boundaries anywhere there.
    """
    axes = discriminant.state_axes
    centres, places = discriminant.centres @ axes.T, emphasized @ axes.T
    for each in rehearsals:
        if each.squared_distances.shape[1] == len(centres):
            places[each.windows] = _trilaterate(centres, each.squared_distances)
    first, second, donor = random.randint(len(places), size=(3, count))
    blended = places[first] + random.uniform(size=(count, 1)) * (places[second] - places[first])
    blended += random.normal(0, _BLEND_BLUR, blended.shape)
    # In all other directions a blend is a copy of some window.
    rest = emphasized[donor] - emphasized[donor] @ axes.T @ axes
    return rest + blended @ axes, cdist(blended, centres).argmin(axis=1)


def _trilaterate(centres: Floats, squared_distances: Floats) -> Floats:
    """Solves 2 c·x = |c|² - |x - c|² + |x|² for x. The last term is the same for every centre c."""
    products = ((centres**2).sum(axis=1) - squared_distances) / 2
    centred = products - products.mean(axis=1, keepdims=True)
    return np.linalg.lstsq(centres - centres.mean(axis=0), centred.T)[0].T
