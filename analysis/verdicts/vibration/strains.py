"""How each mode strains each stretch between sensors, estimated from its shape alone.

The kind of structure is not known, so there is one estimate for each kind. The data choose among them.
"""

from collections.abc import Iterator

import numpy as np
import scipy

from ...modal.mode import Floats

# Points at which a beam's strain is taken in each stretch.
_POINTS = 3
_WAVENUMBER_TRIES = 200
_WAVE_COUNT = 4


def strain_products(
    shapes: Floats, positions: Floats, frequencies_hz: Floats
) -> Iterator[tuple[int, Floats]]:
    """For each possible place, its stretch and u_j u_m. `shapes` is [sensor, mode].

    Stretch i lies after sensor i, and -1 before the first. Each mode's u² adds up to 1 over the structure.
    """
    spacing = np.diff(positions)
    ends = np.r_[positions[0] - spacing[0], positions, positions[-1] + spacing[-1]]
    lengths = np.diff(ends)
    padded = np.pad(shapes, [(1, 1), (0, 0)])
    drifts = np.diff(padded, axis=0) / np.sqrt(lengths)[:, None]
    # A shear frame stands on the ground before its first sensor, after its last, or on neither.
    for first, stop in ((0, -1), (1, None), (1, -1)):
        strains = _normalized(drifts[first:stop])
        yield from ((first - 1 + row, np.outer(strain, strain)) for row, strain in enumerate(strains))

    points = (ends[:-1, None] + lengths[:, None] * (np.arange(_POINTS) + 0.5) / _POINTS).ravel()
    # A beam on two bearings bends as it deflects.
    curvatures = [scipy.interpolate.CubicSpline(ends, padded, bc_type="natural")(points)]
    if len(positions) > _WAVE_COUNT:
        curvatures.append(_bending_waves(shapes, positions, frequencies_hz, points))
    for curvature in curvatures:
        strains = _normalized(curvature * np.sqrt(lengths).repeat(_POINTS)[:, None])
        for row, stretch in enumerate(strains.reshape(len(lengths), _POINTS, -1)):
            yield row - 1, stretch.T @ stretch
            yield from ((row - 1, np.outer(strain, strain)) for strain in stretch)


def _normalized(strains: Floats) -> Floats:
    return strains / (np.linalg.norm(strains, axis=0) + np.finfo(float).eps)


def _bending_waves(shapes: Floats, positions: Floats, frequencies_hz: Floats, points: Floats) -> Floats:
    """[point, mode]: curvatures of the uniform beam that fits best, whatever holds its ends.

    Each shape is two standing and two decaying waves, with a wavenumber in proportion to √frequency.
    """

    def waves(wavenumbers: Floats, at: Floats) -> Floats:
        phases = wavenumbers[..., None] * (at - positions[0])
        rest = wavenumbers[..., None] * (positions[-1] - at)
        return np.stack([np.sin(phases), np.cos(phases), np.exp(-phases), np.exp(-rest)], axis=-1)

    # The highest mode has from a quarter of a wave over all the sensors to half a wave between neighbours.
    highest = np.pi / np.ptp(positions) * np.geomspace(0.5, len(positions) - 1, _WAVENUMBER_TRIES)
    wavenumbers = highest.real[:, None] * np.sqrt(frequencies_hz / frequencies_hz.max())
    bases = waves(wavenumbers, positions)
    transposed = bases.swapaxes(-1, -2)
    ridge = 1e-6 * np.eye(_WAVE_COUNT)
    amplitudes = np.linalg.solve(transposed @ bases + ridge, transposed @ shapes.T[..., None])
    best = np.argmin((((bases @ amplitudes)[..., 0] - shapes.T) ** 2).sum(axis=(1, 2)))
    # Beyond the outer sensors a decaying wave would grow without bound, so it is held there.
    beyond = np.minimum(waves(wavenumbers[best], points), np.e)
    return (beyond * [-1, -1, 1, 1] @ amplitudes[best])[..., 0].T
