"""One sensor's trained map, in the form that places a sweep with numpy alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...acquisition import InputError, Spectra
from ..autoencoders import Coder, Floats, Span

# A sweep with a smaller share of valid points says too little to be placed.
_LEAST_VALID = 0.5
# A spectrum with no resonances is measured against this share of its whole length.
_FAINTEST_PATTERN = 0.01
_SWEEPS_AT_ONCE = 256


@dataclass(frozen=True)
class Baseline:
    """The mean of a sensor's baseline sweeps, NaN where none of them is valid."""

    frequency_hz: Floats
    quantity: str
    values: Floats
    # One percent of the length of its resonant pattern: the unit of the map and of drift.
    unit: float

    @classmethod
    def of(cls, frequency_hz: Floats, quantity: str, values: Floats) -> "Baseline":
        """Patches differ most in the smooth trend under their resonances, so the unit leaves that out."""
        known = np.isfinite(values)
        relative = frequency_hz[known] / (frequency_hz[-1] or 1.0)
        shapes = np.column_stack([np.vander(relative, 3), 1 / np.maximum(relative, 1e-9)])
        pattern = values[known] - shapes @ np.linalg.lstsq(shapes, values[known])[0]
        length = max(np.linalg.norm(pattern), _FAINTEST_PATTERN * np.linalg.norm(values[known]))
        return cls(frequency_hz, quantity, values, float(length) / 100 or 1.0)

    def deviations(self, spectra: Spectra) -> tuple[Floats, Floats]:
        """Sweeps less the baseline, in its unit, and how many times each was shortened; 0 if it is unusable.

        A loose lead gives a sweep that would swamp the map, so none is left longer than the baseline itself.
        """
        if spectra.quantity != self.quantity or not same_grid(spectra.frequency_hz, self.frequency_hz):
            raise InputError(
                f"The model is for {_describe(self.quantity, self.frequency_hz)}, but these sweeps hold "
                f"{_describe(spectra.quantity, spectra.frequency_hz)}. Analyze them without it."
            )
        known = np.isfinite(self.values)
        deviations = np.compress(known, spectra.values - self.values, axis=1) / self.unit
        usable = fill_gaps(deviations)
        longest = max(np.linalg.norm(self.values[known]) / self.unit, 100.0)
        shortened = np.maximum(np.linalg.norm(deviations, axis=1) / longest, 1)
        return deviations / shortened[:, None], shortened * usable


@dataclass(frozen=True)
class MapModel:
    baseline: Baseline
    span: Span
    coder: Coder
    # Take each member's codes to the shared map: `(codes - origins) @ rotations`, [member, ...].
    origins: Floats
    rotations: Floats

    def to_map(self, codes: Floats) -> Floats:
        return (codes - self.origins) @ self.rotations * self.span.scale

    def locate(self, deviations: Floats) -> tuple[Floats, Floats, Floats]:
        """Latent points [sweep, 3], each seed's drift [member, sweep], and the unexplained part [sweep].

        A model projects away any direction that it has not seen, and new damage is such a direction. So
        drift adds what the model cannot reconstruct, inside its span and outside, to the latent distance.
        """
        coordinates = self.span.project(deviations)
        outside = np.linalg.norm(deviations - self.span.restore(coordinates), axis=1)
        codes = self.coder.encoder(coordinates)
        inside = np.linalg.norm(self.coder.decoder(codes) - coordinates, axis=2) * self.span.scale
        unexplained = np.hypot(inside, outside)
        points = self.to_map(codes)
        return (
            points.mean(axis=0),
            np.hypot(np.linalg.norm(points, axis=2), unexplained),
            unexplained.mean(axis=0),
        )

    def reconstruct(self, values: Floats) -> Floats:
        """Spectra without invalid points, as the decoders give them back from their three numbers."""
        baseline, unit = self.baseline.values, self.baseline.unit
        decoded = self.coder.decoder(self.coder.encoder(self.span.project((values - baseline) / unit)))
        return baseline + self.span.restore(decoded.mean(axis=0)) * unit


def same_grid(first_hz: Floats, second_hz: Floats) -> bool:
    return first_hz.shape == second_hz.shape and np.allclose(first_hz, second_hz, rtol=1e-6, atol=0)


def fill_gaps(rows: Floats) -> np.ndarray:
    """Bridges invalid points in place, and says which rows had enough valid ones. The others become zeros."""
    valid = np.isfinite(rows)
    usable = valid.sum(axis=1) >= max(1, _LEAST_VALID * rows.shape[1])
    rows[~usable] = 0
    for row in np.flatnonzero(usable & ~valid.all(axis=1)):
        good, bad = np.flatnonzero(valid[row]), np.flatnonzero(~valid[row])
        rows[row, bad] = np.interp(bad, good, rows[row, good])
    return usable


def in_chunks(sweeps: Any) -> Iterator[Any]:
    """Slices of a list or an array, small enough to work on whatever the length of the run."""
    return (sweeps[start : start + _SWEEPS_AT_ONCE] for start in range(0, len(sweeps), _SWEEPS_AT_ONCE))


def _describe(quantity: str, frequency_hz: Floats) -> str:
    return f"{quantity} at {len(frequency_hz)} points from {frequency_hz[0]:g} to {frequency_hz[-1]:g} Hz"
