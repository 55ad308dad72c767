"""Density, hull volume and ellipse overlap of the clouds of one sensor's steps."""

import numpy as np
import shapely
from scipy import ndimage, special
from scipy.spatial import ConvexHull, QhullError

from ..autoencoders import Floats
from ..thinning import evenly
from .ellipses import ellipse_outline
from .results import Indicators, Integers

# The paper's, in standard deviations of the sensor's points.
_BANDWIDTH = 0.5
_CELLS_PER_BANDWIDTH = 10
_MOST_CELLS = 512
_MATRIX_STEPS = 64
# A cloud that is thinner than this share of its length is flat, and has no volume.
_FLAT = 1e-4
_SIGNS = ("density fell", "the hull grew", "the ellipse left the one before")


def read_indicators(clouds: Floats) -> Indicators:
    """From `clouds` of latent points, [seed, step, sample, 3]. Each seed is read alone, then averaged."""
    matrix_steps = evenly(clouds.shape[1], _MATRIX_STEPS)
    planes = [_principal_plane(member) for member in clouds]
    density, density_spread = _summarise([_density(plane) for plane in planes])
    hull, hull_spread = _summarise([np.array([_volume(cloud) for cloud in member]) for member in clouds])
    overlaps, matrices = zip(*(_overlaps(plane, matrix_steps) for plane in planes), strict=True)
    overlap = np.mean(overlaps, axis=0)
    seeds = len(clouds)
    margin = special.stdtrit(max(seeds - 1, 1), 0.975) * density_spread / np.sqrt(seeds)
    signs = np.column_stack([density < 0.75 * density[0], hull > 1.25 * hull[0], overlap < 0.05])
    return Indicators(
        density=density,
        density_spread=density_spread,
        density_low=np.maximum(density - margin, 0),
        density_high=np.minimum(density + margin, 1),
        hull_volume=hull,
        hull_spread=hull_spread,
        ellipse_overlap=overlap,
        overlap_spread=seed_spread(np.array(overlaps)),
        overlap_matrix=np.mean(matrices, axis=0),
        matrix_steps=matrix_steps,
        signs=signs.sum(axis=1),
        readings=tuple(", ".join(np.array(_SIGNS)[row]) or "steady" for row in signs),
    )


def seed_spread(values: Floats) -> Floats:
    return values.std(axis=0, ddof=min(1, len(values) - 1))


def _summarise(by_seed: list[Floats]) -> tuple[Floats, Floats]:
    """The mean over seeds, with 1 for its largest, and the spread. Seeds count alike whatever their size."""
    shares = np.array([values / (values.mean() or 1.0) for values in by_seed])
    largest = shares.mean(axis=0).max() or 1.0
    return shares.mean(axis=0) / largest, seed_spread(shares) / largest


def _principal_plane(clouds: Floats) -> Floats:
    """[step, sample, 2], with unit variance along the first axis. Both axes keep one scale."""
    centred = clouds - clouds.mean(axis=(0, 1), dtype=np.float64)
    points = centred.reshape(-1, centred.shape[2])
    variances, axes = np.linalg.eigh(points.T @ points / len(points))
    return centred @ axes[:, [-1, -2]] / (np.sqrt(variances[-1]) or 1.0)


def _density(plane: Floats) -> Floats:
    """A Gaussian kernel estimate from all steps, averaged over each. A grid keeps its cost linear."""
    points = plane.reshape(-1, 2)
    cell = max(_BANDWIDTH / _CELLS_PER_BANDWIDTH, np.ptp(points, axis=0).max() / _MOST_CELLS)
    cells = np.round((points - points.min(axis=0)) / cell).astype(int)
    shape = tuple(cells.max(axis=0) + 1)
    flat = np.ravel_multi_index(tuple(cells.T), shape)
    counts = np.bincount(flat, minlength=np.prod(shape)).reshape(shape).astype(float)
    smooth = ndimage.gaussian_filter(counts, _BANDWIDTH / cell, mode="constant")
    return smooth.ravel()[flat].reshape(plane.shape[:2]).mean(axis=1)


def _volume(cloud: Floats) -> float:
    try:
        hull = ConvexHull(cloud)
    except QhullError:
        return 0.0
    return hull.volume if hull.volume > _FLAT * hull.area**1.5 else 0.0


def _overlaps(plane: Floats, matrix_steps: Integers) -> tuple[Floats, Floats]:
    """Intersection over union of the ellipses: of each step with the one before, and as a matrix."""
    ellipses = np.asarray(shapely.polygons(ellipse_outline(plane)))
    areas = shapely.area(ellipses)

    def shared(first: Integers, second: Integers) -> Floats:
        common = shapely.area(shapely.intersection(ellipses[first], ellipses[second]))
        return np.minimum(common / (areas[first] + areas[second] - common), 1)

    later = np.arange(1, len(ellipses))
    matrix = np.eye(len(matrix_steps))
    rows, columns = np.triu_indices(len(matrix), 1)
    matrix[rows, columns] = matrix[columns, rows] = shared(matrix_steps[rows], matrix_steps[columns])
    return np.concatenate([[np.nan], shared(later - 1, later)]), matrix
