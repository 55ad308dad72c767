"""Paths through the latent spaces, which take in new sweeps between two fits of the maps."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...acquisition import Run, Sweep
from ..latent import SeriesMap
from ..verdicts.impedance import WeatherModel

Floats = NDArray[np.floating]
Series = tuple[str, str]
WeatherSource = Callable[[Series], WeatherModel | None]
# Three latent values and the drift.
Point = tuple[float, ...]
# Sweeps that came during a long fit keep their old places and move one by one, so no new one waits.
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
        return "free of weather" if self.map and self.map.is_weather_free else "weather included"


def trail_through(sensor: str, label: str, rows: ArrayLike, found: SeriesMap | None = None) -> Trail | None:
    """Each row is one measurement: its step's index, three latent values and its drift."""
    table = np.asarray(rows, float)
    if not table.size:
        return None
    steps, group, counts = np.unique(table[:, 0].astype(int), return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(group, column) / counts for column in table.T[1:]])
    return Trail(sensor, label, steps, means[:, :3], means[:, 3], found)


class SweepTrails:
    """A trail for each map. Only those that have gained a sweep are worked out again.

    `weather_of` gives what the judge now knows of a series' weather, with which its new sweeps are placed.
    """

    def __init__(self, weather_of: WeatherSource = lambda series: None) -> None:
        self._weather_of = weather_of
        self._placed: dict[int, Point] = {}
        self._maps: Mapping[Series, SeriesMap] = {}
        self._seen: list[Sweep] = []
        self._steps: list[str] = []
        self._begin({}, [], {})

    @property
    def is_behind(self) -> bool:
        """Whether another `update` would place more sweeps."""
        return bool(self._due)

    def update(
        self,
        run: Run,
        maps: Mapping[Series, SeriesMap],
        step_index: Mapping[str, int],
        judged: Container[int],
    ) -> list[Trail]:
        """A sweep is placed once its sequence is among the `judged`, since its weather is known by then."""
        sweeps, step_names = run.sweeps, list(step_index)
        has_only_grown = (
            sweeps[: len(self._seen)] == self._seen and step_names[: len(self._steps)] == self._steps
        )
        if maps is self._maps and has_only_grown:
            self._unjudged += [sweep for sweep in sweeps[len(self._seen) :] if sweep.series in maps]
        else:
            self._begin(maps, sweeps, step_index)
        self._seen, self._steps = sweeps, step_names
        fresh = [sweep for sweep in self._unjudged if sweep.sequence in judged]
        self._unjudged = [sweep for sweep in self._unjudged if sweep.sequence not in judged]
        self._due += fresh
        self._new_weather |= {sweep.series for sweep in fresh}
        count = min(len(fresh), _PLACED_AT_ONCE) or 1
        self._place(run, self._due[-count:], step_index)
        del self._due[-count:]
        for series in self._stale:
            found, rows = self._current[series], [*self._later[series].values()]
            table = np.vstack([self._fitted[series], *[rows] * bool(rows)])
            self._trails[series] = trail_through(found.sensor, found.label, table, found)
        self._stale.clear()
        return [trail for trail in self._trails.values() if trail]

    def _begin(
        self, maps: Mapping[Series, SeriesMap], sweeps: Sequence[Sweep], step_index: Mapping[str, int]
    ) -> None:
        self._maps, self._current, self._stale = maps, dict(maps), set(maps)
        self._trails: dict[Series, Trail | None] = dict.fromkeys(maps)
        self._unjudged: list[Sweep] = []
        self._due: list[Sweep] = []
        self._new_weather: set[Series] = set()
        own: dict[Series, list[Sweep]] = {series: [] for series in maps}
        for sweep in sweeps:
            own.get(sweep.series, []).append(sweep)
        # Rows as for `trail_through`: of the sweeps that a map was fitted to, and by sequence of the others.
        self._fitted: dict[Series, Floats] = {}
        self._later: dict[Series, dict[int, Point]] = {}
        for series, found in maps.items():
            step_of = {sweep.sequence: step_index[sweep.step] for sweep in own[series]}
            steps = np.array([step_of.pop(n, -1) for n in found.sequences.tolist()])
            self._fitted[series] = np.column_stack([steps, found.latent, found.drift])[steps >= 0]
            self._later[series] = {
                n: (at, *self._placed[n]) for n, at in step_of.items() if n in self._placed
            }
            self._unjudged += [sweep for sweep in own[series] if sweep.sequence in step_of]
        self._unjudged.sort(key=lambda sweep: sweep.sequence)
        self._placed = {n: row[1:] for rows in self._later.values() for n, row in rows.items()}

    def _place(self, run: Run, sweeps: Sequence[Sweep], step_index: Mapping[str, int]) -> None:
        touched = {sweep.series for sweep in sweeps}
        for series in touched & self._new_weather:
            self._current[series] = self._current[series].with_weather(self._weather_of(series))
        self._new_weather -= touched
        self._stale |= touched
        for sweep in sweeps:
            (latent,), (drift,) = self._current[sweep.series].foresee(run.spectra([sweep]))
            if np.isfinite(drift):
                point = self._placed[sweep.sequence] = (*latent.tolist(), float(drift))
                self._later[sweep.series][sweep.sequence] = (step_index[sweep.step], *point)
