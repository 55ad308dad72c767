"""Evidence from the scorer's tests of single sweeps."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import log10

from ...acquisition import Run, Sweep
from .evidence import Estimate, Evidence
from .impedance.details import SweepDetails
from .scoring import Peers, Reading, Score, Scorer
from .series import Series, indices, mean_of, rows_of

SeriesKey = tuple[str, str]
_LONE_THRESHOLD = 1.3
_USUAL_SWEEPS = 250
_CAUSES = {
    "uneven": "resonances moved by unequal amounts",
    "shift": "all resonances shifted by an amount that the temperature does not bear out",
    "shape": "the resonances changed in height or width",
    "patch": "the patch's capacitance changed",
}


@dataclass
class _Track:
    series: Series
    scorer: Scorer | None
    latest: tuple[Sweep, Reading] | None = None
    earlier: tuple[Sweep, Reading] | None = None


@dataclass
class _Tally:
    last: Reading
    row: int = 0
    scores: list[Score] = field(default_factory=list)
    since_previous: list[Score] = field(default_factory=list)


class SweepDetector:
    def __init__(self, band_hz: tuple[float, float] | None = None) -> None:
        self._series: dict[SeriesKey, Series] = {}
        self.restart()

    def restart(self) -> None:
        self._step, self._count, self._count_before = "", 0, 0
        self._tracks: dict[SeriesKey, _Track] = {}
        self._before: dict[SeriesKey, _Track] = {}

    def hindsight(self) -> dict[int, Estimate]:
        return {}

    def weather(self, series: SeriesKey) -> None:
        return None

    def weigh(self, run: Run, measurements: Sequence[Sweep]) -> list[Evidence[SweepDetails]]:
        if measurements[0].step != self._step:
            self._step, self._before, self._count_before = measurements[0].step, self._tracks, self._count
        self._count = self._count_before + len(measurements)
        self._tracks = {key: _copied(track) for key, track in self._before.items()}
        found = self._baselines(run, [sweep for sweep in measurements if sweep.is_baseline])
        tallies: dict[SeriesKey, _Tally] = {}
        for sweep in measurements:
            if not sweep.is_baseline:
                found.append(self._weigh(run, sweep, tallies, len(found)))
        self._pool(found, tallies)
        return found

    def _baselines(self, run: Run, sweeps: list[Sweep]) -> list[Evidence[SweepDetails]]:
        found = []
        for key in dict.fromkeys(sweep.series for sweep in sweeps):
            own = [sweep for sweep in sweeps if sweep.series == key]
            if key not in self._series or self._series[key].sweeps != own:
                self._series[key] = Series(run, own)
            series, mean = self._series[key], mean_of(run, own)
            scorer = series.baseline and Scorer(series.baseline, [s.temperature_c for s in series.fitted])
            self._tracks[key] = _Track(series, scorer)
            for sweep, values in zip(own, rows_of(run, own), strict=True):
                found.append(_blank(sweep, *indices(values, mean)))
        return found

    def _weigh(
        self, run: Run, sweep: Sweep, tallies: dict[SeriesKey, _Tally], row: int
    ) -> Evidence[SweepDetails]:
        track = self._tracks[sweep.series]
        if track.latest and track.latest[0].step != sweep.step:
            track.earlier = track.latest
        measured = track.series.measure(run, sweep, track.earlier and track.earlier[0])
        blank = _blank(sweep, *measured.indices)
        if track.scorer is None:
            return replace(blank, flaw="its baseline has fewer than 3 good sweeps")
        if measured.since_baseline is None:
            return replace(blank, flaw="too few of its points are valid")
        reading = Reading(measured.since_baseline, sweep.temperature_c, sweep.step)
        score = track.scorer.weigh(reading, self._peers(sweep.series, tallies))
        if score.too_noisy and not score.alarm:
            return replace(blank, flaw="it is far noisier than the baseline")
        since = None if track.earlier else score
        if track.earlier and measured.since_earlier:
            moved = replace(reading, comparison=measured.since_earlier)
            since = track.scorer.weigh(moved, self._peers(sweep.series, tallies, True), track.earlier[1])
        track.scorer.learn(reading, score)
        track.latest = sweep, reading
        tally = tallies.setdefault(sweep.series, _Tally(reading))
        tally.last, tally.row = reading, row
        tally.scores.append(score)
        tally.since_previous += [since] if since else []
        size, limit = 100 * score.change, 100 * score.smallest_change
        return replace(
            blank,
            score=score.value,
            confirmed_score=score.value / _LONE_THRESHOLD,
            blind_spots=() if track.scorer.baseline.has_resonances else ("its sweeps show no resonances",),
            change_percent=Estimate(size, max(size - limit, 0), size + limit),
            smallest_change_percent=limit,
            previous_step=track.earlier[0].step if track.earlier else sweep.baseline_step,
            score_since_previous=since and since.value,
            jump_score=since and since.value,
            cause=_CAUSES[score.cause] if score.alarm else None,
            sensor_fault=score.patch if score.patch in ("broken", "debonded") else None,
            details=replace(
                blank.details,
                shift_percent=100 * score.shift,
                capacitance_change_percent=score.capacitance and 100 * score.capacitance,
                change_since_previous_percent=since and 100 * since.change,
                patch=score.patch,
                bands=reading.comparison.bands if score.alarm else (),
            ),
        )

    def _peers(self, key: SeriesKey, tallies: dict[SeriesKey, _Tally], since_previous: bool = False) -> Peers:
        scorers = [track.scorer for other, track in self._tracks.items() if other != key and track.scorer]
        ratios = [scorer.experience.ratios for scorer in scorers if scorer.experience.ratios]
        others = [tally for other, tally in tallies.items() if other != key and other[1] == key[1]]
        scores = [tally.since_previous if since_previous else tally.scores for tally in others]
        return Peers([of_sensor[-1] for of_sensor in scores if of_sensor], ratios)

    def _pool(self, found: list[Evidence[SweepDetails]], tallies: dict[SeriesKey, _Tally]) -> None:
        """A second sweep or a second sensor confirms what one sweep alone would not."""
        twice, standing = {}, {}
        for key, tally in tallies.items():
            scorer = self._tracks[key].scorer
            last = scorer.weigh(tally.last, self._peers(key, tallies)) if scorer else tally.scores[-1]
            values = [score.value for score in tally.scores[:-1]] + [last.value]
            twice[key] = max(map(min, pairwise(values)), default=0.0)
            standing[key] = max(last.value, twice[key])
        second = ([0.0, 0.0, *sorted(standing.values())])[-2]
        allowance = 1 + 0.15 * log10(max(self._count / _USUAL_SWEEPS, 1))
        for key, tally in tallies.items():
            best = max(standing[key] / _LONE_THRESHOLD, twice[key], min(standing[key], second))
            found[tally.row] = replace(found[tally.row], confirmed_score=best / allowance)


def _copied(track: _Track) -> _Track:
    scorer = copy.copy(track.scorer)
    if scorer:
        scorer.experience = copy.deepcopy(scorer.experience)
    return replace(track, scorer=scorer)


def _blank(sweep: Sweep, rmsd_percent: float | None, ccd: float | None) -> Evidence[SweepDetails]:
    details = SweepDetails(rmsd_percent, ccd)
    return Evidence("impedance", sweep.sequence, sweep.step, sweep.sensors, sweep.baseline_step, details)
