"""Decides whether a sweep can be compared with its sensor's baseline."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..quantities import QUANTITIES, same_grid
from ..storage import Run
from .impedance import FileSweep

# Fewer points than this show no resonance, and a smaller share of the baseline says little about the rest.
_FEWEST_SHARED_POINTS = 16
_LEAST_SHARE_OF_BASELINE = 0.2


@dataclass(frozen=True)
class FrequencyGrid:
    frequency_hz: NDArray[np.float64]
    quantities: tuple[str, ...]

    def __str__(self) -> str:
        alone = f" of {QUANTITIES[self.quantities[0]].symbol} alone" if len(self.quantities) == 1 else ""
        return span(self.frequency_hz) + alone

    def count_within(self, other: "FrequencyGrid") -> int:
        low_hz, high_hz = other.frequency_hz[[0, -1]]
        return int(np.count_nonzero((self.frequency_hz >= low_hz) & (self.frequency_hz <= high_hz)))


class MisfitError(Exception):
    """The sweep cannot join its sensor's others."""


class SensorGrids:
    def __init__(self, run: Run) -> None:
        self._known: dict[str, list[FrequencyGrid]] = {}
        # That of the first sweep of each sensor's newest baseline.
        self._baselines: dict[str, FrequencyGrid] = {}
        grids = {}
        for sweep in {(sweep.sensor, sweep.grid): sweep for sweep in run.sweeps}.values():
            grids[sweep.grid] = FrequencyGrid(run.spectra([sweep]).frequency_hz, sweep.quantities)
            self._known.setdefault(sweep.sensor, []).append(grids[sweep.grid])
        for sweep in {sweep.series: sweep for sweep in reversed(run.sweeps) if sweep.is_baseline}.values():
            self._baselines.setdefault(sweep.sensor, grids[sweep.grid])

    def fit(self, sweep: FileSweep) -> tuple[NDArray[np.float64], str | None]:
        """The frequencies to store, which are a known grid's if only rounded otherwise, and a note."""
        sensor, own = sweep.labels.sensor or "", FrequencyGrid(sweep.frequency_hz, tuple(sweep.quantities))
        known = self._known.setdefault(sensor, [own])
        grid = next((each for each in known if same_grid(each.frequency_hz, own.frequency_hz)), own)
        baseline = self._baselines.setdefault(sensor, grid)
        if own.quantities != baseline.quantities:
            raise MisfitError(f"{own}, where sensor {sensor} has {baseline}")
        if sweep.labels.new_baseline:
            baseline = self._baselines[sensor] = grid
        note = _shared_band(sensor, grid, baseline)
        if grid is own and not any(each is own for each in known):
            known.append(own)
        return grid.frequency_hz, note


def _shared_band(sensor: str, grid: FrequencyGrid, baseline: FrequencyGrid) -> str | None:
    if grid is baseline or same_grid(grid.frequency_hz, baseline.frequency_hz):
        return None
    needed = max(_FEWEST_SHARED_POINTS, _LEAST_SHARE_OF_BASELINE * len(baseline.frequency_hz))
    if baseline.count_within(grid) < needed or grid.count_within(baseline) < _FEWEST_SHARED_POINTS:
        raise MisfitError(f"{grid}, on another grid that shares too little with sensor {sensor}'s {baseline}")
    low_hz = max(grid.frequency_hz[0], baseline.frequency_hz[0])
    high_hz = min(grid.frequency_hz[-1], baseline.frequency_hz[-1])
    return (
        f"Sensor {sensor} has sweeps of {grid}, and a baseline of {baseline}. They are stored as they are, "
        f"and compared from {low_hz / 1e3:g} to {high_hz / 1e3:g} kHz"
    )


def span(frequency_hz: NDArray[np.float64]) -> str:
    return f"{len(frequency_hz)} points from {frequency_hz[0] / 1e3:g} to {frequency_hz[-1] / 1e3:g} kHz"
