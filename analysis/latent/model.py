"""One sensor's trained map, in the form that places a sweep with numpy alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from ...acquisition import Run, Spectra, Sweep, same_grid
from ..autoencoders import Coder, Floats, Span
from ..verdicts.impedance.weather import WeatherModel
from .baseline import MapBaseline

_SWEEPS_AT_ONCE = 256


@dataclass(frozen=True)
class MapModel:
    baseline: MapBaseline
    span: Span
    coder: Coder
    # Take each member's codes to the shared map: `(codes - origins) @ rotations`, [member, ...].
    origins: Floats
    rotations: Floats
    # None in the paper's raw form.
    weather: WeatherModel | None = None
    # The drift that white noise alone would give a baseline sweep. It is taken off; in the raw form it is 0.
    noise_drift: float = 0.0

    def deviations(self, spectra: Spectra) -> tuple[Floats, Floats]:
        return deviations_from(self.baseline, spectra, self.weather)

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
        drifts = self.less_noise(np.hypot(np.linalg.norm(points, axis=2), unexplained))
        return points.mean(axis=0), drifts, self.less_noise(unexplained.mean(axis=0))

    def leftover_drift(self) -> float:
        """How far the weather that cannot be taken out may move a sound sweep."""
        if self.weather is None:
            return 0.0
        deviations, _ = self.baseline.deviations(self.weather.leftovers())
        return float(np.linalg.norm(deviations, axis=1).max(initial=0))

    def less_noise(self, lengths: Floats) -> Floats:
        return np.sqrt(np.maximum(lengths**2 - self.noise_drift**2, 0))

    def reconstruct(self, values: Floats) -> Floats:
        """Spectra without invalid points, as a raw map's decoders give them back from three numbers."""
        baseline, unit = self.baseline.values, self.baseline.unit
        decoded = self.coder.decoder(self.coder.encoder(self.span.project((values - baseline) / unit)))
        return baseline + self.span.restore(decoded.mean(axis=0)) * unit


def _without_weather(spectra: Spectra, weather: WeatherModel) -> Spectra:
    removed = weather.remove(spectra)
    is_on_grid = spectra.is_measured is not None and same_grid(spectra.frequency_hz, removed.frequency_hz)
    return replace(removed, is_measured=spectra.is_measured) if is_on_grid else removed


def deviations_from(
    baseline: MapBaseline, spectra: Spectra, weather: WeatherModel | None
) -> tuple[Floats, Floats]:
    """As `MapBaseline.deviations`. A sweep too altered to show its weather is taken as measured."""
    measured, measured_times = baseline.deviations(spectra)
    if weather is None or (spectra.impedance_ohm is None and np.iscomplexobj(weather.reference)):
        return measured, measured_times
    freed, freed_times = baseline.deviations(_without_weather(spectra, weather))
    is_freed = freed_times > 0
    return np.where(is_freed[:, None], freed, measured), np.where(is_freed, freed_times, measured_times)


def read_spectra(run: Run, sweeps: Sequence[Sweep]) -> Iterator[tuple[Sequence[Sweep], Spectra]]:
    """One sensor's `sweeps` of the `run` in their order, a few at a time, on whichever grids they are."""
    for _, on_one_grid in groupby(sweeps, key=lambda sweep: sweep.grid):
        for chunk in in_chunks(list(on_one_grid)):
            yield chunk, run.spectra(chunk)


def in_chunks(sweeps: Any) -> Iterator[Any]:
    """Slices of a list or an array of `sweeps`, small enough to work on whatever the length of the run."""
    return (sweeps[start : start + _SWEEPS_AT_ONCE] for start in range(0, len(sweeps), _SWEEPS_AT_ONCE))
