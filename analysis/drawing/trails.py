"""Paths through the latent spaces, which take in new sweeps between two fits of the maps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...acquisition import Run, Sweep
from ..latent import SeriesMap

Series = tuple[str, str]
# Three latent values and the drift.
Point = tuple[float, ...]
# Sweeps that came during a long fit keep their old places a moment, so that a new one need not wait.
_PLACED_AT_ONCE = 3


@dataclass(frozen=True)
class Trail:
    """One mean of the repeats for each of `steps`, which index the run's."""

    sensor: str
    label: str
    steps: NDArray[np.int64]
    latent: NDArray[np.floating]
    drift: NDArray[np.floating]
    map: SeriesMap | None = None

    @property
    def weather_words(self) -> str:
        """A step that came after the fit may hold weather that its map has yet to learn."""
        if not (self.map and self.map.is_weather_free):
            return "weather included"
        return "provisional until refitted" if len(self.steps) > len(self.map.steps) else "free of weather"


def trail_through(
    sensor: str, label: str, rows: Iterable[tuple[float, ...]], found: SeriesMap | None = None
) -> Trail | None:
    """Each row is one measurement: its step's index, three latent values and its drift."""
    table = np.array(list(rows), float)
    if not table.size:
        return None
    steps, group, counts = np.unique(table[:, 0].astype(int), return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(group, column) / counts for column in table.T[1:]])
    return Trail(sensor, label, steps, means[:, :3], means[:, 3], found)


class SweepTrails:
    """A trail for each map. Only those that have gained a sweep are worked out again."""

    def __init__(self) -> None:
        self._rows: dict[Series, dict[int, Point]] = {}
        self._begin({})

    def _begin(self, maps: Mapping[Series, SeriesMap]) -> None:
        self._maps, self._earlier_rows = maps, self._rows
        self._fitted = {
            series: dict(zip(found.sequences.tolist(), range(len(found.sequences)), strict=True))
            for series, found in maps.items()
        }
        self._rows = {series: {} for series in maps}
        self._trails: dict[Series, Trail | None] = dict.fromkeys(maps)
        self._seen: list[Sweep] = []
        self._steps: list[str] = []
        self._unplaced: list[Sweep] = []

    @property
    def is_behind(self) -> bool:
        """Whether another `update` would place more sweeps."""
        return bool(self._unplaced)

    def update(
        self, run: Run, maps: Mapping[Series, SeriesMap], step_index: Mapping[str, int]
    ) -> list[Trail]:
        sweeps, steps = run.sweeps, list(step_index)
        has_only_grown = sweeps[: len(self._seen)] == self._seen and steps[: len(self._steps)] == self._steps
        if maps is not self._maps or not has_only_grown:
            self._begin(maps)
        new = [sweep for sweep in sweeps[len(self._seen) :] if sweep.series in maps]
        self._seen, self._steps = sweeps, steps
        points = [(sweep, self._known_point(sweep)) for sweep in new]
        due, self._unplaced = self._unplaced[-_PLACED_AT_ONCE:], self._unplaced[:-_PLACED_AT_ONCE]
        points += [(sweep, self._placed_point(run, sweep)) for sweep in due]
        for sweep, point in points:
            if point:
                self._rows[sweep.series][sweep.sequence] = (step_index[sweep.step], *point)
        for series in {sweep.series for sweep, _ in points}:
            found = maps[series]
            self._trails[series] = trail_through(
                found.sensor, found.label, self._rows[series].values(), found
            )
        return [trail for trail in self._trails.values() if trail]

    def _known_point(self, sweep: Sweep) -> Point:
        found, row = self._maps[sweep.series], self._fitted[sweep.series].get(sweep.sequence)
        if row is not None:
            return (*found.latent[row].tolist(), found.drift.item(row))
        self._unplaced.append(sweep)
        return self._earlier_rows.get(sweep.series, {}).get(sweep.sequence, ())[1:]

    def _placed_point(self, run: Run, sweep: Sweep) -> Point:
        (placement,) = self._maps[sweep.series].place(run.spectra([sweep]))
        return (*placement.latent, placement.drift) if placement else ()
