"""Where along the specimen a change lies."""

from collections.abc import Sequence

import numpy as np

from .results import Place, SensorVerdict


def locate(patches: Sequence[SensorVerdict], length_m: float | None) -> Place | None:
    """The centre of the change round the first of `patches`, and the stretch of those that share it."""
    leader = patches[0]
    if leader.position_m is None or leader.status != "changed":
        return None
    placed = sorted((p for p in patches if p.position_m is not None), key=lambda p: p.position_m or 0.0)
    positions_m = np.array([patch.position_m for patch in placed])
    # Far patches feel a change faintly, and would drag the centre to the middle of the specimen. So only
    # what stands above half of the leader's change counts, as for a peak's width.
    weights = np.maximum([_size(patch) - _size(leader) / 2 for patch in placed], 0)
    first = last = placed.index(leader)
    while first > 0 and weights[first - 1] > 0:
        first -= 1
    while last < len(placed) - 1 and weights[last + 1] > 0:
        last += 1
    near = slice(first, last + 1)
    centre_m = float(np.average(positions_m[near], weights=weights[near] if weights[near].any() else None))
    ends_m = (min(0.0, positions_m[0]), max(length_m or 0.0, positions_m[-1]))
    edges_m = np.concatenate([ends_m[:1], (positions_m[:-1] + positions_m[1:]) / 2, ends_m[1:]])
    nearest = min(placed, key=lambda patch: (abs((patch.position_m or 0.0) - centre_m), -_size(patch)))
    return Place(centre_m, (float(edges_m[first]), float(edges_m[last + 1])), nearest.sensor)


def _size(patch: SensorVerdict) -> float:
    return patch.change_percent.value if patch.change_percent and patch.status == "changed" else 0.0
