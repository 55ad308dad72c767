"""Where on the specimen a change lies."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ...acquisition.geometry import Specimen, as_position, shared_coordinates
from .results import Place, SensorVerdict

_Floats = NDArray[np.float64]
_Points = tuple[tuple[float, ...], ...]


def locate(patches: Sequence[SensorVerdict], specimen: Specimen) -> Place | None:
    """The centre of the change round the first of `patches`, and the region that holds it."""
    leader = patches[0]
    if leader.position_m is None or leader.status != "changed":
        return None
    points_m = shared_coordinates([p.position_m for p in patches if p.position_m is not None])
    placed = [patch for patch in patches if patch.position_m is not None]
    # Far patches feel a change faintly, and would drag the centre to the middle of the specimen. So only
    # what stands above half of the leader's change counts, as for a peak's width.
    weights = np.maximum([_size(patch) - _size(leader) / 2 for patch in placed], 0)
    region_m, spread_axes = specimen.bounds_m(points_m), np.flatnonzero(np.ptp(points_m, axis=0))
    if len(spread_axes) > 1:
        near, region_m = _region(points_m, weights, region_m)
    else:
        axis = spread_axes[0] if len(spread_axes) else 0
        near, region_m[:, axis] = _stretch(points_m[:, axis], weights, region_m[:, axis])
    centre_m = np.average(points_m[near], axis=0, weights=weights[near] if weights[near].any() else None)
    distances_m = np.linalg.norm(points_m - centre_m, axis=1)
    nearest = min(range(len(placed)), key=lambda i: (distances_m[i], -_size(placed[i]), *points_m[i]))
    corners_m = as_position(region_m[0]), as_position(region_m[1])
    return Place(as_position(centre_m), corners_m, placed[nearest].sensor)


def _stretch(positions_m: _Floats, weights: _Floats, ends_m: _Floats) -> tuple[list[int], _Floats]:
    """On a line: the patches that share the first one's change, and half way to those that do not."""
    order = np.argsort(positions_m, kind="stable").tolist()
    first = last = order.index(0)
    while first > 0 and weights[order[first - 1]] > 0:
        first -= 1
    while last < len(order) - 1 and weights[order[last + 1]] > 0:
        last += 1
    rising_m = positions_m[order]
    edges_m = np.concatenate([ends_m[:1], (rising_m[:-1] + rising_m[1:]) / 2, ends_m[1:]])
    return order[first : last + 1], edges_m[[first, last + 1]]


def _region(points_m: _Floats, weights: _Floats, bounds_m: _Floats) -> tuple[list[int], _Floats]:
    """In a plane or in space: the patches that share the first one's change, and the box round them.

    The box also holds every point that is nearer to the first patch than to any other.
    """
    near = [0]
    for index in near:
        sharing = (other for other in np.flatnonzero(weights).tolist() if other not in near)
        near += [other for other in sharing if _are_neighbours(points_m, index, other)]
    cell_m = _nearest_cell_m(
        *(tuple(map(tuple, array.tolist())) for array in (points_m[:1], points_m, bounds_m))
    )
    held_m = np.vstack([cell_m, points_m[near]])
    return near, np.array([held_m.min(axis=0), held_m.max(axis=0)])


def _are_neighbours(points_m: _Floats, first: int, second: int) -> bool:
    """No other patch lies within the circle that has these two at the ends of a diameter."""
    products_m2 = ((points_m - points_m[first]) * (points_m - points_m[second])).sum(axis=1)
    return bool((products_m2 > -1e-9).all())


@lru_cache(maxsize=256)
def _nearest_cell_m(own: _Points, points: _Points, bounds: _Points) -> _Floats:
    """The corners of the box round a patch's Voronoi cell."""
    from scipy.optimize import linprog

    own_m, points_m = np.array(own), np.array(points)
    # A point x is nearer to p than to q where (q - p) . x <= (q - p) . (q + p) / 2.
    normals_m = points_m - own_m
    limits_m2 = (normals_m * (points_m + own_m) / 2).sum(axis=1)
    ranges_m = list(zip(*bounds, strict=True))
    extremes_m = [
        [
            sign * linprog(sign * axis, normals_m, limits_m2, bounds=ranges_m).fun
            for axis in np.eye(len(own[0]))
        ]
        for sign in (1, -1)
    ]
    return np.array(extremes_m, np.float64).round(9)


def _size(patch: SensorVerdict) -> float:
    return patch.change_percent.value if patch.change_percent and patch.status == "changed" else 0.0
