"""How each mode strains each stretch between sensors, estimated from its shape alone.

The kind of structure is not known, so there is one estimate for each kind. The data choose among them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...modal.mode import Floats

# Points at which a beam's strain is taken in each stretch.
_POINTS = 3
_WAVENUMBER_TRIES = 200
_WAVE_COUNT = 4


@dataclass(frozen=True)
class StrainSite:
    """A place that may have changed its stiffness."""

    # Stretch i lies after sensor i, and -1 before the first.
    stretch: int
    # [mode, mode]: u_j u_m, where each mode's u² adds up to 1 over the structure.
    strain_products: Floats
    # [sensor, mode]: the deflection that the mode's own deformation of the place gives the rest.
    deflections: Floats


def possible_sites(shapes: Floats, positions: Floats, frequencies_hz: Floats) -> list[StrainSite]:
    """`shapes` is [sensor, mode]. The structure is taken to end one spacing beyond the outer sensors."""
    spacing = np.diff(positions)
    ends = np.r_[positions[0] - spacing[0], positions, positions[-1] + spacing[-1]]
    padded = np.pad(shapes, [(1, 1), (0, 0)])
    return [*_frame_sites(padded, ends), *_beam_sites(padded, ends, frequencies_hz)]


def _frame_sites(padded: Floats, ends: Floats) -> Iterator[StrainSite]:
    """A shear frame stands on the ground before its first sensor, after its last, or at either of them."""
    drifts, sensors = np.diff(padded, axis=0), np.arange(len(ends) - 2)
    for first, stop, is_upside_down in ((0, -1, False), (1, -1, False), (1, None, True), (1, -1, True)):
        strains = _normalized((drifts / np.sqrt(np.diff(ends))[:, None])[first:stop])
        for stretch, strain in enumerate(strains, first - 1):
            step = (sensors > stretch) - float(is_upside_down)
            yield StrainSite(stretch, np.outer(strain, strain), np.outer(step, drifts[stretch + 1]))


def _beam_sites(padded: Floats, ends: Floats, frequencies_hz: Floats) -> Iterator[StrainSite]:
    positions, lengths = ends[1:-1], np.diff(ends).repeat(_POINTS) / _POINTS
    points = ends[0] + np.cumsum(lengths) - lengths / 2
    # [point, sensor]: the deflection from a kink, for a beam clamped at either end, or on two bearings.
    from_start, from_end = (
        np.maximum(positions - points[:, None], 0),
        np.maximum(points[:, None] - positions, 0),
    )
    on_bearings = from_start - np.outer(ends[-1] - points, positions - ends[0]) / np.ptp(ends)

    # A beam on two bearings bends as it deflects.
    deflections, slopes = _natural_spline(ends, padded, points)
    squared_wavenumbers = (lengths @ slopes**2) / (lengths @ deflections**2)
    beams = [(-squared_wavenumbers * deflections, on_bearings)]
    if len(positions) > _WAVE_COUNT:
        curvatures = _bending_waves(padded[1:-1], positions, frequencies_hz, points)
        beams += [(curvatures, kinks) for kinks in (from_start, from_end, on_bearings)]
    for curvatures, kinks in beams:
        strains, rotations = (
            _normalized(curvatures * np.sqrt(lengths)[:, None]),
            curvatures * lengths[:, None],
        )
        for start in range(0, len(points), _POINTS):
            # The whole stretch, and each part of it.
            for part in (
                slice(start, start + _POINTS),
                *(slice(i, i + 1) for i in range(start, start + _POINTS)),
            ):
                yield StrainSite(
                    start // _POINTS - 1, strains[part].T @ strains[part], kinks[part].T @ rotations[part]
                )


def _natural_spline(knots: Floats, values: Floats, points: Floats) -> tuple[Floats, Floats]:
    """[point, mode]: the spline through the `values`, and its slope. SciPy's is slow to import."""
    widths = np.diff(knots)
    chords, curvatures = np.diff(values, axis=0) / widths[:, None], np.zeros_like(values)
    # Clapeyron's equation of three moments.
    system = np.diag(2 * (widths[:-1] + widths[1:])) + np.diag(widths[1:-1], 1) + np.diag(widths[1:-1], -1)
    curvatures[1:-1] = np.linalg.solve(system, 6 * np.diff(chords, axis=0))
    span = knots.searchsorted(points) - 1
    x, width = (points - knots[span])[:, None], widths[span, None]
    first, rise = curvatures[span], np.diff(curvatures, axis=0)[span] / width
    slope = chords[span] - first * width / 2 - rise * width**2 / 6
    return values[span] + slope * x + first * x**2 / 2 + rise * x**3 / 6, slope + first * x + rise * x**2 / 2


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
    return wavenumbers[best] ** 2 * (beyond * [-1, -1, 1, 1] @ amplitudes[best])[..., 0].T
