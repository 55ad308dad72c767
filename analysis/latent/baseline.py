"""A sensor's mean baseline, and how far sweeps are from it in a unit that suits any patch."""

from dataclasses import dataclass, replace

import numpy as np

from ...acquisition import InputError, Spectra, same_grid
from ..autoencoders import Floats

# A sweep with a smaller share of valid points says too little to be placed.
_LEAST_VALID = 0.5
# A spectrum with no resonances is measured against this share of its whole length.
_FAINTEST_PATTERN = 0.01
# Neighbouring points are averaged into no fewer bands than this, and never so many that a resonance blurs.
_FEWEST_BANDS, _MOST_BAND_POINTS = 600, 8


@dataclass(frozen=True)
class MapBaseline:
    """The mean of a sensor's baseline sweeps, NaN where none of them is valid."""

    frequency_hz: Floats
    quantity: str
    values: Floats
    # One percent of the length of its resonant pattern: the unit of the map and of drift.
    unit: float
    # Against noise: what each point is multiplied by, and how many neighbours then make one band.
    weights: Floats | None = None
    band_points: int = 1

    @classmethod
    def of(cls, frequency_hz: Floats, quantity: str, values: Floats) -> "MapBaseline":
        """Every point counts alike, as in the paper."""
        return cls(frequency_hz, quantity, values, 1.0)._with_unit()

    def against_noise(self, noise_level: Floats) -> "MapBaseline":
        """Weights each point by the inverse of its noise, and averages neighbours on a fine grid."""
        band_points = int(np.clip(len(self.values) // _FEWEST_BANDS, 1, _MOST_BAND_POINTS))
        weights = 1 / np.where(noise_level > 0, noise_level, np.inf)
        return replace(self, weights=weights, band_points=band_points)._with_unit()

    @property
    def known(self) -> np.ndarray:
        return np.isfinite(self.values)

    def deviations(self, spectra: Spectra) -> tuple[Floats, Floats]:
        """Sweeps less the baseline, in its unit, and how many times each was shortened; 0 if it is unusable.

        A loose lead gives a sweep that would swamp the map, so none is left longer than the baseline itself.
        """
        if spectra.quantity != self.quantity:
            raise InputError(
                f"The model is for {self.quantity}, but these sweeps hold {spectra.quantity}. "
                "Analyze them without it."
            )
        differences = self._weighted(self._differences(spectra))
        valid = np.isfinite(differences)
        # The raw form bridges gaps. A gap for interference has disturbed edges, and is better left out.
        is_shared = _between_first_and_last(valid) if self.weights is None else valid
        looks = {row: self._of_look(differences[row], count) for row, count in _look_sizes(spectra).items()}
        usable = fill_gaps(differences)
        # A sweep over a part of the band is measured against that part of the pattern.
        energy = self._pattern() ** 2 + _FAINTEST_PATTERN**2 * self.unit**2
        share = np.where(usable, is_shared @ energy / energy.sum(), 1)
        deviations = self._in_bands(differences * is_shared) / (self.unit * np.sqrt(share)[:, None])
        for row, deviation in looks.items():
            deviations[row], usable[row] = 0 if deviation is None else deviation, deviation is not None
        longest = max(np.linalg.norm(self._weighted(self.values)) / self.unit, 100.0)
        shortened = np.maximum(np.linalg.norm(deviations, axis=1) / longest, 1)
        return deviations / shortened[:, None], shortened * usable

    def _of_look(self, difference: Floats, measured_count: int) -> Floats | None:
        """A quick look's deviation: zero in the bands that it left out, and as long as a whole sweep's."""
        valid = np.isfinite(difference)
        if valid.sum() < _LEAST_VALID * measured_count:
            return None
        # The mean of each band's valid points stands for the band.
        counts, whole = self._in_bands(valid.astype(float)), self._in_bands(np.ones(valid.size))
        bands = self._in_bands(np.where(valid, difference, 0)) * whole / np.maximum(counts, 1e-9)
        # Resonances that move show most on their slopes, which is where a look's points are.
        energy = np.gradient(self._in_bands(self._pattern())) ** 2 + 1e-30
        return bands / (self.unit * np.sqrt((counts > 0) @ energy / energy.sum()))

    def _differences(self, spectra: Spectra) -> Floats:
        """On the baseline's grid. Two grids are compared on the coarser, where neither has to be guessed."""
        own_hz, other_hz = self.frequency_hz, spectra.frequency_hz
        if same_grid(other_hz, own_hz):
            return spectra.values - self.values
        own_count = np.count_nonzero((own_hz >= other_hz[0]) & (own_hz <= other_hz[-1]))
        other_count = np.count_nonzero((other_hz >= own_hz[0]) & (other_hz <= own_hz[-1]))
        if other_count >= own_count:
            return _regrid(spectra.values, other_hz, own_hz) - self.values
        return _regrid(spectra.values - _regrid(self.values[None], own_hz, other_hz), other_hz, own_hz)

    def _weighted(self, values: Floats) -> Floats:
        return np.compress(self.known, values if self.weights is None else values * self.weights, axis=-1)

    def _in_bands(self, rows: Floats) -> Floats:
        """Keeps the length of what is smooth, and shortens white noise by the root of the band's points."""
        if self.band_points == 1:
            return rows
        starts = np.arange(0, rows.shape[-1], self.band_points)
        return np.add.reduceat(rows, starts, axis=-1) / np.sqrt(np.diff(starts, append=rows.shape[-1]))

    def _pattern(self) -> Floats:
        """Patches differ most in the smooth trend under their resonances, so the unit leaves that out."""
        relative = self.frequency_hz[self.known] / (self.frequency_hz[-1] or 1.0)
        shapes = np.column_stack([np.vander(relative, 3), 1 / np.maximum(relative, 1e-9)])
        values = self._weighted(self.values)
        return values - shapes @ np.linalg.lstsq(shapes, values)[0]

    def _with_unit(self) -> "MapBaseline":
        whole = np.linalg.norm(self._weighted(self.values))
        length = max(np.linalg.norm(self._in_bands(self._pattern())), _FAINTEST_PATTERN * whole)
        return replace(self, unit=float(length) / 100 or 1.0)


def _between_first_and_last(valid: np.ndarray) -> np.ndarray:
    return np.logical_or.accumulate(valid, 1) & np.logical_or.accumulate(valid[:, ::-1], 1)[:, ::-1]


def _look_sizes(spectra: Spectra) -> dict[int, int]:
    """By row, how many points each quick look has."""
    marks = () if spectra.is_measured is None else spectra.is_measured
    return {row: int(each.sum()) for row, each in enumerate(marks) if not each.all()}


def fill_gaps(rows: Floats) -> np.ndarray:
    """Bridges invalid points in place, and says which rows had enough valid ones. The others become zeros."""
    valid = np.isfinite(rows)
    usable = valid.sum(axis=1) >= max(1, _LEAST_VALID * rows.shape[1])
    rows[~usable] = 0
    for row in np.flatnonzero(usable & ~valid.all(axis=1)):
        good, bad = np.flatnonzero(valid[row]), np.flatnonzero(~valid[row])
        rows[row, bad] = np.interp(bad, good, rows[row, good])
    return usable


def _regrid(rows: Floats, from_hz: Floats, to_hz: Floats) -> Floats:
    return np.array([np.interp(to_hz, from_hz, row, left=np.nan, right=np.nan) for row in rows])
